/* Reads and writes DXBC containers. */
#include "compiler/container.h"

#include "util/log.h"

#include <string.h>

struct header {
    char magic[4];
    uint8_t digest[16];
    uint32_t version, size, part_count; /* The digest covers everything from the version on. */
};

enum { PART_HEADER_SIZE = 8, BLOCK_SIZE = 64 };

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* MD5's compression function (RFC 1321). */
static void digest_block(uint32_t state[4], const uint8_t *block)
{
    static const uint32_t sines[64] = {
        0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
        0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
        0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
        0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
        0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
        0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
        0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
        0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
    };
    static const uint8_t shifts[4][4] = { { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 } };
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
#pragma unroll
    for (uint32_t i = 0; i < 64; i++) {
        const uint32_t mixes[4] = { (b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d) };
        const uint32_t words[4] = { i, 5 * i + 1, 3 * i + 5, 7 * i };
        uint32_t round = i / 16, sum = a + mixes[round] + sines[i] + word_at(block + words[round] % 16 * 4);
        a = d;
        d = c;
        c = b;
        b += __builtin_rotateleft32(sum, shifts[round][i % 4]);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

/* MD5 with an ending of its own, so no library has it: the last block begins and ends with the length. */
static void digest(const uint8_t *container, uint32_t container_size, uint8_t out[16])
{
    const uint8_t *data = container + offsetof(struct header, version);
    uint32_t size = container_size - offsetof(struct header, version), rest = size % BLOCK_SIZE;
    uint32_t state[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };
    for (uint32_t i = 0; i < size / BLOCK_SIZE; i++, data += BLOCK_SIZE)
        digest_block(state, data);

    uint32_t ending[2][16] = { [1] = { [0] = size << 3, [15] = size << 1 | 1 } };
    bool fits = rest < BLOCK_SIZE - 8;
    uint8_t *tail = fits ? (uint8_t *)&ending[1][1] : (uint8_t *)ending[0];
    memcpy(tail, data, rest);
    tail[rest] = 0x80;
    for (uint32_t i = fits; i < 2; i++)
        digest_block(state, (const uint8_t *)ending[i]);
    memcpy(out, state, sizeof state);
}

/* Compilers that do not sign leave zeros, or the ones or twos that ask the runtime to pass over the check. */
static bool is_unsigned(const uint8_t bytes[16]) { return bytes[0] <= 2 && !memcmp(bytes, bytes + 1, 15); }

static uint32_t part_offset(const struct container *container, uint32_t index)
{
    return word_at(container->data + sizeof(struct header) + 4 * (size_t)index);
}

static HRESULT check_parts(const struct container *container, const char *what)
{
    uint64_t table_end = sizeof(struct header) + 4ull * container->part_count;
    if (table_end > container->size)
        return FAIL(E_INVALIDARG, "%s: a container of %u bytes cannot hold the %u parts that it lists", what,
                    container->size, container->part_count);
    for (uint32_t i = 0; i < container->part_count; i++) {
        uint64_t offset = part_offset(container, i), start = offset + PART_HEADER_SIZE;
        if (offset < table_end || start > container->size ||
            start + word_at(container->data + offset + 4) > container->size)
            return FAIL(E_INVALIDARG, "%s: part %u, at offset %u, lies outside the container's %u bytes", what, i,
                        (uint32_t)offset, container->size);
    }
    return S_OK;
}

HRESULT weft_container_check(const void *data, size_t size, const char *what, struct container *out)
{
    struct header header;
    if (!data)
        return FAIL(E_INVALIDARG, "%s: the pointer to the bytecode is null", what);
    if (size < sizeof header)
        return FAIL(E_INVALIDARG, "%s: %zu bytes are too few for a DXBC container, whose header takes %zu", what, size,
                    sizeof header);
    memcpy(&header, data, sizeof header);
    if (memcmp(header.magic, "DXBC", 4) != 0)
        return FAIL(E_INVALIDARG, "%s: the bytes do not begin with \"DXBC\", so they are not compiled HLSL", what);
    if (header.version != 1)
        return FAIL(E_INVALIDARG, "%s: the container's version is %#x; only 1 exists", what, header.version);
    if (header.size > size)
        return FAIL(E_INVALIDARG, "%s: the container is truncated: it says that it has %u bytes, and %zu were given",
                    what, header.size, size);

    *out = (struct container){ data, header.size, header.part_count };
    HRESULT hr = check_parts(out, what);
    if (FAILED(hr) || is_unsigned(header.digest))
        return hr;
    uint8_t actual[16];
    digest(data, header.size, actual);
    if (memcmp(actual, header.digest, sizeof actual) != 0)
        return FAIL(E_INVALIDARG, "%s: the container's digest is wrong, so its bytes changed after it was compiled",
                    what);
    return S_OK;
}

struct container_part weft_container_find(const struct container *container, const char *name)
{
    for (uint32_t i = 0; i < container->part_count; i++) {
        const uint8_t *part = container->data + part_offset(container, i);
        if (!memcmp(part, name, 4))
            return (struct container_part){ name, part + PART_HEADER_SIZE, word_at(part + 4) };
    }
    return (struct container_part){ name };
}

size_t weft_container_size(const struct container_part *parts, uint32_t count)
{
    size_t size = sizeof(struct header);
    for (uint32_t i = 0; i < count; i++)
        size += 4 + PART_HEADER_SIZE + align_up(parts[i].size, 4);
    return size;
}

void weft_container_write(const struct container_part *parts, uint32_t count, void *out)
{
    uint8_t *bytes = out;
    struct header header = { "DXBC", .version = 1, .size = weft_container_size(parts, count), .part_count = count };
    memset(bytes, 0, header.size);
    memcpy(bytes, &header, sizeof header);
    uint32_t offset = sizeof header + 4 * count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = align_up(parts[i].size, 4);
        memcpy(bytes + sizeof header + 4 * i, &offset, 4);
        memcpy(bytes + offset, parts[i].name, 4);
        memcpy(bytes + offset + 4, &size, 4);
        if (size)
            memcpy(bytes + offset + PART_HEADER_SIZE, parts[i].data, parts[i].size);
        offset += PART_HEADER_SIZE + size;
    }
    digest(bytes, header.size, bytes + offsetof(struct header, digest));
}
