#include "core/submission.h"

#include "core/address_space.h"
#include "core/debug/checks.h"
#include "util/log.h"

#include <stdio.h>

/* Device code wrote the format, so it is expanded here rather than trusted to printf. */
static void expand_fault(const struct weft_device *device, const struct fault *fault, char *text, size_t size)
{
    const char *in = fault->format, *end = in + strnlen(in, sizeof fault->format);
    size_t length = 0, used = 0;
    while (in < end && length + 24 + sizeof(struct description) < size) {
        if (end - in >= 4 && !memcmp(in, "%ll", 3) && used < COUNT(fault->values)) {
            unsigned long long value = fault->values[used++];
            length += sprintf(text + length, in[3] == 'x' ? "%llx%s" : "%llu%s", value,
                              in[3] == 'x' ? ADDRESS_NOTE(device, value) : "");
            in += 4;
        } else {
            text[length++] = *in++;
        }
    }
    text[length] = 0;
}

static void report_fault(const struct weft_device *device, const struct fault *fault)
{
    char text[800], line[16] = "";
    expand_fault(device, fault, text, sizeof text);
    if (fault->line)
        snprintf(line, sizeof line, ":%u", fault->line);
    const uint32_t *thread = fault->thread;
    if (fault->place[0] || thread[0] || thread[1] || thread[2])
        (void)FAIL(E_FAIL, "%.*s%s%sthread (%u, %u, %u): %s", (int)sizeof fault->place, fault->place, line,
                   fault->place[0] ? ", " : "", thread[0], thread[1], thread[2], text);
    else
        (void)FAIL(E_FAIL, "%s", text);
}

static HRESULT first_failure(HRESULT first, HRESULT second) { return FAILED(first) ? first : second; }

static HRESULT replay_lists(struct stream *stream, struct recorder *const *recorders, uint32_t count)
{
    struct replay replay = { .device = stream->device, .stream = stream };
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < count && SUCCEEDED(hr); i++) {
        hr = replay_commands(&replay, recorders[i]);
        replay_clear_state(&replay);
    }
    checks_end_submission(&replay);
    return first_failure(hr, replay_flush(&replay));
}

void submission_run(struct stream *stream, struct recorder *const *recorders, uint32_t count)
{
    struct weft_device *device = stream->device;
    const struct backend *backend = device->backend;
    if (device->removed)
        return;
    struct memory_user user;
    memory_use_begin(device, &user);
    HRESULT hr = backend->begin ? backend->begin(stream) : S_OK;
    if (SUCCEEDED(hr))
        hr = replay_lists(stream, recorders, count);
    if (backend->finish)
        hr = first_failure(hr, backend->finish(stream));
    memory_use_end(device, &user);

    if (stream->fault[FAULT_NOTICE].raised) {
        report_fault(device, &stream->fault[FAULT_NOTICE]);
        stream->fault[FAULT_NOTICE] = (struct fault){ 0 };
    }
    if (stream->fault[FAULT_FATAL].raised) {
        report_fault(device, &stream->fault[FAULT_FATAL]);
        hr = DXGI_ERROR_DEVICE_HUNG; /* As after a page fault on hardware. */
    }
    /* Programs expect one of DXGI's codes as the reason. */
    if (FAILED(hr))
        weft_device_remove(device,
                           hr == E_INVALIDARG || hr == E_FAIL || hr == E_NOTIMPL ? DXGI_ERROR_INVALID_CALL : hr);
}
