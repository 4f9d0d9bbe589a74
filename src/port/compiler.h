/* What differs between compilers and processors. The compiler is gcc or clang, so the builtins that
   both have on every target are used directly. */
#pragma once

#include <stdint.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define HDX_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define HDX_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif

#define HDX_ALWAYS_INLINE static inline __attribute__((always_inline))

/* For loops that compilers vectorize: has the loader choose a copy with wider vectors, if the
   processor has them. Sanitizers are not ready when the loader asks. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(HDX_SANITIZED) &&                        \
    !defined(__SANITIZE_THREAD__)
#define HDX_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define HDX_WIDE_VECTORS
#endif

#define HDX_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* A number of 16, 32 or 64 bits from the host's byte order to little-endian, or back. */
#define HDX_LITTLE_ENDIAN_OF(bits, value)                                                          \
    (HDX_HOST_IS_BIG_ENDIAN ? __builtin_bswap##bits(value) : (value))

typedef struct hdx_u128 {
    uint64_t high, low;
} hdx_u128;

/* The whole product. */
static inline hdx_u128 hdx_multiply_wide(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (hdx_u128){(uint64_t)(product >> 64), (uint64_t)product};
#else
    const uint64_t a_low = a & UINT32_MAX, b_low = b & UINT32_MAX;
    const uint64_t first = (a >> 32) * b_low + (a_low * b_low >> 32);
    const uint64_t second = a_low * (b >> 32) + (first & UINT32_MAX);
    return (hdx_u128){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
#endif
}

/* A bit for each of 16 bytes, which tells whether its top bit is set. */
static inline uint32_t hdx_top_bits(const uint8_t *bytes)
{
#ifdef __SSE2__
    typedef char vector __attribute__((vector_size(16), aligned(1), may_alias));
    return (uint32_t)__builtin_ia32_pmovmskb128(*(const vector *)bytes);
#else
    uint64_t words[2];
    __builtin_memcpy(words, bytes, sizeof words);
    for (int i = 0; i < 2; i++) {
        const uint64_t tops = HDX_LITTLE_ENDIAN_OF(64, words[i]) & UINT64_C(0x8080808080808080);
        words[i] = tops * UINT64_C(0x0002040810204081) >> 56;
    }
    return (uint32_t)(words[0] | words[1] << 8);
#endif
}
