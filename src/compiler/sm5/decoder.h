/* The state of the shader model 5 decoder, which makes LLVM code from one instruction at a time.
 *
 * The bytecode is not trusted. The first mistake is kept in `status`; the functions here go on with harmless values,
 * so that their callers need no checks, and decoding stops after that instruction. */
#pragma once

#include "compiler/container.h"
#include "compiler/ir.h"
#include "compiler/opcodes.h"
#include "compiler/sm5/instructions.h"
#include "device/invocation.h"
#include "util/holdings.h"
#include "util/table.h"

enum { ROWS = 32, STREAMS = 4, TEMPS_MAX = 4096, NESTING_MAX = 64, OPERANDS_MAX = 32, GROUP_ADDRESS_SPACE = 3 };
enum value_type { TYPE_INT, TYPE_FLOAT, TYPE_DOUBLE };

struct operand {
    enum register_type type;
    uint8_t mask, swizzle[4];
    bool negate, absolute, non_uniform;
    uint32_t dimensions;
    struct index {
        uint32_t offset;
        const struct operand *relative; /* Added to the offset; may be NULL. */
    } indices[3];
    uint32_t literal[4];
};

struct decoder;
struct instruction;
typedef void decode_function(struct decoder *d, const struct instruction *in);

/* A row of SM5_INSTRUCTIONS. */
struct rule {
    const char *name;
    uint8_t destinations, sources;
    decode_function *decode;
    enum value_type source_type, result_type;
    int detail;
};

struct instruction {
    const struct rule *rule;
    enum sm5_opcode opcode;
    uint32_t controls; /* The opcode token's bits from 11 on. */
    int32_t offsets[3];
    struct operand operands[OPERANDS_MAX]; /* The destinations, the sources, and then what their indices use. */
    const struct operand *sources;
    const uint32_t *rest; /* The tokens after the operands. */
    uint32_t rest_count;
};
enum { CONTROL_SATURATE = 1 << 2, CONTROL_NONZERO = 1 << 7 };

/* DXIL's semantic kinds, as far as they matter here. */
enum system_value {
    SV_ARBITRARY,
    SV_VERTEX_ID,
    SV_INSTANCE_ID,
    SV_POSITION,
    SV_TARGET_INDEX,
    SV_VIEWPORT_INDEX,
    SV_CLIP_DISTANCE,
    SV_CULL_DISTANCE,
    SV_PRIMITIVE_ID = 10,
    SV_SAMPLE_INDEX = 12,
    SV_FRONT_FACE,
    SV_COVERAGE,
    SV_INNER_COVERAGE,
    SV_TARGET,
    SV_DEPTH,
    SV_DEPTH_LE,
    SV_DEPTH_GE,
    SV_STENCIL_REF,
    SV_TESS_FACTOR = 25,
    SV_INSIDE_TESS_FACTOR,
    SV_SHADING_RATE = 29,
    SV_COUNT,
};
enum component_type {
    COMPONENT_I16 = 2,
    COMPONENT_U16,
    COMPONENT_I32,
    COMPONENT_U32,
    COMPONENT_F16 = 8,
    COMPONENT_F32,
    COMPONENT_SNORM = 13,
    COMPONENT_UNORM
};

struct element {
    const char *semantic;
    uint32_t semantic_index, stream, interpolation;
    enum system_value system_value;
    enum component_type component_type; /* Of 32 bits, which is how the code reads and writes it. */
    bool minimum_precision;
    int32_t row; /* -1 when it has no register. */
    uint32_t rows, column, columns;
};

struct signature {
    uint32_t count;
    struct element *elements;
    struct element *owners[STREAMS][ROWS][4];
};

/* A resource, a block of group memory, an indexable temporary or a subroutine. */
struct symbol {
    struct symbol_key {
        uint32_t type, number, phase;
    } key;
    LLVMValueRef value;      /* A variable, a function, or a handle made at the start of a function. */
    uint32_t shape, element; /* As in struct view. */

    struct symbol *next_resource;
    uint32_t resource_class, id, space, first_register, count, controls;
};

enum property {
    PROPERTY_FLAGS,
    PROPERTY_PRIMITIVE,
    PROPERTY_TOPOLOGY,
    PROPERTY_VERTICES,
    PROPERTY_INSTANCES,
    PROPERTY_STREAMS,
    PROPERTY_INPUT_POINTS,
    PROPERTY_OUTPUT_POINTS,
    PROPERTY_DOMAIN,
    PROPERTY_PARTITIONING,
    PROPERTY_TESSELLATED,
    PROPERTY_MAX_FACTOR,
    PROPERTY_PHASE_INSTANCES,
    PROPERTY_COUNT,
};
/* A hull shader's control point phase is its main function. Its other phases, in turn, make up a second one. */
enum phase { PHASE_MAIN, PHASE_PATCH };
enum frame_kind { FRAME_IF, FRAME_ELSE, FRAME_LOOP, FRAME_SWITCH };
enum jump { JUMP_BREAK, JUMP_CONTINUE, JUMP_RETURN };
/* DXIL's numbers, and then one of ours. */
enum atomic {
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_IMIN,
    ATOMIC_IMAX,
    ATOMIC_UMIN,
    ATOMIC_UMAX,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE,
};

struct frame {
    enum frame_kind kind;
    LLVMValueRef branch; /* Of an if or a switch. */
    LLVMBasicBlockRef start, end;
};

/* Each is NULL until it is used. */
struct variables {
    LLVMValueRef temps[TEMPS_MAX][4], outputs[ROWS][4], system_outputs[SV_COUNT], phase_instance;
};

struct decoder {
    const char *what;
    HRESULT status;
    const struct instruction *instruction; /* The one being decoded, and its place, for messages. */
    uint32_t position;
    struct holdings holdings;

    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef b, prologue; /* The second stands at the end of the function's first block. */
    LLVMTypeRef types[3], i1, i8, i32, i64, f32, none, handle;

    enum shader_stage stage;
    uint32_t major, minor;
    bool has_subroutines, has_control_point_phase, uses_doubles;
    uint32_t properties[PROPERTY_COUNT], group_size[3];
    struct signature inputs, outputs, patch_constants;
    uint32_t indexed_rows[REGISTER_TYPE_COUNT]; /* A bit for each register that an index range covers. */
    struct table symbols;
    struct symbol *resources, **last_resource;
    uint32_t resource_counts[4];
    uint64_t array_words, shared_words;
    LLVMValueRef table; /* The immediate constant buffer. */

    enum phase phase;
    uint32_t phase_number;
    LLVMValueRef main, patch_function, function; /* The last is one of those two, or a subroutine. */
    LLVMBasicBlockRef phase_start, phase_end, return_block;
    uint32_t undefined_labels;
    struct frame frames[NESTING_MAX];
    uint32_t depth;
    struct variables variables;
};

/* decode.c */
__attribute__((format(printf, 2, 3))) void sm5_fail(struct decoder *d, const char *format, ...);
/* Always NULL. */
void *sm5_out_of_memory(struct decoder *d);
void *sm5_alloc(struct decoder *d, size_t size);
/* Calls a dx.op. `overload` may be NULL. */
LLVMValueRef sm5_call(struct decoder *d, enum opcode opcode, LLVMTypeRef overload, LLVMTypeRef result,
                      const LLVMValueRef *arguments, uint32_t count);
#define SM5_CALL(d, opcode, overload, result, ...)                         \
    sm5_call(d, opcode, overload, result, (LLVMValueRef[]){ __VA_ARGS__ }, \
             sizeof((LLVMValueRef[]){ __VA_ARGS__ }) / sizeof(LLVMValueRef))
/* One of DXIL's result structs: `count` members of a type, and perhaps a status. */
LLVMTypeRef sm5_struct(struct decoder *d, LLVMTypeRef member, uint32_t count, bool status);
static inline LLVMValueRef sm5_int(const struct decoder *d, uint32_t value)
{
    return LLVMConstInt(d->i32, value, false);
}
static inline LLVMValueRef sm5_byte(const struct decoder *d, uint8_t value)
{
    return LLVMConstInt(d->i8, value, false);
}

/* In model 5.1 a resource's operand has one more index: its register, within the declared range. */
static inline bool sm5_has_ranges(const struct decoder *d) { return d->major == 5 && d->minor == 1; }

/* tokens.c. Gives the instruction's length, or 0 after a mistake. */
uint32_t sm5_parse(struct decoder *d, const uint32_t *tokens, uint32_t count, struct instruction *out);

/* signatures.c */
void sm5_read_signatures(struct decoder *d, const struct container *container);

/* declarations.c. A symbol that has not been declared is a mistake, and then NULL. */
struct symbol *sm5_find(struct decoder *d, const struct operand *operand);
/* Finds or adds. NULL when out of memory. */
struct symbol *sm5_symbol(struct decoder *d, enum register_type type, uint32_t number);

/* registers.c. Lanes are a bit for each component after the swizzle, or for each of the two doubles. */
extern const char *const sm5_register_names[REGISTER_TYPE_COUNT];
LLVMValueRef sm5_variable(struct decoder *d, LLVMTypeRef type);
LLVMValueRef sm5_word_variable(struct decoder *d, LLVMValueRef *slot);
LLVMValueRef sm5_word_of(struct decoder *d, LLVMValueRef array, LLVMValueRef index);
LLVMValueRef sm5_index(struct decoder *d, const struct operand *operand, uint32_t dimension);
void sm5_load(struct decoder *d, const struct operand *source, enum value_type type, uint32_t lanes,
              LLVMValueRef out[4]);
LLVMValueRef sm5_load_scalar(struct decoder *d, const struct operand *source, enum value_type type);
/* Takes a 32-bit value for each component of the mask. */
void sm5_store(struct decoder *d, const struct operand *destination, const LLVMValueRef values[4]);
/* Stores in the first destination, through the swizzle of `resource` and the instruction's saturation. */
void sm5_store_swizzled(struct decoder *d, const struct instruction *in, const struct operand *resource,
                        const LLVMValueRef values[4]);
uint32_t sm5_components_read(const struct operand *destination, const struct operand *source);
LLVMValueRef sm5_modify(struct decoder *d, const struct operand *source, LLVMValueRef value);
LLVMValueRef sm5_saturate(struct decoder *d, const struct instruction *in, LLVMValueRef value);

/* varyings.c */
void sm5_load_inputs(struct decoder *d, const struct operand *source, uint32_t components, LLVMValueRef words[4]);
/* NULL when the register is no output. */
LLVMValueRef *sm5_output_slot(struct decoder *d, const struct operand *output, uint32_t component);
void sm5_store_outputs(struct decoder *d, const struct operand *destination, const LLVMValueRef words[4]);
void sm5_flush_outputs(struct decoder *d, uint32_t stream);
void sm5_pass_control_point(struct decoder *d);

/* buffers.c */
LLVMValueRef sm5_handle(struct decoder *d, const struct operand *operand, struct symbol *resource);
/* Stores a struct of four values in the first destination, and its status in the second if there is one. */
void sm5_store_result(struct decoder *d, const struct instruction *in, const struct operand *resource,
                      LLVMValueRef result);

/* textures.c. Fills all four; those that the shape lacks are undefined. */
void sm5_load_coordinates(struct decoder *d, const struct operand *source, enum value_type type, uint32_t shape,
                          LLVMValueRef out[4]);

/* control.c */
void sm5_begin_program(struct decoder *d);
void sm5_end_program(struct decoder *d);

/* metadata.c */
void sm5_write_metadata(struct decoder *d);

#define SM5_DECLARE(name, destinations, sources, function, ...) decode_function sm5_decode_##function;
SM5_INSTRUCTIONS(SM5_DECLARE) // NOLINT(readability-redundant-declaration)
#undef SM5_DECLARE
