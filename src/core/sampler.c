/* Samplers as descriptors. State that cannot matter stays out of the key, so that fewer routines are compiled. */
#include "core/views.h"
#include "util/log.h"

enum { FILTER_BITS = 0x1d5 };

static uint32_t filter_key(const D3D12_SAMPLER_DESC *desc)
{
    uint32_t reduction = D3D12_DECODE_FILTER_REDUCTION(desc->Filter);
    uint32_t key = reduction << SAMPLER_REDUCTION_SHIFT;
    key |= D3D12_DECODE_MIP_FILTER(desc->Filter) ? SAMPLER_MIP_LINEAR : 0;
    key |= D3D12_DECODE_MAG_FILTER(desc->Filter) ? SAMPLER_MAG_LINEAR : 0;
    key |= D3D12_DECODE_MIN_FILTER(desc->Filter) ? SAMPLER_MIN_LINEAR : 0;
    if ((desc->Filter & D3D12_ANISOTROPIC_FILTERING_BIT) && desc->MaxAnisotropy > 1)
        key |= SAMPLER_ANISOTROPIC;
    if (reduction == D3D12_FILTER_REDUCTION_TYPE_COMPARISON && desc->ComparisonFunc)
        key |= ((desc->ComparisonFunc - 1) & 7) << SAMPLER_COMPARE_SHIFT;
    return key;
}

HRESULT weft_sampler_encode(const D3D12_SAMPLER_DESC *desc, const char *what, struct descriptor *out)
{
    *out = (struct descriptor){ 0 };
    if (desc->Filter & ~FILTER_BITS)
        return FAIL(E_INVALIDARG, "%s: Filter is %#x, which is not a D3D12_FILTER", what, desc->Filter);
    uint32_t key = filter_key(desc);
    const uint32_t modes[] = { desc->AddressU, desc->AddressV, desc->AddressW };
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (modes[axis] > D3D12_TEXTURE_ADDRESS_MODE_MIRROR_ONCE)
            return FAIL(E_INVALIDARG, "%s: Address%c is %u; address modes are 1 (WRAP) to 5 (MIRROR_ONCE)", what,
                        "UVW"[axis], modes[axis]);
        if (!modes[axis])
            WARN("%s: Address%c is 0, which is no address mode; WRAP is used", what, "UVW"[axis]);
        key |= MAX(modes[axis], D3D12_TEXTURE_ADDRESS_MODE_WRAP) << (SAMPLER_ADDRESS_SHIFT + 3 * axis);
    }
    out->kind = DESCRIPTOR_SAMPLER;
    out->key = key;
    out->sampler = (struct sampler_view){
        .bias = desc->MipLODBias,
        .min_lod = desc->MinLOD,
        .max_lod = desc->MaxLOD,
        .max_anisotropy = MIN(desc->MaxAnisotropy, D3D12_MAX_MAXANISOTROPY),
    };
    for (uint32_t channel = 0; channel < 4; channel++)
        out->sampler.border[channel] = float_bits(desc->BorderColor[channel]);
    return S_OK;
}

HRESULT weft_static_sampler_encode(const D3D12_STATIC_SAMPLER_DESC *desc, const char *what, struct descriptor *out)
{
    /* Transparent black; then opaque black and white, as floats and as integers. */
    const float colors[] = { 0, 0, 1, 0, bits_float(1) }, alphas[] = { 0, 1, 1, bits_float(1), bits_float(1) };
    uint32_t border = desc->BorderColor;
    if (border >= COUNT(colors))
        return FAIL(E_INVALIDARG, "%s: BorderColor is %u, which is not a D3D12_STATIC_BORDER_COLOR", what, border);
    D3D12_SAMPLER_DESC full = {
        .Filter = desc->Filter,
        .AddressU = desc->AddressU,
        .AddressV = desc->AddressV,
        .AddressW = desc->AddressW,
        .MipLODBias = desc->MipLODBias,
        .MaxAnisotropy = desc->MaxAnisotropy,
        .ComparisonFunc = desc->ComparisonFunc,
        .BorderColor = { colors[border], colors[border], colors[border], alphas[border] },
        .MinLOD = desc->MinLOD,
        .MaxLOD = desc->MaxLOD,
    };
    return weft_sampler_encode(&full, what, out);
}
