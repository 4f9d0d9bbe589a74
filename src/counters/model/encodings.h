/* Parses what raw and indexed files encode alike: value profiles, blocks of names and binary ids.
   A raw file has the byte order of the program that wrote it. */
#pragma once

#include "base/scanner.h"
#include "base/set.h"
#include "counters/model/draft.h"

typedef enum hdx_byte_order {
    HDX_LITTLE_ENDIAN,
    HDX_BIG_ENDIAN
} hdx_byte_order;

/* `size` is 2, 4 or 8. */
static inline uint64_t hdx_load_ordered(const uint8_t *at, size_t size, hdx_byte_order order)
{
    const uint64_t value = size == 8   ? hdx_load_u64(at)
                           : size == 4 ? hdx_load_u32(at)
                                       : hdx_load_u16(at);
    return order == HDX_BIG_ENDIAN ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint64_t hdx_scan_ordered(hdx_scanner *in, size_t size, hdx_byte_order order)
{
    const uint8_t *at = hdx_scan_take(in, size);
    return at ? hdx_load_ordered(at, size, order) : 0;
}

/* Appends one record's value profile, and gives how many sites of each kind it has. Damage is left
   in the scanner. */
hdx_status hdx_pgo_scan_sites(const hdx_env *env, hdx_scanner *in, hdx_byte_order order,
                              hdx_pgo_sites *sites, uint32_t counts[HDX_PGO_VALUE_KINDS],
                              hdx_error *err);

/* The names of one object file's functions, as they are stored. */
typedef struct hdx_pgo_name_block {
    hdx_bytes stored;
    size_t size; /* unpacked */
    bool is_packed;
} hdx_pgo_name_block;

/* Gives the next of the blocks that fill the rest of the scanner, or false. */
bool hdx_pgo_scan_name_block(hdx_scanner *in, hdx_pgo_name_block *block);

/* Unpacks zlib data that must give just `size` bytes; HDX_ERR_CORRUPT or HDX_ERR_MEMORY if not. */
typedef hdx_status (*hdx_inflate_fn)(void *context, hdx_bytes packed, uint8_t *into, size_t size);

/* Appends the names of a block to `names`, each with a NUL. Damage is left in the scanner. */
hdx_status hdx_pgo_unpack_names(hdx_scanner *in, hdx_pgo_name_block block, hdx_inflate_fn inflate,
                                void *context, hdx_buffer *names, hdx_error *err);

/* Adds the names of all blocks in the rest of the scanner to a set, each with its NUL. */
hdx_status hdx_pgo_scan_names(const hdx_env *env, hdx_scanner *in, hdx_set *set, hdx_error *err);

/* Gives the next of the ids that fill the rest of the scanner, or false. */
bool hdx_pgo_scan_binary_id(hdx_scanner *in, hdx_byte_order order, hdx_bytes *id);
