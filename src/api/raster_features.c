/* The capabilities of the rasteriser. */
#include "api/features.h"

void raster_features(struct features *features)
{
    features->options.OutputMergerLogicOp = TRUE;
    features->options.PSSpecifiedStencilRefSupported = TRUE;
    features->options.VPAndRTArrayIndexFromAnyShaderFeedingRasterizerSupportedWithoutGSEmulation = TRUE;
    features->options.ROVsSupported = TRUE;
    features->options.ConservativeRasterizationTier = D3D12_CONSERVATIVE_RASTERIZATION_TIER_3;
    features->options2.DepthBoundsTestSupported = TRUE;
    features->options2.ProgrammableSamplePositionsTier = D3D12_PROGRAMMABLE_SAMPLE_POSITIONS_TIER_1;
    features->options3.ViewInstancingTier = D3D12_VIEW_INSTANCING_TIER_1;
    features->options3.BarycentricsSupported = TRUE;
    /* Tier 2 says that UAV writes inside a pass cost no more than outside one. */
    features->options5.RenderPassesTier = D3D12_RENDER_PASS_TIER_2;
    features->options13.InvertedViewportHeightFlipsYSupported = TRUE;
    features->options13.InvertedViewportDepthFlipsZSupported = TRUE;
    features->options13.AlphaBlendFactorSupported = TRUE;
    features->options14.IndependentFrontAndBackStencilRefMaskSupported = TRUE;
    features->options15.TriangleFanSupported = TRUE;
    features->options15.DynamicIndexBufferStripCutSupported = TRUE;
    features->options16.DynamicDepthBiasSupported = TRUE;
    features->options19.RasterizerDesc2Supported = TRUE;
    features->options19.NarrowQuadrilateralLinesSupported = TRUE;
    features->options18.RenderPassesValid = TRUE;
}
