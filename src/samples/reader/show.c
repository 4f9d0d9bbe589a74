#include "samples/reader/show.h"

#include "samples/reader/cursor.h"
#include "samples/text/write.h"

static hdx_status show_one(hdx_samples_cursor *cursor, uint64_t guid, hdx_samples_printer *printer,
                           hdx_error *err)
{
    for (size_t i = 0;; i++) {
        const hdx_samples_record *record;
        const hdx_status status = hdx_samples_cursor_find_guid(cursor, guid, i, &record, err);
        if (status != HDX_OK)
            return status == HDX_NOT_FOUND && i ? HDX_OK : status;
        HDX_TRY(hdx_samples_print(printer, &cursor->function, err));
    }
}

hdx_status hdx_samples_show(const hdx_reader *reader, const hdx_show_options *options,
                            hdx_sink *sink, hdx_error *err)
{
    hdx_samples_cursor *cursor;
    HDX_TRY(hdx_samples_cursor_new(reader, &cursor, err));
    hdx_samples_printer printer = {
        .names = &cursor->reader->names, .flags = cursor->reader->info.flags, .sink = sink};
    hdx_status status;
    if (options->function_name)
        status = show_one(cursor, hdx_samples_guid(options->function_name), &printer, err);
    else if (options->function)
        status = show_one(cursor, *options->function, &printer, err);
    else
        status = hdx_samples_cursor_walk(cursor, hdx_samples_print, &printer, err);
    hdx_samples_cursor_free(cursor);
    return status;
}
