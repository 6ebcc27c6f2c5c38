/* Seeded kernels in LLVM's text form, whose results for a lane do not depend on how lanes are grouped into waves.
 *
 * kernel(table, results, block, first_lane) reads a table of TABLE_BYTES, writes its own row of results and adds to
 * their totals, and treats the block as BLOCK_WORDS of lane memory. Its lane's number is first_lane + wave_lane(). */
#pragma once

#include "util/base.h"

enum { TABLE_BYTES = 8192, ROW_WORDS = 32, TOTAL_COUNT = 8, BLOCK_WORDS = 8, TEST_LANES_MAX = 64 };

struct results {
    uint32_t rows[TEST_LANES_MAX][ROW_WORDS];
    uint32_t column[TEST_LANES_MAX];
    uint32_t totals[TOTAL_COUNT];
};

/* The caller frees the text. */
char *generate_kernel(uint64_t seed, uint32_t block_count);
