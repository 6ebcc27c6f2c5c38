/* libFuzzer's entry points. WEFT_FUZZ_TARGET names the parser. */
#include "../targets.h"
#include "util/log.h"

#include <stdio.h>

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    log_set_level(LOG_OFF);
    if ((target = fuzz_find(getenv("WEFT_FUZZ_TARGET"))))
        return 0;
    fputs("Set WEFT_FUZZ_TARGET to one of:\n", stderr);
    for (size_t i = 0; i < FUZZ_TARGET_COUNT; i++)
        fprintf(stderr, "  %s\n", fuzz_targets[i].name);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, data, size);
    return 0;
}
