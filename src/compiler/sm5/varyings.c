/* Inputs and outputs. Shader model 5 names them by register, and DXIL by signature element, so a register that is
 * chosen at run time becomes a choice among the elements. Outputs are variables until the shader ends or emits. */
#include "compiler/sm5/decoder.h"

/* How to read one component of any row. */
struct reading {
    enum opcode opcode;
    const struct signature *signature; /* NULL for a hull shader's own patch constants. */
    LLVMValueRef arguments[2];         /* After the element, row and column. */
    uint32_t argument_count;
};

static LLVMTypeRef type_of(const struct decoder *d, const struct element *element)
{
    return element->component_type == COMPONENT_F32 ? d->f32 : d->i32;
}

static LLVMValueRef read_component(struct decoder *d, const struct reading *reading, uint32_t row, uint32_t column)
{
    if (!reading->signature)
        return LLVMBuildLoad2(d->b, d->i32, sm5_word_variable(d, &d->variables.outputs[row][column]), "");
    const struct element *element = reading->signature->owners[0][row][column];
    if (!element)
        return sm5_int(d, 0);
    if (element->system_value == SV_SAMPLE_INDEX)
        return sm5_call(d, OP_SampleIndex, d->i32, d->i32, NULL, 0);
    LLVMValueRef arguments[] = { sm5_int(d, element - reading->signature->elements), sm5_int(d, row - element->row),
                                 sm5_byte(d, column - element->column), reading->arguments[0], reading->arguments[1] };
    bool evaluates = reading->opcode >= OP_EvalSnapped && reading->opcode <= OP_EvalCentroid;
    LLVMTypeRef type = evaluates ? d->f32 : type_of(d, element);
    LLVMValueRef value = sm5_call(d, reading->opcode, type, type, arguments, 3 + reading->argument_count);
    value = LLVMBuildBitCast(d->b, value, d->i32, "");
    return element->system_value == SV_FRONT_FACE ? LLVMBuildSExt(d->b, LLVMBuildIsNotNull(d->b, value, ""), d->i32, "")
                                                  : value;
}

/* A bit for each row that the operand may mean. */
static uint32_t possible_rows(struct decoder *d, const struct operand *operand, const struct index *index)
{
    if (index->relative)
        return d->indexed_rows[operand->type] ? d->indexed_rows[operand->type] : UINT32_MAX;
    if (index->offset >= ROWS)
        sm5_fail(d, "uses %s%u, and there are %u", sm5_register_names[operand->type], index->offset, ROWS);
    return 1u << index->offset % ROWS;
}

static LLVMValueRef choose(struct decoder *d, LLVMValueRef index, uint32_t row, LLVMValueRef value, LLVMValueRef other)
{
    if (LLVMIsConstant(index))
        return ir_integer(index) == row ? value : other;
    return LLVMBuildSelect(d->b, LLVMBuildICmp(d->b, LLVMIntEQ, index, sm5_int(d, row), ""), value, other, "");
}

static void read_register(struct decoder *d, const struct operand *source, const struct reading *reading,
                          uint32_t components, LLVMValueRef words[4])
{
    uint32_t last = MAX(source->dimensions, 1) - 1;
    LLVMValueRef index = sm5_index(d, source, last);
    for (uint32_t c = 0; c < 4; c++)
        words[c] = sm5_int(d, 0);
    for (uint32_t rows = possible_rows(d, source, &source->indices[last]); rows; rows &= rows - 1)
        for (uint32_t c = 0, row = __builtin_ctz(rows); c < 4; c++)
            if (components >> c & 1)
                words[c] = choose(d, index, row, read_component(d, reading, row, c), words[c]);
}

static LLVMValueRef read_system_value(struct decoder *d, enum register_type type, uint32_t component)
{
    static const struct {
        enum opcode opcode;
        bool is_vector;
    } operations[REGISTER_TYPE_COUNT] = {
        [REGISTER_PRIMITIVE_ID] = { OP_PrimitiveID },
        [REGISTER_CONTROL_POINT_ID] = { OP_OutputControlPointID },
        [REGISTER_THREAD_ID] = { OP_ThreadId, true },
        [REGISTER_GROUP_ID] = { OP_GroupId, true },
        [REGISTER_THREAD_IN_GROUP] = { OP_ThreadIdInGroup, true },
        [REGISTER_FLAT_THREAD_IN_GROUP] = { OP_FlattenedThreadIdInGroup },
        [REGISTER_COVERAGE] = { OP_Coverage },
        [REGISTER_INNER_COVERAGE] = { OP_InnerCoverage },
        [REGISTER_INSTANCE_ID] = { OP_GSInstanceID },
    };
    if (type == REGISTER_FORK_ID || type == REGISTER_JOIN_ID)
        return LLVMBuildLoad2(d->b, d->i32, sm5_word_variable(d, &d->variables.phase_instance), "");
    /* A counter that stands still is allowed, and keeps results reproducible. */
    if (type == REGISTER_CYCLE_COUNTER ||
        (component == 3 && (type == REGISTER_DOMAIN_POINT || operations[type].is_vector)))
        return sm5_int(d, 0);
    if (type == REGISTER_DOMAIN_POINT)
        return LLVMBuildBitCast(d->b, SM5_CALL(d, OP_DomainLocation, d->f32, d->f32, sm5_byte(d, component)), d->i32,
                                "");
    if (!operations[type].opcode) {
        sm5_fail(d, "reads %s, which is not a value", sm5_register_names[type]);
        return sm5_int(d, 0);
    }
    LLVMValueRef axis = sm5_int(d, component);
    return sm5_call(d, operations[type].opcode, d->i32, d->i32, &axis, operations[type].is_vector);
}

void sm5_load_inputs(struct decoder *d, const struct operand *source, uint32_t components, LLVMValueRef words[4])
{
    struct reading reading = { OP_LoadInput, &d->inputs, .argument_count = 1 };
    reading.arguments[0] = source->dimensions > 1 ? sm5_index(d, source, 0) : LLVMGetUndef(d->i32);
    switch (source->type) {
    case REGISTER_INPUT:
    case REGISTER_INPUT_POINT:
        break;
    case REGISTER_OUTPUT_POINT:
        reading.opcode = OP_LoadOutputControlPoint;
        reading.signature = &d->outputs;
        break;
    case REGISTER_PATCH_CONSTANT:
        reading = (struct reading){ OP_LoadPatchConstant, d->stage == STAGE_HULL ? NULL : &d->patch_constants };
        break;
    default:
        for (uint32_t c = 0; c < 4; c++)
            if (components >> c & 1)
                words[c] = read_system_value(d, source->type, c);
        return;
    }
    read_register(d, source, &reading, components, words);
}

void sm5_decode_evaluate(struct decoder *d, const struct instruction *in)
{
    const struct operand *input = &in->sources[0];
    struct reading reading = { in->rule->detail, &d->inputs };
    reading.argument_count = reading.opcode == OP_EvalSnapped ? 2 : reading.opcode == OP_EvalSampleIndex;
    LLVMValueRef values[4];
    if (reading.argument_count) {
        sm5_load(d, &in->sources[1], TYPE_INT, (1u << reading.argument_count) - 1, values);
        memcpy(reading.arguments, values, sizeof reading.arguments);
    }
    read_register(d, input, &reading, sm5_components_read(&in->operands[0], input), values);
    for (uint32_t c = 0; c < 4; c++)
        values[c] = sm5_modify(d, input, LLVMBuildBitCast(d->b, values[c], d->f32, ""));
    sm5_store_swizzled(d, in, input, values);
}

LLVMValueRef *sm5_output_slot(struct decoder *d, const struct operand *output, uint32_t component)
{
    static const uint8_t system_values[REGISTER_TYPE_COUNT] = {
        [REGISTER_DEPTH] = SV_DEPTH,
        [REGISTER_DEPTH_GE] = SV_DEPTH_GE,
        [REGISTER_DEPTH_LE] = SV_DEPTH_LE,
        [REGISTER_OUTPUT_COVERAGE] = SV_COVERAGE,
        [REGISTER_STENCIL_REF] = SV_STENCIL_REF,
    };
    if (output->type == REGISTER_OUTPUT && output->indices[0].offset < ROWS)
        return &d->variables.outputs[output->indices[0].offset][component];
    if (system_values[output->type])
        return &d->variables.system_outputs[system_values[output->type]];
    sm5_fail(d, "writes %s%u, which is not an output", sm5_register_names[output->type], output->indices[0].offset);
    return NULL;
}

void sm5_store_outputs(struct decoder *d, const struct operand *destination, const LLVMValueRef words[4])
{
    const struct index *index = &destination->indices[0];
    LLVMValueRef chosen = sm5_index(d, destination, 0);
    for (uint32_t rows = possible_rows(d, destination, index); rows; rows &= rows - 1) {
        struct operand output = { destination->type, .indices = { { __builtin_ctz(rows) } } };
        for (uint32_t c = 0; c < 4; c++) {
            LLVMValueRef *slot = words[c] ? sm5_output_slot(d, &output, c) : NULL;
            if (!slot)
                continue;
            LLVMValueRef variable = sm5_word_variable(d, slot);
            LLVMValueRef old = index->relative ? LLVMBuildLoad2(d->b, d->i32, variable, "") : words[c];
            LLVMBuildStore(d->b, choose(d, chosen, output.indices[0].offset, words[c], old), variable);
        }
    }
}

void sm5_flush_outputs(struct decoder *d, uint32_t stream)
{
    bool patch = d->phase == PHASE_PATCH;
    const struct signature *signature = patch ? &d->patch_constants : &d->outputs;
    for (uint32_t id = 0; id < signature->count; id++) {
        const struct element *element = &signature->elements[id];
        for (uint32_t i = 0; i < element->rows * element->columns && element->stream == stream; i++) {
            uint32_t row = i / element->columns, column = i % element->columns;
            LLVMValueRef variable = element->row < 0
                                        ? d->variables.system_outputs[element->system_value]
                                        : d->variables.outputs[element->row + row][element->column + column];
            if (!variable)
                continue;
            LLVMTypeRef type = type_of(d, element);
            SM5_CALL(d, patch ? OP_StorePatchConstant : OP_StoreOutput, type, d->none, sm5_int(d, id), sm5_int(d, row),
                     sm5_byte(d, column), LLVMBuildBitCast(d->b, LLVMBuildLoad2(d->b, d->i32, variable, ""), type, ""));
        }
    }
}

/* A hull shader without a control point phase passes its input points on. */
void sm5_pass_control_point(struct decoder *d)
{
    LLVMValueRef point = read_system_value(d, REGISTER_CONTROL_POINT_ID, 0);
    struct reading reading = { OP_LoadInput, &d->inputs, { point }, 1 };
    for (uint32_t row = 0; row < ROWS; row++)
        for (uint32_t c = 0; c < 4; c++)
            if (d->outputs.owners[0][row][c])
                LLVMBuildStore(d->b, read_component(d, &reading, row, c),
                               sm5_word_variable(d, &d->variables.outputs[row][c]));
}

void sm5_decode_emit(struct decoder *d, const struct instruction *in)
{
    uint32_t stream = in->rule->sources ? in->sources[0].indices[0].offset : 0;
    if (stream >= STREAMS || d->stage != STAGE_GEOMETRY)
        sm5_fail(d, "needs a geometry shader, and a stream below %u", STREAMS);
    if (in->rule->detail != OP_CutStream)
        sm5_flush_outputs(d, stream);
    SM5_CALL(d, in->rule->detail, NULL, d->none, sm5_byte(d, stream));
}
