# weft_embed(TARGET SYMBOL FILE) links a file's bytes into a target, followed by a zero byte.
# C sees them as `extern const unsigned char SYMBOL[]` and `extern const size_t SYMBOL_size`.
function(weft_embed target symbol file)
    cmake_path(ABSOLUTE_PATH file)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}_${symbol}.c)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
/* Generated. */
__asm__(".section .rodata\n.balign 16\n.globl @symbol@, @symbol@_size\n.hidden @symbol@, @symbol@_size\n"
        "@symbol@: .incbin \"@file@\"\n1: .byte 0\n.balign 8\n@symbol@_size: .quad 1b - @symbol@\n");
]])
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
    target_sources(${target} PRIVATE ${source})
endfunction()
