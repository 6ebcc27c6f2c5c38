/* An entry is the file FOLDER/SHARD/HASH.weft: its data, then a checksum of the hash and the data. It is written under
 * another name and renamed, so readers never see part of one and nobody holds a lock. Each shard keeps to its share
 * of the limit, so a store looks through only that. */
#include "compiler/cache.h"

#include "util/log.h"

#define XXH_INLINE_ALL
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { SHARDS = 64, HASH_DIGITS = 32, TOUCH_SECONDS = 600 };
#define SUFFIX ".weft"

struct entry {
    XXH128_hash_t hash;
    char shard[PATH_MAX + 8], path[PATH_MAX + 64];
};

static uint64_t hash_build_note(const char *notes, size_t size)
{
    for (const char *next = notes; next + sizeof(Elf64_Nhdr) <= notes + size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)next;
        const char *content = (const char *)(note + 1) + align_up(note->n_namesz, 4);
        if (note->n_type == NT_GNU_BUILD_ID)
            return XXH3_64bits(content, note->n_descsz);
        next = content + align_up(note->n_descsz, 4);
    }
    return 0;
}

/* Stops at the loaded object that holds this function. */
static int find_build(struct dl_phdr_info *object, size_t size, void *build)
{
    bool is_ours = false;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        is_ours |= (uintptr_t)find_build - object->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (is_ours && segment->p_type == PT_NOTE)
            *(uint64_t *)build ^=
                hash_build_note((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz);
    }
    return is_ours;
}

static bool name_entry(const struct cache *cache, const char *key, struct entry *entry)
{
    uint64_t build = 0;
    if (cache->folder[0])
        dl_iterate_phdr(find_build, &build);
    if (!build)
        return false;
    entry->hash = XXH3_128bits_withSeed(key, strlen(key), build);
    snprintf(entry->shard, sizeof entry->shard, "%s/%02x", cache->folder, (unsigned)(entry->hash.low64 % SHARDS));
    snprintf(entry->path, sizeof entry->path, "%s/%016llx%016llx" SUFFIX, entry->shard,
             (unsigned long long)entry->hash.high64, (unsigned long long)entry->hash.low64);
    return true;
}

static uint64_t checksum(const struct entry *entry, const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, entry->hash.high64);
}

static void *read_entry(const struct cache *cache, const struct entry *entry, int file, size_t *size)
{
    struct stat status;
    uint64_t sum;
    /* The data will run as code, so another user's is not trusted. */
    if (fstat(file, &status) || !S_ISREG(status.st_mode) || (status.st_uid && status.st_uid != geteuid()) ||
        (size_t)status.st_size < sizeof sum || (uint64_t)status.st_size > cache->limit / SHARDS)
        return NULL;
    *size = status.st_size - sizeof sum;
    char *data = malloc(status.st_size);
    if (data && read(file, data, status.st_size) == status.st_size) {
        memcpy(&sum, data + *size, sizeof sum);
        if (sum == checksum(entry, data, *size)) {
            if (time(NULL) - status.st_mtime > TOUCH_SECONDS)
                futimens(file, NULL);
            return data;
        }
    }
    free(data);
    return NULL;
}

void *cache_load(const struct cache *cache, const char *key, size_t *size)
{
    struct entry entry;
    int file = name_entry(cache, key, &entry) ? open(entry.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return NULL;
    void *data = read_entry(cache, &entry, file, size);
    close(file);
    return data;
}

struct listed_file {
    const char *name;
    struct timespec used;
    uint64_t size;
};

/* Also true of what a killed process left half written, and of nothing that is not ours. */
static int is_entry(const struct dirent *file)
{
    return strspn(file->d_name, "0123456789abcdef") == HASH_DIGITS &&
           !strncmp(file->d_name + HASH_DIGITS, SUFFIX, strlen(SUFFIX));
}

static int newest_first(const void *a, const void *b)
{
    struct timespec x = ((const struct listed_file *)a)->used, y = ((const struct listed_file *)b)->used;
    return x.tv_sec != y.tv_sec ? (x.tv_sec < y.tv_sec ? 1 : -1) : (int)(y.tv_nsec - x.tv_nsec);
}

static void keep_newest(int shard, struct dirent **names, int count, uint64_t room)
{
    struct listed_file *files = calloc(count, sizeof *files);
    if (!files)
        return;
    for (int i = 0; i < count; i++) {
        struct stat status = { 0 };
        fstatat(shard, names[i]->d_name, &status, AT_SYMLINK_NOFOLLOW);
        files[i] = (struct listed_file){ names[i]->d_name, status.st_mtim, status.st_size };
    }
    qsort(files, count, sizeof *files, newest_first);
    uint64_t total = 0;
    for (int i = 0; i < count; i++) {
        if ((total += files[i].size) > room)
            unlinkat(shard, files[i].name, 0);
    }
    free(files);
}

static void trim_shard(const char *path, uint64_t room)
{
    int shard = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (shard < 0)
        return;
    struct dirent **names = NULL;
    int count = scandirat(shard, ".", &names, is_entry, NULL);
    if (count > 0)
        keep_newest(shard, names, count, room);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
    close(shard);
}

static void make_folders(char *path)
{
    if (!mkdir(path, 0700) || errno != ENOENT)
        return;
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return;
    *slash = 0;
    make_folders(path);
    *slash = '/';
    mkdir(path, 0700);
}

static bool write_entry(const struct entry *entry, const void *data, size_t size)
{
    char temporary[sizeof entry->path + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", entry->path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return false;
    uint64_t sum = checksum(entry, data, size);
    bool written = write(file, data, size) == (ssize_t)size && write(file, &sum, sizeof sum) == sizeof sum;
    written = !close(file) && written && !rename(temporary, entry->path);
    if (!written)
        unlink(temporary);
    return written;
}

void cache_store(const struct cache *cache, const char *key, const void *data, size_t size)
{
    struct entry entry;
    uint64_t room = cache->limit / SHARDS, needed = size + sizeof(uint64_t);
    if (needed > room || !name_entry(cache, key, &entry))
        return;
    make_folders(entry.shard);
    trim_shard(entry.shard, room - needed);
    if (!write_entry(&entry, data, size))
        INFO("the shader cache in %s cannot be written (%m), so shaders will be compiled again next time",
             cache->folder);
}
