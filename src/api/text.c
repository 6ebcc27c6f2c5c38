#include "api/text.h"

#include "util/log.h"

enum { REPLACEMENT = 0xfffd, LAST_CODE_POINT = 0x10ffff };

static bool is_surrogate(uint32_t unit) { return unit >= 0xd800 && unit < 0xe000; }
static uint32_t valid(uint32_t point) { return point > LAST_CODE_POINT || is_surrogate(point) ? REPLACEMENT : point; }

static void *allocate(size_t size)
{
    void *text = calloc(1, size);
    if (!text)
        (void)FAIL(E_OUTOFMEMORY, "no memory for %zu bytes of text", size);
    return text;
}

size_t wide_length(const WCHAR *text)
{
    const volatile WCHAR *end = text; /* Or the compiler calls wcslen(), whose WCHAR may be another. */
    while (*end)
        end++;
    return end - text;
}

static char *put_utf8(char *out, uint32_t point)
{
    static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(lead[more] | point >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return out;
}

char *utf8_from_wide_units(const WCHAR *text, size_t units)
{
    char *result = allocate(4 * units + 1), *out = result;
    if (!result)
        return NULL;
    for (size_t i = 0; i < units && text[i]; i++) {
        uint32_t point = text[i];
        if (point >> 10 == 0xd800 >> 10 && i + 1 < units && text[i + 1] >> 10 == 0xdc00 >> 10)
            point = 0x10000 + ((point & 0x3ff) << 10) + (text[++i] & 0x3ff);
        out = put_utf8(out, valid(point));
    }
    return result;
}

char *utf8_from_wide(const WCHAR *text) { return utf8_from_wide_units(text, wide_length(text)); }

static uint32_t take_utf8(const uint8_t **text)
{
    uint32_t point = *(*text)++;
    if (point < 0x80)
        return point;
    if (point < 0xc2 || point > 0xf4)
        return REPLACEMENT;
    int more = 1 + (point >= 0xe0) + (point >= 0xf0);
    for (point &= 0x3f >> more; more--; point = point << 6 | (*(*text)++ & 0x3f))
        if ((**text & 0xc0) != 0x80)
            return REPLACEMENT;
    return valid(point);
}

WCHAR *wide_from_utf8(const char *text)
{
    WCHAR *result = allocate((strlen(text) + 1) * sizeof *result), *out = result;
    if (!result)
        return NULL;
    for (const uint8_t *in = (const uint8_t *)text; *in;) {
        uint32_t point = take_utf8(&in);
        if (sizeof(WCHAR) == 2 && point >= 0x10000) {
            *out++ = (WCHAR)(0xd800 + ((point - 0x10000) >> 10));
            point = 0xdc00 + (point & 0x3ff);
        }
        *out++ = (WCHAR)point;
    }
    return result;
}
