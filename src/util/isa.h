/* The x86-64 instruction sets that weft has code for. */
#pragma once

enum isa { ISA_SSE2, ISA_AVX2, ISA_AVX512, ISA_COUNT };

/* A file named *.isa.c is compiled once for each, and names what it exports with ISA_NAME(name). */
#define ISA_PASTE(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define ISA_NAME(name) ISA_EXPAND(name, ISA)
/* Declares the three, given a function or object type. */
#define ISA_DECLARE(type, name) extern type name##_sse2, name##_avx2, name##_avx512
#define ISA_CHOOSE(isa, name) ((isa) == ISA_AVX512 ? &name##_avx512 : (isa) == ISA_AVX2 ? &name##_avx2 : &name##_sse2)
