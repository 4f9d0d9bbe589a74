#include "counters/raw/names.h"

#include "base/guid.h"

#include <libdeflate.h>
#include <xxhash.h>

enum {
    BATCH_SIZE = 256,
    LEAST_SLOTS = 256
};

typedef struct reading {
    hdx_profraw_names *names;
    uint64_t expected;
    bool lists;
    struct libdeflate_decompressor *inflater;
    hdx_buffer text;
} reading;

static uint64_t *slot_of(const hdx_profraw_names *self, uint64_t guid)
{
    const size_t mask = self->slot_count - 1;
    size_t at = (size_t)(guid & mask);
    while (self->guids[at] && self->guids[at] != guid)
        at = (at + 1) & mask;
    return &self->guids[at];
}

bool hdx_profraw_names_have(const hdx_profraw_names *self, uint64_t guid)
{
    return guid ? self->guids && *slot_of(self, guid) : self->has_zero;
}

static hdx_status reserve(hdx_profraw_names *self, uint64_t count, hdx_error *err)
{
    uint64_t *old = self->guids;
    const size_t old_count = self->slot_count;
    size_t slot_count = HDX_MAX(old_count, (size_t)LEAST_SLOTS);
    while (slot_count / 4 * 3 < count && slot_count < SIZE_MAX / 2)
        slot_count *= 2;
    if (slot_count == old_count)
        return HDX_OK;
    uint64_t *guids = hdx_new_table(self->env, slot_count, sizeof *guids);
    if (!guids)
        return hdx_fail_memory(err);
    self->guids = guids;
    self->slot_count = slot_count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *slot_of(self, old[i]) = old[i];
    hdx_free(self->env, old);
    return HDX_OK;
}

static hdx_status add_batch(const reading *reader, const hdx_bytes *batch, size_t count,
                            hdx_error *err)
{
    hdx_profraw_names *self = reader->names;
    uint64_t guids[BATCH_SIZE];
    if (!self->forgets)
        HDX_TRY(reserve(self, HDX_MAX(reader->expected, (uint64_t)(self->count + count)), err));
    hdx_hash_names(batch, count, guids);
    for (size_t i = 0; i < count; i++)
        hdx_profraw_names_prefetch(self, guids[i]);
    for (size_t i = 0; i < count; i++) {
        if (reader->lists)
            HDX_TRY(hdx_vec_push(self->env, &self->listed, guids[i], err));
        if (hdx_profraw_names_have(self, guids[i]))
            continue;
        HDX_TRY(self->sink->add_name(self->sink, guids[i], batch[i], reader->expected, err));
        if (self->forgets)
            continue;
        *slot_of(self, guids[i]) = guids[i];
        self->has_zero |= guids[i] == 0;
        self->count++;
    }
    return HDX_OK;
}

static hdx_status add_text(const reading *self, hdx_error *err)
{
    hdx_bytes batch[BATCH_SIZE];
    size_t count = 0;
    for (size_t at = 0; at < self->text.size;) {
        batch[count] =
            (hdx_bytes){self->text.data + at, strlen((const char *)self->text.data + at)};
        at += batch[count].size + 1;
        count += batch[count].size > 0;
        if (count == BATCH_SIZE || at == self->text.size) {
            HDX_TRY(add_batch(self, batch, count, err));
            count = 0;
        }
    }
    return HDX_OK;
}

static hdx_status inflate(void *context, hdx_bytes packed, uint8_t *into, size_t size)
{
    reading *self = context;
    if (!self->inflater && !(self->inflater = libdeflate_alloc_decompressor()))
        return HDX_ERR_MEMORY;
    return libdeflate_zlib_decompress(self->inflater, packed.data, packed.size, into, size, NULL) ==
                   LIBDEFLATE_SUCCESS
               ? HDX_OK
               : HDX_ERR_CORRUPT;
}

/* A block counts as met only once all its names are in. */
static hdx_status read_block(reading *self, hdx_scanner *in, hdx_pgo_name_block block, uint32_t *id,
                             hdx_error *err)
{
    hdx_profraw_names *names = self->names;
    const XXH128_hash_t hash = XXH3_128bits(block.stored.data, block.stored.size);
    const uint64_t digest[] = {hash.low64, hash.high64,
                               (uint64_t)block.size << 1 | block.is_packed};
    *id = hdx_set_find(&names->digests, digest, sizeof digest);
    if (*id != HDX_NO_ID && (!self->lists || names->blocks.items[*id].is_listed))
        return HDX_OK;
    const size_t first = names->listed.count;
    self->text.size = 0;
    HDX_TRY(hdx_pgo_unpack_names(in, block, inflate, self, &self->text, err));
    HDX_TRY(hdx_scan_check(in, "names", err));
    HDX_TRY(add_text(self, err));
    HDX_TRY(hdx_vec_reserve(names->env, &names->blocks, names->blocks.count + 1, err));
    HDX_TRY(hdx_set_add(names->env, &names->digests, digest, sizeof digest, id, err));
    names->blocks.count = hdx_set_count(&names->digests);
    names->blocks.items[*id] = (hdx_profraw_block){first, names->listed.count - first, self->lists};
    return hdx_check_cancelled(names->env, err);
}

static hdx_status read_blocks(reading *self, hdx_scanner *in, hdx_u32_vec *blocks, hdx_error *err)
{
    uint32_t id;
    for (hdx_pgo_name_block block; hdx_pgo_scan_name_block(in, &block);) {
        HDX_TRY(read_block(self, in, block, &id, err));
        if (blocks)
            HDX_TRY(hdx_vec_push(self->names->env, blocks, id, err));
    }
    return hdx_scan_check(in, "names", err);
}

hdx_status hdx_profraw_names_read(hdx_profraw_names *self, const hdx_profraw_profile *profile,
                                  hdx_u32_vec *blocks, hdx_error *err)
{
    reading reader = {.names = self,
                      .expected = profile->records.size / profile->dialect.record_size,
                      .lists = blocks != NULL,
                      .text.env = self->env};
    hdx_scanner in = hdx_profraw_scan_section(self->env, profile->names);
    const hdx_status status = read_blocks(&reader, &in, blocks, err);
    hdx_scan_close(&in);
    libdeflate_free_decompressor(reader.inflater);
    hdx_buffer_free(&reader.text);
    return status;
}

void hdx_profraw_names_free(hdx_profraw_names *self)
{
    hdx_free(self->env, self->guids);
    hdx_set_free(self->env, &self->digests);
    hdx_vec_free(self->env, &self->blocks);
    hdx_vec_free(self->env, &self->listed);
    *self = (hdx_profraw_names){.env = self->env, .sink = self->sink};
}
