/* Failures, and the memory and objects that a client owns. */
#include "client/private.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

struct client_owned {
    struct client_owned *older;
    void *pointer;
    bool is_object;
};

void client_fail(struct client *client, const char *format, ...)
{
    char message[PATH_MAX + 512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    client->fail(message);
    abort();
}

void client_check(struct client *client, HRESULT result, const char *call)
{
    if (FAILED(result))
        client_fail(client, "%.*s failed with 0x%08x%s", (int)strcspn(call, "("), call, (uint32_t)result,
                    result == E_OUTOFMEMORY ? " (out of memory)" : "");
}

static void release(void *pointer, bool is_object)
{
    if (!is_object)
        free(pointer);
    else if (pointer)
        ((IUnknown *)pointer)->lpVtbl->Release(pointer);
}

static void *own(struct client *client, void *pointer, bool is_object)
{
    struct client_owned *owned = malloc(sizeof *owned);
    if (!owned) {
        release(pointer, is_object);
        client_fail(client, "out of memory");
    }
    *owned = (struct client_owned){ client->owned, pointer, is_object };
    client->owned = owned;
    return pointer;
}

static void drop(struct client_owned **link)
{
    struct client_owned *owned = *link;
    *link = owned->older;
    release(owned->pointer, owned->is_object);
    free(owned);
}

void *client_own(struct client *client, void *object) { return own(client, object, true); }

void *client_alloc(struct client *client, size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        client_fail(client, "out of memory: %zu bytes were needed", size);
    return own(client, memory, false);
}

char *client_format(struct client *client, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        client_fail(client, "out of memory");
    return own(client, text, false);
}

void client_drop(struct client *client, const void *owned)
{
    struct client_owned **link = &client->owned;
    while (*link && (*link)->pointer != owned)
        link = &(*link)->older;
    if (!*link)
        client_fail(client, "client_drop: the client does not own %p", owned);
    drop(link);
}

void *client_mark(struct client *client) { return client_alloc(client, 1); }

void client_drop_since(struct client *client, void *mark)
{
    while (client->owned->pointer != mark)
        drop(&client->owned);
    drop(&client->owned);
}

void client_release_owned(struct client *client)
{
    while (client->owned)
        drop(&client->owned);
}

void *client_read_file(struct client *client, const char *path, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        client_fail(client, "cannot read %s: %s", path, strerror(errno));
    void *bytes = client_alloc(client, status.st_size + 1);
    FILE *file = fopen(path, "rb");
    *size = file ? fread(bytes, 1, status.st_size, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        client_fail(client, "cannot read %s: %s", path, strerror(error));
    return bytes;
}
