/* An indexed file of LLVM, through the lazy reader, the loader, and the writer that carries its PGO
   counters over. What verifies must read, and what loads must be written so that it verifies. */
#include "heap/collect/collector.h"
#include "heap/llvm/layout.h"
#include "heap/llvm/read.h"
#include "heap/llvm/write.h"
#include "support/sketch.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define NAME "input"

/* Every other input is read from a descriptor, and so through the caches. */
static hdx_file file_of(hdx_bytes bytes)
{
    hdx_file file;
    if (bytes.size % 2) {
        sketch_check(hdx_file_wrap(&sketch_env, NAME, bytes.data, bytes.size, &file, NULL));
        return file;
    }
    const int fd = memfd_create(NAME, 0);
    sketch_require(hdx_write_all(fd, 0, bytes.data, bytes.size) == 0, "cannot store the input");
    sketch_check(hdx_file_adopt(&sketch_env, NAME, fd, &file, NULL));
    return file;
}

/* Tells whether there was something to read. */
static bool judge(hdx_status status, bool is_sound)
{
    if (is_sound)
        return sketch_check(status);
    sketch_require(!hdx_failed(status) || strcmp(sketch_error.file, NAME) == 0,
                   "an error does not name the file");
    return status == HDX_OK;
}

static void read_sites(hdx_cursor *cursor, bool is_sound)
{
    const hdx_alloc_site *alloc_site;
    const hdx_call_site *call_site;
    for (bool has_more = true; has_more;) {
        has_more = judge(hdx_cursor_next_call_site(cursor, &call_site, &sketch_error), is_sound);
        has_more |= judge(hdx_cursor_next_alloc_site(cursor, &alloc_site, &sketch_error), is_sound);
    }
}

/* Tells whether the file verifies. */
static bool read_all(hdx_bytes bytes)
{
    hdx_file file = file_of(bytes);
    const hdx_reader_options options = {.size = sizeof options, .cache_size = 1};
    hdx_reader *reader;
    if (!judge(hdx_llvm_open(&sketch_env, &file, &options, &reader, &sketch_error), false))
        return false;
    const bool is_sound = judge(hdx_reader_verify(reader, &sketch_error), false);
    hdx_cursor *cursor;
    sketch_check(hdx_cursor_new(reader, &cursor, &sketch_error));
    judge(hdx_cursor_find(cursor, bytes.size, &sketch_error), false);
    for (uint64_t guid; judge(hdx_cursor_next(cursor, &guid, &sketch_error), is_sound);) {
        read_sites(cursor, is_sound);
        judge(hdx_cursor_find(cursor, guid, &sketch_error), is_sound);
    }
    const hdx_data_entry *entry;
    while (judge(hdx_cursor_next_data_entry(cursor, &entry, &sketch_error), is_sound))
        sketch_require(!entry->symbol || !strchr(entry->symbol, 1), "names were not split");
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    return is_sound;
}

static void write_again(hdx_spool *spool, hdx_part *part, const hdx_llvm_options *options)
{
    hdx_collector *collector;
    hdx_sink sink = hdx_memory_sink(&sketch_env);
    hdx_writing writing = {.env = &sketch_env, .sink = &sink};
    sketch_check(hdx_collector_new(&sketch_env, spool, &collector, &sketch_error));
    sketch_check(hdx_collector_commit(collector, part, &sketch_error));
    sketch_check(hdx_collector_finish(collector, 1, &writing.source, &sketch_error));
    const hdx_status status = hdx_llvm_write(&writing, spool, options, &sketch_error);
    if (status != HDX_ERR_INCOMPATIBLE && sketch_check(status))
        sketch_require(read_all(hdx_buffer_bytes(&sink.bytes)), sketch_error.message);
    hdx_source_close(writing.source);
    hdx_buffer_free(&sink.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_bytes input = {data, size};
    if (!hdx_container_sniff(input))
        return 0;
    (void)read_all(input);

    hdx_file file = file_of(input);
    hdx_spool *spool;
    hdx_part *part;
    sketch_check(hdx_spool_new(&sketch_env, SIZE_MAX, &spool, &sketch_error));
    sketch_check(hdx_part_new(&sketch_env, spool, HDX_FIELDS_ALL, 1, &part, &sketch_error));
    if (judge(hdx_llvm_load(&sketch_env, &file, part, &sketch_error), false))
        write_again(spool, part,
                    &(hdx_llvm_options){.memprof_version = size / 2 % (HDX_MEMPROF_V4 + 1)});
    hdx_part_free(part);
    hdx_spool_free(spool);
    hdx_file_close(&sketch_env, &file);
    return 0;
}
