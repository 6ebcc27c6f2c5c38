#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>

void weft_log(enum severity severity, const char *file, int line, const char *format, ...)
{
    if (severity != SEVERITY_ERROR)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "weft: error: %s (%s:%d)\n", text, file, line);
}
