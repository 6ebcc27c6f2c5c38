/* The WEFT_* environment variables. Each new device reads them again. */
#pragma once

#include "util/d3d.h"
#include "util/isa.h"

#include <linux/limits.h>

struct settings {
    enum isa isa;
    uint32_t threads;
    uint32_t timeout_seconds;
    bool debug;
    char adapter[32];            /* The one that a null adapter means, as in "cpu" or "cuda:1". */
    char cache_folder[PATH_MAX]; /* Empty when the shader cache is off. */
};

/* A bad value gets a message that lists the good ones. */
HRESULT weft_settings_read(struct settings *settings);
/* Turns `debug` on for devices created from now on, as WEFT_DEBUG does. */
void weft_settings_enable_debug(bool on);
bool weft_settings_debug_enabled(void);
bool weft_settings_equal(const struct settings *a, const struct settings *b);
