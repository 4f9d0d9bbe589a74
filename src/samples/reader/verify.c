#include "samples/reader/verify.h"

#include "samples/reader/cursor.h"

static hdx_status count_function(void *count, hdx_samples_function *function, hdx_error *err)
{
    (void)function;
    (void)err;
    ++*(uint64_t *)count;
    return HDX_OK;
}

hdx_status hdx_samples_verify(const hdx_reader *reader, hdx_error *err)
{
    const hdx_samples_reader *self = hdx_samples_reader_of(reader);
    if (self->is_packed)
        return HDX_OK; /* it was read whole */
    hdx_samples_cursor *cursor;
    HDX_TRY(hdx_samples_cursor_new(reader, &cursor, err));
    uint64_t count = 0;
    hdx_status status =
        hdx_samples_for_each(&self->env, &cursor->decoder.source, count_function, &count, err);
    if (status == HDX_OK && count != self->pieces.count)
        status = hdx_fail_at(err, HDX_ERR_CORRUPT, self->file.name, "offset table", HDX_NO_OFFSET,
                             "truncated or damaged: it does not list each function once");
    if (status == HDX_OK)
        status = hdx_samples_cursor_walk(cursor, count_function, &count, err);
    hdx_samples_cursor_free(cursor);
    return status;
}
