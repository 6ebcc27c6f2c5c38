/* Joins a DXIL library with the libraries that define the functions it calls. */
#pragma once

#include "compiler/shader.h"

/* Gives the library that defines a symbol, and the function's own symbol there, both without LLVM's leading \1. NULL
 * leaves the function undefined, which is a mistake only in a shader that reaches it. */
typedef const struct shader *link_resolver(void *context, const char *symbol, const char **defined_as);

/* The result shares the entries of `library`, and keeps it alive. */
HRESULT link_libraries(struct shader *library, link_resolver *resolve, void *context, const char *what,
                       struct shader **out);
