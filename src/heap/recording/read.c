#include "base/scanner.h"
#include "heap/recording/session.h"

#include <errno.h>

typedef struct chunk {
    uint64_t session, offset, used;
} chunk;

/* One session while it is read. Each vector of numbers is by the number of an entry less 1, and
   holds what the recording calls the same thing. */
typedef struct session {
    hdx_recording *recording;
    const hdx_env *env;
    hdx_read_session found;
    hdx_u32_vec modules, texts, labels;
    hdx_buffer scratch;
} session;

typedef HDX_VEC(chunk) chunk_list;

/* Reads a struct that consists of 64-bit words. */
static void scan_words(hdx_scanner *in, void *into, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t word = hdx_scan_u64(in);
        memcpy((uint8_t *)into + at, &word, sizeof word);
    }
}

/* What the recording calls entry `number`; HDX_NO_ID for 0, and after a failure. */
static uint32_t look_up(hdx_scanner *in, const hdx_u32_vec *entries, uint64_t number)
{
    const bool exists =
        hdx_scan_require(in, number <= entries->count, "an entry refers to one that is missing");
    return exists && number ? entries->items[number - 1] : HDX_NO_ID;
}

/* Adds what `scratch` holds and the rest of the entry, a string, to `set`. */
static hdx_status add_with_string(session *self, hdx_scanner *in, hdx_set *set,
                                  hdx_u32_vec *numbers, hdx_error *err)
{
    const size_t size = hdx_size_of(hdx_scan_left(in));
    const uint8_t *text = hdx_scan_take(in, size);
    if (!hdx_scan_require(in, !size || !memchr(text, 0, size), "a name holds a NUL"))
        return HDX_OK;
    hdx_put_bytes(&self->scratch, text, size);
    hdx_put_u8(&self->scratch, 0);
    HDX_TRY(hdx_buffer_check(&self->scratch, err));
    uint32_t id;
    HDX_TRY(hdx_set_add(self->env, set, self->scratch.data, self->scratch.size, &id, err));
    return hdx_vec_push(self->env, numbers, id, err);
}

static hdx_status read_session(session *self, hdx_scanner *in, hdx_error *err)
{
    (void)err;
    const size_t old_size = offsetof(hdx_session_entry, peak);
    hdx_read_session *found = &self->found;
    found->is_version_1 = hdx_scan_left(in) == old_size;
    scan_words(in, &found->entry, found->is_version_1 ? old_size : sizeof found->entry);
    (void)hdx_scan_require(in, found->entry.process != 0, "a session has no process");
    return HDX_OK;
}

static hdx_status read_module(session *self, hdx_scanner *in, hdx_error *err)
{
    hdx_module_entry module = {0};
    scan_words(in, &module, offsetof(hdx_module_entry, build_id));
    const uint8_t *build_id = hdx_scan_take(in, sizeof module.build_id);
    if (!hdx_scan_require(in, module.build_id_length <= sizeof module.build_id,
                          "a build id is too long"))
        return HDX_OK;
    memcpy(module.build_id, build_id, (size_t)module.build_id_length);
    hdx_put_bytes(&self->scratch, &module, sizeof module);
    return add_with_string(self, in, &self->recording->modules, &self->modules, err);
}

static hdx_status read_text(session *self, hdx_scanner *in, hdx_error *err)
{
    return add_with_string(self, in, &self->recording->texts, &self->texts, err);
}

static uint32_t scan_text(const session *self, hdx_scanner *in)
{
    const uint32_t text = look_up(in, &self->texts, hdx_scan_u64(in));
    (void)hdx_scan_require(in, text != HDX_NO_ID, "an annotation has no text");
    return text;
}

static hdx_status read_label(session *self, hdx_scanner *in, hdx_error *err)
{
    uint32_t label = look_up(in, &self->labels, hdx_scan_u64(in));
    const uint32_t text = scan_text(self, in);
    if (!hdx_scan_require(in, hdx_label_depth(self->recording, label) < HDX_RECORDER_MAX_NESTING,
                          "annotations nest too deeply"))
        return HDX_OK;
    HDX_TRY(hdx_add_label(self->recording, text, &label, err));
    return hdx_vec_push(self->env, &self->labels, label, err);
}

static hdx_status read_correlation(session *self, hdx_scanner *in, hdx_error *err)
{
    const uint64_t correlation = hdx_scan_u64(in);
    const uint32_t text = scan_text(self, in);
    uint32_t id;
    HDX_TRY(hdx_set_add(self->env, &self->found.correlations, &correlation, sizeof correlation, &id,
                        err));
    if (id < self->found.correlation_texts.count)
        return HDX_OK;
    return hdx_vec_push(self->env, &self->found.correlation_texts, text, err);
}

static hdx_status read_stack(session *self, hdx_scanner *in, uint32_t *stack, hdx_error *err)
{
    uint32_t places[HDX_RECORDER_MAX_DEPTH];
    const size_t depth = hdx_size_of(hdx_scan_left(in) / sizeof(uint64_t));
    if (!hdx_scan_require(in, depth && depth <= HDX_COUNT_OF(places),
                          "a stack is empty or too deep"))
        return HDX_OK;
    for (size_t i = 0; i < depth; i++) {
        const uint64_t frame = hdx_scan_u64(in);
        const uint32_t module = look_up(in, &self->modules, frame >> HDX_FRAME_ADDRESS_BITS);
        const hdx_address place = {module == HDX_NO_ID ? 0 : module + 1,
                                   frame & HDX_FRAME_ADDRESS_MASK};
        HDX_TRY(hdx_set_add(self->env, &self->recording->places, &place, sizeof place, &places[i],
                            err));
    }
    return hdx_set_add(self->env, &self->recording->stacks, places, depth * sizeof *places, stack,
                       err);
}

static hdx_status read_context(session *self, hdx_scanner *in, hdx_error *err)
{
    hdx_session_context context = {.key = HDX_NO_ID};
    hdx_context_identity *identity = &context.entry.identity;
    const bool is_old = self->found.is_version_1;
    scan_words(in, &context.entry.heap, is_old ? 0 : sizeof context.entry.heap);
    scan_words(in, &context.entry.totals, sizeof context.entry.totals);
    scan_words(in, identity, is_old ? offsetof(hdx_context_identity, is_cut) : sizeof *identity);
    identity->label = look_up(in, &self->labels, identity->label);
    identity->text = look_up(in, &self->texts, identity->text);
    HDX_TRY(read_stack(self, in, &context.stack, err));
    return hdx_vec_push(self->env, &self->found.contexts, context, err);
}

static hdx_status read_blocks(session *self, hdx_scanner *in, hdx_error *err)
{
    const size_t size =
        self->found.is_version_1 ? offsetof(hdx_block_entry, peak_before) : sizeof(hdx_block_entry);
    hdx_scan_skip(in, hdx_scan_left(in) % size);
    while (hdx_scan_left(in)) {
        hdx_block_entry block = {0};
        block.context = hdx_scan_u32(in);
        block.weight = hdx_scan_u32(in);
        scan_words(in, (uint8_t *)&block + offsetof(hdx_block_entry, size),
                   size - offsetof(hdx_block_entry, size));
        if (block.context && block.weight)
            HDX_TRY(hdx_vec_push(self->env, &self->found.blocks, block, err));
    }
    return HDX_OK;
}

static hdx_status read_moment(session *self, hdx_scanner *in, hdx_error *err)
{
    hdx_moment_entry moment;
    scan_words(in, &moment, sizeof moment);
    (void)hdx_scan_require(in, self->found.moments.count < HDX_MAX_MOMENTS, "too many moments");
    return moment.time ? hdx_vec_push(self->env, &self->found.moments, moment, err) : HDX_OK;
}

/* A reader leaves what is wrong with its entry in the scanner. */
static hdx_status (*const entry_readers[])(session *, hdx_scanner *, hdx_error *) = {
    [HDX_ENTRY_SESSION] = read_session, [HDX_ENTRY_MODULE] = read_module,
    [HDX_ENTRY_TEXT] = read_text,       [HDX_ENTRY_LABEL] = read_label,
    [HDX_ENTRY_BLOCKS] = read_blocks,   [HDX_ENTRY_CORRELATION] = read_correlation,
    [HDX_ENTRY_CONTEXT] = read_context, [HDX_ENTRY_MOMENT] = read_moment,
};

static hdx_status read_entry(session *self, hdx_scanner *in, hdx_error *err)
{
    const uint32_t kind = hdx_scan_u32(in), size = hdx_scan_u32(in);
    const uint64_t offset = hdx_scan_offset(in);
    const uint8_t *bytes = hdx_scan_take(in, hdx_scan_fits(in, size + hdx_entry_padding(size), 1));
    (void)hdx_scan_require(in, kind && kind < HDX_COUNT_OF(entry_readers), "unknown kind of entry");
    (void)hdx_scan_require(in, (kind == HDX_ENTRY_SESSION) == (self->found.entry.process == 0),
                           "a session must begin once");
    HDX_TRY(hdx_scan_check(in, "chunk", err));

    hdx_scanner entry = hdx_scan_bytes((hdx_bytes){bytes, size}, in->name, offset);
    self->scratch.size = 0;
    HDX_TRY(entry_readers[kind](self, &entry, err));
    (void)hdx_scan_require(&entry, hdx_scan_left(&entry) == 0, "an entry is too long");
    return hdx_scan_check(&entry, "entry", err);
}

static hdx_status read_chunk(session *self, const hdx_file *file, const chunk *at, hdx_error *err)
{
    const uint64_t start = at->offset + sizeof(hdx_chunk_header);
    hdx_scanner in = hdx_scan_file(self->env, file, start, start + at->used, HDX_CHUNK_SIZE);
    hdx_status status = hdx_scan_check(&in, "chunk", err);
    while (status == HDX_OK && hdx_scan_left(&in))
        status = read_entry(self, &in, err);
    hdx_scan_close(&in);
    return status == HDX_OK ? hdx_check_cancelled(self->env, err) : status;
}

static void free_session(session *self)
{
    hdx_u32_vec *const numbers[] = {&self->modules, &self->texts, &self->labels,
                                    &self->found.correlation_texts};
    for (size_t i = 0; i < HDX_COUNT_OF(numbers); i++)
        hdx_vec_free(self->env, numbers[i]);
    hdx_set_free(self->env, &self->found.correlations);
    hdx_vec_free(self->env, &self->found.contexts);
    hdx_vec_free(self->env, &self->found.blocks);
    hdx_vec_free(self->env, &self->found.moments);
    hdx_buffer_free(&self->scratch);
}

/* Reads the sessions from the last to the first, since of a process that has called exec(), only
   the last one lasted until the process ended. */
static hdx_status read_sessions(hdx_recording *recording, const hdx_file *file,
                                const chunk_list *chunks, uint64_t ended_process, hdx_error *err)
{
    uint64_t now;
    if (!hdx_read_clock(&now))
        return hdx_fail_system(err, errno, NULL, "read the clock");
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < chunks->count && status == HDX_OK;) {
        session self = {.recording = recording, .env = recording->env};
        self.scratch.env = self.env;
        const uint64_t number = chunks->items[i].session;
        for (; i < chunks->count && chunks->items[i].session == number && status == HDX_OK; i++)
            status = read_chunk(&self, file, &chunks->items[i], err);
        if (self.found.entry.process == ended_process) {
            self.found.end = now;
            ended_process = 0;
        }
        if (status == HDX_OK)
            status = hdx_recording_fold(recording, &self.found, err);
        free_session(&self);
    }
    return status;
}

static int compare_chunks(const void *left, const void *right)
{
    const chunk *a = left, *b = right;
    return a->session != b->session ? HDX_ORDER(b->session, a->session)
                                    : HDX_ORDER(a->offset, b->offset);
}

static hdx_status check_magic(uint64_t magic, const char *name, hdx_error *err)
{
    if (magic == HDX_RECORDING_MAGIC || magic == HDX_RECORDING_MAGIC_1 || magic == 0)
        return HDX_OK;
    if (magic << 8 != HDX_RECORDING_MAGIC << 8)
        return hdx_fail(err, HDX_ERR_FORMAT, name, "is not a recording");
    hdx_error_set(err, HDX_ERR_VERSION, name, NULL, HDX_NO_OFFSET,
                  "was recorded by a later release of heapdex");
    hdx_error_hint(err, "convert it with that release");
    return HDX_ERR_VERSION;
}

static hdx_status list_chunks(const hdx_env *env, hdx_scanner *in, chunk_list *chunks,
                              hdx_error *err)
{
    hdx_recording_header header;
    scan_words(in, &header, sizeof header);
    HDX_TRY(check_magic(header.magic, in->name, err));
    (void)hdx_scan_require(in, header.magic || !header.chunk_count, "the magic number is missing");
    HDX_TRY(hdx_scan_check(in, "header", err));
    for (uint64_t i = 0; i < header.chunk_count && hdx_scan_ok(in); i++) {
        hdx_chunk_header head;
        hdx_scan_seek(in, hdx_chunk_offset(i));
        scan_words(in, &head, sizeof head);
        const chunk found = {head.session, hdx_chunk_offset(i), head.used};
        if (hdx_scan_require(in, head.used <= HDX_CHUNK_SIZE - sizeof head, "a chunk overflows") &&
            head.used)
            HDX_TRY(hdx_vec_push(env, chunks, found, err));
    }
    hdx_vec_sort(chunks, compare_chunks);
    return hdx_scan_check(in, "chunk", err);
}

hdx_status hdx_recording_read(hdx_recording *recording, const hdx_file *file,
                              uint64_t ended_process, hdx_error *err)
{
    chunk_list chunks = {0};
    hdx_scanner in = hdx_scan_file(recording->env, file, 0, file->size, sizeof(hdx_chunk_header));
    hdx_status status = list_chunks(recording->env, &in, &chunks, err);
    hdx_scan_close(&in);
    if (status == HDX_OK)
        status = read_sessions(recording, file, &chunks, ended_process, err);
    hdx_vec_free(recording->env, &chunks);
    if (status == HDX_OK && !recording->sessions)
        return hdx_fail(err, HDX_ERR_FORMAT, file->name, "no session was recorded into it");
    if (!recording->has_accesses)
        recording->traits.flags |= HDX_TRAIT_NO_ACCESSES;
    recording->traits.tallies[HDX_TALLY_RUNS] = 1;
    return status;
}
