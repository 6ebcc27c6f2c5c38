/* All of the CPU back end's memory is the host's. */
#include "core/transfer.h"

static HRESULT run(struct stream *stream, const struct transfer *transfer)
{
    host_transfer(stream->device->pool, transfer);
    return S_OK;
}

const struct transfer_ops cpu_transfer = { run };
