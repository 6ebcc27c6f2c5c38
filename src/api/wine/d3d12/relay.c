/* abi_call_program() under Wine. The library's threads were not started by Wine, and must run neither Win32 nor the
 * program's code, so they hand such calls to one thread that was. */
#include "api/abi.h"

#include <pthread.h>
#include <signal.h>

static struct {
    pthread_mutex_t turn, lock; /* `turn` is held for a whole call. */
    pthread_cond_t changed;
    void (*call)(void *context);
    void *context;
} relay = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static DWORD WINAPI serve(void *unused)
{
    pthread_mutex_lock(&relay.lock);
    for (;;) {
        while (!relay.call)
            pthread_cond_wait(&relay.changed, &relay.lock);
        relay.call(relay.context);
        relay.call = NULL;
        pthread_cond_signal(&relay.changed);
    }
}

/* Wine suspends its threads with SIGUSR1, and the library's threads block every signal. */
static bool on_wine_thread(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return !sigismember(&blocked, SIGUSR1);
}

void abi_call_program(void (*call)(void *context), void *context)
{
    if (on_wine_thread()) {
        call(context);
        return;
    }
    pthread_mutex_lock(&relay.turn);
    pthread_mutex_lock(&relay.lock);
    relay.call = call;
    relay.context = context;
    pthread_cond_signal(&relay.changed);
    while (relay.call)
        pthread_cond_wait(&relay.changed, &relay.lock);
    pthread_mutex_unlock(&relay.lock);
    pthread_mutex_unlock(&relay.turn);
}

/* The module is pinned, because the thread runs its code until the process ends. */
BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved)
{
    if (reason != DLL_PROCESS_ATTACH)
        return TRUE;
    DisableThreadLibraryCalls(module);
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (void *)module, &module);
    HANDLE thread = CreateThread(NULL, 0, serve, NULL, 0, NULL);
    return thread && CloseHandle(thread);
}
