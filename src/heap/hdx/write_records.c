#include "heap/hdx/write_records.h"

#include "heap/hdx/write_rows.h"

typedef struct function_row {
    uint64_t offset, ranges_size;
    uint32_t first_description;
    bool has_record;
} function_row;

typedef struct record_writer {
    hdx_records from;

    /* The groups of all functions, back to back; one that a record has twice stands twice. */
    size_t *memberships;
    size_t *ends; /* of each function's */

    size_t next_call, next_bare_record;
    uint32_t next_symbol;
    function_row *rows;
} record_writer;

static void join(record_writer *self, size_t function, size_t group)
{
    const size_t at = self->ends[function]++;
    if (self->memberships)
        self->memberships[at] = group;
}

/* Only counts, until there is room for the memberships. */
static void join_all(record_writer *self)
{
    const hdx_group_vec *groups = self->from.groups;
    for (size_t number = 0; number < groups->count; number++) {
        const hdx_group *group = &groups->items[number];
        if (group->is_explicit) {
            join(self, (size_t)group->owner, number);
            continue;
        }
        const hdx_chain site = hdx_catalog_chain(self->from.catalog, group->site);
        for (size_t i = 0; i < site.length; i++)
            join(self, self->from.numbering->of_frame[site.frames[i]], number);
    }
}

static hdx_status list_memberships(record_writer *self, hdx_error *err)
{
    join_all(self);
    size_t total = 0;
    for (size_t i = 0; i < self->from.numbering->guids.count; i++) {
        const size_t count = self->ends[i];
        self->ends[i] = total;
        total += count;
    }
    self->memberships = hdx_new_array(self->from.env, size_t, total);
    if (!self->memberships)
        return hdx_fail_memory(err);
    join_all(self);
    return HDX_OK;
}

/* The group at `*at`, with all its copies. */
static hdx_range take_range(const record_writer *self, size_t *at, size_t end)
{
    const hdx_group_vec *groups = self->from.groups;
    const size_t group = self->memberships[*at];
    const uint64_t first = groups->items[group].first;
    const uint64_t next =
        group + 1 < groups->count ? groups->items[group + 1].first : self->from.context_count;
    hdx_range range = {first, next - first, 0};
    for (; *at < end && self->memberships[*at] == group; ++*at)
        range.copies++;
    return range;
}

static void put_range(hdx_buffer *out, hdx_range range, uint64_t *last_end)
{
    if (range.count == 0)
        return;
    hdx_put_varint(out, range.first - *last_end);
    hdx_put_varint(out, range.count);
    hdx_put_varint(out, range.copies);
    *last_end = range.first + range.count;
}

static void put_ranges(const record_writer *self, size_t function, hdx_buffer *out)
{
    hdx_range joined = {0};
    uint64_t last_end = 0;
    for (size_t at = function ? self->ends[function - 1] : 0; at < self->ends[function];) {
        const hdx_range range = take_range(self, &at, self->ends[function]);
        if (range.first == joined.first + joined.count && range.copies == joined.copies) {
            joined.count += range.count;
        } else {
            put_range(out, joined, &last_end);
            joined = range;
        }
    }
    put_range(out, joined, &last_end);
}

static void put_call_sites(record_writer *self, uint64_t guid, hdx_buffer *out)
{
    const hdx_call *calls = hdx_set_array(&self->from.catalog->calls, hdx_call);
    const size_t count = hdx_set_count(&self->from.catalog->calls);
    size_t at = self->next_call;
    for (uint32_t least = 0; at < count && calls[at].function == guid;) {
        hdx_put_varint(out, calls[at].chain - least);
        least = calls[at++].chain + 1;
        size_t callees = 0;
        while (at + callees < count && calls[at + callees].has_callee)
            callees++;
        hdx_put_varint(out, callees);
        for (; callees; callees--)
            hdx_put_u64(out, calls[at++].callee);
    }
    self->next_call = at;
}

static bool take_bare_record(record_writer *self, uint64_t guid)
{
    const hdx_set *all = &self->from.catalog->bare_records;
    const bool is_there = self->next_bare_record < hdx_set_count(all) &&
                          hdx_set_array(all, uint64_t)[self->next_bare_record] == guid;
    self->next_bare_record += is_there;
    return is_there;
}

static void pass_descriptions(record_writer *self, uint64_t guid)
{
    const hdx_set *all = &self->from.catalog->symbols;
    while (self->next_symbol < hdx_set_count(all) &&
           hdx_set_array(all, hdx_symbol)[self->next_symbol].guid == guid)
        self->next_symbol++;
}

static function_row put_function(record_writer *self, size_t function, hdx_sink *out)
{
    const uint64_t guid = self->from.numbering->guids.items[function];
    function_row row = {.offset = hdx_sink_offset(out), .first_description = self->next_symbol};
    put_ranges(self, function, &out->bytes);
    row.ranges_size = hdx_sink_offset(out) - row.offset;
    put_call_sites(self, guid, &out->bytes);
    row.has_record = take_bare_record(self, guid) || hdx_sink_offset(out) > row.offset;
    pass_descriptions(self, guid);
    return row;
}

static void make_row(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const function_row *row = (const function_row *)context + number;
    cells[HDX_HAS_RECORD] = row->has_record;
    cells[HDX_RECORD_OFFSET] = row->offset;
    cells[HDX_RANGES_SIZE] = row->ranges_size;
    cells[HDX_FIRST_DESCRIPTION] = row->first_description;
}

static hdx_status write_both(record_writer *self, hdx_packer *packer, uint64_t *record_count,
                             hdx_error *err)
{
    const size_t count = self->from.numbering->guids.count;
    HDX_TRY(list_memberships(self, err));
    hdx_sink *out = hdx_packer_sink(packer, HDX_RECORDS);
    for (size_t i = 0; i < count; i++) {
        self->rows[i] = put_function(self, i, out);
        *record_count += self->rows[i].has_record;
        HDX_TRY(hdx_sink_drain(out, err));
    }
    self->rows[count] =
        (function_row){.offset = hdx_sink_offset(out), .first_description = self->next_symbol};
    HDX_TRY(hdx_sink_flush(out, err));
    HDX_TRY(hdx_packer_end_section(packer, HDX_RECORDS, 0, err));
    return hdx_write_rows(packer, HDX_FUNCTIONS, count + 1, make_row, self->rows, err);
}

hdx_status hdx_write_records(const hdx_records *records, hdx_packer *packer, uint64_t *record_count,
                             hdx_error *err)
{
    const hdx_env *env = records->env;
    const size_t count = records->numbering->guids.count;
    *record_count = 0;
    if (count == 0)
        return HDX_OK;
    record_writer self = {.from = *records,
                          .ends = hdx_new_array(env, size_t, count),
                          .rows = hdx_new_array(env, function_row, count + 1)};
    const hdx_status status = self.ends && self.rows ? write_both(&self, packer, record_count, err)
                                                     : hdx_fail_memory(err);
    hdx_free(env, self.memberships);
    hdx_free(env, self.ends);
    hdx_free(env, self.rows);
    return status;
}
