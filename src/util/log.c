#include "util/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TEXT_BYTES = 1024, REMEMBERED = 64 };

struct printed {
    uint64_t hash, repeats;
    char start[80];
};

/* Recursive, since a listener may call into the library. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct log_listener *listeners;
static struct printed printed[REMEMBERED];
static uint32_t printed_count;
static _Atomic int printed_level = SEVERITY_ERROR;
static _Thread_local char last_error[TEXT_BYTES];

void log_set_level(int level) { printed_level = level; }
const char *weft_log_last_error(void) { return last_error; }

void weft_log_lock(void) { pthread_mutex_lock(&lock); }
void weft_log_unlock(void) { pthread_mutex_unlock(&lock); }

static void forget(struct printed *entry)
{
    if (entry->repeats && printed_level != LOG_OFF)
        fprintf(stderr, "weft: %llu more of: %s...\n", (unsigned long long)entry->repeats, entry->start);
    *entry = (struct printed){ 0 };
}

__attribute__((destructor)) void log_flush_repeats(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < REMEMBERED; i++)
        forget(&printed[i]);
    pthread_mutex_unlock(&lock);
}

/* By this file a script, or `weft run --debug`, learns of errors in a program that ignores them. */
static void append_to_error_file(const char *text)
{
    const char *path = secure_getenv("WEFT_ERROR_FILE");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%s\n", text);
        fclose(file);
    }
}

static void print_once(enum severity severity, const char *file, int line, const char *text)
{
    static const char *const names[] = { "error", "warning", "info" };
    uint64_t hash = XXH64(text, strlen(text), 0);
    for (size_t i = 0; i < REMEMBERED; i++) {
        if (printed[i].hash == hash) {
            printed[i].repeats++;
            return;
        }
    }
    struct printed *entry = &printed[printed_count++ % REMEMBERED];
    forget(entry);
    entry->hash = hash;
    memcpy(entry->start, text, strnlen(text, sizeof entry->start - 1));
    if (severity == SEVERITY_ERROR)
        append_to_error_file(text);
    if ((int)severity <= printed_level)
        fprintf(stderr, "weft: %s: %s (%s:%d)\n", names[severity], text, file, line);
}

void weft_log(enum severity severity, const char *file, int line, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Names come from the program, and must not drive the terminal. */
    for (char *c = text; *c; c++)
        if ((uint8_t)*c < ' ' || *c == 0x7f)
            *c = ' ';
    if (severity == SEVERITY_ERROR)
        memcpy(last_error, text, strlen(text) + 1);

    pthread_mutex_lock(&lock);
    if ((int)severity <= printed_level || severity == SEVERITY_ERROR)
        print_once(severity, file, line, text);
    for (struct log_listener *listener = listeners; listener; listener = listener->next)
        listener->hear(listener, severity, text);
    pthread_mutex_unlock(&lock);
}

void weft_log_listen(struct log_listener *listener)
{
    pthread_mutex_lock(&lock);
    listener->next = listeners;
    listeners = listener;
    pthread_mutex_unlock(&lock);
}

void weft_log_unlisten(struct log_listener *listener)
{
    pthread_mutex_lock(&lock);
    struct log_listener **link = &listeners;
    while (*link && *link != listener)
        link = &(*link)->next;
    if (*link)
        *link = listener->next;
    pthread_mutex_unlock(&lock);
}
