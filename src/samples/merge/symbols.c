#include "samples/merge/symbols.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>

static hdx_status add_symbols(const hdx_env *env, hdx_lines *lines, char *room, size_t room_size,
                              hdx_set *symbols, hdx_error *err)
{
    for (const char *name; (name = hdx_next_line(lines, room, room_size));) {
        if (lines->was_cut || lines->has_nul)
            return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name,
                            "line %" PRIu64 ": expected the name of a function", lines->number);
        if (*name)
            HDX_TRY(hdx_set_add(env, symbols, name, strlen(name) + 1, NULL, err));
    }
    return hdx_scan_check(&lines->in, NULL, err);
}

hdx_status hdx_samples_read_symbol_file(const hdx_env *env, const char *path, hdx_set *symbols,
                                        hdx_error *err)
{
    hdx_file file;
    HDX_TRY(hdx_file_open(env, path, &file, err));
    const size_t room_size = HDX_MAX_NAME_LENGTH + HDX_MAX_UTF8_SIZE;
    char *room = hdx_alloc(env, room_size);
    hdx_lines lines = hdx_lines_of(hdx_scan_file(env, &file, 0, file.size, 64 * HDX_KIB));
    const hdx_status status =
        room ? add_symbols(env, &lines, room, room_size, symbols, err) : hdx_fail_memory(err);
    hdx_scan_close(&lines.in);
    hdx_free(env, room);
    hdx_file_close(env, &file);
    return status;
}
