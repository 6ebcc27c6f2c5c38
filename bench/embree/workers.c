/* The threads that trace through Embree. They last as long as the process, so that no trial pays to start them. */
#include "private.h"

#include <pthread.h>
#include <stdatomic.h>
#include <xmmintrin.h>

enum { FLUSH_DENORMALS = 0x8040 }; /* As Embree's manual advises. */

static struct {
    pthread_barrier_t barrier;
    bool started;
    atomic_uint next;
    uint32_t count;
    void (*job)(void *, uint32_t);
    void *context;
} workers;

static void work(void)
{
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_DENORMALS);
    for (uint32_t index; (index = workers.next++) < workers.count;)
        workers.job(workers.context, index);
    _mm_setcsr(mode);
}

static void work_together(void)
{
    pthread_barrier_wait(&workers.barrier);
    work();
    pthread_barrier_wait(&workers.barrier);
}

static void *worker(void *unused)
{
    for (;;)
        work_together();
}

/* `threads` is 1, or the same on every call. */
void run_jobs(uint32_t threads, uint32_t count, void (*job)(void *context, uint32_t index), void *context)
{
    if (threads > 1 && !workers.started) {
        workers.started = true;
        pthread_barrier_init(&workers.barrier, NULL, threads);
        for (uint32_t i = 1; i < threads; i++)
            if (pthread_create(&(pthread_t){ 0 }, NULL, worker, NULL) != 0)
                abort();
    }
    workers.next = 0;
    workers.count = count;
    workers.job = job;
    workers.context = context;
    threads > 1 ? work_together() : work();
}
