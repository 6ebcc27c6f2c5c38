/* The parsers that weft has of its own, as targets for a fuzzer. */
#pragma once

#include "util/base.h"

struct fuzz_target {
    const char *name;
    /* True when the input was accepted. Checksums are put right first, so that they stop no input. */
    bool (*parse)(uint8_t *data, size_t size);
};

enum { FUZZ_TARGET_COUNT = 6 };
extern const struct fuzz_target fuzz_targets[FUZZ_TARGET_COUNT];

/* NULL when there is none of that name. */
const struct fuzz_target *fuzz_find(const char *name);
/* On a copy of exactly that size, so that a sanitizer sees any overrun. */
bool fuzz_run(const struct fuzz_target *target, const void *data, size_t size);
