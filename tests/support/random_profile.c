#include "support/random_profile.h"

#include "base/set.h"
#include "support/harness.h"

#include <xxhash.h>

enum {
    FUNCTIONS = 24,
    ADDRESSES = 40,
    MAX_INLINED = 4,
    MAX_DEPTH = 8 * MAX_INLINED,
    MAX_HISTOGRAM = 40,
    MAX_LIST = 3
};

static const hdx_env plain_env = {.size = sizeof plain_env};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    const uint64_t both[] = {hash, value};
    return XXH3_64bits(both, sizeof both);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), mix(hash, 0));
}

static uint64_t hash_frames(uint64_t hash, const hdx_frame *frames, size_t count)
{
    for (const hdx_frame *frame = frames; frame < frames + count; frame++)
        hash = mix(mix(hash, frame->function) + frame->is_inline,
                   (uint64_t)frame->line_offset << 32 | frame->column);
    return mix(hash, count);
}

static uint64_t hash_alloc_site(uint64_t owner, const hdx_alloc_site *site)
{
    const hdx_counters *counters = &site->counters;
    uint64_t hash = mix(hash_frames(owner, site->frames, site->frame_count), counters->fields);
    for (size_t i = 0; i < HDX_COUNT_OF(counters->values); i++)
        hash = mix(hash, counters->values[i]);
    for (size_t i = 0; i < counters->histogram_length; i++)
        hash = mix(hash, counters->histogram[i]);
    return hash;
}

static uint64_t hash_function(const hdx_function *function)
{
    uint64_t hash = mix_text(mix_text(function->guid, function->name), function->file);
    for (size_t i = 0; i < function->build_id.length; i++)
        hash = mix(hash, function->build_id.bytes[i]);
    return mix(hash, function->line);
}

static uint64_t hash_traits(const hdx_traits *traits)
{
    const uint64_t hash =
        XXH3_64bits_withSeed(traits->tallies, sizeof traits->tallies, traits->flags);
    if (!(traits->flags & HDX_TRAIT_PRUNED))
        return hash;
    const hdx_thresholds *at = &traits->pruned_at;
    const double values[] = {at->cold_lifetime, at->cold_density, at->hot_density,
                             at->use_hot_hints};
    return XXH3_64bits_withSeed(values, sizeof values, hash);
}

/* Records, call sites, callees, names and locations are sets: with `seen`, a repeat adds nothing.
 */
typedef struct ledger {
    profile_digest digest;
    hdx_set *seen;
} ledger;

static void note(ledger *self, uint64_t *sum, uint64_t hash)
{
    if (self->seen) {
        const uint64_t key[] = {(uintptr_t)sum, hash};
        if (hdx_set_find(self->seen, key, sizeof key) != HDX_NO_ID)
            return;
        assert_ok(hdx_set_add(&plain_env, self->seen, key, sizeof key, NULL, &test_error));
    }
    *sum += hash;
}

static void note_record(ledger *self, uint64_t guid)
{
    note(self, &self->digest.records, mix_text(guid, "record"));
}

static void note_alloc_site(ledger *self, uint64_t owner, const hdx_alloc_site *site)
{
    self->digest.alloc_sites += hash_alloc_site(owner, site);
}

static void note_call_site(ledger *self, uint64_t owner, const hdx_call_site *site)
{
    const uint64_t hash = hash_frames(owner, site->frames, site->frame_count);
    note(self, &self->digest.call_sites, hash);
    for (size_t i = 0; i < site->callee_count; i++)
        note(self, &self->digest.call_sites, mix(hash, site->callees[i]));
}

static void note_data_entry(ledger *self, const hdx_data_entry *entry)
{
    const bool is_symbol =
        entry->kind == HDX_DATA_SAMPLED_SYMBOL || entry->kind == HDX_DATA_COLD_SYMBOL;
    const uint64_t hash =
        is_symbol ? mix_text(entry->kind, entry->symbol) : mix(entry->kind, entry->hash);
    note(self, &self->digest.data, hash);
    self->digest.data += entry->access_count * mix(hash, 0);
    for (size_t i = 0; i < entry->location_count; i++)
        note(self, &self->digest.data,
             mix(mix_text(hash, entry->locations[i].file), entry->locations[i].line));
}

typedef struct maker {
    hdx_builder *builder;
    uint64_t state;
    ledger expected;
    uint64_t guids[FUNCTIONS];
    hdx_frame chains[ADDRESSES][MAX_INLINED];
    uint32_t usual_fields;
    hdx_frame frames[MAX_DEPTH];
    uint64_t histogram[MAX_HISTOGRAM];
} maker;

static uint64_t below(maker *self, uint64_t bound)
{
    return random_below(&self->state, bound);
}

/* Of any length, the ends of the range included. */
static uint64_t any_number(maker *self)
{
    const uint64_t kind = below(self, 16);
    if (kind < 2)
        return kind ? UINT64_MAX : 0;
    return kind < 10 ? below(self, 300) : random_next(&self->state) >> below(self, 64);
}

static uint64_t any_guid(maker *self)
{
    return self->guids[below(self, FUNCTIONS)];
}

static const char *any_text(maker *self)
{
    static const char *const texts[] = {"",    "main",       "_Z3foov",
                                        "a.c", "/src/b.cpp", "caf\xc3\xa9 #1"};
    return texts[below(self, HDX_COUNT_OF(texts))];
}

static void make_program(maker *self)
{
    for (size_t i = 0; i < FUNCTIONS; i++)
        self->guids[i] = i % 4 ? random_next(&self->state) : any_number(self);
    for (size_t address = 0; address < ADDRESSES; address++) {
        const size_t length = 1 + below(self, MAX_INLINED);
        for (size_t i = 0; i < length; i++) {
            hdx_frame *frame = &self->chains[address][i];
            frame->function = any_guid(self);
            frame->line_offset = (uint32_t)any_number(self);
            frame->column = (uint32_t)any_number(self);
            frame->is_inline = i + 1 < length;
        }
    }
    self->usual_fields = below(self, 3) ? HDX_FIELDS_ALL - HDX_FIELDS_HISTOGRAM : HDX_FIELDS_CLANG;
}

/* Few addresses are common, so that stacks share their parts and repeat. Some stacks end inside an
   inline chain. */
static size_t make_frames(maker *self)
{
    size_t count = 0;
    for (size_t chains = 1 + below(self, 1 + below(self, MAX_DEPTH / MAX_INLINED)); chains;
         chains--) {
        const hdx_frame *chain = self->chains[below(self, 1 + below(self, ADDRESSES))];
        do
            self->frames[count++] = *chain;
        while (chain++->is_inline);
    }
    return count > 1 && below(self, 16) == 0 ? count - 1 : count;
}

static hdx_alloc_site make_alloc_site(maker *self)
{
    hdx_alloc_site site = {.frames = self->frames, .frame_count = make_frames(self)};
    hdx_counters *counters = &site.counters;
    const uint32_t odd_fields = (uint32_t)any_number(self) & HDX_FIELDS_ALL;
    counters->fields = below(self, 4) ? self->usual_fields : odd_fields;
    for (int field = HDX_ALLOC_COUNT; field <= HDX_ACCESS_HISTOGRAM_SIZE; field++)
        if (counters->fields & HDX_FIELD_BIT(field))
            counters->values[field] = any_number(self);
    if (counters->fields & HDX_FIELDS_HISTOGRAM) {
        counters->histogram = self->histogram;
        counters->histogram_length = 1 + (uint32_t)below(self, MAX_HISTOGRAM);
        for (size_t i = 0; i < counters->histogram_length; i++)
            self->histogram[i] = any_number(self);
    }
    return site;
}

static void add_context(maker *self)
{
    const hdx_alloc_site site = make_alloc_site(self);
    assert_ok(hdx_builder_add_context(self->builder, &site, &test_error));
    for (size_t start = 0, end = 0; start < site.frame_count; start = end) {
        do
            end++;
        while (end < site.frame_count && site.frames[end - 1].is_inline);
        const hdx_call_site chain = {.frames = site.frames + start, .frame_count = end - start};
        for (size_t i = start; i < end; i++) {
            note_record(&self->expected, site.frames[i].function);
            if (start == 0)
                note_alloc_site(&self->expected, site.frames[i].function, &site);
            if (i > 0)
                note_call_site(&self->expected, site.frames[i].function, &chain);
        }
    }
}

static void add_record(maker *self)
{
    hdx_alloc_site alloc_site = make_alloc_site(self);
    if (below(self, 8) == 0)
        alloc_site.frame_count = 0;
    uint64_t callees[MAX_LIST];
    for (size_t i = 0; i < MAX_LIST; i++)
        callees[i] = any_guid(self);
    hdx_call_site call_site = {.frames = self->frames, .callees = callees};
    call_site.frame_count = below(self, alloc_site.frame_count + 1);
    call_site.callee_count = below(self, MAX_LIST + 1);

    hdx_record record = {.alloc_sites = &alloc_site, .call_sites = &call_site};
    record.guid = below(self, 4) ? any_guid(self) : any_number(self);
    record.alloc_site_count = below(self, 2);
    record.call_site_count = below(self, 2);
    assert_ok(hdx_builder_add_record(self->builder, &record, &test_error));
    note_record(&self->expected, record.guid);
    if (record.alloc_site_count)
        note_alloc_site(&self->expected, record.guid, &alloc_site);
    if (record.call_site_count)
        note_call_site(&self->expected, record.guid, &call_site);
}

/* The digest of a reader asks for the descriptions of all records, and of this GUID too. */
#define DESCRIBED_ONLY UINT64_C(0xde5c21bed0000001)

static void add_function(maker *self)
{
    static const uint8_t id[64] = {0x00, 0xff, 0x9a, 0x10};
    static const size_t lengths[] = {0, 1, 20, sizeof id};
    hdx_function function = {.guid = DESCRIBED_ONLY};
    if (below(self, 4)) {
        const hdx_record record = {.guid = function.guid = any_guid(self)};
        assert_ok(hdx_builder_add_record(self->builder, &record, &test_error));
        note_record(&self->expected, record.guid);
    }
    function.name = any_text(self);
    function.file = any_text(self);
    function.line = (uint32_t)any_number(self);
    function.build_id = (hdx_build_id){id, lengths[below(self, HDX_COUNT_OF(lengths))]};
    assert_ok(hdx_builder_add_function(self->builder, &function, &test_error));
    note(&self->expected, &self->expected.digest.functions, hash_function(&function));
}

static void add_data_entry(maker *self)
{
    hdx_data_location locations[MAX_LIST];
    hdx_data_entry entry = {.kind = (hdx_data_kind)below(self, 4), .locations = locations};
    entry.symbol = any_text(self);
    entry.hash = any_number(self);
    if (entry.kind == HDX_DATA_SAMPLED_LITERAL || entry.kind == HDX_DATA_SAMPLED_SYMBOL) {
        entry.access_count = any_number(self) >> 24; /* their sum must not saturate */
        entry.location_count = below(self, MAX_LIST + 1);
    }
    for (size_t i = 0; i < entry.location_count; i++) {
        locations[i].file = any_text(self);
        locations[i].line = (uint32_t)any_number(self);
    }
    assert_ok(hdx_builder_add_data_entry(self->builder, &entry, &test_error));
    note_data_entry(&self->expected, &entry);
}

static void set_traits(maker *self)
{
    /* Not HDX_TRAIT_NO_ACCESSES, with which a profile cannot become LLVM's. */
    hdx_traits traits = {.flags = (uint32_t)below(self, 32) & ~HDX_TRAIT_NO_ACCESSES};
    traits.pruned_at = hdx_default_thresholds();
    traits.pruned_at.cold_lifetime = (double)below(self, 1000) / 7;
    traits.pruned_at.use_hot_hints = below(self, 2);
    for (size_t i = 0; i < HDX_COUNT_OF(traits.tallies); i++)
        traits.tallies[i] = any_number(self);
    hdx_builder_set_traits(self->builder, &traits);
    self->expected.digest.traits = hash_traits(&traits);
}

profile_digest random_profile_add(hdx_builder *builder, uint64_t seed, size_t size)
{
    static void (*const steps[])(maker *) = {add_context,  add_context,   add_context,
                                             add_context,  add_record,    add_record,
                                             add_function, add_data_entry};
    hdx_set seen = {0};
    maker self = {.builder = builder, .state = seed, .expected.seen = &seen};
    make_program(&self);
    set_traits(&self);
    for (size_t i = 0; i < size + size / 2; i++)
        steps[below(&self, HDX_COUNT_OF(steps))](&self);
    hdx_set_free(&plain_env, &seen);
    return self.expected.digest;
}

static int append(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

hdx_buffer profile_file_of(hdx_builder *builder)
{
    hdx_buffer file = {.env = &plain_env};
    const hdx_destination destination = {sizeof destination, "memory.hdx", append, &file};
    assert_ok(hdx_builder_write(builder, &destination, NULL, &test_error));
    assert_ok(hdx_buffer_check(&file, &test_error));
    hdx_builder_free(builder);
    return file;
}

hdx_buffer random_profile_file(uint64_t seed, size_t size, const hdx_merge_options *options,
                               profile_digest *digest)
{
    hdx_builder *builder;
    assert_ok(hdx_builder_new(NULL, options, &builder, &test_error));
    const profile_digest expected = random_profile_add(builder, seed, size);
    if (digest)
        *digest = expected;
    return profile_file_of(builder);
}

static hdx_status read_descriptions(ledger *found, hdx_cursor *cursor, uint64_t guid,
                                    hdx_error *err)
{
    const hdx_function *function;
    hdx_status status;
    for (size_t i = 0; (status = hdx_cursor_describe(cursor, guid, i, &function, err)) == HDX_OK;
         i++)
        found->digest.functions += hash_function(function);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}

static hdx_status read_record(ledger *found, hdx_cursor *cursor, uint64_t guid, hdx_error *err)
{
    const hdx_alloc_site *alloc_site;
    const hdx_call_site *call_site;
    hdx_status status;
    note_record(found, guid);
    while ((status = hdx_cursor_next_alloc_site(cursor, &alloc_site, err)) == HDX_OK)
        note_alloc_site(found, guid, alloc_site);
    HDX_TRY(hdx_ended(status));
    while ((status = hdx_cursor_next_call_site(cursor, &call_site, err)) == HDX_OK)
        note_call_site(found, guid, call_site);
    HDX_TRY(hdx_ended(status));
    return read_descriptions(found, cursor, guid, err);
}

static hdx_status read_all(ledger *found, hdx_cursor *cursor, hdx_error *err)
{
    const hdx_data_entry *entry;
    hdx_status status;
    for (uint64_t guid; (status = hdx_cursor_next(cursor, &guid, err)) == HDX_OK;)
        HDX_TRY(read_record(found, cursor, guid, err));
    HDX_TRY(hdx_ended(status));
    while ((status = hdx_cursor_next_data_entry(cursor, &entry, err)) == HDX_OK)
        note_data_entry(found, entry);
    HDX_TRY(hdx_ended(status));
    return read_descriptions(found, cursor, DESCRIBED_ONLY, err);
}

hdx_status profile_digest_read(const hdx_reader *reader, profile_digest *digest, hdx_error *err)
{
    hdx_cursor *cursor;
    HDX_TRY(hdx_cursor_new(reader, &cursor, err));
    ledger found = {.digest.traits = hash_traits(&hdx_reader_get_info(reader)->traits)};
    const hdx_status status = read_all(&found, cursor, err);
    hdx_cursor_free(cursor);
    *digest = found.digest;
    return status;
}
