/* The instructions and registers of shader model 5, in the order of their numbers. */
#pragma once

/* Name; counts of destination and source operands (a declaration's is a source, a resource that is written a
 * destination); the function that decodes it; and for that function, types and a detail. */
// clang-format off
#define SM5_INSTRUCTIONS(X) \
    X(add, 1, 2, binary, FLOAT, FLOAT, LLVMFAdd) \
    X(and, 1, 2, binary, INT, INT, LLVMAnd) \
    X(break, 0, 0, jump, INT, INT, JUMP_BREAK) \
    X(breakc, 0, 1, jump, INT, INT, JUMP_BREAK) \
    X(call, 0, 1, call, INT, INT, 0) \
    X(callc, 0, 2, call, INT, INT, 0) \
    X(case, 0, 1, case, INT, INT, 0) \
    X(continue, 0, 0, jump, INT, INT, JUMP_CONTINUE) \
    X(continuec, 0, 1, jump, INT, INT, JUMP_CONTINUE) \
    X(cut, 0, 0, emit, INT, INT, OP_CutStream) \
    X(default, 0, 0, case, INT, INT, 0) \
    X(deriv_rtx, 1, 1, operation, FLOAT, FLOAT, OP_DerivCoarseX) \
    X(deriv_rty, 1, 1, operation, FLOAT, FLOAT, OP_DerivCoarseY) \
    X(discard, 0, 1, discard, INT, INT, 0) \
    X(div, 1, 2, binary, FLOAT, FLOAT, LLVMFDiv) \
    X(dp2, 1, 2, dot, FLOAT, FLOAT, OP_Dot2) \
    X(dp3, 1, 2, dot, FLOAT, FLOAT, OP_Dot3) \
    X(dp4, 1, 2, dot, FLOAT, FLOAT, OP_Dot4) \
    X(else, 0, 0, else, INT, INT, 0) \
    X(emit, 0, 0, emit, INT, INT, OP_EmitStream) \
    X(emit_then_cut, 0, 0, emit, INT, INT, OP_EmitThenCutStream) \
    X(endif, 0, 0, end, INT, INT, FRAME_IF) \
    X(endloop, 0, 0, end, INT, INT, FRAME_LOOP) \
    X(endswitch, 0, 0, end, INT, INT, FRAME_SWITCH) \
    X(eq, 1, 2, compare, FLOAT, INT, LLVMRealOEQ) \
    X(exp, 1, 1, operation, FLOAT, FLOAT, OP_Exp) \
    X(frc, 1, 1, operation, FLOAT, FLOAT, OP_Frc) \
    X(ftoi, 1, 1, cast, FLOAT, INT, LLVMFPToSI) \
    X(ftou, 1, 1, cast, FLOAT, INT, LLVMFPToUI) \
    X(ge, 1, 2, compare, FLOAT, INT, LLVMRealOGE) \
    X(iadd, 1, 2, binary, INT, INT, LLVMAdd) \
    X(if, 0, 1, begin, INT, INT, FRAME_IF) \
    X(ieq, 1, 2, compare, INT, INT, LLVMIntEQ) \
    X(ige, 1, 2, compare, INT, INT, LLVMIntSGE) \
    X(ilt, 1, 2, compare, INT, INT, LLVMIntSLT) \
    X(imad, 1, 3, operation, INT, INT, OP_IMad) \
    X(imax, 1, 2, operation, INT, INT, OP_IMax) \
    X(imin, 1, 2, operation, INT, INT, OP_IMin) \
    X(imul, 2, 2, multiply, INT, INT, LLVMSExt) \
    X(ine, 1, 2, compare, INT, INT, LLVMIntNE) \
    X(ineg, 1, 1, invert, INT, INT, LLVMSub) \
    X(ishl, 1, 2, shift, INT, INT, LLVMShl) \
    X(ishr, 1, 2, shift, INT, INT, LLVMAShr) \
    X(itof, 1, 1, cast, INT, FLOAT, LLVMSIToFP) \
    X(label, 0, 1, label, INT, INT, 0) \
    X(ld, 1, 2, load_typed, INT, INT, 0) \
    X(ld_ms, 1, 3, load_typed, INT, INT, 0) \
    X(log, 1, 1, operation, FLOAT, FLOAT, OP_Log) \
    X(loop, 0, 0, begin, INT, INT, FRAME_LOOP) \
    X(lt, 1, 2, compare, FLOAT, INT, LLVMRealOLT) \
    X(mad, 1, 3, operation, FLOAT, FLOAT, OP_FMad) \
    X(min, 1, 2, operation, FLOAT, FLOAT, OP_FMin) \
    X(max, 1, 2, operation, FLOAT, FLOAT, OP_FMax) \
    X(customdata, 0, 0, custom_data, INT, INT, 0) \
    X(mov, 1, 1, move, FLOAT, FLOAT, 0) \
    X(movc, 1, 3, move, FLOAT, FLOAT, 0) \
    X(mul, 1, 2, binary, FLOAT, FLOAT, LLVMFMul) \
    X(ne, 1, 2, compare, FLOAT, INT, LLVMRealUNE) \
    X(nop, 0, 0, nothing, INT, INT, 0) \
    X(not, 1, 1, invert, INT, INT, LLVMXor) \
    X(or, 1, 2, binary, INT, INT, LLVMOr) \
    X(resinfo, 1, 2, texture_info, INT, INT, 0) \
    X(ret, 0, 0, jump, INT, INT, JUMP_RETURN) \
    X(retc, 0, 1, jump, INT, INT, JUMP_RETURN) \
    X(round_ne, 1, 1, operation, FLOAT, FLOAT, OP_Round_ne) \
    X(round_ni, 1, 1, operation, FLOAT, FLOAT, OP_Round_ni) \
    X(round_pi, 1, 1, operation, FLOAT, FLOAT, OP_Round_pi) \
    X(round_z, 1, 1, operation, FLOAT, FLOAT, OP_Round_z) \
    X(rsq, 1, 1, operation, FLOAT, FLOAT, OP_Rsqrt) \
    X(sample, 1, 3, sample, FLOAT, FLOAT, OP_Sample) \
    X(sample_c, 1, 4, sample, FLOAT, FLOAT, OP_SampleCmp) \
    X(sample_c_lz, 1, 4, sample, FLOAT, FLOAT, OP_SampleCmpLevelZero) \
    X(sample_l, 1, 4, sample, FLOAT, FLOAT, OP_SampleLevel) \
    X(sample_d, 1, 5, sample, FLOAT, FLOAT, OP_SampleGrad) \
    X(sample_b, 1, 4, sample, FLOAT, FLOAT, OP_SampleBias) \
    X(sqrt, 1, 1, operation, FLOAT, FLOAT, OP_Sqrt) \
    X(switch, 0, 1, begin, INT, INT, FRAME_SWITCH) \
    X(sincos, 2, 1, sine_cosine, FLOAT, FLOAT, 0) \
    X(udiv, 2, 2, divide, INT, INT, 0) \
    X(ult, 1, 2, compare, INT, INT, LLVMIntULT) \
    X(uge, 1, 2, compare, INT, INT, LLVMIntUGE) \
    X(umul, 2, 2, multiply, INT, INT, LLVMZExt) \
    X(umad, 1, 3, operation, INT, INT, OP_UMad) \
    X(umax, 1, 2, operation, INT, INT, OP_UMax) \
    X(umin, 1, 2, operation, INT, INT, OP_UMin) \
    X(ushr, 1, 2, shift, INT, INT, LLVMLShr) \
    X(utof, 1, 1, cast, INT, FLOAT, LLVMUIToFP) \
    X(xor, 1, 2, binary, INT, INT, LLVMXor) \
    X(dcl_resource, 0, 1, declare_resource, INT, INT, 0) \
    X(dcl_constantbuffer, 0, 1, declare_resource, INT, INT, SHAPE_CONSTANT_BUFFER) \
    X(dcl_sampler, 0, 1, declare_resource, INT, INT, SHAPE_SAMPLER) \
    X(dcl_indexrange, 0, 1, declare_range, INT, INT, 0) \
    X(dcl_outputtopology, 0, 0, declare_control, INT, INT, PROPERTY_TOPOLOGY) \
    X(dcl_inputprimitive, 0, 0, declare_control, INT, INT, PROPERTY_PRIMITIVE) \
    X(dcl_maxout, 0, 0, declare_number, INT, INT, PROPERTY_VERTICES) \
    X(dcl_input, 0, 1, nothing, INT, INT, 0) \
    X(dcl_input_sgv, 0, 1, nothing, INT, INT, 0) \
    X(dcl_input_siv, 0, 1, nothing, INT, INT, 0) \
    X(dcl_input_ps, 0, 1, declare_interpolation, INT, INT, 0) \
    X(dcl_input_ps_sgv, 0, 1, declare_interpolation, INT, INT, 0) \
    X(dcl_input_ps_siv, 0, 1, declare_interpolation, INT, INT, 0) \
    X(dcl_output, 0, 1, declare_output, INT, INT, 0) \
    X(dcl_output_sgv, 0, 1, declare_output, INT, INT, 0) \
    X(dcl_output_siv, 0, 1, declare_output, INT, INT, 0) \
    X(dcl_temps, 0, 0, nothing, INT, INT, 0) \
    X(dcl_indexabletemp, 0, 0, declare_array, INT, INT, 0) \
    X(dcl_globalflags, 0, 0, declare_control, INT, INT, PROPERTY_FLAGS) \
    X(reserved0, 0, 0, refuse, INT, INT, 0) \
    X(lod, 1, 3, level_of_detail, FLOAT, FLOAT, 0) \
    X(gather4, 1, 3, gather, FLOAT, FLOAT, OP_TextureGather) \
    X(samplepos, 1, 2, sample_position, INT, FLOAT, 0) \
    X(sampleinfo, 1, 1, sample_count, INT, INT, 0) \
    X(reserved1, 0, 0, refuse, INT, INT, 0) \
    X(hs_decls, 0, 0, nothing, INT, INT, 0) \
    X(hs_control_point_phase, 0, 0, phase, INT, INT, PHASE_MAIN) \
    X(hs_fork_phase, 0, 0, phase, INT, INT, PHASE_PATCH) \
    X(hs_join_phase, 0, 0, phase, INT, INT, PHASE_PATCH) \
    X(emit_stream, 0, 1, emit, INT, INT, OP_EmitStream) \
    X(cut_stream, 0, 1, emit, INT, INT, OP_CutStream) \
    X(emit_then_cut_stream, 0, 1, emit, INT, INT, OP_EmitThenCutStream) \
    X(fcall, 0, 0, refuse, INT, INT, 0) \
    X(bufinfo, 1, 1, buffer_info, INT, INT, 0) \
    X(deriv_rtx_coarse, 1, 1, operation, FLOAT, FLOAT, OP_DerivCoarseX) \
    X(deriv_rtx_fine, 1, 1, operation, FLOAT, FLOAT, OP_DerivFineX) \
    X(deriv_rty_coarse, 1, 1, operation, FLOAT, FLOAT, OP_DerivCoarseY) \
    X(deriv_rty_fine, 1, 1, operation, FLOAT, FLOAT, OP_DerivFineY) \
    X(gather4_c, 1, 4, gather, FLOAT, FLOAT, OP_TextureGatherCmp) \
    X(gather4_po, 1, 4, gather, FLOAT, FLOAT, OP_TextureGather) \
    X(gather4_po_c, 1, 5, gather, FLOAT, FLOAT, OP_TextureGatherCmp) \
    X(rcp, 1, 1, invert, FLOAT, FLOAT, LLVMFDiv) \
    X(f32tof16, 1, 1, operation, FLOAT, INT, OP_LegacyF32ToF16) \
    X(f16tof32, 1, 1, operation, INT, FLOAT, OP_LegacyF16ToF32) \
    X(uaddc, 2, 2, carry, INT, INT, LLVMAdd) \
    X(usubb, 2, 2, carry, INT, INT, LLVMSub) \
    X(countbits, 1, 1, operation, INT, INT, OP_Countbits) \
    X(firstbit_hi, 1, 1, operation, INT, INT, OP_FirstbitHi) \
    X(firstbit_lo, 1, 1, operation, INT, INT, OP_FirstbitLo) \
    X(firstbit_shi, 1, 1, operation, INT, INT, OP_FirstbitSHi) \
    X(ubfe, 1, 3, operation, INT, INT, OP_Ubfe) \
    X(ibfe, 1, 3, operation, INT, INT, OP_Ibfe) \
    X(bfi, 1, 4, operation, INT, INT, OP_Bfi) \
    X(bfrev, 1, 1, operation, INT, INT, OP_Bfrev) \
    X(swapc, 2, 3, move, INT, INT, 0) \
    X(dcl_stream, 0, 1, declare_stream, INT, INT, 0) \
    X(dcl_function_body, 0, 0, refuse, INT, INT, 0) \
    X(dcl_function_table, 0, 0, refuse, INT, INT, 0) \
    X(dcl_interface, 0, 0, refuse, INT, INT, 0) \
    X(dcl_input_control_point_count, 0, 0, declare_control, INT, INT, PROPERTY_INPUT_POINTS) \
    X(dcl_output_control_point_count, 0, 0, declare_control, INT, INT, PROPERTY_OUTPUT_POINTS) \
    X(dcl_tessellator_domain, 0, 0, declare_control, INT, INT, PROPERTY_DOMAIN) \
    X(dcl_tessellator_partitioning, 0, 0, declare_control, INT, INT, PROPERTY_PARTITIONING) \
    X(dcl_tessellator_output_primitive, 0, 0, declare_control, INT, INT, PROPERTY_TESSELLATED) \
    X(dcl_hs_max_tessfactor, 0, 0, declare_number, INT, INT, PROPERTY_MAX_FACTOR) \
    X(dcl_hs_fork_phase_instance_count, 0, 0, declare_number, INT, INT, PROPERTY_PHASE_INSTANCES) \
    X(dcl_hs_join_phase_instance_count, 0, 0, declare_number, INT, INT, PROPERTY_PHASE_INSTANCES) \
    X(dcl_thread_group, 0, 0, declare_group, INT, INT, 0) \
    X(dcl_uav_typed, 0, 1, declare_resource, INT, INT, 0) \
    X(dcl_uav_raw, 0, 1, declare_resource, INT, INT, SHAPE_RAW_BUFFER) \
    X(dcl_uav_structured, 0, 1, declare_resource, INT, INT, SHAPE_STRUCTURED_BUFFER) \
    X(dcl_tgsm_raw, 0, 1, declare_shared, INT, INT, SHAPE_RAW_BUFFER) \
    X(dcl_tgsm_structured, 0, 1, declare_shared, INT, INT, SHAPE_STRUCTURED_BUFFER) \
    X(dcl_resource_raw, 0, 1, declare_resource, INT, INT, SHAPE_RAW_BUFFER) \
    X(dcl_resource_structured, 0, 1, declare_resource, INT, INT, SHAPE_STRUCTURED_BUFFER) \
    X(ld_uav_typed, 1, 2, load_typed, INT, INT, 0) \
    X(store_uav_typed, 1, 2, store_typed, INT, INT, 0) \
    X(ld_raw, 1, 2, load_words, INT, INT, 0) \
    X(store_raw, 1, 2, store_words, INT, INT, 0) \
    X(ld_structured, 1, 3, load_words, INT, INT, 0) \
    X(store_structured, 1, 3, store_words, INT, INT, 0) \
    X(atomic_and, 1, 2, atomic, INT, INT, ATOMIC_AND) \
    X(atomic_or, 1, 2, atomic, INT, INT, ATOMIC_OR) \
    X(atomic_xor, 1, 2, atomic, INT, INT, ATOMIC_XOR) \
    X(atomic_cmp_store, 1, 3, atomic, INT, INT, ATOMIC_COMPARE) \
    X(atomic_iadd, 1, 2, atomic, INT, INT, ATOMIC_ADD) \
    X(atomic_imax, 1, 2, atomic, INT, INT, ATOMIC_IMAX) \
    X(atomic_imin, 1, 2, atomic, INT, INT, ATOMIC_IMIN) \
    X(atomic_umax, 1, 2, atomic, INT, INT, ATOMIC_UMAX) \
    X(atomic_umin, 1, 2, atomic, INT, INT, ATOMIC_UMIN) \
    X(imm_atomic_alloc, 2, 0, counter, INT, INT, 1) \
    X(imm_atomic_consume, 2, 0, counter, INT, INT, -1) \
    X(imm_atomic_iadd, 2, 2, atomic, INT, INT, ATOMIC_ADD) \
    X(imm_atomic_and, 2, 2, atomic, INT, INT, ATOMIC_AND) \
    X(imm_atomic_or, 2, 2, atomic, INT, INT, ATOMIC_OR) \
    X(imm_atomic_xor, 2, 2, atomic, INT, INT, ATOMIC_XOR) \
    X(imm_atomic_exch, 2, 2, atomic, INT, INT, ATOMIC_EXCHANGE) \
    X(imm_atomic_cmp_exch, 2, 3, atomic, INT, INT, ATOMIC_COMPARE) \
    X(imm_atomic_imax, 2, 2, atomic, INT, INT, ATOMIC_IMAX) \
    X(imm_atomic_imin, 2, 2, atomic, INT, INT, ATOMIC_IMIN) \
    X(imm_atomic_umax, 2, 2, atomic, INT, INT, ATOMIC_UMAX) \
    X(imm_atomic_umin, 2, 2, atomic, INT, INT, ATOMIC_UMIN) \
    X(sync, 0, 0, barrier, INT, INT, 0) \
    X(dadd, 1, 2, binary, DOUBLE, DOUBLE, LLVMFAdd) \
    X(dmax, 1, 2, operation, DOUBLE, DOUBLE, OP_FMax) \
    X(dmin, 1, 2, operation, DOUBLE, DOUBLE, OP_FMin) \
    X(dmul, 1, 2, binary, DOUBLE, DOUBLE, LLVMFMul) \
    X(deq, 1, 2, compare, DOUBLE, INT, LLVMRealOEQ) \
    X(dge, 1, 2, compare, DOUBLE, INT, LLVMRealOGE) \
    X(dlt, 1, 2, compare, DOUBLE, INT, LLVMRealOLT) \
    X(dne, 1, 2, compare, DOUBLE, INT, LLVMRealUNE) \
    X(dmov, 1, 1, move, DOUBLE, DOUBLE, 0) \
    X(dmovc, 1, 3, move, DOUBLE, DOUBLE, 0) \
    X(dtof, 1, 1, cast, DOUBLE, FLOAT, LLVMFPTrunc) \
    X(ftod, 1, 1, cast, FLOAT, DOUBLE, LLVMFPExt) \
    X(eval_snapped, 1, 2, evaluate, FLOAT, FLOAT, OP_EvalSnapped) \
    X(eval_sample_index, 1, 2, evaluate, FLOAT, FLOAT, OP_EvalSampleIndex) \
    X(eval_centroid, 1, 1, evaluate, FLOAT, FLOAT, OP_EvalCentroid) \
    X(dcl_gsinstances, 0, 0, declare_number, INT, INT, PROPERTY_INSTANCES) \
    X(abort, 0, 0, nothing, INT, INT, 0) \
    X(debug_break, 0, 0, nothing, INT, INT, 0) \
    X(reserved2, 0, 0, refuse, INT, INT, 0) \
    X(ddiv, 1, 2, binary, DOUBLE, DOUBLE, LLVMFDiv) \
    X(dfma, 1, 3, operation, DOUBLE, DOUBLE, OP_Fma) \
    X(drcp, 1, 1, invert, DOUBLE, DOUBLE, LLVMFDiv) \
    X(msad, 1, 3, operation, INT, INT, OP_Msad) \
    X(dtoi, 1, 1, cast, DOUBLE, INT, LLVMFPToSI) \
    X(dtou, 1, 1, cast, DOUBLE, INT, LLVMFPToUI) \
    X(itod, 1, 1, cast, INT, DOUBLE, LLVMSIToFP) \
    X(utod, 1, 1, cast, INT, DOUBLE, LLVMUIToFP) \
    X(reserved3, 0, 0, refuse, INT, INT, 0) \
    X(gather4_s, 2, 3, gather, FLOAT, FLOAT, OP_TextureGather) \
    X(gather4_c_s, 2, 4, gather, FLOAT, FLOAT, OP_TextureGatherCmp) \
    X(gather4_po_s, 2, 4, gather, FLOAT, FLOAT, OP_TextureGather) \
    X(gather4_po_c_s, 2, 5, gather, FLOAT, FLOAT, OP_TextureGatherCmp) \
    X(ld_s, 2, 2, load_typed, INT, INT, 0) \
    X(ld_ms_s, 2, 3, load_typed, INT, INT, 0) \
    X(ld_uav_typed_s, 2, 2, load_typed, INT, INT, 0) \
    X(ld_raw_s, 2, 2, load_words, INT, INT, 0) \
    X(ld_structured_s, 2, 3, load_words, INT, INT, 0) \
    X(sample_l_s, 2, 4, sample, FLOAT, FLOAT, OP_SampleLevel) \
    X(sample_c_lz_s, 2, 4, sample, FLOAT, FLOAT, OP_SampleCmpLevelZero) \
    X(sample_cl_s, 2, 4, sample, FLOAT, FLOAT, OP_Sample) \
    X(sample_b_cl_s, 2, 5, sample, FLOAT, FLOAT, OP_SampleBias) \
    X(sample_d_cl_s, 2, 6, sample, FLOAT, FLOAT, OP_SampleGrad) \
    X(sample_c_cl_s, 2, 5, sample, FLOAT, FLOAT, OP_SampleCmp) \
    X(check_access_fully_mapped, 1, 1, check_access, INT, INT, 0)

/* Each with its name in assembly. */
#define SM5_REGISTERS(X) \
    X(TEMP, "r") X(INPUT, "v") X(OUTPUT, "o") X(ARRAY, "x") X(LITERAL, "l") X(LITERAL64, "d") X(SAMPLER, "s") \
    X(RESOURCE, "t") X(CONSTANTS, "cb") X(TABLE, "icb") X(LABEL, "label") X(PRIMITIVE_ID, "vPrim") \
    X(DEPTH, "oDepth") X(NULL, "null") X(RASTERIZER, "rasterizer") X(OUTPUT_COVERAGE, "oMask") X(STREAM, "m") \
    X(FUNCTION_BODY, "fb") X(FUNCTION_TABLE, "ft") X(INTERFACE, "fp") X(FUNCTION_INPUT, "fi") \
    X(FUNCTION_OUTPUT, "fo") X(CONTROL_POINT_ID, "vOutputControlPointID") X(FORK_ID, "vForkInstanceID") \
    X(JOIN_ID, "vJoinInstanceID") X(INPUT_POINT, "vicp") X(OUTPUT_POINT, "vocp") X(PATCH_CONSTANT, "vpc") \
    X(DOMAIN_POINT, "vDomain") X(THIS, "this") X(UAV, "u") X(SHARED, "g") X(THREAD_ID, "vThreadID") \
    X(GROUP_ID, "vThreadGroupID") X(THREAD_IN_GROUP, "vThreadIDInGroup") X(COVERAGE, "vCoverage") \
    X(FLAT_THREAD_IN_GROUP, "vThreadIDInGroupFlattened") X(INSTANCE_ID, "vGSInstanceID") X(DEPTH_GE, "oDepthGE") \
    X(DEPTH_LE, "oDepthLE") X(CYCLE_COUNTER, "vCycleCounter") X(STENCIL_REF, "oStencilRef") \
    X(INNER_COVERAGE, "vInnerCoverage")
// clang-format on

#define SM5_OPCODE(name, ...) SM5_##name,
enum sm5_opcode { SM5_INSTRUCTIONS(SM5_OPCODE) SM5_OPCODE_COUNT };
#undef SM5_OPCODE

#define SM5_REGISTER(name, text) REGISTER_##name,
enum register_type { SM5_REGISTERS(SM5_REGISTER) REGISTER_TYPE_COUNT };
#undef SM5_REGISTER
