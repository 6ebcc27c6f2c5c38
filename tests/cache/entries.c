/* The store itself, with a small limit. */
#include "files.h"

#include "compiler/cache.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENTRY_BYTES = 1000, SHARDS = 64 };

static struct cache small_cache(uint32_t entries_in_a_shard)
{
    struct cache cache = { .limit = (uint64_t)SHARDS * (ENTRY_BYTES + 8) * entries_in_a_shard };
    snprintf(cache.folder, sizeof cache.folder, "%s/made/on/demand", temporary_folder());
    return cache;
}

struct sample {
    char key[16];
    uint32_t data[ENTRY_BYTES / 4];
};

static struct sample sample(uint32_t number)
{
    struct sample sample;
    snprintf(sample.key, sizeof sample.key, "%u", number);
    for (uint32_t i = 0; i < COUNT(sample.data); i++)
        sample.data[i] = number * 1000 + i;
    return sample;
}

static void store(const struct cache *cache, uint32_t number)
{
    struct sample entry = sample(number);
    cache_store(cache, entry.key, entry.data, sizeof entry.data);
}

/* Whatever is found must be right. */
static bool holds(const struct cache *cache, uint32_t number)
{
    struct sample want = sample(number);
    size_t size;
    void *data = cache_load(cache, want.key, &size);
    bool found = data;
    if (found) {
        assert_int_equal(size, sizeof want.data);
        assert_memory_equal(data, want.data, size);
    }
    free(data);
    return found;
}

HOST_TEST(any_damage_is_a_miss)
{
    struct cache cache = small_cache(2);
    assert_false(holds(&cache, 1));
    store(&cache, 1);
    assert_true(holds(&cache, 1));
    const char *path = list_files(t, cache.folder).last;
    size_t size;
    uint8_t *bytes = client_read_file(t, path, &size);
    for (size_t at = 0; at < size; at += 1 + random_below(8)) {
        write_file(path, bytes, at);
        assert_false(holds(&cache, 1));
        bytes[at] ^= 4;
        write_file(path, bytes, size);
        assert_false(holds(&cache, 1));
        bytes[at] ^= 4;
    }
}

HOST_TEST(an_entry_under_the_name_of_another_is_a_miss)
{
    struct cache cache = small_cache(2);
    store(&cache, 1);
    const char *first = list_files(t, cache.folder).last, *kept = client_format(t, "%s/kept", temporary_folder());
    assert_int_equal(rename(first, kept), 0);
    store(&cache, 2);
    assert_int_equal(rename(kept, list_files(t, cache.folder).last), 0);
    assert_false(holds(&cache, 2));
}

HOST_TEST(the_size_is_bounded_and_only_our_own_files_go)
{
    struct cache cache = small_cache(3);
    store(&cache, 0);
    char *path = (char *)list_files(t, cache.folder).last, *leftover = client_format(t, "%s.abcdef", path);
    write_file(leftover, "half", 4);
    *strrchr(path, '/') = 0;
    char *foreign = client_format(t, "%s/notes.txt", path);
    write_file(foreign, "", 0);
    for (const char *const *old = (const char *[]){ leftover, foreign, NULL }; *old; old++)
        assert_int_equal(utimensat(AT_FDCWD, *old, (struct timespec[2]){ { 1 }, { 1 } }, 0), 0);

    for (uint32_t i = 1; i < 1500; i++) {
        store(&cache, i);
        assert_true(holds(&cache, i));
    }
    assert_in_range(list_files(t, cache.folder).bytes, cache.limit / 2, cache.limit);
    assert_int_equal(access(foreign, F_OK), 0);
    assert_int_equal(access(leftover, F_OK), -1);
}

HOST_TEST(using_an_entry_keeps_it_young)
{
    struct cache cache = small_cache(2);
    store(&cache, 1);
    assert_int_equal(utimensat(AT_FDCWD, list_files(t, cache.folder).last, (struct timespec[2]){ { 1 }, { 1 } }, 0), 0);
    assert_true(holds(&cache, 1));
    assert_true(list_files(t, cache.folder).last_status.st_mtime > 1);
}

HOST_TEST(writers_that_race_and_are_killed_leave_only_whole_entries)
{
    enum { KEYS = 8 };
    struct cache cache = small_cache(64);
    for (uint32_t key = 0; key < KEYS; key++)
        store(&cache, key);
    for (int round = 0; round < 5; round++) {
        pid_t writers[3];
        for (size_t i = 0; i < COUNT(writers); i++) {
            assert_true((writers[i] = fork()) >= 0);
            for (uint32_t turn = 0; !writers[i] && turn < 100000; turn++)
                store(&cache, turn % KEYS);
            if (!writers[i])
                _exit(0);
        }
        for (uint32_t turn = 0; turn < 400; turn++)
            assert_true(holds(&cache, turn % KEYS));
        for (size_t i = 0; i < COUNT(writers); i++) {
            kill(writers[i], SIGKILL);
            waitpid(writers[i], NULL, 0);
        }
    }
}
