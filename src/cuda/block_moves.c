#include "cuda/block_moves.h"

#include "compiler/ir.h"

enum { PIECE_BYTES = 64 };

/* Of both intrinsics. The source is a byte or a pointer. */
enum { TO, SOURCE, LENGTH };

static bool is_block_move(LLVMValueRef instruction)
{
    return LLVMIsAMemSetInst(instruction) || LLVMIsAMemCpyInst(instruction);
}

/* Adds a copy of `move` for some of its bytes. */
static void move_part(LLVMBuilderRef b, LLVMValueRef move, LLVMValueRef offset, uint64_t bytes)
{
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(move)));
    LLVMValueRef part = LLVMInstructionClone(move);
    for (unsigned i = TO; i <= (LLVMIsAMemCpyInst(move) ? SOURCE : TO); i++) {
        LLVMSetOperand(part, i, LLVMBuildInBoundsGEP2(b, byte, LLVMGetOperand(move, i), &offset, 1, ""));
        LLVMRemoveCallSiteEnumAttribute(part, i + 1, LLVMGetEnumAttributeKindForName("dereferenceable", 15));
    }
    LLVMSetOperand(part, LENGTH, LLVMConstInt(LLVMTypeOf(offset), bytes, false));
    LLVMInsertIntoBuilder(b, part);
}

static void make_loop(LLVMBuilderRef b, LLVMValueRef move, uint64_t bytes)
{
    LLVMTypeRef size = LLVMTypeOf(LLVMGetOperand(move, LENGTH));
    LLVMBasicBlockRef before = LLVMGetInstructionParent(move), rest = ir_split_after(move);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(size), rest, "");
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, loop);
    LLVMPositionBuilderAtEnd(b, loop);
    LLVMValueRef offset = LLVMBuildPhi(b, size, ""), end = LLVMConstInt(size, bytes - bytes % PIECE_BYTES, false);
    move_part(b, move, offset, PIECE_BYTES);
    LLVMValueRef next = LLVMBuildAdd(b, offset, LLVMConstInt(size, PIECE_BYTES, false), "");
    LLVMAddIncoming(offset, (LLVMValueRef[]){ LLVMConstNull(size), next }, (LLVMBasicBlockRef[]){ before, loop }, 2);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, end, ""), loop, rest);
    LLVMPositionBuilderBefore(b, LLVMGetFirstInstruction(rest));
    move_part(b, move, end, bytes % PIECE_BYTES);
}

static LLVMValueRef split(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    uint64_t bytes = is_block_move(instruction) ? ir_integer(LLVMGetOperand(instruction, LENGTH)) : 0;
    if (bytes <= PIECE_BYTES)
        return NULL;
    make_loop(b, instruction, bytes);
    return instruction;
}

void split_block_moves(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module) {
        if (!LLVMIsDeclaration(function))
            rewrite_instructions(function, split, NULL);
    }
}
