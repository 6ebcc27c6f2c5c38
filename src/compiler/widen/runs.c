/* Loads and stores whose lanes, run by run, are at one place or at consecutive words. Those are plain scalar or vector
 * accesses when all lanes are active, and otherwise a gather or scatter on a cold path. */
#include "compiler/widen/memory.h"

enum { RUNS_MAX = 8, RUN_MIN = 4, WORDS_MAX = 32 };

struct runs {
    struct shape shape;
    uint32_t count;
    LLVMValueRef starts[RUNS_MAX];
    LLVMBasicBlockRef otherwise; /* NULL when the shape is certain. */
};

static bool is_worth_a_check(const struct widener *w, struct shape shape, uint32_t size)
{
    return shape.run >= MAX(RUN_MIN, w->lanes / RUNS_MAX) && size % 4 == 0 && size <= 4 * WORDS_MAX;
}

/* Goes on where the shape holds. A run that would wrap past the largest offset passes too, but no buffer is that large
 * without its padding. */
static struct runs check_shape(struct widener *w, const struct address *address, struct places places,
                               struct shape shape)
{
    LLVMValueRef unclamped = places_if_unclamped(w, *address, &places);
    struct runs runs = { shape, w->lanes / shape.run };
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(places.offsets));
    uint32_t leaders[LANES_MAX];
    LLVMValueRef steps[LANES_MAX];
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        leaders[lane] = lane - lane % shape.run;
        steps[lane] = LLVMConstInt(element, lane % shape.run * shape.step, false);
    }
    LLVMValueRef expected = shuffle_lanes(w, places.offsets, NULL, leaders, w->lanes);
    expected = LLVMBuildAdd(w->b, expected, LLVMConstVector(steps, w->lanes), "");
    LLVMValueRef fits = from_plain(w, LLVMBuildICmp(w->b, LLVMIntEQ, places.offsets, expected, ""));
    fits = among_active(w, fits);
    LLVMValueRef holds = is_all_lanes(fits) ? unclamped : every_lane(w, fits);
    if (unclamped && holds != unclamped)
        holds = LLVMBuildAnd(w->b, holds, unclamped, "");
    if (holds) {
        LLVMBasicBlockRef fast = new_block(w);
        runs.otherwise = new_block(w);
        mark_likely(w, LLVMBuildCondBr(w->b, holds, fast, runs.otherwise), true);
        LLVMPositionBuilderAtEnd(w->b, fast);
    }
    for (uint32_t i = 0; i < runs.count; i++) {
        LLVMValueRef offset =
            LLVMBuildExtractElement(w->b, places.offsets, LLVMConstInt(w->i32, i * shape.run, false), "");
        offset = LLVMBuildZExt(w->b, offset, w->i64, "");
        /* With whole addresses for offsets, the base is no pointer to an object, and LLVM must not take it for one. */
        runs.starts[i] =
            element == w->i64
                ? LLVMBuildIntToPtr(w->b, LLVMBuildAdd(w->b, to_element(w, places.base), offset, ""), w->pointer, "")
                : LLVMBuildGEP2(w->b, w->i8, places.base, &offset, 1, "");
    }
    return runs;
}

static LLVMValueRef load_word(struct widener *w, const struct runs *runs, uint32_t word)
{
    LLVMValueRef pieces[RUNS_MAX];
    for (uint32_t i = 0; i < runs->count; i++) {
        LLVMTypeRef type = LLVMVectorType(w->i32, runs->shape.step ? runs->shape.run : 1);
        pieces[i] = load_aligned(w, type, add_bytes(w, runs->starts[i], 4 * word), 1);
        if (!runs->shape.step)
            pieces[i] = shuffle_lanes(w, pieces[i], NULL, (uint32_t[LANES_MAX]){ 0 }, runs->shape.run);
    }
    return concatenate_lanes(w, pieces, runs->count);
}

/* Joins the two paths, and leaves the builder after them. */
static void rejoin(struct widener *w, LLVMBasicBlockRef ends[2])
{
    LLVMBasicBlockRef after = new_block(w);
    for (int i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(w->b, ends[i]);
        LLVMBuildBr(w->b, after);
    }
    LLVMPositionBuilderAtEnd(w->b, after);
}

void emit_word_loads(struct widener *w, const struct address *address, uint32_t size, LLVMValueRef *words)
{
    struct places places = places_of(w, address);
    struct shape shape = shape_of_address(w, address);
    if (!is_worth_a_check(w, shape, size) || (shape.step != 0 && shape.step != 4)) {
        emit_gather(w, places, size, words);
        return;
    }
    struct runs runs = check_shape(w, address, places, shape);
    for (uint32_t i = 0; i < size / 4; i++)
        words[i] = load_word(w, &runs, i);
    if (!runs.otherwise)
        return;
    LLVMBasicBlockRef ends[] = { LLVMGetInsertBlock(w->b), runs.otherwise };
    LLVMValueRef gathered[WORDS_MAX];
    LLVMPositionBuilderAtEnd(w->b, runs.otherwise);
    emit_gather(w, places, size, gathered);
    rejoin(w, ends);
    for (uint32_t i = 0; i < size / 4; i++) {
        LLVMValueRef values[] = { words[i], gathered[i] };
        words[i] = LLVMBuildPhi(w->b, LLVMTypeOf(words[i]), "");
        LLVMAddIncoming(words[i], values, ends, 2);
    }
}

void emit_word_stores(struct widener *w, const struct address *address, uint32_t size, const LLVMValueRef *words)
{
    struct places places = places_of(w, address);
    struct shape shape = shape_of_address(w, address);
    if (!is_worth_a_check(w, shape, size) || shape.step != 4 || size != 4 || !words[0]) {
        emit_scatter(w, places, size, words);
        return;
    }
    struct runs runs = check_shape(w, address, places, shape);
    for (uint32_t i = 0; i < runs.count; i++)
        store_aligned(w, slice_lanes(w, words[0], NULL, i * shape.run, shape.run), runs.starts[i], 1);
    if (!runs.otherwise)
        return;
    LLVMBasicBlockRef ends[] = { LLVMGetInsertBlock(w->b), runs.otherwise };
    LLVMPositionBuilderAtEnd(w->b, runs.otherwise);
    emit_scatter(w, places, size, words);
    rejoin(w, ends);
}
