#include "counters/raw/header.h"

#include <inttypes.h>

#define MAGIC_64 UINT64_C(0xff6c70726f667281)
#define MAGIC_32 UINT64_C(0xff6c70726f665281)

enum {
    WORD = 8,
    BITMAPS_SINCE = 9,
    VTABLES_SINCE = 10,
    UNIFORMITY_SINCE = 11
};

static bool is_magic(uint64_t word)
{
    return word == MAGIC_64 || word == MAGIC_32;
}

static hdx_byte_order order_of(uint64_t magic)
{
    return is_magic(magic) ? HDX_LITTLE_ENDIAN : HDX_BIG_ENDIAN;
}

bool hdx_profraw_sniff(hdx_bytes head)
{
    return head.size >= WORD &&
           is_magic(hdx_load_ordered(head.data, WORD, order_of(hdx_load_u64(head.data))));
}

uint32_t hdx_profraw_version(hdx_bytes head)
{
    if (head.size < 2 * (size_t)WORD)
        return 0;
    return (uint32_t)hdx_load_ordered(head.data + WORD, WORD, order_of(hdx_load_u64(head.data)));
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* A record is a C struct, with its padding. */
void hdx_profraw_place_members(hdx_profraw_dialect *it)
{
    const size_t pointer = it->pointer_size;
    const bool has_bitmaps = it->version >= BITMAPS_SINCE,
               is_uniform = it->version >= UNIFORMITY_SINCE;
    const size_t after_counters = HDX_PROFRAW_COUNTERS_AT + (1 + is_uniform) * pointer;
    it->value_kinds = it->version >= VTABLES_SINCE ? HDX_PGO_VALUE_KINDS : HDX_PGO_VTABLES;
    it->bitmap_at = has_bitmaps ? after_counters : 0;
    it->function_at = after_counters + has_bitmaps * pointer;
    it->count_at = it->function_at + 2 * pointer;
    it->sites_at = it->count_at + sizeof(uint32_t);
    const size_t end =
        round_up(it->sites_at + 2 * (it->value_kinds + is_uniform), sizeof(uint32_t));
    it->bitmap_size_at = has_bitmaps ? end : 0;
    it->record_size = round_up(end + has_bitmaps * sizeof(uint32_t), WORD);
}

static hdx_status scan_dialect(hdx_scanner *in, hdx_profraw_dialect *dialect, hdx_error *err)
{
    const uint64_t first = hdx_scan_u64(in);
    const hdx_byte_order order = order_of(first);
    const uint64_t magic = order == HDX_BIG_ENDIAN ? __builtin_bswap64(first) : first;
    (void)hdx_scan_require(in, is_magic(magic), "bytes follow a profile that are not another one");
    const uint64_t word = hdx_scan_ordered(in, WORD, order);
    HDX_TRY(hdx_scan_check(in, "header", err));
    *dialect = (hdx_profraw_dialect){.version = (uint32_t)word,
                                     .order = order,
                                     .version_word = word,
                                     .kind = word & HDX_PGO_KIND_BITS,
                                     .pointer_size = magic == MAGIC_64 ? 8 : 4,
                                     .counter_size = word & HDX_PGO_SINGLE_BYTE ? 1 : WORD};
    hdx_profraw_place_members(dialect);
    if (dialect->version >= HDX_PROFRAW_FIRST_VERSION &&
        dialect->version <= HDX_PROFRAW_LAST_VERSION)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_VERSION, in->name, NULL, HDX_NO_OFFSET,
                  "raw profile version mismatch: Profile uses raw profile format version = %" PRIu32
                  "; expected version = %d to %d (clang 16 to 23)",
                  dialect->version, HDX_PROFRAW_FIRST_VERSION, HDX_PROFRAW_LAST_VERSION);
    hdx_error_hint(err, "index it with the llvm-profdata of its compiler, and merge the result");
    return HDX_ERR_VERSION;
}

/* The header's words. One that a version lacks is 0. */
enum {
    BINARY_IDS_SIZE,
    RECORD_COUNT,
    PADDING_BEFORE_COUNTERS,
    COUNTER_COUNT,
    PADDING_AFTER_COUNTERS,
    BITMAPS_SIZE,
    PADDING_AFTER_BITMAPS,
    UNIFORM_COUNT,
    PADDING_AFTER_UNIFORM,
    UNIFORM_DELTA,
    NAMES_SIZE,
    COUNTERS_DELTA,
    BITMAPS_DELTA,
    NAMES_DELTA,
    VTABLE_COUNT,
    VTABLE_NAMES_SIZE,
    LAST_VALUE_KIND,
    WORDS
};

static const uint8_t word_since[WORDS] = {[BITMAPS_SIZE] = BITMAPS_SINCE,
                                          [PADDING_AFTER_BITMAPS] = BITMAPS_SINCE,
                                          [BITMAPS_DELTA] = BITMAPS_SINCE,
                                          [VTABLE_COUNT] = VTABLES_SINCE,
                                          [VTABLE_NAMES_SIZE] = VTABLES_SINCE,
                                          [UNIFORM_COUNT] = UNIFORMITY_SINCE,
                                          [PADDING_AFTER_UNIFORM] = UNIFORMITY_SINCE,
                                          [UNIFORM_DELTA] = UNIFORMITY_SINCE};

static hdx_status take_section(hdx_scanner *in, const char *name, uint64_t count, size_t item_size,
                               uint64_t padding, hdx_profraw_section *section, hdx_error *err)
{
    const uint64_t size = hdx_saturating_multiply(count, item_size);
    const uint64_t needed = hdx_saturating_add(size, padding), left = hdx_scan_left(in);
    if (needed > left) {
        hdx_error_set(err, HDX_ERR_CORRUPT, in->name, "header", HDX_NO_OFFSET,
                      "truncated or damaged: %" PRIu64 " bytes are left for the %" PRIu64
                      " of %s that the header promises at offset %" PRIu64,
                      left, needed, name, hdx_scan_offset(in));
        hdx_error_hint(err, "a program that is killed while it writes leaves such a file");
        return HDX_ERR_CORRUPT;
    }
    section->offset = hdx_scan_offset(in);
    section->size = size;
    hdx_scan_skip(in, needed);
    return HDX_OK;
}

static hdx_status take_sections(hdx_scanner *in, const uint64_t *words, hdx_profraw_profile *it,
                                hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &it->dialect;
    hdx_profraw_section uniform;
    HDX_TRY(take_section(in, "binary ids", words[BINARY_IDS_SIZE], 1, 0, &it->binary_ids, err));
    HDX_TRY(take_section(in, "data records", words[RECORD_COUNT], dialect->record_size,
                         words[PADDING_BEFORE_COUNTERS], &it->records, err));
    HDX_TRY(take_section(in, "counters", words[COUNTER_COUNT], dialect->counter_size,
                         words[PADDING_AFTER_COUNTERS], &it->counters, err));
    HDX_TRY(take_section(in, "bitmaps", words[BITMAPS_SIZE], 1, words[PADDING_AFTER_BITMAPS],
                         &it->bitmaps, err));
    HDX_TRY(take_section(in, "uniform counters", words[UNIFORM_COUNT], WORD,
                         words[PADDING_AFTER_UNIFORM], &uniform, err));
    HDX_TRY(take_section(in, "names", words[NAMES_SIZE], 1, -words[NAMES_SIZE] % WORD, &it->names,
                         err));
    HDX_TRY(take_section(in, "vtables", words[VTABLE_COUNT], WORD + 2 * dialect->pointer_size, 0,
                         &it->vtables, err));
    return take_section(in, "vtable names", words[VTABLE_NAMES_SIZE], 1,
                        -words[VTABLE_NAMES_SIZE] % WORD, &it->vtable_names, err);
}

hdx_status hdx_profraw_scan_profile(hdx_scanner *in, const hdx_file *file,
                                    hdx_profraw_profile *profile, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const hdx_profraw_section none = {.file = file};
    *profile = (hdx_profraw_profile){.binary_ids = none,
                                     .records = none,
                                     .counters = none,
                                     .bitmaps = none,
                                     .names = none,
                                     .vtables = none,
                                     .vtable_names = none};
    HDX_TRY(scan_dialect(in, &profile->dialect, err));
    uint64_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] =
            dialect->version >= word_since[i] ? hdx_scan_ordered(in, WORD, dialect->order) : 0;
    (void)hdx_scan_require(in, words[BINARY_IDS_SIZE] % WORD == 0,
                           "the size of the binary ids is no multiple of 8");
    HDX_TRY(hdx_scan_check(in, "header", err));
    /* To or from a section that is not there, the distance changes with each run. */
    profile->counters_delta = words[RECORD_COUNT] ? words[COUNTERS_DELTA] : 0;
    profile->bitmaps_delta = words[RECORD_COUNT] && words[BITMAPS_SIZE] ? words[BITMAPS_DELTA] : 0;
    profile->has_uniformity = words[UNIFORM_COUNT] > 0;
    return take_sections(in, words, profile, err);
}
