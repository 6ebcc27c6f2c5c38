#include "util/settings.h"

#include "util/log.h"
#include "util/processors.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_THREADS = 1024, DEFAULT_TIMEOUT_SECONDS = 60, MAX_TIMEOUT_SECONDS = 1000000 };

static _Atomic bool debug_enabled;

void weft_settings_enable_debug(bool on) { debug_enabled = on; }
bool weft_settings_debug_enabled(void) { return debug_enabled; }

/* The value without the blanks around it. Empty when the variable is not set. */
static const char *read_trimmed(const char *name, int *length)
{
    const char *text = getenv(name) ?: "";
    while (isspace((uint8_t)*text))
        text++;
    for (*length = (int)strlen(text); *length && isspace((uint8_t)text[*length - 1]);)
        --*length;
    return text;
}

struct word {
    char text[32];
};

/* The same in lower case. */
static struct word read_word(const char *name)
{
    struct word word = { 0 };
    int length;
    const char *text = read_trimmed(name, &length);
    for (int i = 0; i < MIN(length, (int)sizeof word.text - 1); i++)
        word.text[i] = (char)tolower((uint8_t)text[i]);
    return word;
}

/* `choices` is a list such as "a, b, c". An unset variable leaves `index` alone. */
static HRESULT read_choice(const char *name, const char *choices, int *index)
{
    struct word word = read_word(name);
    if (!word.text[0])
        return S_OK;
    const char *choice = choices;
    for (*index = 0; *choice; ++*index) {
        size_t length = strcspn(choice, ",");
        if (length == strlen(word.text) && !memcmp(choice, word.text, length))
            return S_OK;
        choice += length + strspn(choice + length, ", ");
    }
    return FAIL(E_INVALIDARG, "%s is \"%s\"; it can be one of: %s", name, word.text, choices);
}

static HRESULT read_number(const char *name, uint32_t most, const char *unit, uint32_t *number)
{
    struct word word = read_word(name);
    if (!word.text[0])
        return S_OK;
    char *end;
    long long value = strtoll(word.text, &end, 10);
    if (*end || value < 1 || value > most)
        return FAIL(E_INVALIDARG, "%s is \"%s\"; it can be a whole number of %s from 1 to %u", name, word.text, unit,
                    most);
    *number = (uint32_t)value;
    return S_OK;
}

static HRESULT read_isa(enum isa *isa)
{
    int best = processors_isa(), chosen = best;
    HRESULT hr = read_choice("WEFT_ISA", "sse2, avx2, avx512", &chosen);
    if (SUCCEEDED(hr) && chosen > best)
        return FAIL(E_INVALIDARG, "WEFT_ISA is \"%s\", which this processor lacks; here it can be %s",
                    read_word("WEFT_ISA").text, best == ISA_AVX2 ? "sse2 or avx2" : "sse2");
    *isa = (enum isa)chosen;
    return hr;
}

static HRESULT read_log_and_debug(bool *debug)
{
    int on = 0;
    HRESULT hr = read_choice("WEFT_DEBUG", "0, 1, off, on, false, true", &on);
    *debug = on % 2 || debug_enabled;
    int level = 1 + (*debug ? SEVERITY_WARNING : SEVERITY_ERROR);
    if (SUCCEEDED(hr))
        hr = read_choice("WEFT_LOG", "off, error, warning, info", &level);
    if (SUCCEEDED(hr))
        log_set_level(level - 1);
    return hr;
}

static HRESULT read_cache_folder(char folder[PATH_MAX])
{
    int given_length;
    const char *given = read_trimmed("WEFT_CACHE", &given_length);
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    struct word word = read_word("WEFT_CACHE");
    int length = 0;
    if (!strcmp(word.text, "off") || !strcmp(word.text, "0"))
        return S_OK;
    if (word.text[0] && home && !strncmp(given, "~/", 2))
        length = snprintf(folder, PATH_MAX, "%s%.*s", home, given_length - 1, given + 1);
    else if (word.text[0])
        length = snprintf(folder, PATH_MAX, "%.*s", given_length, given);
    else if (caches && caches[0] == '/')
        length = snprintf(folder, PATH_MAX, "%s/weft", caches);
    else if (home && home[0])
        length = snprintf(folder, PATH_MAX, "%s/.cache/weft", home);
    if (length >= PATH_MAX)
        return FAIL(E_INVALIDARG, "the shader cache's path is too long; set WEFT_CACHE to a shorter one, or to off");
    return S_OK;
}

HRESULT weft_settings_read(struct settings *settings)
{
    *settings = (struct settings){ 0 };
    settings->threads = processors_usable();
    settings->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    struct word adapter = read_word("WEFT_ADAPTER");
    snprintf(settings->adapter, sizeof settings->adapter, "%s", adapter.text[0] ? adapter.text : "cpu");

    HRESULT hr = read_log_and_debug(&settings->debug);
    if (SUCCEEDED(hr))
        hr = read_isa(&settings->isa);
    if (SUCCEEDED(hr))
        hr = read_number("WEFT_THREADS", MAX_THREADS, "threads", &settings->threads);
    if (SUCCEEDED(hr))
        hr = read_number("WEFT_TIMEOUT", MAX_TIMEOUT_SECONDS, "seconds", &settings->timeout_seconds);
    return SUCCEEDED(hr) ? read_cache_folder(settings->cache_folder) : hr;
}

bool weft_settings_equal(const struct settings *a, const struct settings *b)
{
    return a->isa == b->isa && a->threads == b->threads && a->timeout_seconds == b->timeout_seconds &&
           a->debug == b->debug && !strcmp(a->cache_folder, b->cache_folder);
}
