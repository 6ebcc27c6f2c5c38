/* Shader identifiers, and the table that turns one into code. */
#pragma once

#include "util/base.h"

/* The first 8 of an identifier's 32 bytes. All zeros is the null identifier. */
struct shader_identifier {
    uint32_t number; /* Index into launch.groups. The same in every state object that holds the group. */
    uint32_t check;  /* Never 0. Tells a real identifier from garbage, and from an earlier user of the number. */
};

enum group_kind { GROUP_RAY_GENERATION = 1, GROUP_MISS, GROUP_CALLABLE, GROUP_TRIANGLES, GROUP_PROCEDURAL };
enum { SHADER_MAIN, SHADER_ANY_HIT, SHADER_INTERSECTION, SHADERS_IN_GROUP }; /* Main is a hit group's closest hit. */

/* A number that the pipeline does not hold has an entry of zeros. */
struct shader_group {
    uint32_t check;
    uint32_t kind;
    uint64_t shaders[SHADERS_IN_GROUP]; /* What the back end calls a shader by; 0 for none. */
};
