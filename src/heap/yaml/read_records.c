/* HeapProfileRecords. A site goes to the part as soon as it is read, unless its record's GUID is
   still to come, as it is when a tool has sorted the keys. */
#include "heap/yaml/read.h"

typedef struct record_reader {
    hdx_yaml_in *in;
    hdx_part *part;
    hdx_catalog *catalog;
    hdx_yaml_shape counters_shape;

    /* The current record. */
    bool has_guid, has_sites;
    uint64_t guid;
    hdx_tape waiting_allocs; /* varints: site, caller count, callers; then the packed counters */
    hdx_buffer pending;      /* their next block */
    HDX_VEC(hdx_call) waiting_calls;

    /* The current site. */
    HDX_VEC(hdx_frame) frames;
    hdx_u64_vec callees;
    uint32_t room[HDX_MAX_CHAINS];
} record_reader;

static void read_frame(void *context)
{
    enum {
        FUNCTION,
        LINE_OFFSET,
        COLUMN,
        IS_INLINE
    };
    static const hdx_yaml_shape shape = {
        "a frame", {"Function", "LineOffset", "Column", "IsInlineFrame"}, .required = 0xf};

    record_reader *self = context;
    hdx_yaml_in *in = self->in;
    if (self->frames.count == HDX_MAX_FRAMES)
        hdx_yaml_fail(in, HDX_ERR_LIMIT, in->event.place, "a stack passes the limit of %d frames",
                      HDX_MAX_FRAMES);
    hdx_frame frame = {0};
    for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape); hdx_yaml_next_key(in, &map);) {
        if (map.key == FUNCTION)
            frame.function = hdx_yaml_read_guid(in);
        else if (map.key == LINE_OFFSET)
            frame.line_offset = (uint32_t)hdx_yaml_read_number(in, UINT32_MAX);
        else if (map.key == COLUMN)
            frame.column = (uint32_t)hdx_yaml_read_number(in, UINT32_MAX);
        else
            frame.is_inline = hdx_yaml_read_bool(in);
    }
    HDX_YAML_DO(in, hdx_vec_push(in->env, &self->frames, frame, in->err));
}

static void read_frames(record_reader *self)
{
    self->frames.count = 0;
    hdx_yaml_read_list(self->in, "a list of frames", read_frame, self);
}

/* Key number N is field N + 1. The last, AccessHistogram, is a stale pointer that means nothing. */
static hdx_yaml_shape make_counters_shape(void)
{
    hdx_yaml_shape shape = {.what = "a MemInfoBlock"};
    for (unsigned key = 0; key < HDX_LAST_LLVM_FIELD; key++)
        shape.keys[key] = hdx_fields[key + 1].name;
    shape.keys[HDX_LAST_LLVM_FIELD] = "AccessHistogram";
    return shape;
}

static void read_counters(record_reader *self, hdx_counters *counters)
{
    hdx_yaml_mapping map = hdx_yaml_begin_mapping(self->in, &self->counters_shape);
    while (hdx_yaml_next_key(self->in, &map)) {
        const uint64_t value = hdx_yaml_read_number(self->in, UINT64_MAX);
        const unsigned field = map.key + 1;
        if (field <= HDX_LAST_LLVM_FIELD) {
            counters->fields |= HDX_FIELD_BIT(field);
            counters->values[field] = value;
        }
    }
}

static hdx_status keep_alloc_site(record_reader *self, const hdx_stack *stack,
                                  const hdx_counters *counters, hdx_error *err)
{
    hdx_buffer *out = &self->pending;
    hdx_put_varint(out, stack->site);
    hdx_put_varint(out, stack->caller_count);
    for (uint32_t i = 0; i < stack->caller_count; i++)
        hdx_put_varint(out, stack->callers[i]);
    uint8_t packed[(HDX_LAST_LLVM_FIELD + 2) * HDX_MAX_VARINT_SIZE];
    const size_t size = (size_t)(hdx_counters_pack(packed, counters, HDX_FIELDS_ALL) - packed);
    hdx_put_varint(out, size);
    hdx_put_bytes(out, packed, size);
    return hdx_tape_drain(hdx_part_spool(self->part), &self->waiting_allocs, out, err);
}

static hdx_status add_alloc_block(record_reader *self, hdx_bytes block, hdx_error *err)
{
    for (size_t done = 0; done < block.size;) {
        const uint8_t *at = block.data + done;
        hdx_stack stack = {.site = (uint32_t)hdx_load_varint(&at), .callers = self->room};
        stack.caller_count = (uint32_t)hdx_load_varint(&at);
        for (uint32_t i = 0; i < stack.caller_count; i++)
            self->room[i] = (uint32_t)hdx_load_varint(&at);
        const size_t size = (size_t)hdx_load_varint(&at);
        hdx_counters counters;
        hdx_counters_unpack((hdx_bytes){at, size}, &counters);
        HDX_TRY(hdx_part_add_copy(self->part, self->guid, &stack, &counters, err));
        done = (size_t)(at - block.data) + size;
    }
    return HDX_OK;
}

static hdx_status add_waiting_allocs(record_reader *self, hdx_error *err)
{
    hdx_tape_reader reader = hdx_tape_consume(hdx_part_spool(self->part), &self->waiting_allocs);
    hdx_status status = add_alloc_block(self, hdx_buffer_bytes(&self->pending), err);
    for (hdx_bytes block;
         status == HDX_OK && (status = hdx_tape_next(&reader, &block, err)) == HDX_OK;)
        status = add_alloc_block(self, block, err);
    hdx_tape_reader_close(&reader);
    self->pending.size = 0;
    return hdx_ended(status);
}

static hdx_status add_waiting_sites(record_reader *self, hdx_error *err)
{
    HDX_TRY(add_waiting_allocs(self, err));
    for (size_t i = 0; i < self->waiting_calls.count; i++) {
        const hdx_call *call = &self->waiting_calls.items[i];
        HDX_TRY(hdx_catalog_add_call_site(self->catalog, self->guid, call->chain, &call->callee,
                                          call->has_callee, err));
    }
    self->waiting_calls.count = 0;
    return HDX_OK;
}

static hdx_status add_alloc_site(record_reader *self, const hdx_counters *counters, hdx_error *err)
{
    hdx_stack stack;
    HDX_TRY(hdx_catalog_add_stack(self->catalog, self->frames.items, self->frames.count, self->room,
                                  &stack, err));
    self->has_sites = true;
    if (!self->has_guid)
        return keep_alloc_site(self, &stack, counters, err);
    return hdx_part_add_copy(self->part, self->guid, &stack, counters, err);
}

static void read_alloc_site(void *context)
{
    enum {
        CALL_STACK,
        COUNTERS
    };
    static const hdx_yaml_shape shape = {
        "an alloc site", {"Callstack", "MemInfoBlock"}, .required = 0x3};

    record_reader *self = context;
    hdx_yaml_in *in = self->in;
    hdx_counters counters = {0};
    for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape); hdx_yaml_next_key(in, &map);) {
        if (map.key == CALL_STACK)
            read_frames(self);
        else
            read_counters(self, &counters);
    }
    HDX_YAML_DO(in, add_alloc_site(self, &counters, in->err));
}

/* Call sites are few, so they always wait for the end of their record. */
static hdx_status add_call_site(record_reader *self, hdx_error *err)
{
    hdx_call call = {0};
    HDX_TRY(hdx_catalog_add_frames(self->catalog, self->frames.items, self->frames.count,
                                   &call.chain, err));
    self->has_sites = true;
    HDX_TRY(hdx_vec_push(self->in->env, &self->waiting_calls, call, err));
    call.has_callee = true;
    for (size_t i = 0; i < self->callees.count; i++) {
        call.callee = self->callees.items[i];
        HDX_TRY(hdx_vec_push(self->in->env, &self->waiting_calls, call, err));
    }
    return HDX_OK;
}

static void read_callee(void *context)
{
    record_reader *self = context;
    const uint64_t guid = hdx_yaml_read_guid(self->in);
    HDX_YAML_DO(self->in, hdx_vec_push(self->in->env, &self->callees, guid, self->in->err));
}

static void read_call_site(void *context)
{
    enum {
        FRAMES,
        CALLEES
    };
    static const hdx_yaml_shape shape = {
        "a call site", {"Frames", "CalleeGuids"}, .required = HDX_YAML_KEY(FRAMES)};

    record_reader *self = context;
    hdx_yaml_in *in = self->in;
    self->callees.count = 0;
    if (in->event.type == YAML_SEQUENCE_START_EVENT) { /* the syntax of LLVM 20 */
        read_frames(self);
    } else {
        hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape);
        while (hdx_yaml_next_key(in, &map)) {
            if (map.key == FRAMES)
                read_frames(self);
            else
                hdx_yaml_read_list(in, "a list of GUIDs", read_callee, self);
        }
    }
    HDX_YAML_DO(in, add_call_site(self, in->err));
}

static void read_record(void *context)
{
    enum {
        GUID,
        ALLOC_SITES,
        CALL_SITES
    };
    static const hdx_yaml_shape shape = {
        "a record", {"GUID", "AllocSites", "CallSites"}, .required = HDX_YAML_KEY(GUID)};

    record_reader *self = context;
    hdx_yaml_in *in = self->in;
    self->has_guid = self->has_sites = false;
    for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape); hdx_yaml_next_key(in, &map);) {
        if (map.key == GUID) {
            self->guid = hdx_yaml_read_guid(in);
            self->has_guid = true;
        } else if (map.key == ALLOC_SITES) {
            hdx_yaml_read_list(in, "a list of alloc sites", read_alloc_site, self);
        } else {
            hdx_yaml_read_list(in, "a list of call sites", read_call_site, self);
        }
    }
    HDX_YAML_DO(in, self->has_sites
                        ? add_waiting_sites(self, in->err)
                        : hdx_catalog_add_bare_record(self->catalog, self->guid, in->err));
}

void hdx_yaml_read_records(hdx_yaml_in *in, hdx_part *part)
{
    record_reader self = {.in = in,
                          .part = part,
                          .catalog = hdx_part_catalog(part),
                          .counters_shape = make_counters_shape(),
                          .pending.env = in->env};
    hdx_yaml_read_list(in, "a list of records", read_record, &self);
    hdx_tape_free(hdx_part_spool(part), &self.waiting_allocs);
    hdx_buffer_free(&self.pending);
    hdx_vec_free(in->env, &self.waiting_calls);
    hdx_vec_free(in->env, &self.frames);
    hdx_vec_free(in->env, &self.callees);
}
