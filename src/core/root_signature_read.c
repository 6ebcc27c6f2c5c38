#include "core/root_signature_format.h"

#include "util/log.h"

enum { PARAMETER_WORDS = 3, SAMPLER_WORDS = sizeof(D3D12_STATIC_SAMPLER_DESC) / 4 };

struct reader {
    const uint8_t *bytes;
    size_t size;
    bool has_flags; /* From version 1.1 on. */
    bool damaged;
    D3D12_DESCRIPTOR_RANGE1 *ranges;
    size_t ranges_left;
};

static uint32_t take(struct reader *reader, uint64_t *offset)
{
    uint32_t word = 0;
    if (*offset + 4 <= reader->size)
        memcpy(&word, reader->bytes + *offset, 4);
    else
        reader->damaged = true;
    *offset += 4;
    return word;
}

static void read_range(struct reader *reader, uint64_t *offset, D3D12_DESCRIPTOR_RANGE1 *range)
{
    range->RangeType = take(reader, offset);
    range->NumDescriptors = take(reader, offset);
    range->BaseShaderRegister = take(reader, offset);
    range->RegisterSpace = take(reader, offset);
    range->Flags = D3D12_DESCRIPTOR_RANGE_FLAG_DESCRIPTORS_VOLATILE;
    if (reader->has_flags)
        range->Flags = take(reader, offset);
    else if (range->RangeType != D3D12_DESCRIPTOR_RANGE_TYPE_SAMPLER)
        range->Flags |= D3D12_DESCRIPTOR_RANGE_FLAG_DATA_VOLATILE;
    range->OffsetInDescriptorsFromTableStart = take(reader, offset);
}

static void read_table(struct reader *reader, uint64_t offset, D3D12_ROOT_DESCRIPTOR_TABLE1 *table)
{
    uint32_t count = take(reader, &offset);
    offset = take(reader, &offset);
    if (count > reader->ranges_left) {
        reader->damaged = true;
        return;
    }
    *table = (D3D12_ROOT_DESCRIPTOR_TABLE1){ count, count ? reader->ranges : NULL };
    reader->ranges_left -= count;
    while (count--)
        read_range(reader, &offset, reader->ranges++);
}

static void read_parameter(struct reader *reader, uint64_t *offset, D3D12_ROOT_PARAMETER1 *parameter)
{
    parameter->ParameterType = take(reader, offset);
    parameter->ShaderVisibility = take(reader, offset);
    uint64_t body = take(reader, offset);
    if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE) {
        read_table(reader, body, &parameter->DescriptorTable);
    } else if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS) {
        parameter->Constants.ShaderRegister = take(reader, &body);
        parameter->Constants.RegisterSpace = take(reader, &body);
        parameter->Constants.Num32BitValues = take(reader, &body);
    } else {
        parameter->Descriptor.ShaderRegister = take(reader, &body);
        parameter->Descriptor.RegisterSpace = take(reader, &body);
        parameter->Descriptor.Flags =
            reader->has_flags ? take(reader, &body) : D3D12_ROOT_DESCRIPTOR_FLAG_DATA_VOLATILE;
    }
}

static HRESULT refuse_damaged(const char *what, size_t size)
{
    return FAIL(E_INVALIDARG, "%s: the root signature is damaged: it points outside its %zu bytes", what, size);
}

HRESULT root_signature_read(const void *part, size_t size, const char *what, struct root_signature *out)
{
    struct reader reader = { part, size, .ranges_left = size / sizeof(D3D12_DESCRIPTOR_RANGE) };
    uint64_t offset = 0;
    uint32_t version = take(&reader, &offset);
    uint32_t parameter_count = take(&reader, &offset);
    uint64_t parameters_at = take(&reader, &offset);
    uint32_t sampler_count = take(&reader, &offset);
    uint64_t samplers_at = take(&reader, &offset);
    uint32_t flags = take(&reader, &offset);
    if (reader.damaged || parameter_count > size / (4 * PARAMETER_WORDS) || sampler_count > size / (4 * SAMPLER_WORDS))
        return refuse_damaged(what, size);
    if (version - 1 >= D3D_ROOT_SIGNATURE_VERSION_1_2)
        return FAIL(E_INVALIDARG, "%s: the root signature has version number %u; 1 to 3 (1.0 to 1.2) are supported",
                    what, version);
    reader.has_flags = version >= D3D_ROOT_SIGNATURE_VERSION_1_1;

    D3D12_ROOT_PARAMETER1 *parameters = out->desc_block =
        calloc(1, 1 + parameter_count * sizeof *parameters + sampler_count * sizeof(struct flagged_sampler) +
                      reader.ranges_left * sizeof *reader.ranges);
    if (!parameters)
        return FAIL(E_OUTOFMEMORY, "%s: no memory for the root signature", what);
    uint32_t *samplers = (uint32_t *)(parameters + parameter_count);
    uint32_t *sampler_flags = samplers + sampler_count * SAMPLER_WORDS;
    reader.ranges = (D3D12_DESCRIPTOR_RANGE1 *)(sampler_flags + sampler_count);
    for (uint32_t i = 0; i < parameter_count; i++)
        read_parameter(&reader, &parameters_at, &parameters[i]);
    for (uint32_t i = 0; i < sampler_count; i++) {
        for (uint32_t word = 0; word < SAMPLER_WORDS; word++)
            samplers[i * SAMPLER_WORDS + word] = take(&reader, &samplers_at);
        sampler_flags[i] = version >= D3D_ROOT_SIGNATURE_VERSION_1_2 ? take(&reader, &samplers_at) : 0;
    }
    out->version = version;
    out->sampler_flags = sampler_flags;
    out->desc = (D3D12_ROOT_SIGNATURE_DESC1){ parameter_count, parameter_count ? parameters : NULL, sampler_count,
                                              sampler_count ? (D3D12_STATIC_SAMPLER_DESC *)samplers : NULL, flags };
    return reader.damaged ? refuse_damaged(what, size) : S_OK;
}
