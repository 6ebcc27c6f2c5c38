/* Afterwards the shader reaches its own memory by byte offsets in DXC's layout, one scalar at a time, and no index
 * leaves its array. Static variables have become locals, group variables are part of invocation.group_memory, and
 * locals start as zeros.
 *
 * An array that is a whole variable gets one spare element, where indices past its end land: shaders that overrun an
 * array harmlessly on hardware must not damage its last element. */
#include "compiler/layout.h"
#include "compiler/lower.h"
#include "compiler/opcodes.h"
#include "compiler/program.h"
#include "util/log.h"

#include <stdlib.h>

enum { GROUP_ADDRESS_SPACE = 3, GROUP_ALIGNMENT = 64 };
enum { GROUP_BYTES_MAX = D3D12_CS_TGSM_REGISTER_COUNT * 4, LOCAL_BYTES_MAX = 1 << 20, CONSTANT_BYTES_MAX = 64 << 20 };

struct moved_global {
    LLVMValueRef global, pointer;
};

struct memory_pass {
    struct lowering *lowering;
    bool native;
    uint64_t local_bytes, declared_group_bytes;
    struct moved_global *globals; /* Sorted. */
    size_t global_count;
};

/* Group pointers are wrapped in casts here, which the optimiser folds away in pairs. */
static LLVMValueRef as_type(LLVMBuilderRef b, LLVMValueRef pointer, LLVMTypeRef type)
{
    return LLVMTypeOf(pointer) == type ? pointer : LLVMBuildAddrSpaceCast(b, pointer, type, "");
}

static bool is_pointer(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind; }
static bool is_ours(LLVMValueRef variable) { return !strncmp(ir_name(variable), IR_OURS, strlen(IR_OURS)); }
static bool is_array(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMArrayTypeKind; }

/* The type of a whole variable, or NULL for any other pointer. */
static LLVMTypeRef variable_type(LLVMValueRef pointer)
{
    return LLVMIsAAllocaInst(pointer)       ? LLVMGetAllocatedType(pointer)
           : LLVMIsAGlobalVariable(pointer) ? LLVMGlobalGetValueType(pointer)
                                            : NULL;
}

static uint64_t variable_bytes(const struct memory_pass *pass, LLVMTypeRef type)
{
    return layout_of(type, pass->native).size +
           (is_array(type) ? layout_of(LLVMGetElementType(type), pass->native).size : 0);
}

static LLVMValueRef scaled_index(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef index, uint64_t last,
                                 LLVMTypeRef element)
{
    struct lowering *lowering = pass->lowering;
    LLVMValueRef limit = constant_i32(lowering, last);
    index = LLVMIsUndef(index) ? constant_i32(lowering, 0) : LLVMBuildIntCast2(b, index, lowering->i32, false, "");
    index = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, index, limit, ""), index, limit, "");
    return LLVMBuildNUWMul(b, index, constant_i32(lowering, layout_of(element, pass->native).size), "");
}

static int compare_globals(const void *a, const void *b) { return memcmp(a, b, sizeof(LLVMValueRef)); }
static LLVMValueRef lower_address(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef address);

/* What a pointer operand has become, in the ordinary address space. */
static LLVMValueRef flat(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef pointer)
{
    if (LLVMIsAConstantExpr(pointer))
        return ir_opcode(pointer) == LLVMGetElementPtr ? lower_address(pass, b, pointer)
                                                       : flat(pass, b, LLVMGetOperand(pointer, 0));
    const struct moved_global *moved =
        bsearch(&pointer, pass->globals, pass->global_count, sizeof *pass->globals, compare_globals);
    return moved ? moved->pointer : as_type(b, pointer, pass->lowering->pointer);
}

static LLVMValueRef lower_address(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef address)
{
    struct lowering *lowering = pass->lowering;
    LLVMValueRef base = LLVMGetOperand(address, 0);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address), whole = variable_type(base);
    uint64_t size = MAX(layout_of(type, pass->native).size, 1);
    uint64_t elements = whole ? MAX(variable_bytes(pass, whole) / size, 1) : 1;
    LLVMValueRef offset = scaled_index(pass, b, LLVMGetOperand(address, 1), whole == type ? 0 : elements - 1, type);
    for (int i = 2; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i), step;
        LLVMTypeRef part = layout_part_type(type, ir_integer(index));
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
            step = constant_i32(lowering, layout_part_offset(type, ir_integer(index), pass->native));
        else
            step = scaled_index(pass, b, index, MAX(layout_part_count(type), 1) - !(type == whole && is_array(type)),
                                part);
        offset = LLVMBuildNUWAdd(b, offset, step, "");
        type = part;
    }
    offset = LLVMBuildZExt(b, offset, lowering->i64, "");
    return LLVMBuildGEP2(b, lowering->i8, flat(pass, b, base), &offset, 1, "");
}

static LLVMValueRef load_parts(struct memory_pass *pass, LLVMBuilderRef b, LLVMTypeRef type, LLVMValueRef pointer)
{
    if (!layout_part_count(type)) {
        LLVMValueRef load = LLVMBuildLoad2(b, type, pointer, "");
        LLVMSetAlignment(load, MIN(layout_of(type, pass->native).alignment, 4));
        return load;
    }
    LLVMValueRef whole = LLVMGetPoison(type);
    for (uint32_t i = 0; i < layout_part_count(type); i++) {
        LLVMValueRef part = load_parts(pass, b, layout_part_type(type, i),
                                       ir_offset(b, pointer, layout_part_offset(type, i, pass->native)));
        whole = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                    ? LLVMBuildInsertElement(b, whole, part, constant_i32(pass->lowering, i), "")
                    : LLVMBuildInsertValue(b, whole, part, i, "");
    }
    return whole;
}

static void store_parts(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef value, LLVMValueRef pointer)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!layout_part_count(type))
        LLVMSetAlignment(LLVMBuildStore(b, value, pointer), MIN(layout_of(type, pass->native).alignment, 4));
    for (uint32_t i = 0; i < layout_part_count(type); i++) {
        LLVMValueRef part = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                                ? LLVMBuildExtractElement(b, value, constant_i32(pass->lowering, i), "")
                                : LLVMBuildExtractValue(b, value, i, "");
        store_parts(pass, b, part, ir_offset(b, pointer, layout_part_offset(type, i, pass->native)));
    }
}

/* A pass of its own, because it adds lowered addresses to blocks that lower_access() may not have seen yet. */
static LLVMValueRef lower_pointer_phi(void *context, LLVMBuilderRef b, LLVMValueRef phi)
{
    struct memory_pass *pass = context;
    if (!LLVMIsAPHINode(phi) || !is_pointer(phi))
        return NULL;
    LLVMValueRef merged = LLVMBuildPhi(b, pass->lowering->pointer, "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMPositionBuilderBefore(b, LLVMGetBasicBlockTerminator(from));
        LLVMValueRef value = flat(pass, b, LLVMGetIncomingValue(phi, i));
        LLVMAddIncoming(merged, &value, &from, 1);
    }
    LLVMValueRef after = phi;
    while (LLVMIsAPHINode(after))
        after = LLVMGetNextInstruction(after);
    LLVMPositionBuilderBefore(b, after);
    return as_type(b, merged, LLVMTypeOf(phi));
}

static LLVMValueRef lower_access(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    struct memory_pass *pass = context;
    LLVMValueRef first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMGetElementPtr:
        return as_type(b, lower_address(pass, b, instruction), type);
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
        return is_pointer(instruction) ? as_type(b, flat(pass, b, first), type) : NULL;
    case LLVMLoad:
        return load_parts(pass, b, type, flat(pass, b, first));
    case LLVMStore:
        store_parts(pass, b, first, flat(pass, b, LLVMGetOperand(instruction, 1)));
        return instruction;
    case LLVMSelect:
        if (!is_pointer(instruction))
            return NULL;
        return as_type(b,
                       LLVMBuildSelect(b, first, flat(pass, b, LLVMGetOperand(instruction, 1)),
                                       flat(pass, b, LLVMGetOperand(instruction, 2)), ""),
                       type);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(first)) == GROUP_ADDRESS_SPACE)
            LLVMSetMetadata(
                instruction, group_atomic_kind(pass->lowering->context),
                LLVMMetadataAsValue(pass->lowering->context, LLVMMDNodeInContext2(pass->lowering->context, NULL, 0)));
        LLVMSetOperand(instruction, 0, flat(pass, b, first));
        return NULL;
    case LLVMCall:
        if (!strncmp(ir_callee_name(instruction), "llvm.lifetime.", strlen("llvm.lifetime.")))
            return instruction;
        for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
            if (LLVMTypeOf(LLVMGetOperand(instruction, i)) == pass->lowering->pointer)
                LLVMSetOperand(instruction, i, flat(pass, b, LLVMGetOperand(instruction, i)));
        return NULL;
    default:
        return NULL;
    }
}

static LLVMValueRef new_local(struct memory_pass *pass, LLVMBuilderRef b, LLVMTypeRef type, uint64_t spare)
{
    struct lowering *lowering = pass->lowering;
    uint64_t bytes = MAX(variable_bytes(pass, type), spare);
    if ((pass->local_bytes += bytes) > LOCAL_BYTES_MAX)
        LOWERING_FAIL(lowering, "has more than %u bytes of local and static arrays", LOCAL_BYTES_MAX);
    LLVMValueRef local = ir_local(b, bytes, 8);
    LLVMBuildMemSet(b, local, LLVMConstNull(lowering->i8), constant_i32(lowering, align_up(bytes, 4)), 4);
    return local;
}

/* A hit or miss shader may declare a larger payload than its caller, up to the pipeline's limit. */
static LLVMValueRef lower_local(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    struct memory_pass *pass = context;
    if (!LLVMIsAAllocaInst(instruction) || is_ours(instruction))
        return NULL;
    uint64_t spare = 0;
    FOR_EACH (use, LLVMGetFirstUse(instruction), LLVMGetNextUse, LLVMUseRef) {
        if (ir_dx_opcode(LLVMGetUser(use)) == OP_TraceRay)
            spare = pass->lowering->use->max_payload_bytes;
    }
    return new_local(pass, b, LLVMGetAllocatedType(instruction), spare);
}

static LLVMValueRef move_to_group_memory(struct memory_pass *pass, LLVMBuilderRef b, LLVMTypeRef type)
{
    struct lowering *lowering = pass->lowering;
    if ((pass->declared_group_bytes += layout_of(type, true).size) > GROUP_BYTES_MAX)
        LOWERING_FAIL(lowering, "has more than %u bytes of group memory", GROUP_BYTES_MAX);
    uint32_t offset = align_up(lowering->constants.group_bytes, is_array(type) ? GROUP_ALIGNMENT : 8);
    lowering->constants.group_bytes = offset + variable_bytes(pass, type);
    return ir_offset(b, library_call(lowering, b, "group_memory", NULL, 0), offset);
}

static LLVMValueRef copy_initialiser(struct memory_pass *pass, LLVMValueRef global, uint64_t bytes)
{
    struct lowering *lowering = pass->lowering;
    uint8_t *data = bytes <= CONSTANT_BYTES_MAX ? calloc(1, bytes + 1) : NULL;
    if (!data) {
        LOWERING_FAIL(lowering, "has a constant of %lu bytes, for which there is no room", bytes);
        return LLVMConstNull(lowering->pointer);
    }
    layout_store_constant(LLVMGetInitializer(global), pass->native, data);
    LLVMValueRef copy = ir_constant_bytes(lowering->module, data, bytes);
    free(data);
    return copy;
}

/* The result is never a constant, or the builder would fold new addresses into the form that is being removed. */
static LLVMValueRef move_global(struct memory_pass *pass, LLVMBuilderRef b, LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    uint64_t bytes = variable_bytes(pass, type);
    /* DXC holds wave operations inside their loops with a branch on this zero, so it has to stay unknown. */
    if (!strcmp(ir_name(global), "dx.break.cond"))
        return library_call(pass->lowering, b, "opaque_zero", NULL, 0);
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == GROUP_ADDRESS_SPACE)
        return move_to_group_memory(pass, b, type);
    if (LLVMGetSection(global) && !strcmp(LLVMGetSection(global), CONSTANT_SECTION))
        return LLVMBuildFreeze(b, copy_initialiser(pass, global, bytes), "");
    LLVMValueRef local = new_local(pass, b, type, 0), start = LLVMGetInitializer(global);
    if (start && !LLVMIsNull(start) && !LLVMIsUndef(start))
        LLVMBuildMemCpy(b, local, 4, copy_initialiser(pass, global, bytes), 4, constant_i32(pass->lowering, bytes));
    return local;
}

void lower_memory(struct lowering *lowering)
{
    struct memory_pass pass = { lowering, has_native_16_bit(lowering) };
    size_t count = 1;
    FOR_EACH_GLOBAL (global, lowering->module)
        count++;
    if (!(pass.globals = calloc(count, sizeof *pass.globals))) {
        lowering->status = FAIL(E_OUTOFMEMORY, "no memory to compile shader \"%s\"", lowering->name);
        return;
    }

    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(lowering->function));
    LLVMBuilderRef b = LLVMCreateBuilderInContext(lowering->context);
    LLVMPositionBuilderBefore(b, start);
    FOR_EACH_GLOBAL (global, lowering->module) {
        if (LLVMGetFirstUse(global) && !is_ours(global))
            pass.globals[pass.global_count++] = (struct moved_global){ global, move_global(&pass, b, global) };
    }
    LLVMDisposeBuilder(b);
    qsort(pass.globals, pass.global_count, sizeof *pass.globals, compare_globals);
    rewrite_from(start, lower_access, &pass);
    rewrite_instructions(lowering->function, lower_pointer_phi, &pass);
    rewrite_instructions(lowering->function, lower_local, &pass);
    free(pass.globals);
}
