/* Comparisons that say where they first differ. */
#include "harness/test.h"

#include <math.h>

static const char *adapter(void) { return getenv("WEFT_ADAPTER") ?: "cpu"; }

void expect_text(const char *text, size_t count, const char *const *parts, const char *file, int line)
{
    for (size_t i = 0; i < count; i++)
        if (!strstr(text, parts[i])) {
            print_message("\"%s\" is missing from \"%s\"\n", parts[i], text);
            _fail(file, line);
        }
}

void expect_u32s(const void *got, const void *want, size_t count, const char *file, int line)
{
    const uint32_t *a = got, *b = want;
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i]) {
            print_message("%s: [%zu] is %u (0x%08x), not %u (0x%08x)\n", adapter(), i, a[i], a[i], b[i], b[i]);
            _fail(file, line);
        }
}

static bool is_close(float got, float want, float tolerance)
{
    if (!isfinite(want))
        return isnan(want) ? isnan(got) : got == want;
    return fabsf(got - want) <= tolerance * fmaxf(1, fabsf(want));
}

void expect_floats(const void *got, const void *want, size_t count, float tolerance, const char *file, int line)
{
    const float *a = got, *b = want;
    for (size_t i = 0; i < count; i++)
        if (!is_close(a[i], b[i], tolerance)) {
            print_message("%s: [%zu] is %.9g, not %.9g\n", adapter(), i, a[i], b[i]);
            _fail(file, line);
        }
}
