/* Raw dumps, through the loader and the collector. The binary is made up to fit the first segment,
   and so are the chains of its addresses. */
#include "heap/raw/raw.h"

#include "base/scanner.h"
#include "heap/collect/collector.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const hdx_env env;

static void fit_binary(hdx_bytes dump, hdx_binary *binary, hdx_code_segment *code)
{
    hdx_scanner in = hdx_scan_bytes(dump, "dump", 0);
    hdx_scan_seek(&in, 24);
    hdx_scan_seek(&in, hdx_scan_u64(&in) + 8);
    const uint64_t start = hdx_scan_u64(&in);
    code->memory_size = hdx_scan_u64(&in) - start;
    code->file_offset = hdx_scan_u64(&in);
    const uint8_t *build_id = hdx_scan_take(&in, 8 + 20);
    if (build_id)
        memcpy(binary->build_id, build_id + 8, binary->build_id_length = 20);
    binary->segments.items = code;
    binary->segments.count = 1;
}

static void require(hdx_status status)
{
    if (hdx_failed(status))
        abort();
}

/* Every context that was loaded must come out, or be counted as unsymbolized. */
static void collect(hdx_spool *spool, hdx_part *part, const hdx_raw_places *places)
{
    hdx_collector *collector;
    hdx_u32_vec chains = {0};
    hdx_staged staged;
    require(hdx_collector_new(&env, spool, &collector, NULL));
    for (uint32_t i = 0; i < hdx_set_count(&places->places); i++) {
        const hdx_frame frame = {hdx_set_array(&places->places, hdx_address)[i].address % 8, 0, 0,
                                 0};
        uint32_t chain = HDX_NO_ID;
        if (frame.function)
            require(
                hdx_catalog_add_frames(hdx_collector_catalog(collector), &frame, 1, &chain, NULL));
        require(hdx_vec_push(&env, &chains, chain, NULL));
    }
    require(hdx_part_take_contexts(part, &staged, NULL));
    require(hdx_collector_commit_stacks(collector, 0, &staged, &chains, NULL));
    hdx_vec_free(&env, &chains);

    hdx_source *source;
    const hdx_context *context;
    require(hdx_collector_finish(collector, 1, &source, NULL));
    uint64_t count = source->catalog->traits.tallies[HDX_TALLY_UNSYMBOLIZED_CONTEXTS];
    while (hdx_source_next(source, &context, NULL) == HDX_OK)
        count++;
    if (count != places->stacks)
        abort();
    hdx_source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "binary";
    hdx_code_segment code = {0};
    hdx_binary list[2] = {{.path = path, .was_named = size % 3 != 0}};
    fit_binary((hdx_bytes){data, size}, list, &code);
    list[1] = list[0];
    list[1].build_id[0] ^= 0xff;
    const hdx_binaries binaries = {.env = &env, .list = {list, size % 7 ? 1 : size / 7 % 3, 2}};

    hdx_file file;
    hdx_spool *spool;
    hdx_part *part;
    require(hdx_file_wrap(&env, "dump", data, size, &file, NULL));
    require(hdx_spool_new(&env, SIZE_MAX, &spool, NULL));
    require(hdx_part_new(&env, spool, size % 5 ? HDX_FIELDS_ALL : HDX_FIELDS_CLANG,
                         1 + size % 11 / 9, &part, NULL));
    hdx_raw_places places = {0};
    hdx_raw_facts facts;
    hdx_error err;
    if (hdx_raw_load(&env, &file, &binaries, part, &places, &facts, &err) == HDX_OK)
        collect(spool, part, &places);
    else if (strcmp(err.file, "dump") != 0)
        abort();
    hdx_raw_places_free(&env, &places);
    hdx_part_free(part);
    hdx_spool_free(spool);
    hdx_file_close(&env, &file);
    return 0;
}
