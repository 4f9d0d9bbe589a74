/* A recording, read and loaded without opening the files that it names. Chunks are far larger than
   good inputs, so "CHUNK" in an input stands for the zeros up to the start of the next one. */
#include "heap/recording/recording.h"

#include <stdlib.h>

enum {
    MAX_CHUNKS = 8
};

static const hdx_env env = {.size = sizeof env};

static void expand(hdx_bytes input, hdx_buffer *out)
{
    static const char marker[] = {'C', 'H', 'U', 'N', 'K'};
    for (uint64_t chunk = 1; chunk < MAX_CHUNKS && input.size; chunk++) {
        const uint8_t *found = memmem(input.data, input.size, marker, sizeof marker);
        if (!found)
            break;
        const size_t before = (size_t)(found - input.data);
        hdx_put_bytes(out, input.data, before);
        hdx_put_zeros(out, hdx_chunk_offset(chunk) - HDX_MIN(out->size, hdx_chunk_offset(chunk)));
        input = (hdx_bytes){found + sizeof marker, input.size - before - sizeof marker};
    }
    hdx_put_bytes(out, input.data, input.size);
}

static void load(const hdx_recording *recording)
{
    static const char *const filters[] = {"noise*", NULL};
    const hdx_binaries none = {.env = &env};
    hdx_recording_summary summary;
    hdx_spool *spool;
    hdx_part *part;
    if (hdx_spool_new(&env, SIZE_MAX, &spool, NULL) != HDX_OK ||
        hdx_part_new(&env, spool, HDX_FIELDS_ALL, 1, &part, NULL) != HDX_OK ||
        hdx_recording_load(recording, &(hdx_recording_lookup){&none, false, filters}, part,
                           &summary, NULL) != HDX_OK)
        abort(); /* whatever could be read can be loaded */
    hdx_part_free(part);
    hdx_spool_free(spool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_buffer bytes = {.env = &env};
    hdx_recording recording = {.env = &env};
    hdx_file file;
    hdx_error err;
    expand((hdx_bytes){data, size}, &bytes);
    if (hdx_file_wrap(&env, "input", bytes.data, bytes.size, &file, &err) == HDX_OK &&
        hdx_recording_read(&recording, &file, 1, &err) == HDX_OK)
        load(&recording);
    hdx_recording_free(&recording);
    hdx_file_close(&env, &file);
    hdx_buffer_free(&bytes);
    return 0;
}
