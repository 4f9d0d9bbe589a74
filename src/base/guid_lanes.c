/* MD5 (RFC 1321) of several names at once. One name's steps each wait for the one before, so lanes
   give nearly their number in speed. A lane takes the next name as soon as it has ended one. */
#include "base/guid.h"

enum {
    LANES = 16,
    BLOCK_SIZE = 64,
    BLOCK_WORDS = 16,
    LENGTH_SIZE = 8
};

typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

typedef struct lane {
    const uint8_t *at;           /* the next block */
    size_t whole_blocks, blocks; /* left: those of the name itself, and all */
    uint64_t *hash;
    uint8_t tail[2 * BLOCK_SIZE]; /* the rest of the name, with its padding and length */
} lane;

static const uint32_t first_state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};

static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

HDX_WIDE_VECTORS static void transform(lanes state[4], const lanes words[BLOCK_WORDS])
{
    static const uint8_t shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, stride[4] = {1, 5, 3, 7};
    lanes a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
    for (size_t step = 0; step < 64; step++) {
        const size_t round = step / 16, shift = shifts[round][step % 4];
        lanes sum =
            a + words[(first_word[round] + stride[round] * step) % BLOCK_WORDS] + sines[step];
        if (round == 0)
            sum += d ^ (b & (c ^ d));
        else if (round == 1)
            sum += c ^ (d & (b ^ c));
        else if (round == 2)
            sum += b ^ c ^ d;
        else
            sum += c ^ (b | ~d);
        a = d;
        d = c;
        c = b;
        b += sum << (uint32_t)shift | sum >> (uint32_t)(32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

static void begin_name(lane *self, hdx_bytes name, uint64_t *hash)
{
    const size_t rest = name.size % BLOCK_SIZE;
    const size_t tail_blocks = rest < BLOCK_SIZE - LENGTH_SIZE ? 1 : 2;
    self->whole_blocks = name.size / BLOCK_SIZE;
    self->blocks = self->whole_blocks + tail_blocks;
    self->at = self->whole_blocks ? name.data : self->tail;
    self->hash = hash;
    memset(self->tail, 0, BLOCK_SIZE);
    memset(self->tail + BLOCK_SIZE, 0, BLOCK_SIZE);
    if (rest)
        memcpy(self->tail, name.data + name.size - rest, rest);
    self->tail[rest] = 0x80;
    hdx_store_u64(self->tail + tail_blocks * BLOCK_SIZE - LENGTH_SIZE, (uint64_t)name.size * 8);
}

static const uint8_t *take_block(lane *self)
{
    const uint8_t *block = self->at;
    self->at = self->whole_blocks == 1 ? self->tail : block + BLOCK_SIZE;
    self->whole_blocks -= self->whole_blocks > 0;
    return block;
}

void hdx_hash_names(const hdx_bytes *names, size_t count, uint64_t *hashes)
{
    lane all[LANES];
    lanes state[4] = {0}, words[BLOCK_WORDS] = {0};
    for (size_t i = 0; i < LANES; i++)
        all[i].blocks = 0;
    for (size_t next = 0, done = 0; done < count;) {
        for (size_t i = 0; i < LANES; i++) {
            if (all[i].blocks == 0 && next < count) {
                begin_name(&all[i], names[next], &hashes[next]);
                next++;
                for (size_t k = 0; k < 4; k++)
                    state[k][i] = first_state[k];
            }
            const uint8_t *block = all[i].blocks ? take_block(&all[i]) : NULL;
            for (size_t k = 0; block && k < BLOCK_WORDS; k++)
                words[k][i] = hdx_load_u32(block + 4 * k);
        }
        transform(state, words);
        for (size_t i = 0; i < LANES; i++) {
            if (all[i].blocks == 1) {
                *all[i].hash = (uint64_t)state[1][i] << 32 | state[0][i];
                done++;
            }
            all[i].blocks -= all[i].blocks > 0;
        }
    }
}
