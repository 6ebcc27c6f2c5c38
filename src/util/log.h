/* Messages to the user. Each names the call, the object and the rule, with the values. */
#pragma once

#include "util/d3d.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_INFO };

__attribute__((format(printf, 4, 5))) void weft_log(enum severity severity, const char *file, int line,
                                                    const char *format, ...);

/* Logs the reason and yields the code. A failure is logged once, where it is found. */
#define FAIL(code, ...) (weft_log(SEVERITY_ERROR, __FILE_NAME__, __LINE__, __VA_ARGS__), (HRESULT)(code))
/* For a rule that real programs break harmlessly. Shown under the debug layer. */
#define WARN(...) weft_log(SEVERITY_WARNING, __FILE_NAME__, __LINE__, __VA_ARGS__)
#define INFO(...) weft_log(SEVERITY_INFO, __FILE_NAME__, __LINE__, __VA_ARGS__)
