/* Counters of PGO or coverage: raw, indexed or as text. What is accepted must come out as an
   indexed file that verifies and merges to itself. Its text is a further input. */
#include "base/sink.h"
#include "container/container.h"
#include "counters/raw/header.h"
#include "counters/text/text.h"
#include "support/sketch.h"

#include <heapdex/merge.h>
#include <heapdex/profdata.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int collect(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_status rewrite(hdx_bytes input, size_t times, hdx_format format, hdx_buffer *out)
{
    const hdx_destination destination = {sizeof destination, "output", collect, out};
    const hdx_merge_options options = {.size = sizeof options, .format = format, .threads = 1};
    hdx_inputs *inputs;
    sketch_check(hdx_inputs_new(NULL, &inputs, &sketch_error));
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < times && status == HDX_OK; i++)
        status = hdx_inputs_add_buffer(inputs, "input", input.data, input.size, 1, &sketch_error);
    if (status == HDX_OK)
        status = hdx_merge(inputs, &destination, &options, NULL, &sketch_error);
    hdx_inputs_free(inputs);
    return status;
}

static bool has_counters(hdx_bytes indexed)
{
    hdx_reader *reader;
    hdx_pgo_cursor *cursor;
    sketch_check(hdx_reader_open_buffer(indexed.data, indexed.size, NULL, &reader, &sketch_error));
    sketch_check(hdx_reader_verify(reader, &sketch_error));
    bool has_any = false;
    const hdx_status status = hdx_pgo_cursor_new(reader, &cursor, &sketch_error);
    if (status != HDX_NOT_FOUND && sketch_check(status))
        for (const hdx_pgo_record *record, *found;
             sketch_check(hdx_pgo_cursor_next(cursor, &record, &sketch_error)); has_any = true)
            sketch_require(hdx_pgo_cursor_find(cursor, record->name, 0, &found, NULL) == HDX_OK,
                           "a function that streams is not found");
    hdx_pgo_cursor_free(cursor);
    hdx_reader_close(reader);
    return has_any;
}

/* Without details, a raw file is read in another way. */
static void list(hdx_bytes input, bool with_details)
{
    hdx_buffer text = {.env = &sketch_env};
    const hdx_destination destination = {sizeof destination, "output", collect, &text};
    const hdx_profdata_show_options options = {.size = sizeof options,
                                               .topn = 2,
                                               .all_functions = with_details,
                                               .ic_targets = with_details};
    hdx_inputs *inputs;
    sketch_check(hdx_inputs_new(NULL, &inputs, &sketch_error));
    sketch_check(hdx_inputs_add_buffer(inputs, "input", input.data, input.size, 1, &sketch_error));
    (void)hdx_profdata_show(inputs, &destination, &options, &sketch_error);
    hdx_inputs_free(inputs);
    hdx_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_bytes input = {data, size};
    if (!hdx_profraw_sniff(input) && !hdx_container_sniff(input) && !hdx_pgo_sniff_text(input))
        return 0;
    list(input, size / 2 % 2);
    hdx_buffer first = {.env = &sketch_env}, second = first, text = first;

    /* The second time, a raw file's layout is known. */
    if (rewrite(input, 1 + size % 2, HDX_FORMAT_LLVM, &first) == HDX_OK &&
        has_counters(hdx_buffer_bytes(&first))) {
        sketch_check(rewrite(hdx_buffer_bytes(&first), 1, HDX_FORMAT_LLVM, &second));
        sketch_require(hdx_bytes_compare(hdx_buffer_bytes(&first), hdx_buffer_bytes(&second)) == 0,
                       "an indexed file does not merge to itself");
        if (rewrite(hdx_buffer_bytes(&first), 1, HDX_FORMAT_PROFTEXT, &text) == HDX_OK)
            (void)rewrite(hdx_buffer_bytes(&text), 1, HDX_FORMAT_LLVM, &second);
    }
    hdx_buffer_free(&first);
    hdx_buffer_free(&second);
    hdx_buffer_free(&text);
    return 0;
}
