/* `show --memory`. */
#include "report/llvm/heap.h"

#include "heap/llvm/read_map.h"
#include "heap/yaml/yaml.h"
#include "reader/open.h"
#include "report/llvm/listings.h"

#include <inttypes.h>
#include <xxhash.h>

hdx_status hdx_heap_summary_add(const hdx_env *env, hdx_heap_summary *summary,
                                const hdx_alloc_site *site, hdx_error *err)
{
    uint64_t hash = 0;
    for (const hdx_frame *frame = site->frames; frame < site->frames + site->frame_count; frame++) {
        const uint64_t words[] = {hash, frame->function,
                                  (uint64_t)frame->line_offset << 32 | frame->column};
        hash = XXH3_64bits(words, sizeof words);
    }
    const uint32_t known = hdx_set_count(&summary->stacks);
    HDX_TRY(hdx_set_add(env, &summary->stacks, &hash, sizeof hash, NULL, err));
    hdx_counters counters = site->counters;
    if (hdx_set_count(&summary->stacks) > known)
        hdx_llvm_summarize(summary->words, &counters, NULL);
    return HDX_OK;
}

void hdx_heap_summary_print(const hdx_heap_summary *summary, hdx_buffer *out)
{
    static const char *const labels[HDX_LLVM_SUMMARY_WORDS] = {
        [HDX_LLVM_CONTEXTS] = "Total contexts",
        [HDX_LLVM_COLD_CONTEXTS] = "Total cold contexts",
        [HDX_LLVM_HOT_CONTEXTS] = "Total hot contexts",
        [HDX_LLVM_MAX_COLD_SIZE] = "Maximum cold context total size",
        [HDX_LLVM_MAX_WARM_SIZE] = "Maximum warm context total size",
        [HDX_LLVM_MAX_HOT_SIZE] = "Maximum hot context total size"};
    hdx_put_text(out, "# MemProfSummary:\n");
    for (size_t i = 0; i < HDX_LLVM_SUMMARY_WORDS; i++)
        hdx_put_format(out, "#   %s: %" PRIu64 "\n", labels[i], summary->words[i]);
}

static hdx_status summarize_records(const hdx_env *env, hdx_cursor *cursor,
                                    hdx_heap_summary *summary, hdx_error *err)
{
    for (uint64_t guid;;) {
        HDX_TRY(hdx_cursor_next(cursor, &guid, err));
        hdx_status status;
        for (const hdx_alloc_site *site;
             (status = hdx_cursor_next_alloc_site(cursor, &site, err)) == HDX_OK;)
            HDX_TRY(hdx_heap_summary_add(env, summary, site, err));
        HDX_TRY(hdx_ended(status));
    }
}

static hdx_status print_data_counts(hdx_cursor *cursor, hdx_buffer *out, hdx_error *err)
{
    uint64_t counts[HDX_DATA_COLD_SYMBOL + 1] = {0}, total = 0;
    hdx_status status;
    for (const hdx_data_entry *entry;
         (status = hdx_cursor_next_data_entry(cursor, &entry, err)) == HDX_OK; total++)
        counts[entry->kind]++;
    if (total)
        hdx_put_format(out,
                       "#   Num hot symbols and string literals: %" PRIu64 "\n"
                       "#   Num known cold symbols: %" PRIu64 "\n"
                       "#   Num known cold string literals: %" PRIu64 "\n",
                       counts[HDX_DATA_SAMPLED_LITERAL] + counts[HDX_DATA_SAMPLED_SYMBOL],
                       counts[HDX_DATA_COLD_SYMBOL], counts[HDX_DATA_COLD_LITERAL]);
    return hdx_ended(status);
}

static hdx_status list_reader(const hdx_reader *reader, const hdx_llvm_map *map, hdx_sink *sink,
                              hdx_error *err)
{
    const hdx_env *env = &reader->env;
    hdx_cursor *cursor;
    HDX_TRY(hdx_cursor_new(reader, &cursor, err));
    hdx_heap_summary summary = {0};
    hdx_buffer comment = {.env = env};
    hdx_status status = HDX_OK;
    if (map->dialect.has_extras)
        memcpy(summary.words, map->summary, sizeof summary.words);
    else
        status = hdx_ended(summarize_records(env, cursor, &summary, err));
    hdx_set_free(env, &summary.stacks);
    hdx_heap_summary_print(&summary, &comment);
    if (status == HDX_OK)
        status = print_data_counts(cursor, &comment, err);
    hdx_cursor_free(cursor);
    hdx_put_text(&comment, "---\n");
    const char *text = hdx_buffer_text(&comment);
    if (status == HDX_OK)
        status = hdx_buffer_check(&comment, err);
    if (status == HDX_OK)
        status = hdx_yaml_write_listing(reader, text, sink, err);
    hdx_buffer_free(&comment);
    return status;
}

static hdx_status refuse(const hdx_file *file, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_FORMAT, file->name, NULL, HDX_NO_OFFSET,
                  "this is neither a raw nor an indexed heap profile");
    hdx_error_hint(err, "heapdex show prints any profile");
    return HDX_ERR_FORMAT;
}

/* Takes `file` over unless it fails first. */
static hdx_status list_indexed(const hdx_env *env, hdx_file *file, hdx_format format,
                               hdx_sink *sink, hdx_error *err)
{
    hdx_llvm_map map = {0};
    if (format == HDX_FORMAT_LLVM)
        HDX_TRY(hdx_llvm_read_map(env, file, &map, err));
    if (format != HDX_FORMAT_HDX && !map.container.memprof)
        return refuse(file, err);
    hdx_reader *reader;
    HDX_TRY(hdx_reader_open_file(env, file, NULL, &reader, err));
    const hdx_status status = list_reader(reader, &map, sink, err);
    hdx_reader_close(reader);
    return status;
}

static hdx_status list_raw(const hdx_inputs *inputs, const hdx_file *file, hdx_sink *sink,
                           hdx_error *err)
{
    hdx_binaries binaries;
    hdx_status status =
        hdx_binaries_open(&inputs->env, &inputs->binaries, &inputs->debug_dirs, &binaries, err);
    if (status == HDX_OK)
        status = hdx_list_raw_heap(&inputs->env, file, &binaries, sink, err);
    hdx_binaries_close(&binaries);
    return status;
}

hdx_status hdx_list_heap(const hdx_inputs *inputs, const hdx_profdata_show_options *options,
                         hdx_sink *sink, hdx_error *err)
{
    (void)options;
    hdx_file file;
    hdx_format format;
    HDX_TRY(hdx_input_open(&inputs->env, inputs->list.items, &file, &format, err));
    const hdx_status status = format == HDX_FORMAT_RAW
                                  ? list_raw(inputs, &file, sink, err)
                                  : list_indexed(&inputs->env, &file, format, sink, err);
    hdx_file_close(&inputs->env, &file);
    return status;
}
