#include "api/blob.h"

struct blob {
    struct object base;
    void *data;
    size_t size;
};

static void *METHOD blob_GetBufferPointer(struct blob *blob) { return blob->data; }
static SIZE_T METHOD blob_GetBufferSize(struct blob *blob) { return blob->size; }
static void blob_destroy(struct object *object) { free(((struct blob *)object)->data); }

static const ID3D10BlobVtbl blob_vtbl = { COM_UNKNOWN_SLOTS, COM_SLOT(blob, GetBufferPointer),
                                          COM_SLOT(blob, GetBufferSize) };
static const struct object_class blob_class = {
    "ID3DBlob", &blob_vtbl, sizeof(struct blob), blob_destroy, .iids = { &IID_ID3D10Blob },
};

HRESULT blob_create(const void *data, size_t size, ID3DBlob **out)
{
    struct blob *blob = object_new(NULL, &blob_class);
    if (!blob)
        return E_OUTOFMEMORY;
    blob->size = size;
    if ((blob->data = malloc(size)))
        memcpy(blob->data, data, size);
    HRESULT hr = blob->data ? S_OK : FAIL(E_OUTOFMEMORY, "no memory for a blob of %zu bytes", size);
    return object_finish(&blob->base, hr, &IID_ID3D10Blob, (void **)out);
}
