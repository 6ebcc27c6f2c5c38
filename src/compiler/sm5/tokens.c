/* Takes one instruction apart. The layout of the tokens is that of Microsoft's d3d12TokenizedProgramFormat.hpp. */
#include "compiler/sm5/decoder.h"

#define RULE(name, destinations, sources, function, source_type, result_type, detail) \
    { #name, destinations, sources, sm5_decode_##function, TYPE_##source_type, TYPE_##result_type, detail },
static const struct rule rules[] = { SM5_INSTRUCTIONS(RULE) };

enum { EXTENSION_OFFSETS = 1, EXTENSION_MODIFIERS = 1 };
enum { ONE_COMPONENT = 1, FOUR_COMPONENTS };
enum { BY_MASK, BY_SWIZZLE, BY_SELECTION };
enum { INDEX_32, INDEX_64, INDEX_RELATIVE, INDEX_32_RELATIVE, INDEX_64_RELATIVE };

struct parser {
    struct decoder *d;
    const uint32_t *at, *end;
    struct instruction *instruction;
    uint32_t operands; /* In use. */
};

static uint32_t bits(uint32_t token, uint32_t first, uint32_t count) { return token >> first & ((1u << count) - 1); }
static bool is_extended(uint32_t token) { return token >> 31; }

static uint32_t next(struct parser *parser)
{
    if (parser->at < parser->end)
        return *parser->at++;
    sm5_fail(parser->d, "is too short for its operands");
    return 0;
}

static void read_components(uint32_t token, struct operand *operand)
{
    bool four = bits(token, 0, 2) == FOUR_COMPONENTS;
    uint32_t mode = bits(token, 2, 2);
    operand->mask = !four ? 1 : mode == BY_MASK ? bits(token, 4, 4) : mode == BY_SWIZZLE ? 15 : 1 << bits(token, 4, 2);
    for (uint32_t i = 0; i < 4 && four; i++)
        operand->swizzle[i] = mode == BY_MASK ? i : bits(token, mode == BY_SWIZZLE ? 4 + 2 * i : 4, 2);
    if (operand->type == REGISTER_NULL)
        operand->mask = 0;
}

static void read_literal(struct parser *parser, uint32_t token, struct operand *operand)
{
    uint32_t words = bits(token, 0, 2) == FOUR_COMPONENTS ? 4 : operand->type == REGISTER_LITERAL64 ? 2 : 1;
    for (uint32_t i = 0; i < 4; i++) {
        operand->literal[i] = i < words ? next(parser) : operand->literal[i - words];
        operand->swizzle[i] = words == 4 ? operand->swizzle[i] : i;
    }
}

static void read_operand(struct parser *parser, struct operand *operand);

static void read_index(struct parser *parser, uint32_t form, struct index *index)
{
    if (form > INDEX_64_RELATIVE)
        sm5_fail(parser->d, "has an index of the unknown form %u", form);
    if (form == INDEX_64 || form == INDEX_64_RELATIVE)
        next(parser); /* The high word. */
    if (form != INDEX_RELATIVE)
        index->offset = next(parser);
    if (form < INDEX_RELATIVE)
        return;
    if (parser->operands == OPERANDS_MAX) {
        sm5_fail(parser->d, "has more than %u operands and indices", OPERANDS_MAX);
        return;
    }
    struct operand *relative = &parser->instruction->operands[parser->operands++];
    read_operand(parser, relative);
    index->relative = relative;
}

static void read_operand(struct parser *parser, struct operand *operand)
{
    uint32_t token = next(parser);
    *operand = (struct operand){ bits(token, 12, 8), .dimensions = bits(token, 20, 2) };
    if (operand->type >= REGISTER_TYPE_COUNT)
        sm5_fail(parser->d, "has an operand of the unknown type %u", operand->type);
    read_components(token, operand);
    for (uint32_t extension = token; is_extended(extension);) {
        extension = next(parser);
        if (bits(extension, 0, 6) == EXTENSION_MODIFIERS) {
            operand->negate = bits(extension, 6, 1);
            operand->absolute = bits(extension, 7, 1);
            operand->non_uniform = bits(extension, 17, 1);
        }
    }
    if (operand->type == REGISTER_LITERAL || operand->type == REGISTER_LITERAL64)
        read_literal(parser, token, operand);
    for (uint32_t i = 0; i < operand->dimensions; i++)
        read_index(parser, bits(token, 22 + 3 * i, 3), &operand->indices[i]);
}

static void read_extensions(struct parser *parser, uint32_t token)
{
    memset(parser->instruction->offsets, 0, sizeof parser->instruction->offsets);
    while (is_extended(token)) {
        token = next(parser);
        for (uint32_t axis = 0; axis < 3 && bits(token, 0, 6) == EXTENSION_OFFSETS; axis++)
            parser->instruction->offsets[axis] = (int32_t)(bits(token, 9 + 4 * axis, 4) ^ 8) - 8;
    }
}

uint32_t sm5_parse(struct decoder *d, const uint32_t *tokens, uint32_t count, struct instruction *out)
{
    out->opcode = bits(tokens[0], 0, 11);
    out->rule = out->opcode < COUNT(rules) ? &rules[out->opcode] : NULL;
    if (!out->rule) {
        sm5_fail(d, "has the unknown opcode %u at token %u", out->opcode, d->position);
        return 0;
    }
    bool custom = out->opcode == SM5_customdata;
    uint32_t length = !custom ? bits(tokens[0], 24, 7) : count > 1 ? tokens[1] : 0;
    if (length < 1u + custom || length > count) {
        sm5_fail(d, "has a length of %u tokens, and %u are left", length, count);
        return 0;
    }
    out->controls = bits(tokens[0], 11, 13);
    out->sources = out->operands + out->rule->destinations;

    uint32_t operands = out->rule->destinations + out->rule->sources;
    struct parser parser = { d, tokens + 1 + custom, tokens + length, out, operands };
    read_extensions(&parser, custom ? 0 : tokens[0]);
    for (uint32_t i = 0; i < operands; i++)
        read_operand(&parser, &out->operands[i]);
    out->rest = parser.at;
    out->rest_count = parser.end - parser.at;
    return SUCCEEDED(d->status) ? length : 0;
}
