#include "sm5/assembler.h"

#include "compiler/container.h"
#include "compiler/sm5/instructions.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INSTRUCTION_ROW(name, destinations, ...) { #name, destinations },
static const struct {
    const char *name;
    uint32_t destinations;
} instructions[] = { SM5_INSTRUCTIONS(INSTRUCTION_ROW) };
#define REGISTER_TEXT(name, text) text,
static const char *const registers[] = { SM5_REGISTERS(REGISTER_TEXT) };

enum { TOKENS_MAX = 4096, ENTRIES_MAX = 16, NAME_BYTES = 32 };
static const uint32_t extended = 1u << 31;

struct signature {
    uint32_t count, offset;
    struct {
        uint32_t name, index, system_value, component_type, row, mask;
    } entries[ENTRIES_MAX];
    char names[ENTRIES_MAX][NAME_BYTES];
};

struct assembly {
    char *at;
    uint32_t count, tokens[TOKENS_MAX];
    struct signature signatures[3];
};

static uint32_t *emit(struct assembly *a, uint32_t token)
{
    assert_true(a->count < TOKENS_MAX);
    a->tokens[a->count] = token;
    return &a->tokens[a->count++];
}

static bool accept(struct assembly *a, const char *text)
{
    a->at += strspn(a->at, " ");
    bool found = !strncmp(a->at, text, strlen(text));
    a->at += found ? strlen(text) : 0;
    return found;
}

static uint32_t number(struct assembly *a)
{
    accept(a, "");
    if (memchr(a->at, '.', strcspn(a->at, " ,)]")) || !strncmp(a->at + (*a->at == '-'), "inf", 3) ||
        !strncmp(a->at, "nan", 3))
        return float_bits(strtof(a->at, &a->at));
    if (!isdigit(*a->at) && *a->at != '-')
        fail_msg("no number at \"%s\"", a->at);
    return strtoll(a->at, &a->at, 0);
}

static void literal(struct assembly *a, uint32_t *token, bool doubles)
{
    uint32_t start = a->count;
    do {
        uint64_t bits = doubles ? __builtin_bit_cast(uint64_t, strtod(a->at, &a->at)) : number(a);
        emit(a, bits);
        if (doubles)
            emit(a, bits >> 32);
    } while (accept(a, ","));
    accept(a, ")");
    *token |= a->count - start == 4 ? 2 : 1;
}

static void operand(struct assembly *a, bool destination);

/* N, or an operand, or an operand + N. Gives the index's form. */
static uint32_t bracketed_index(struct assembly *a)
{
    uint32_t *offset = emit(a, 0);
    bool relative = isalpha(*a->at);
    if (relative)
        operand(a, false);
    if (!relative || accept(a, "+"))
        *offset = number(a);
    accept(a, "]");
    return relative ? 3 : 0;
}

/* A swizzle of fewer than four repeats its last. */
static uint32_t components(struct assembly *a, bool destination)
{
    const char *letters = accept(a, ".") ? a->at : "xyzw";
    uint32_t count = strspn(letters, "xyzw"), mask = 0, swizzle = 0;
    a->at += letters == a->at ? count : 0;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t component = (letters[MIN(i, count - 1)] - 'x') & 3;
        mask |= 1 << component;
        swizzle |= component << 2 * i;
    }
    return 2 | (destination ? mask << 4 : count == 1 ? 2 << 2 | swizzle % 4 << 4 : 1 << 2 | swizzle << 4);
}

static void operand(struct assembly *a, bool destination)
{
    uint32_t modifiers = accept(a, "-"), type = 0, dimensions = 0;
    modifiers |= accept(a, "|") << 1;
    size_t length = 0;
    while (isalpha(a->at[length]))
        length++;
    while (type < COUNT(registers) &&
           (strlen(registers[type]) != length || strncmp(registers[type], a->at, length) != 0))
        type++;
    if (type == COUNT(registers))
        fail_msg("no register at \"%s\"", a->at);
    a->at += length;
    uint32_t *token = emit(a, type << 12 | (modifiers ? extended : 0));
    if (modifiers)
        emit(a, 1 | modifiers << 6);
    if (accept(a, "(")) {
        literal(a, token, type == REGISTER_LITERAL64);
    } else {
        for (; isdigit(*a->at); dimensions++)
            emit(a, strtoul(a->at, &a->at, 10));
        for (; accept(a, "["); dimensions++)
            *token |= bracketed_index(a) << (22 + 3 * dimensions);
        *token |= dimensions << 20 | components(a, destination);
    }
    accept(a, "|");
}

static bool strip(char *name, const char *suffix)
{
    char *end = name + strlen(name) - MIN(strlen(name), strlen(suffix));
    return !strcmp(end, suffix) && !(*end = 0);
}

static uint32_t opcode_of(const char *name)
{
    uint32_t opcode = 0;
    while (opcode < COUNT(instructions) && strcmp(instructions[opcode].name, name) != 0)
        opcode++;
    return opcode;
}

static uint32_t opcode_token(struct assembly *a)
{
    char name[64];
    int length = 0;
    sscanf(a->at, "%63[a-z0-9_]%n", name, &length);
    a->at += length;
    uint32_t controls = strip(name, "_sat") << 2 | strip(name, "_nz") << 7;
    if (opcode_of(name) == COUNT(instructions) && (!strip(name, "_z") || opcode_of(name) == COUNT(instructions)))
        fail_msg("no instruction is named \"%s\"", name);
    return opcode_of(name) | (controls | (accept(a, "#") ? number(a) : 0)) << 11;
}

static void instruction(struct assembly *a)
{
    uint32_t *token = emit(a, opcode_token(a)), opcode = *token & 0x7ff;
    if (accept(a, "@")) {
        uint32_t u = strtol(a->at, &a->at, 10), v = strtol(a->at + 1, &a->at, 10);
        *token |= extended;
        emit(a, 1 | (u & 15) << 9 | (v & 15) << 13);
    }
    uint32_t *custom_length = opcode == SM5_customdata ? emit(a, 0) : NULL;
    bool declares = !strncmp(instructions[opcode].name, "dcl_", 4);
    for (uint32_t i = 0; accept(a, "") && *a->at; i++, accept(a, ",")) {
        if (isdigit(*a->at))
            emit(a, number(a));
        else
            operand(a, declares || i < instructions[opcode].destinations);
    }
    uint32_t length = a->tokens + a->count - token;
    if (custom_length)
        *custom_length = length;
    else
        *token |= length << 24;
}

static void entry(struct assembly *a, struct signature *signature)
{
    assert_true(signature->count < ENTRIES_MAX);
    uint32_t i = signature->count++;
    int length = 0;
    sscanf(a->at, "%31s%n", signature->names[i], &length);
    a->at += length;
    uint32_t fields[6] = { offsetof(struct signature, names) + i * NAME_BYTES };
    for (int field = 1; field < 6; field++)
        fields[field] = number(a);
    memcpy(&signature->entries[i], fields, sizeof fields);
}

static void line(struct assembly *a)
{
    static const char *const kinds[] = { "input ", "output ", "patch " };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (accept(a, kinds[i])) {
            entry(a, &a->signatures[i]);
            return;
        }
    }
    if (*a->at)
        instruction(a);
}

D3D12_SHADER_BYTECODE assemble(struct client *t, const char *text)
{
    static const char stages[] = "pvghdc";
    struct assembly *a = client_alloc(t, sizeof *a);
    char *rest = client_format(t, "%s", text), *profile = strsep(&rest, ";\n");
    emit(a, (strchr(stages, profile[0]) - stages) << 16 | (profile[3] - '0') << 4 | (profile[5] - '0'));
    emit(a, 0);
    while ((a->at = strsep(&rest, ";\n")))
        line(a);
    a->tokens[1] = a->count;

    struct container_part parts[] = { { "ISGN" }, { "OSGN" }, { "PCSG" }, { "SHEX", a->tokens, 4 * a->count } };
    for (int i = 0; i < 3; i++) {
        a->signatures[i].offset = offsetof(struct signature, entries);
        parts[i].data = &a->signatures[i];
        parts[i].size = sizeof *a->signatures;
    }
    size_t size = weft_container_size(parts, COUNT(parts));
    void *bytes = client_alloc(t, size);
    weft_container_write(parts, COUNT(parts), bytes);
    return (D3D12_SHADER_BYTECODE){ bytes, size };
}
