/* WCHAR strings, which are UTF-16 or UTF-32, to and from UTF-8. What is not valid becomes U+FFFD. */
#pragma once

#include "util/d3d.h"

size_t wide_length(const WCHAR *text);
/* These allocate; the caller frees. NULL, with a message, when out of memory. */
char *utf8_from_wide(const WCHAR *text);
char *utf8_from_wide_units(const WCHAR *text, size_t units);
WCHAR *wide_from_utf8(const char *text);
