#include "support/samples.h"

#include "base/buffer.h"
#include "support/sketch.h"

#include <heapdex/samples.h>

static int collect(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_status rewrite(hdx_bytes input, hdx_format format, const hdx_samples_options *samples,
                          hdx_buffer *out)
{
    const hdx_destination destination = {sizeof destination, "output", collect, out};
    const hdx_merge_options options = {
        .size = sizeof options, .format = format, .threads = 1, .samples = samples};
    hdx_inputs *inputs;
    out->size = 0;
    sketch_check(hdx_inputs_new(NULL, &inputs, &sketch_error));
    sketch_check(hdx_inputs_add_buffer(inputs, "input", input.data, input.size, 1, &sketch_error));
    const hdx_status status = hdx_merge(inputs, &destination, &options, NULL, &sketch_error);
    hdx_inputs_free(inputs);
    return status;
}

static hdx_status read_lazily(hdx_bytes input)
{
    hdx_reader *reader;
    hdx_samples_cursor *cursor = NULL;
    hdx_status status =
        hdx_reader_open_buffer(input.data, input.size, NULL, &reader, &sketch_error);
    if (status == HDX_OK)
        status = hdx_samples_cursor_new(reader, &cursor, &sketch_error);
    for (const hdx_samples_record *record, *found;
         status == HDX_OK &&
         (status = hdx_samples_cursor_next(cursor, &record, &sketch_error)) == HDX_OK;)
        sketch_require(hdx_samples_cursor_find_like(cursor, record, &found, NULL) != HDX_NOT_FOUND,
                       "a function that streams is not found");
    const hdx_samples_summary *summary;
    if (status == HDX_END)
        status = hdx_samples_cursor_summary(cursor, &summary, &sketch_error);
    if (status == HDX_OK)
        status = hdx_reader_verify(reader, &sketch_error);
    hdx_samples_cursor_free(cursor);
    hdx_reader_close(reader);
    return status;
}

void samples_try(hdx_bytes input)
{
    const size_t bits = input.size;
    const hdx_samples_options options = {.size = sizeof options,
                                         .layout = (hdx_samples_layout)(bits % 3),
                                         .merged_base_profiles = bits & 1,
                                         .merge_cold_contexts = bits & 2,
                                         .trim_cold_contexts = bits & 4,
                                         .use_md5 = bits & 8,
                                         .split_layout = bits & 16};
    const hdx_format extensible = HDX_FORMAT_SAMPLES_EXTBINARY;
    hdx_buffer first = {.env = &sketch_env}, second = first;
    (void)read_lazily(input);
    if (rewrite(input, extensible, NULL, &first) == HDX_OK) {
        sketch_check(read_lazily(hdx_buffer_bytes(&first)));
        sketch_check(rewrite(hdx_buffer_bytes(&first), extensible, NULL, &second));
        sketch_require(hdx_bytes_compare(hdx_buffer_bytes(&first), hdx_buffer_bytes(&second)) == 0,
                       "a file does not merge to itself");
        sketch_check(rewrite(input, HDX_FORMAT_SAMPLES_TEXT, NULL, &second));
        if (rewrite(input, extensible, &options, &second) == HDX_OK)
            sketch_check(read_lazily(hdx_buffer_bytes(&second)));
    }
    hdx_buffer_free(&first);
    hdx_buffer_free(&second);
}
