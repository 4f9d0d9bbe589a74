#include "support/hdx_walk.h"

#include "heap/hdx/native.h"
#include "heap/hdx/write.h"
#include "support/sketch.h"

enum {
    /* A few bytes can name the same contexts a million times. */
    MAX_STEPS = 20000,
    MAX_GUIDS = 4
};

typedef struct walk {
    bool is_verified;
    size_t steps;
    uint64_t guids[MAX_GUIDS];
    volatile uint64_t sum; /* so that sanitizers see all that is handed out being read */
} walk;

static bool gave(walk *self, hdx_status status)
{
    sketch_require(!self->is_verified || !hdx_failed(status), "a verified file cannot be read");
    return status == HDX_OK && self->steps++ < MAX_STEPS;
}

static void touch(walk *self, const void *items, size_t size)
{
    if (size)
        self->sum += hdx_checksum((hdx_bytes){items, size}, 0);
}

static void walk_record(walk *self, hdx_cursor *cursor, uint64_t guid)
{
    const hdx_alloc_site *site;
    const hdx_call_site *call;
    const hdx_function *function;
    while (gave(self, hdx_cursor_next_alloc_site(cursor, &site, &sketch_error))) {
        touch(self, site->frames, site->frame_count * sizeof *site->frames);
        touch(self, site->counters.histogram, site->counters.histogram_length * sizeof(uint64_t));
    }
    while (gave(self, hdx_cursor_next_call_site(cursor, &call, &sketch_error))) {
        touch(self, call->frames, call->frame_count * sizeof *call->frames);
        touch(self, call->callees, call->callee_count * sizeof *call->callees);
    }
    for (size_t i = 0; gave(self, hdx_cursor_describe(cursor, guid, i, &function, &sketch_error));
         i++) {
        self->sum += strlen(function->name) + strlen(function->file);
        touch(self, function->build_id.bytes, function->build_id.length);
    }
}

static void walk_cursor(walk *self, const hdx_reader *reader)
{
    hdx_cursor *cursor;
    const hdx_build_id *build_id;
    const hdx_data_entry *entry;
    (void)sketch_check(hdx_cursor_new(reader, &cursor, &sketch_error));
    for (uint64_t guid, count = 0; gave(self, hdx_cursor_next(cursor, &guid, &sketch_error));) {
        self->guids[count++ % MAX_GUIDS] = guid;
        walk_record(self, cursor, guid);
        (void)gave(self, hdx_cursor_find(cursor, guid + count % 2, &sketch_error));
    }
    for (const hdx_alloc_site *site;
         gave(self, hdx_cursor_next_context(cursor, &site, &sketch_error));)
        touch(self, site->frames, site->frame_count * sizeof *site->frames);
    while (gave(self, hdx_cursor_next_build_id(cursor, &build_id, &sketch_error)))
        touch(self, build_id->bytes, build_id->length);
    while (gave(self, hdx_cursor_next_data_entry(cursor, &entry, &sketch_error))) {
        self->sum += entry->symbol ? strlen(entry->symbol) : 0;
        for (size_t i = 0; i < entry->location_count; i++)
            self->sum += strlen(entry->locations[i].file);
    }
    hdx_cursor_free(cursor);
}

/* The writer trusts its source, so all that a source gives must make a sound file. */
static void rewrite(walk *self, hdx_source *source)
{
    static const hdx_native_shape shape = {.batch_size = 5, .page_size = 256};
    hdx_sink sink = hdx_memory_sink(&sketch_env);
    hdx_writing writing = {.env = &sketch_env, .source = source, .sink = &sink};
    if (gave(self, hdx_native_write_shaped(&writing, &shape, &sketch_error))) {
        hdx_reader *reader;
        (void)sketch_check(
            hdx_reader_open_buffer(sink.bytes.data, sink.bytes.size, NULL, &reader, &sketch_error));
        (void)sketch_check(hdx_reader_verify(reader, &sketch_error));
        hdx_reader_close(reader);
    }
    hdx_buffer_free(&sink.bytes);
}

void walk_hdx(const uint8_t *data, size_t size)
{
    const uint32_t fields = size % 4 ? HDX_FIELDS_EVERY : HDX_FIELDS_CLANG;
    const hdx_reader_options options = {sizeof options, NULL, size % 3 ? 0 : 1, fields};
    hdx_reader *reader;
    if (hdx_reader_open_buffer(data, size, &options, &reader, &sketch_error) != HDX_OK)
        return;
    if (hdx_reader_get_info(reader)->format != HDX_FORMAT_HDX) { /* other targets have those */
        hdx_reader_close(reader);
        return;
    }
    walk self = {.is_verified = hdx_reader_verify(reader, &sketch_error) == HDX_OK};
    walk_cursor(&self, reader);
    self.steps = 0;

    hdx_source *source;
    if (gave(&self, hdx_native_source(reader, fields, &source, &sketch_error)))
        rewrite(&self, source);
    hdx_source_close(source);
    if (gave(&self,
             hdx_native_subset(reader, fields, self.guids, MAX_GUIDS, &source, &sketch_error)))
        rewrite(&self, source);
    hdx_source_close(source);
    hdx_reader_close(reader);
}
