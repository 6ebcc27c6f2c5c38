/* The names of formats, for messages. They stay out of the table that device code reads. */
#include "core/resource.h"
#include "device/format_table.h"

#define NAME(name, ...) [DXGI_FORMAT_##name] = #name,

const char *weft_format_name(uint32_t format)
{
    static const char *const names[FORMAT_COUNT] = { [DXGI_FORMAT_UNKNOWN] = "UNKNOWN", FORMATS(NAME) };
    return format < FORMAT_COUNT && names[format] ? names[format] : "an unsupported format";
}
