#include "support/harness.h"

#include "base/buffer.h"

#include <heapdex/builder.h>
#include <heapdex/subset.h>

#include <errno.h>

enum {
    FUNCTIONS = 4, /* with GUIDs from 1 */
    CALLERS = 5,   /* of each, none of them cold */
    ROOT = 100
};

static test_env counted;
static const hdx_env plain;
static hdx_buffer file = {.env = &plain};
static hdx_reader *reader;

static void tear_down(void)
{
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(subset, .fini = tear_down);

static int append(void *buffer, const void *data, size_t size)
{
    hdx_put_bytes(buffer, data, size);
    return ((hdx_buffer *)buffer)->failed ? ENOMEM : 0;
}

/* Each function is inlined into ROOT, so its contexts are in that record too. */
static void add_contexts(hdx_builder *builder)
{
    for (uint32_t number = 0; number < FUNCTIONS * CALLERS; number++) {
        const hdx_frame frames[] = {{1 + number / CALLERS, 1, 1, true},
                                    {ROOT, 1, 1, false},
                                    {ROOT + 1, number % CALLERS, 1, false}};
        hdx_alloc_site context = {frames, HDX_COUNT_OF(frames), {.fields = HDX_FIELDS_CLANG}};
        context.counters.values[HDX_ALLOC_COUNT] = context.counters.values[HDX_TOTAL_SIZE] = 1;
        assert_ok(hdx_builder_add_context(builder, &context, &test_error));
    }
}

static hdx_reader *open_bytes(const hdx_env *env, const void *data, size_t size)
{
    hdx_inputs *inputs;
    hdx_reader *opened;
    const hdx_reader_options options = {.size = sizeof options, .env = env};
    assert_ok(hdx_inputs_new(env, &inputs, &test_error));
    assert_ok(hdx_inputs_add_buffer(inputs, "profile", data, size, 1, &test_error));
    assert_ok(hdx_inputs_open(inputs, &options, &opened, &test_error));
    hdx_inputs_free(inputs);
    return opened;
}

static void open_profile(hdx_format format, hdx_traits traits)
{
    hdx_builder *builder;
    const hdx_merge_options options = {.size = sizeof options, .format = format};
    const hdx_destination to = {.size = sizeof to, .write = append, .context = &file};
    assert_ok(hdx_builder_new(NULL, &options, &builder, &test_error));
    hdx_builder_set_traits(builder, &traits);
    add_contexts(builder);
    assert_ok(hdx_builder_write(builder, &to, NULL, &test_error));
    hdx_builder_free(builder);
    reader = open_bytes(test_env_init(&counted), file.data, file.size);
}

typedef struct census {
    size_t records, alloc_sites;
} census;

static census census_of(const uint64_t *guids, size_t count, hdx_subset_options options)
{
    hdx_subset *subset;
    options.size = sizeof options;
    assert_ok(hdx_subset_new(reader, guids, count, &options, &subset, &test_error));
    cr_assert_eq(((const char *)hdx_subset_data(subset))[hdx_subset_size(subset)], 0);
    hdx_reader *written = open_bytes(NULL, hdx_subset_data(subset), hdx_subset_size(subset));
    cr_assert_eq(hdx_reader_get_info(written)->format, HDX_FORMAT_LLVM);

    census found = {0};
    hdx_cursor *cursor;
    assert_ok(hdx_cursor_new(written, &cursor, &test_error));
    for (uint64_t guid; hdx_cursor_next(cursor, &guid, &test_error) == HDX_OK; found.records++)
        for (const hdx_alloc_site *site; hdx_cursor_next_alloc_site(cursor, &site, NULL) == HDX_OK;)
            found.alloc_sites++;
    hdx_cursor_free(cursor);
    hdx_reader_close(written);
    hdx_subset_free(subset);
    return found;
}

Test(subset, holds_each_chosen_function_once_and_no_other)
{
    open_profile(HDX_FORMAT_HDX, (hdx_traits){0});
    const census found = census_of((uint64_t[]){3, 999, 1, 3}, 4, (hdx_subset_options){0});
    cr_assert_eq(found.records, 2);
    cr_assert_eq(found.alloc_sites, 2 * CALLERS);
}

Test(subset, of_no_function_is_an_empty_profile)
{
    open_profile(HDX_FORMAT_HDX, (hdx_traits){0});
    cr_assert_eq(census_of(NULL, 0, (hdx_subset_options){0}).records, 0);
}

Test(subset, of_all_functions_is_the_whole_profile)
{
    open_profile(HDX_FORMAT_HDX, (hdx_traits){0});
    const census found = census_of(NULL, 0, (hdx_subset_options){.all_functions = true});
    cr_assert_eq(found.records, FUNCTIONS + 2);
    cr_assert_eq(found.alloc_sites, 2 * FUNCTIONS * CALLERS);
}

Test(subset, is_pruned_on_request)
{
    open_profile(HDX_FORMAT_HDX, (hdx_traits){0});
    const hdx_subset_options options = {.prune = true};
    cr_assert_eq(census_of((uint64_t[]){ROOT}, 1, options).alloc_sites, FUNCTIONS);
}

Test(subset, warns_of_a_file_that_was_pruned_at_other_thresholds)
{
    const hdx_thresholds brief = {.cold_lifetime = 1, .cold_density = 0.05};
    open_profile(HDX_FORMAT_HDX, (hdx_traits){.flags = HDX_TRAIT_PRUNED, .pruned_at = brief});
    (void)census_of(NULL, 0, (hdx_subset_options){.thresholds = &brief});
    cr_assert_eq(counted.warnings, 0);
    (void)census_of(NULL, 0, (hdx_subset_options){0});
    cr_assert_eq(counted.warnings, 1);
}

Test(subset, refuses_a_profile_without_access_counts)
{
    hdx_subset *subset;
    open_profile(HDX_FORMAT_HDX, (hdx_traits){.flags = HDX_TRAIT_NO_ACCESSES});
    assert_status(hdx_subset_new(reader, NULL, 0, NULL, &subset, &test_error),
                  HDX_ERR_INCOMPATIBLE);
}

Test(subset, refuses_the_reader_of_an_llvm_file)
{
    hdx_subset *subset;
    open_profile(HDX_FORMAT_LLVM, (hdx_traits){0});
    assert_status(hdx_subset_new(reader, NULL, 0, NULL, &subset, &test_error), HDX_ERR_FORMAT);
}

Test(subset, survives_the_failure_of_each_allocation)
{
    open_profile(HDX_FORMAT_HDX, (hdx_traits){0});
    const hdx_subset_options options = {.size = sizeof options, .prune = true};
    const size_t live_bytes = counted.live_bytes;
    hdx_status status = HDX_ERR_MEMORY;
    for (size_t nth = 1; status != HDX_OK; nth++) {
        hdx_subset *subset;
        counted.failing_allocation = counted.allocations + nth;
        status = hdx_subset_new(reader, (uint64_t[]){1, ROOT}, 2, &options, &subset, &test_error);
        cr_assert_eq(status,
                     counted.allocations < counted.failing_allocation ? HDX_OK : HDX_ERR_MEMORY);
        hdx_subset_free(subset);
        cr_assert_eq(counted.live_bytes, live_bytes);
    }
}
