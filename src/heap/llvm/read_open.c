#include "heap/llvm/read_open.h"

#include "heap/llvm/read.h"

static void close_reader(hdx_kind_reader *base)
{
    hdx_llvm_reader *reader = (hdx_llvm_reader *)base;
    hdx_file_close(&reader->base.env, &reader->file);
    hdx_free(&reader->base.env, reader);
}

static hdx_status begin_reading(hdx_llvm_reader *reader, const hdx_reader_options *theirs,
                                hdx_error *err)
{
    hdx_reader_options options;
    HDX_TRY(hdx_options_copy(&options, sizeof options, theirs, err));
    const hdx_llvm_map *map = &reader->map;
    HDX_TRY(hdx_llvm_read_map(&reader->base.env, &reader->file, &reader->map, err));
    const uint32_t fields = map->schema.ids & HDX_FIELDS_ALL;
    reader->cache_size = options.cache_size;
    reader->fields = options.fields ? fields & (uint32_t)options.fields : fields;
    reader->base.info =
        (hdx_reader_info){.format = HDX_FORMAT_LLVM,
                          .version = map->version,
                          .container_version = map->container.version,
                          .fields = fields,
                          .file_size = reader->file.size,
                          .record_count = map->records.item_count,
                          .traits = {.flags = HDX_TRAIT_RUNS_GUESSED, .tallies[HDX_TALLY_RUNS] = 1},
                          .sections = map->parts.sections,
                          .section_count = map->parts.count};
    return HDX_OK;
}

hdx_status hdx_llvm_open(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                         hdx_reader **out, hdx_error *err)
{
    *out = NULL;
    hdx_llvm_reader *reader = hdx_new(env, hdx_llvm_reader);
    if (!reader) {
        hdx_file_close(env, file);
        return hdx_fail_memory(err);
    }
    *reader = (hdx_llvm_reader){.base = {.base.close = close_reader, .env = *env}, .file = *file};
    *file = (hdx_file){0};
    return hdx_heap_reader_finish(&reader->base, begin_reading(reader, options, err), out, err);
}
