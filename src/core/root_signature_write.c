#include "core/root_signature_format.h"

#include "compiler/container.h"
#include "util/log.h"

static const char call[] = "D3D12SerializeRootSignature";
enum { MAX_BYTES = 64 << 20 };

/* Without `bytes` it only measures. */
struct writer {
    uint8_t *bytes;
    size_t size;
    bool has_flags; /* From version 1.1 on. */
};

static void put(struct writer *writer, const void *data, size_t size)
{
    if (writer->bytes && size)
        memcpy(writer->bytes + writer->size, data, size);
    writer->size += size;
}

static void put_word(struct writer *writer, uint32_t word) { put(writer, &word, sizeof word); }

static void put_body(struct writer *writer, const D3D12_ROOT_PARAMETER1 *parameter)
{
    if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE) {
        const D3D12_ROOT_DESCRIPTOR_TABLE1 *table = &parameter->DescriptorTable;
        size_t range_size = writer->has_flags ? sizeof(D3D12_DESCRIPTOR_RANGE1) : sizeof(D3D12_DESCRIPTOR_RANGE);
        put_word(writer, table->NumDescriptorRanges);
        put_word(writer, writer->size + 4);
        put(writer, table->pDescriptorRanges, table->NumDescriptorRanges * range_size);
    } else if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS) {
        put(writer, &parameter->Constants, sizeof parameter->Constants);
    } else {
        put(writer, &parameter->Descriptor,
            writer->has_flags ? sizeof(D3D12_ROOT_DESCRIPTOR1) : sizeof(D3D12_ROOT_DESCRIPTOR));
    }
}

static void put_signature(struct writer *writer, const D3D12_VERSIONED_ROOT_SIGNATURE_DESC *versioned)
{
    const D3D12_ROOT_SIGNATURE_DESC1 *desc = &versioned->Desc_1_1;
    enum { HEADER_BYTES = 24, PARAMETER_BYTES = 12 };
    struct writer table = *writer;
    table.size = HEADER_BYTES;
    writer->size = HEADER_BYTES + (size_t)desc->NumParameters * PARAMETER_BYTES;
    for (uint32_t i = 0; i < desc->NumParameters; i++) {
        const D3D12_ROOT_PARAMETER1 *parameter = &desc->pParameters[i];
        put(&table, (uint32_t[]){ parameter->ParameterType, parameter->ShaderVisibility, writer->size },
            PARAMETER_BYTES);
        put_body(writer, parameter);
    }
    uint32_t header[] = { versioned->Version,      desc->NumParameters, HEADER_BYTES,
                          desc->NumStaticSamplers, writer->size,        desc->Flags };
    table.size = 0;
    put(&table, header, sizeof header);
    bool flagged = versioned->Version >= D3D_ROOT_SIGNATURE_VERSION_1_2;
    put(writer, desc->pStaticSamplers,
        desc->NumStaticSamplers * (flagged ? sizeof(struct flagged_sampler) : sizeof *desc->pStaticSamplers));
}

static HRESULT check_pointers(const D3D12_ROOT_SIGNATURE_DESC1 *desc)
{
    if ((desc->NumParameters && !desc->pParameters) || (desc->NumStaticSamplers && !desc->pStaticSamplers))
        return FAIL(E_INVALIDARG, "%s: %u parameters and %u static samplers are promised, but an array is null", call,
                    desc->NumParameters, desc->NumStaticSamplers);
    for (uint32_t i = 0; i < desc->NumParameters; i++) {
        const D3D12_ROOT_PARAMETER1 *parameter = &desc->pParameters[i];
        if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE &&
            parameter->DescriptorTable.NumDescriptorRanges && !parameter->DescriptorTable.pDescriptorRanges)
            return FAIL(E_INVALIDARG, "%s: parameter %u has ranges, but pDescriptorRanges is null", call, i);
    }
    return S_OK;
}

static HRESULT wrap(const struct writer *writer, void **container, size_t *size)
{
    struct root_signature *checked;
    HRESULT hr = weft_root_signature_create(writer->bytes, writer->size, call, &checked);
    if (FAILED(hr))
        return hr;
    counted_drop(checked);
    struct container_part part = { "RTS0", writer->bytes, writer->size };
    *size = weft_container_size(&part, 1);
    if (!(*container = malloc(*size)))
        return FAIL(E_OUTOFMEMORY, "%s: no memory for %zu bytes", call, *size);
    weft_container_write(&part, 1, *container);
    return S_OK;
}

HRESULT weft_root_signature_serialize(const D3D12_VERSIONED_ROOT_SIGNATURE_DESC *desc, void **container, size_t *size)
{
    struct writer writer = { .has_flags = desc->Version >= D3D_ROOT_SIGNATURE_VERSION_1_1 };
    if (desc->Version - 1u >= D3D_ROOT_SIGNATURE_VERSION_1_2)
        return FAIL(E_INVALIDARG, "%s: the version number is %u; 1 to 3 (1.0 to 1.2) are supported", call,
                    desc->Version);
    HRESULT hr = check_pointers(&desc->Desc_1_1);
    if (FAILED(hr))
        return hr;
    put_signature(&writer, desc);
    if (writer.size > MAX_BYTES)
        return FAIL(E_INVALIDARG, "%s: the description takes %zu bytes; the limit is %u", call, writer.size, MAX_BYTES);
    if (!(writer.bytes = malloc(writer.size)))
        return FAIL(E_OUTOFMEMORY, "%s: no memory for %zu bytes", call, writer.size);
    put_signature(&writer, desc);
    hr = wrap(&writer, container, size);
    free(writer.bytes);
    return hr;
}
