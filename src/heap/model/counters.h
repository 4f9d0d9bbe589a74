/* A context's counters, and the packed form in which they travel through the pipeline.

   Packed counters are varints: the mask of fields, each value in field order, then, with
   HDX_FIELDS_HISTOGRAM, the histogram's length and entries. Only this process makes them, so they
   are read without checks. Equal counters pack to equal bytes. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "heap/model/field.h"

/* The fields that packing `counters` would keep of those in `keep`. */
static inline uint32_t hdx_counters_kept(const hdx_counters *counters, uint32_t keep)
{
    const uint32_t fields = counters->fields & keep & HDX_FIELDS_EVERY;
    return counters->histogram_length ? fields : fields & ~HDX_FIELDS_HISTOGRAM;
}

/* The most that packing can take. */
static inline size_t hdx_packed_bound(const hdx_counters *counters)
{
    const size_t entries = counters->fields & HDX_FIELDS_HISTOGRAM ? counters->histogram_length : 0;
    return (HDX_LAST_FIELD + 2 + entries) * HDX_MAX_VARINT_SIZE;
}

/* Packs the fields in `keep` and gives the end. */
uint8_t *hdx_counters_pack(uint8_t *out, const hdx_counters *counters, uint32_t keep);

/* The same in the room of `scratch`, where they stay until its next use. */
static inline hdx_status hdx_counters_pack_into(hdx_buffer *scratch, const hdx_counters *counters,
                                                uint32_t keep, hdx_bytes *packed, hdx_error *err)
{
    uint8_t *room = hdx_buffer_reserve(scratch, hdx_packed_bound(counters));
    if (!room)
        return hdx_fail_memory(err);
    *packed = (hdx_bytes){room, (size_t)(hdx_counters_pack(room, counters, keep) - room)};
    return HDX_OK;
}

enum {
    HDX_USUAL_MASK_SIZE = 4
};

/* Whether they begin with the mask HDX_FIELDS_USUAL. */
static inline bool hdx_packed_is_usual(hdx_bytes packed)
{
    uint8_t mask[HDX_MAX_VARINT_SIZE];
    (void)hdx_store_varint(mask, HDX_FIELDS_USUAL);
    return packed.size >= HDX_USUAL_MASK_SIZE &&
           memcmp(packed.data, mask, HDX_USUAL_MASK_SIZE) == 0;
}

static inline uint32_t hdx_packed_fields(hdx_bytes packed)
{
    return hdx_packed_is_usual(packed) ? HDX_FIELDS_USUAL : (uint32_t)hdx_load_varint(&packed.data);
}

/* One value, or 0 if it is absent. */
uint64_t hdx_packed_value(hdx_bytes packed, hdx_field field);

/* Stores the values of the fields up to `last` that are present, and no others. */
void hdx_packed_values(hdx_bytes packed, hdx_field last, uint64_t *values);

/* Unpacks the values and leaves the histogram out. */
void hdx_counters_unpack(hdx_bytes packed, hdx_counters *counters);

/* Unpacks everything. The histogram's entries go to `storage`. */
hdx_status hdx_counters_unpack_whole(const hdx_env *env, hdx_bytes packed, hdx_counters *counters,
                                     hdx_u64_vec *storage, hdx_error *err);

/* Folds the values of `other` into `counters` by the field table. A field that only one of them
   has keeps its value. */
void hdx_counters_fold(hdx_counters *counters, const hdx_counters *other);

/* Adds the histogram of `other` to that of `counters`, whose entries are in `storage`. */
hdx_status hdx_histogram_fold(const hdx_env *env, hdx_counters *counters, hdx_u64_vec *storage,
                              const hdx_counters *other, hdx_error *err);

/* Multiplies the sums, and the histogram in `storage`. */
void hdx_counters_weigh(hdx_counters *counters, hdx_u64_vec *storage, uint64_t weight);

/* Makes each value fit LLVM's width for it, and tells whether that changed any. The sums shrink
   with a count that is too large, so that the averages, and with them the class, stay true. */
bool hdx_counters_narrow(hdx_counters *counters);
