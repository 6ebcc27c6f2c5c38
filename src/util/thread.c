#include "util/thread.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 30000 };

bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error = pthread_create(thread, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return !error;
}

void bell_ring(struct bell *bell)
{
    bell->rings++;
    if (bell->sleepers)
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

void bell_wait(struct bell *bell, uint32_t seen)
{
    for (uint64_t end = now() + POLL_NANOSECONDS; bell->rings == seen && now() < end;)
        __builtin_ia32_pause();
    bell->sleepers++;
    while (bell->rings == seen)
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, seen, NULL);
    bell->sleepers--;
}
