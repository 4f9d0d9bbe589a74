/* The reports through the public API, on profiles that no profiler would write. */
#include "base/buffer.h"
#include "report/page/flame.h"
#include "support/harness.h"

#include <errno.h>
#include <heapdex/builder.h>
#include <heapdex/report.h>

static const hdx_env plain_env;
static hdx_buffer profile = {.env = &plain_env}, output = {.env = &plain_env};
static hdx_builder *builder;

static int append(void *buffer, const void *data, size_t size)
{
    hdx_put_bytes(buffer, data, size);
    return 0;
}

static void set_up(void)
{
    const hdx_merge_options options = {.size = sizeof options, .format = HDX_FORMAT_HDX};
    assert_ok(hdx_builder_new(NULL, &options, &builder, &test_error));
}

static void tear_down(void)
{
    hdx_builder_free(builder);
    hdx_buffer_free(&profile);
    hdx_buffer_free(&output);
}

TestSuite(report, .init = set_up, .fini = tear_down);

/* One allocation that lives long and is never accessed. */
static void add_stack(const hdx_frame *frames, size_t count, uint64_t bytes)
{
    const hdx_counters counters = {.fields = HDX_FIELDS_CLANG,
                                   .values = {[HDX_ALLOC_COUNT] = 1,
                                              [HDX_TOTAL_SIZE] = bytes,
                                              [HDX_TOTAL_LIFETIME] = 1000000}};
    assert_quietly(hdx_builder_add_context(builder, &(hdx_alloc_site){frames, count, counters},
                                           &test_error) == HDX_OK);
}

static void add_call(const char *name, uint64_t bytes)
{
    const hdx_function function = {.guid = hdx_guid(name), .name = name, .file = "a.c", .line = 9};
    const hdx_frame frames[] = {{function.guid, 1, 2, false}, {hdx_guid("main"), 3, 4, false}};
    assert_ok(hdx_builder_add_function(builder, &function, &test_error));
    add_stack(frames, HDX_COUNT_OF(frames), bytes);
}

static void finish_profile(void)
{
    const hdx_destination to = {.size = sizeof to, .write = append, .context = &profile};
    assert_ok(hdx_builder_write(builder, &to, NULL, &test_error));
}

typedef hdx_status (*report_fn)(const hdx_inputs *, const hdx_destination *,
                                const hdx_report_options *, hdx_error *);

static hdx_status diff_with_itself(const hdx_inputs *inputs, const hdx_destination *to,
                                   const hdx_report_options *options, hdx_error *err)
{
    return hdx_report_diff(inputs, inputs, to, options, NULL, err);
}

static const struct {
    report_fn run;
    hdx_report_format format;
} reports[] = {{hdx_report_info, HDX_REPORT_TEXT},    {hdx_report_info, HDX_REPORT_JSON},
               {hdx_report_top, HDX_REPORT_TEXT},     {hdx_report_top, HDX_REPORT_JSON},
               {diff_with_itself, HDX_REPORT_TEXT},   {diff_with_itself, HDX_REPORT_JSON},
               {hdx_report_export, HDX_REPORT_JSON},  {hdx_report_export, HDX_REPORT_CSV},
               {hdx_report_export, HDX_REPORT_PPROF}, {hdx_report_export, HDX_REPORT_FOLDED},
               {hdx_report_export, HDX_REPORT_HTML}};

static hdx_status run_with(const hdx_env *env, report_fn run, hdx_report_options options,
                           int (*write)(void *, const void *, size_t))
{
    const hdx_destination to = {.size = sizeof to, .write = write, .context = &output};
    options.size = sizeof options;
    output.size = 0;
    hdx_inputs *inputs = NULL;
    hdx_status status = hdx_inputs_new(env, &inputs, &test_error);
    if (status == HDX_OK)
        status = hdx_inputs_add_buffer(inputs, "p", profile.data, profile.size, 1, &test_error);
    if (status == HDX_OK)
        status = run(inputs, &to, &options, &test_error);
    hdx_inputs_free(inputs);
    return status;
}

static const char *text_of(report_fn run, hdx_report_format format)
{
    assert_ok(run_with(NULL, run, (hdx_report_options){.format = format}, append));
    return hdx_buffer_text(&output);
}

#define assert_has(text, part) cr_assert(strstr(text, part), "no %s in:\n%.3000s", part, text)

Test(report, sums_saturate)
{
    add_call("f", UINT64_MAX - 1);
    add_call("f", UINT64_MAX - 2);
    add_call("g", 5);
    finish_profile();
    const char *text = text_of(hdx_report_info, HDX_REPORT_JSON);
    assert_has(text, "\"contexts\": 3,\n    \"bytes\": 18446744073709551615,");
    assert_has(text, "\"cold_bytes\": 18446744073709551615,");
    text = text_of(hdx_report_export, HDX_REPORT_FOLDED);
    assert_has(text, ";f 18446744073709551615\n");
}

Test(report, shows_no_class_without_access_counts)
{
    add_call("f", 10);
    hdx_builder_set_traits(builder, &(hdx_traits){.flags = HDX_TRAIT_NO_ACCESSES, .tallies = {1}});
    finish_profile();
    const char *text = text_of(hdx_report_top, HDX_REPORT_TEXT);
    cr_assert(strstr(text, "a.c:10") && !strstr(text, "cold") && !strstr(text, "class"));
    text = text_of(hdx_report_top, HDX_REPORT_JSON);
    assert_has(text, "\"cold_bytes\": null,");
    assert_has(text, "\"class\": null");
    text = text_of(hdx_report_info, HDX_REPORT_TEXT);
    cr_assert(strstr(text, "without access counts") && !strstr(text, "cold"));
    const hdx_report_options by_cold = {.measure = HDX_MEASURE_COLD_BYTES};
    assert_status(run_with(NULL, hdx_report_top, by_cold, append), HDX_ERR_INCOMPATIBLE);
}

Test(report, info_tells_what_was_left_out)
{
    add_call("f", 10);
    hdx_builder_set_traits(builder, &(hdx_traits){.flags = HDX_TRAIT_SAMPLED,
                                                  .tallies = {7, 11, 12, 13, 14, 15, 1600}});
    finish_profile();
    const char *text = text_of(hdx_report_info, HDX_REPORT_TEXT);
    const char *const parts[] = {" 7\n",     "11 contexts",    "12 bytes",    "13 allocations",
                                 "14 bytes", "15 annotations", "1,600 bytes", "sampled"};
    for (size_t i = 0; i < HDX_COUNT_OF(parts); i++)
        assert_has(text, parts[i]);
}

Test(report, every_report_takes_an_empty_profile)
{
    finish_profile();
    for (size_t i = 0; i < HDX_COUNT_OF(reports); i++)
        cr_assert_null(strstr(text_of(reports[i].run, reports[i].format), "nan"));
}

Test(report, every_report_takes_a_stack_without_frames)
{
    const hdx_alloc_site site = {
        .counters = {.fields = HDX_FIELDS_CLANG, .values = {[HDX_TOTAL_SIZE] = 8}}};
    const hdx_record record = {.guid = 1, .alloc_sites = &site, .alloc_site_count = 1};
    assert_ok(hdx_builder_add_record(builder, &record, &test_error));
    finish_profile();
    for (size_t i = 0; i < HDX_COUNT_OF(reports); i++)
        (void)text_of(reports[i].run, reports[i].format);
    cr_assert_str_eq(text_of(hdx_report_export, HDX_REPORT_FOLDED), "(no stack) 8\n");
}

Test(report, the_page_merges_away_boxes_past_its_limit)
{
    enum {
        DEPTH = 100,
        SMALL_STACKS = 2 * HDX_MAX_FLAME_BOXES / DEPTH
    };
    hdx_frame frames[DEPTH] = {0};
    for (uint64_t stack = 1; stack <= SMALL_STACKS; stack++) {
        frames[DEPTH - 1].function = stack;
        add_stack(frames, DEPTH, 1);
    }
    add_call("large", 1000);
    finish_profile();
    const char *text = text_of(hdx_report_export, HDX_REPORT_HTML);
    assert_has(text, "\"merged_stacks\":1800,\"merged\":[1800,");
    assert_has(text, ",[1,1]],\"contents\":"); /* the last box is that of "large", below main */
}

Test(report, refuses_options_that_make_no_sense)
{
    finish_profile();
    const hdx_report_options bad[] = {{.format = HDX_REPORT_CSV},
                                      {.measure = (hdx_measure)11},
                                      {.grouping = (hdx_grouping)3},
                                      {.ignore = "["},
                                      {.thresholds = &(hdx_thresholds){.cold_density = -1}}};
    for (size_t i = 0; i < HDX_COUNT_OF(bad); i++)
        assert_status(run_with(NULL, hdx_report_top, bad[i], append), HDX_ERR_USAGE);
    assert_status(run_with(NULL, hdx_report_export, (hdx_report_options){0}, append),
                  HDX_ERR_USAGE);
}

static int refuse(void *context, const void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return ENOSPC;
}

static bool always(void *context)
{
    (void)context;
    return true;
}

static void assert_survives_faults(report_fn run, hdx_report_format format)
{
    const hdx_report_options options = {.format = format,
                                        .grouping = HDX_GROUP_BY_CONTEXT,
                                        .focus = ".",
                                        .runs_before = 2,
                                        .full_names = true};
    test_env counted;
    assert_ok(run_with(test_env_init(&counted), run, options, append));
    const size_t allocations = counted.allocations;
    for (size_t failing = 1; failing <= allocations; failing++) {
        const hdx_env *env = test_env_init(&counted);
        counted.failing_allocation = failing;
        assert_status(run_with(env, run, options, append), HDX_ERR_MEMORY);
        assert_quietly(counted.live_bytes == 0);
    }
    assert_status(run_with(test_env_init(&counted), run, options, refuse), HDX_ERR_IO);
    counted.env.is_cancelled = always;
    assert_status(run_with(&counted.env, run, options, append), HDX_ERR_CANCELLED);
    cr_assert_eq(counted.live_bytes, 0);
}

Test(report, every_report_survives_a_failed_allocation_or_write_and_cancellation)
{
    add_call("_ZN1AIiE1fEPKc", 10);
    add_call("g", 20);
    finish_profile();
    for (size_t i = 0; i < HDX_COUNT_OF(reports); i++)
        assert_survives_faults(reports[i].run, reports[i].format);
}

/* Each text has `g` with 3 of its 10 counts, and the other side of a comparison has only that. */
static const struct {
    const char *whole, *part;
    hdx_kind kind;
    double similarity; /* from llvm-profdata */
} texts[] = {
    {":ir\n_ZN1A1fEv\n1\n1\n7\n1\n0\n1\n1\ng:7\n\ng\n2\n1\n3\n", ":ir\ng\n2\n1\n3\n",
     HDX_KIND_COUNTERS, 0.3},
    {"_ZN1A1fEv:7:1\n 1: 5 g:4 h:1\n 2: h:2\n  1: 2\ng:3:4\n 1: 3\n", "g:3:4\n 1: 3\n",
     HDX_KIND_SAMPLES, 0.195},
    {"[m:1 @ f]:7:1\n 1: 7\n[g]:3:4\n 1: 3\n", "[g]:3:4\n 1: 3\n", HDX_KIND_SAMPLES, 0.195}};

static const char *other_text;
static hdx_diff_summary difference = {.size = sizeof difference};
static hdx_check_summary match = {.size = sizeof match};

static hdx_status hold_against_other(const hdx_inputs *inputs, const hdx_destination *to,
                                     const hdx_report_options *options, bool is_check,
                                     hdx_error *err)
{
    hdx_inputs *other;
    assert_ok(hdx_inputs_new(NULL, &other, &test_error));
    assert_ok(
        hdx_inputs_add_buffer(other, "other", other_text, strlen(other_text), 1, &test_error));
    const hdx_status status = is_check
                                  ? hdx_report_check(inputs, other, to, options, &match, err)
                                  : hdx_report_diff(other, inputs, to, options, &difference, err);
    hdx_inputs_free(other);
    return status;
}

static hdx_status diff_with_other(const hdx_inputs *inputs, const hdx_destination *to,
                                  const hdx_report_options *options, hdx_error *err)
{
    return hold_against_other(inputs, to, options, false, err);
}

static hdx_status check_against_other(const hdx_inputs *inputs, const hdx_destination *to,
                                      const hdx_report_options *options, hdx_error *err)
{
    return hold_against_other(inputs, to, options, true, err);
}

static void take_text(size_t number)
{
    profile.size = 0;
    hdx_put_text(&profile, texts[number].whole);
    other_text = texts[number].part;
}

Test(report, summaries_tell_of_counters_and_samples)
{
    for (size_t i = 0; i < HDX_COUNT_OF(texts); i++) {
        take_text(i);
        (void)text_of(diff_with_other, HDX_REPORT_TEXT);
        (void)text_of(check_against_other, HDX_REPORT_TEXT);
        cr_expect(difference.kinds == HDX_KIND_BIT(texts[i].kind) &&
                  match.kinds == difference.kinds);
        cr_expect_float_eq(difference.similarity, texts[i].similarity, 1e-9);
        cr_expect_float_eq(difference.counts_after - difference.counts_before, 7, 1e-9);
        cr_expect(match.counts == 10 && match.matching_counts == 3);
    }
}

Test(report, reports_on_counters_and_samples_survive_the_same)
{
    for (size_t text = 0; text < HDX_COUNT_OF(texts); text++) {
        take_text(text);
        for (size_t i = 0; i < HDX_COUNT_OF(reports); i++)
            assert_survives_faults(reports[i].run, reports[i].format);
        assert_survives_faults(diff_with_other, HDX_REPORT_TEXT);
        assert_survives_faults(diff_with_other, HDX_REPORT_HTML);
        assert_survives_faults(check_against_other, HDX_REPORT_TEXT);
        assert_survives_faults(check_against_other, HDX_REPORT_JSON);
    }
}
