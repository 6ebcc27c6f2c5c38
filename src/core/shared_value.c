#include "core/shared_value.h"

#include "util/log.h"
#include "util/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct page {
    char magic[8];
    _Atomic uint64_t value;
    atomic_uint changes;
};
static const struct page first_page = { "weftFNC1" };
/* A file that could shrink would let another process crash this one. */
static const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

struct shared_value {
    int file;
    struct page *page;
    shared_value_changed *changed;
    void *context;
    pthread_t thread;
    atomic_bool closing;
};

static void announce(struct page *page)
{
    page->changes++;
    syscall(SYS_futex, &page->changes, FUTEX_WAKE, INT32_MAX);
}

static void *watch(void *argument)
{
    struct shared_value *shared = argument;
    pthread_setname_np(pthread_self(), "weft fence");
    for (uint32_t seen; seen = shared->page->changes, !shared->closing;) {
        shared->changed(shared->context);
        syscall(SYS_futex, &shared->page->changes, FUTEX_WAIT, seen, NULL);
    }
    return NULL;
}

static int create_file(uint64_t initial)
{
    struct page page = first_page;
    page.value = initial;
    int file = memfd_create("weft fence", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && (write(file, &page, sizeof page) != sizeof page || fcntl(file, F_ADD_SEALS, seals))) {
        close(file);
        return -1;
    }
    return file;
}

static bool is_ours(int file)
{
    struct page page;
    int found = fcntl(file, F_GET_SEALS);
    return found >= 0 && (found & seals) == seals && pread(file, &page, sizeof page, 0) == sizeof page &&
           !memcmp(page.magic, first_page.magic, sizeof page.magic);
}

static void shared_free(struct shared_value *shared)
{
    if (shared->page != MAP_FAILED)
        munmap(shared->page, sizeof *shared->page);
    if (shared->file >= 0)
        close(shared->file);
    free(shared);
}

HRESULT shared_value_open(int file, uint64_t initial, shared_value_changed *changed, void *context,
                          struct shared_value **out)
{
    if (file != -1 && !is_ours(file))
        return FAIL(E_INVALIDARG, "OpenSharedHandle: file descriptor %d is not from CreateSharedHandle on a fence",
                    file);
    struct shared_value *shared = malloc(sizeof *shared);
    if (!shared)
        return FAIL(E_OUTOFMEMORY, "no memory to share a fence");
    *shared = (struct shared_value){ file == -1 ? create_file(initial) : fcntl(file, F_DUPFD_CLOEXEC, 3), MAP_FAILED,
                                     changed, context };
    if (shared->file >= 0)
        shared->page = mmap(NULL, sizeof *shared->page, PROT_READ | PROT_WRITE, MAP_SHARED, shared->file, 0);
    if (shared->page == MAP_FAILED || !thread_start(&shared->thread, watch, shared)) {
        int error = errno;
        shared_free(shared);
        return FAIL(E_OUTOFMEMORY, "cannot share a fence: %s", strerror(error));
    }
    *out = shared;
    return S_OK;
}

void shared_value_close(struct shared_value *shared)
{
    if (!shared)
        return;
    shared->closing = true;
    announce(shared->page);
    pthread_join(shared->thread, NULL);
    shared_free(shared);
}

int shared_value_export(const struct shared_value *shared) { return fcntl(shared->file, F_DUPFD_CLOEXEC, 3); }
uint64_t shared_value_get(const struct shared_value *shared) { return shared->page->value; }

void shared_value_set(struct shared_value *shared, uint64_t value)
{
    shared->page->value = value;
    announce(shared->page);
}
