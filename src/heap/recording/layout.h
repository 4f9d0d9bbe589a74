/* The bytes of a recording, which src/record writes in place and read.c reads.

   A header is followed by chunks of one size. Each chunk belongs to one session, so processes can
   share a file, and holds whole entries. An entry counts only once its chunk's `used` covers it,
   and refers only to earlier ones: a recording is whole at any moment. Within a session, the
   entries of each kind are numbered from 1, and 0 stands for none. Times are nanoseconds of
   CLOCK_MONOTONIC. */
#pragma once

#include "base/bytes.h"
#include "base/limits.h"
#include "port/clock.h"

/* "\x89heaprc2". The last byte is the version of the newest session in the file. A session of
   version 1 has a shorter first entry, and its entries lack what is marked so below. */
#define HDX_RECORDING_MAGIC UINT64_C(0x3263727061656889)
#define HDX_RECORDING_MAGIC_1 UINT64_C(0x3163727061656889)
#define HDX_CHUNK_SIZE (64 * HDX_KIB)

typedef struct hdx_recording_header {
    uint64_t magic;
    uint64_t chunk_count; /* the last may end with its entries, or be followed by zeros */
} hdx_recording_header;

typedef struct hdx_chunk_header {
    uint64_t session; /* any number of its own; 0 in an unused chunk */
    uint64_t used;    /* bytes of entries */
} hdx_chunk_header;

typedef enum hdx_entry_kind {
    HDX_ENTRY_SESSION = 1, /* the first */
    HDX_ENTRY_MODULE = 2,
    HDX_ENTRY_TEXT = 3, /* a string, without a NUL */
    HDX_ENTRY_LABEL = 4,
    HDX_ENTRY_CORRELATION = 5,
    HDX_ENTRY_CONTEXT = 6,
    HDX_ENTRY_BLOCKS = 7, /* any number of them, after padding that is shorter than one */
    HDX_ENTRY_MOMENT = 8
} hdx_entry_kind;

typedef struct hdx_entry_header {
    uint32_t kind;
    uint32_t size; /* of what follows; the next entry begins at a multiple of 8 */
} hdx_entry_header;

#define HDX_SESSION_SAMPLED UINT64_C(1)
#define HDX_SESSION_HAS_ACCESSES UINT64_C(2)
#define HDX_SESSION_STOPPED UINT64_C(4) /* at `last_seen_at`, though its process went on */
#define HDX_SESSION_FILE_WAS_FULL UINT64_C(8)

typedef struct hdx_session_entry {
    uint64_t process;
    uint64_t flags;
    uint64_t started_at;
    uint64_t last_seen_at;
    uint64_t dropped_allocations;
    uint64_t dropped_bytes;
    uint64_t dropped_annotations;
    uint64_t peak, peak_at; /* the most bytes that were alive, and when; not in version 1 */
} hdx_session_entry;

/* The path follows, without a NUL. */
typedef struct hdx_module_entry {
    uint64_t file_size; /* these two tell apart files that have no build id */
    uint64_t modified_at;
    uint64_t build_id_length;
    uint8_t build_id[HDX_MAX_BUILD_ID_LENGTH];
} hdx_module_entry;

/* An annotation below another label. */
typedef struct hdx_label_entry {
    uint64_t parent;
    uint64_t text;
} hdx_label_entry;

typedef struct hdx_correlation_entry {
    uint64_t id;
    uint64_t text;
} hdx_correlation_entry;

/* What is measured of each block. */
typedef enum hdx_quantity {
    HDX_QUANTITY_SIZE,
    HDX_QUANTITY_LIFETIME, /* in milliseconds */
    HDX_QUANTITY_ACCESSES,
    HDX_QUANTITY_DENSITY,
    HDX_QUANTITY_LIFETIME_DENSITY,
    HDX_QUANTITY_COUNT
} hdx_quantity;

typedef struct hdx_spread {
    uint64_t total, least, most;
} hdx_spread;

/* Of the blocks whose lives have ended. All zeros is that of none. */
typedef struct hdx_totals {
    uint64_t count;
    hdx_spread spreads[HDX_QUANTITY_COUNT];
} hdx_totals;

/* A context's part in the heap. */
typedef struct hdx_context_heap {
    uint64_t lock, live;    /* only the recorder reads these */
    uint64_t temporaries;   /* the blocks that were freed before their thread allocated again */
    uint64_t peak;          /* the session's, when `bytes_at_peak` last changed */
    uint64_t bytes_at_peak; /* of the blocks that were alive then, and have ended */
} hdx_context_heap;

typedef struct hdx_context_identity {
    uint64_t label;       /* that the thread had pushed */
    uint64_t text;        /* of the correlation id, if it had one by then */
    uint64_t correlation; /* the id, if it had none */
    uint64_t is_cut;      /* the stack had more frames; not in version 1 */
} hdx_context_identity;

/* Frames follow, innermost first. */
typedef struct hdx_context_entry {
    hdx_context_heap heap; /* not in version 1 */
    hdx_totals totals;
    hdx_context_identity identity;
} hdx_context_entry;

/* A frame is a module's number above an ELF virtual address in it, which lies within the call.
   With module 0 the address is the process's own. */
#define HDX_FRAME_ADDRESS_BITS 48
#define HDX_FRAME_ADDRESS_MASK ((UINT64_C(1) << HDX_FRAME_ADDRESS_BITS) - 1)

/* A live block. It is not yet in its context's totals. */
typedef struct hdx_block_entry {
    uint32_t context; /* 0 in an entry that waits to be used again; may be a later entry */
    uint32_t weight;  /* how many blocks it stands for */
    uint64_t size;
    uint64_t born_at;
    uint64_t accesses;
    uint64_t address; /* only the recorder reads this and the next */
    struct hdx_block_entry *next;
    uint64_t peak_before; /* the session's, before its birth; from here on not in version 1 */
    uint32_t latest_of;   /* the number of its thread, until that allocates again */
    int32_t follower;     /* how far it is to the entry of a block that was born soon after it */
} hdx_block_entry;

#define HDX_MAX_MOMENTS 128

typedef struct hdx_context_share {
    uint64_t context, bytes;
} hdx_context_share;

/* The heap at one time. */
typedef struct hdx_moment_entry {
    uint64_t time; /* 0 in an entry that waits to be used again */
    uint64_t bytes;
    hdx_context_share largest[64]; /* descending; a context may be a later entry */
} hdx_moment_entry;

static inline uint64_t hdx_chunk_offset(uint64_t number)
{
    return sizeof(hdx_recording_header) + number * HDX_CHUNK_SIZE;
}

static inline size_t hdx_entry_padding(size_t size)
{
    return -size & 7;
}

static inline void hdx_spread_add(hdx_spread *spread, hdx_spread more, bool is_first)
{
    spread->total = hdx_saturating_add(spread->total, more.total);
    spread->least = is_first ? more.least : HDX_MIN(spread->least, more.least);
    spread->most = HDX_MAX(spread->most, more.most);
}

static inline uint64_t hdx_block_bytes(const hdx_block_entry *block)
{
    return hdx_saturating_multiply(block->size, block->weight);
}

/* Counts a block whose life ends at `now`. The densities are those of MemProf's runtime. They can
   be skipped as long as no block has had accesses. */
static inline void hdx_totals_add_block(hdx_totals *totals, const hdx_block_entry *block,
                                        uint64_t now, bool with_accesses)
{
    const uint64_t lifetime = now > block->born_at ? (now - block->born_at) / 1000000 : 0;
    uint64_t values[HDX_QUANTITY_COUNT] = {block->size, lifetime, block->accesses};
    if (block->accesses) {
        const uint64_t density =
            hdx_saturating_multiply(block->accesses, 100) / HDX_MAX(block->size, 1);
        values[HDX_QUANTITY_DENSITY] = density;
        values[HDX_QUANTITY_LIFETIME_DENSITY] =
            hdx_saturating_multiply(density, 1000) / HDX_MAX(lifetime, 1);
    }
    for (size_t i = 0; i < (with_accesses ? HDX_QUANTITY_COUNT : HDX_QUANTITY_ACCESSES); i++) {
        const hdx_spread one = {hdx_saturating_multiply(values[i], block->weight), values[i],
                                values[i]};
        hdx_spread_add(&totals->spreads[i], one, totals->count == 0);
    }
    totals->count = hdx_saturating_add(totals->count, block->weight);
}

/* Counts a block whose life ends while the session's peak is `peak`. The order of such calls does
   not matter. */
static inline void hdx_count_at_peak(hdx_context_heap *heap, const hdx_block_entry *block,
                                     uint64_t peak)
{
    if (peak <= block->peak_before || peak < heap->peak)
        return;
    heap->bytes_at_peak =
        hdx_saturating_add(peak == heap->peak ? heap->bytes_at_peak : 0, hdx_block_bytes(block));
    heap->peak = peak;
}

static inline void hdx_moment_add(hdx_moment_entry *moment, uint64_t context, uint64_t bytes)
{
    size_t at = HDX_COUNT_OF(moment->largest) - 1;
    moment->bytes = hdx_saturating_add(moment->bytes, bytes);
    if (bytes <= moment->largest[at].bytes)
        return;
    for (; at > 0 && moment->largest[at - 1].bytes < bytes; at--)
        moment->largest[at] = moment->largest[at - 1];
    moment->largest[at] = (hdx_context_share){context, bytes};
}
