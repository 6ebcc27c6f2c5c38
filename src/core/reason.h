/* Why a check refused. Its caller knows the call and the objects' names, and whether a refusal is a mistake at all. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct reason {
    char text[256];
};

/* Always false, so that a check can return it. */
#define REFUSE(why, ...) (snprintf((why)->text, sizeof(why)->text, __VA_ARGS__), false)
