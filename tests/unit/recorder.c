/* What a session records: counters, annotations, caps, sampling and filters. */
#include "support/recorded.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static test_env counted;
static recorded profile;
static uint64_t last_address;

static void init(void)
{
    const hdx_recorder_options options = {.size = sizeof options, .env = test_env_init(&counted)};
    assert_ok(hdx_recorder_init(&options, &test_error));
}

static void end(void)
{
    recorded_free(&profile);
    assert_ok(hdx_recorder_end(&test_error));
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(recorder, .init = init, .fini = end);

#define start(...)                                                                                 \
    assert_ok(hdx_recorder_start(                                                                  \
        &(hdx_session_options){.size = sizeof(hdx_session_options), __VA_ARGS__}, &test_error))

static void stop_and_export(void)
{
    assert_ok(hdx_recorder_stop(&test_error));
    recorded_free(&profile);
    profile = recorded_export(NULL);
}

/* Each is an allocator of its own, and gives a fresh address. */
#define DEFINE_POOL(name, step)                                                                    \
    __attribute__((noinline)) uint64_t name(uint64_t size, uint64_t correlation)                   \
    {                                                                                              \
        HDX_REPORT_ALLOC_FOR(correlation, last_address += (step), size);                           \
        return last_address;                                                                       \
    }

DEFINE_POOL(red, 16)
DEFINE_POOL(green, 32)
DEFINE_POOL(blue, 48)

static uint64_t bytes_of(const char *pattern)
{
    return recorded_sum(&profile, pattern, HDX_TOTAL_SIZE);
}

static uint64_t count_of(const char *pattern)
{
    return recorded_sum(&profile, pattern, HDX_ALLOC_COUNT);
}

static void repeat(uint64_t (*pool)(uint64_t, uint64_t), size_t times, uint64_t size)
{
    for (volatile size_t i = 0; i < times; i++)
        HDX_REPORT_FREE(pool(size, 0));
}

Test(recorder, folds_freed_and_live_blocks_by_context)
{
    start();
    for (volatile uint64_t size = 1; size <= 3000; size++) {
        const uint64_t block = red(size, 0);
        if (size % 3 == 0)
            HDX_REPORT_FREE(block);
    }
    green(UINT64_C(5) << 32, 0);
    stop_and_export();
    const hdx_counters *counters = recorded_only(&profile, "*;red;");
    cr_assert_eq(counters->values[HDX_ALLOC_COUNT], 3000);
    cr_assert_eq(counters->values[HDX_TOTAL_SIZE], 3000 * 3001 / 2);
    cr_assert_eq(counters->values[HDX_MIN_SIZE], 1);
    cr_assert_eq(counters->values[HDX_MAX_SIZE], 3000);
    cr_assert_eq(bytes_of("*;green;"), UINT64_C(5) << 32);
    cr_assert_eq(profile.count, 2);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_RUNS], 1);
}

Test(recorder, ignores_reports_outside_a_session)
{
    const uint64_t early = red(1, 0);
    hdx_recorder_report_alloc(1, 1, 0, NULL);
    start();
    HDX_REPORT_FREE(early);
    green(2, 0);
    assert_ok(hdx_recorder_stop(&test_error));
    blue(4, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("*"), 2);
}

Test(recorder, keeps_the_session_when_started_again)
{
    start();
    red(1, 0);
    start(.max_contexts = 1);
    green(2, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("*"), 3);
}

Test(recorder, exports_a_running_session_without_disturbing_it)
{
    start();
    const uint64_t block = red(10, 0);
    profile = recorded_export(NULL);
    cr_assert_eq(bytes_of("*"), 10);
    HDX_REPORT_FREE(block);
    green(1, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("*"), 11);
}

Test(recorder, counts_a_block_whose_free_was_never_reported)
{
    start();
    for (int i = 0; i < 3; i++)
        HDX_REPORT_ALLOC(&profile, 100);
    stop_and_export();
    cr_assert_eq(bytes_of("*"), 300);
}

Test(recorder, measures_the_peak_as_a_plain_simulation_does)
{
    enum {
        SLOTS = 500
    };
    uint64_t (*const pools[])(uint64_t, uint64_t) = {red, green, blue};
    const char *const names[] = {"*;red;", "*;green;", "*;blue;"};
    uint64_t blocks[SLOTS] = {0}, sizes[SLOTS], live[3] = {0}, at_peak[3], temporaries[3] = {0};
    uint64_t random = 1, peak = 0, latest = 0;
    start();
    for (int step = 0; step < 100000; step++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        const size_t slot = (random >> 33) % SLOTS, pool = slot % 3;
        if (blocks[slot]) {
            hdx_recorder_report_move(blocks[slot], random | 1);
            HDX_REPORT_FREE(random | 1);
            live[pool] -= sizes[slot];
            temporaries[pool] += blocks[slot] == latest;
            blocks[slot] = 0;
        } else {
            live[pool] += sizes[slot] = random >> 54;
            latest = blocks[slot] = pools[pool](sizes[slot], 0);
        }
        if (live[0] + live[1] + live[2] > peak) {
            peak = live[0] + live[1] + live[2];
            memcpy(at_peak, live, sizeof live);
        }
    }
    stop_and_export();
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(recorded_sum(&profile, names[i], HDX_PEAK_BYTES), at_peak[i]);
        cr_assert_eq(recorded_sum(&profile, names[i], HDX_LEAKED_BYTES), live[i]);
        cr_assert_eq(recorded_sum(&profile, names[i], HDX_TEMPORARY_COUNT), temporaries[i]);
    }
}

Test(recorder, keeps_its_size_while_a_heap_moves_through_the_addresses)
{
    size_t after_a_while = 0;
    start(.max_depth = 1);
    for (uint64_t i = 1; i <= 600000; i++) {
        hdx_recorder_report_alloc(1024 * (i + 2000), 1, 0, (const void *)0x1235);
        HDX_REPORT_FREE(1024 * i);
        after_a_while = i == 400000 ? counted.live_bytes : after_a_while;
    }
    cr_assert_leq(counted.live_bytes, after_a_while + after_a_while / 8);
}

Test(recorder, has_no_class_without_accesses)
{
    start();
    red(8, 0);
    stop_and_export();
    cr_assert_eq(profile.traits.flags, HDX_TRAIT_NO_ACCESSES);
    cr_assert_eq(hdx_classify(recorded_only(&profile, "*"), NULL), HDX_HOTNESS_UNKNOWN);
}

Test(recorder, computes_densities_as_memprof_does)
{
    start();
    const uint64_t busy = red(48, 0);
    green(1 << 20, 0);
    HDX_REPORT_ACCESS(busy, 900);
    HDX_REPORT_ACCESS(busy, 100);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    HDX_REPORT_FREE(busy);
    stop_and_export();

    cr_assert_eq(profile.traits.flags, 0);
    const uint64_t *values = recorded_only(&profile, "*;red;")->values;
    cr_assert_eq(values[HDX_TOTAL_ACCESS_COUNT], 1000);
    cr_assert_geq(values[HDX_TOTAL_LIFETIME], 20);
    cr_assert_eq(values[HDX_TOTAL_ACCESS_DENSITY], 1000 * 100 / 48);
    cr_assert_eq(values[HDX_MAX_LIFETIME_ACCESS_DENSITY],
                 UINT64_C(1000) * 100 / 48 * 1000 / values[HDX_TOTAL_LIFETIME]);
    hdx_thresholds soon = hdx_default_thresholds();
    soon.cold_lifetime = 0.01;
    cr_assert_eq(hdx_classify(recorded_only(&profile, "*;red;"), &soon), HDX_NOT_COLD);
    cr_assert_eq(hdx_classify(recorded_only(&profile, "*;green;"), &soon), HDX_COLD);
}

Test(recorder, puts_annotations_at_the_root)
{
    start();
    hdx_recorder_annotate(7, "matmul");
    hdx_recorder_push("step");
    hdx_recorder_push("forward");
    red(1, 7);
    hdx_recorder_pop();
    green(2, 0);
    hdx_recorder_pop();
    hdx_recorder_pop();
    blue(4, 7);
    stop_and_export();
    cr_assert_eq(bytes_of("step;forward;matmul;*;red;"), 1);
    cr_assert_eq(bytes_of("step;*"), 3);
    cr_assert_eq(bytes_of("*forward*"), 1);
    cr_assert_eq(bytes_of("matmul;*;blue;"), 4);
}

Test(recorder, keeps_the_first_annotation_of_an_id_even_a_late_one)
{
    start();
    red(1, 7);
    hdx_recorder_annotate(7, "first");
    hdx_recorder_annotate(7, "second");
    red(2, 7);
    red(4, 8);
    stop_and_export();
    cr_assert_eq(bytes_of("first;*"), 3);
    cr_assert_eq(bytes_of("*"), 7);
}

Test(recorder, lets_ids_with_one_text_share_a_context)
{
    start(.max_contexts = 1);
    for (volatile uint64_t id = 1; id <= 5000; id++) {
        hdx_recorder_annotate(id, "launch");
        red(1, id);
    }
    stop_and_export();
    cr_assert_eq(bytes_of("launch;*"), 5000);
}

Test(recorder, begins_each_session_without_annotations)
{
    start();
    hdx_recorder_annotate(7, "old id");
    hdx_recorder_push("old push");
    assert_ok(hdx_recorder_stop(&test_error));
    start();
    red(1, 7);
    hdx_recorder_pop();
    hdx_recorder_push("new push");
    green(2, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("*old*"), 0);
    cr_assert_eq(bytes_of("new push;*"), 2);
    cr_assert_eq(bytes_of("*"), 3);
}

static void *allocate_green(void *unused)
{
    green(2, 0);
    return unused;
}

Test(recorder, keeps_pushes_to_their_thread)
{
    pthread_t other;
    start();
    hdx_recorder_push("mine");
    cr_assert_eq(pthread_create(&other, NULL, allocate_green, NULL), 0);
    cr_assert_eq(pthread_join(other, NULL), 0);
    red(1, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("mine;*"), 1);
    cr_assert_eq(bytes_of("*"), 3);
}

Test(recorder, does_not_grow_over_a_thousand_sessions)
{
    size_t after_second = 0;
    for (uint64_t session = 1; session <= 1000; session++) {
        start();
        for (uint64_t i = 0; i < 20; i++) {
            char text[64];
            (void)snprintf(text, sizeof text, "op %lu.%lu", session, i);
            hdx_recorder_annotate(100 * session + i, text);
            hdx_recorder_push(text);
            red(i + 1, 100 * session + i);
            if (i < 19)
                hdx_recorder_pop();
        }
        assert_ok(hdx_recorder_stop(&test_error));
        if (session == 2)
            after_second = counted.live_bytes;
    }
    cr_assert_eq(counted.live_bytes, after_second);
    stop_and_export();
    cr_assert_eq(bytes_of("op 1000.6;op 1000.6;*;red;"), 7);
    cr_assert_eq(count_of("op 1000.*"), 20);
    cr_assert_eq(count_of("*"), 20);
}

Test(recorder, counts_what_the_cap_on_contexts_drops)
{
    start(.max_contexts = 2);
    repeat(red, 3, 1);
    repeat(green, 5, 10);
    repeat(blue, 7, 100);
    stop_and_export();
    cr_assert_eq(bytes_of("*"), 53);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_DROPPED_ALLOCATIONS], 7);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_DROPPED_BYTES], 700);
}

Test(recorder, counts_what_the_cap_on_annotations_drops_and_keeps_the_allocations)
{
    start(.max_annotations = 2);
    hdx_recorder_annotate(1, "kept id");
    hdx_recorder_push("kept push");
    hdx_recorder_annotate(2, "dropped id");
    hdx_recorder_push("dropped push");
    red(1, 2);
    hdx_recorder_pop();
    green(2, 1);
    hdx_recorder_pop();
    hdx_recorder_push("kept push");
    blue(4, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("kept push;*"), 7);
    cr_assert_eq(bytes_of("kept push;kept id;*"), 2);
    cr_assert_eq(bytes_of("*dropped*"), 0);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_DROPPED_ANNOTATIONS], 2);
}

Test(recorder, keeps_pops_in_step_past_the_limit_on_nesting)
{
    start();
    for (int i = 0; i < HDX_RECORDER_MAX_NESTING + 10; i++)
        hdx_recorder_push("x");
    red(1, 0);
    for (int i = 0; i < HDX_RECORDER_MAX_NESTING + 9; i++)
        hdx_recorder_pop();
    green(2, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("x;x;*"), 1);
    cr_assert_eq(bytes_of("x;*"), 3);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_DROPPED_ANNOTATIONS], 10);
}

Test(recorder, keeps_the_innermost_frames)
{
    start(.max_depth = 1);
    red(1, 0);
    stop_and_export();
    cr_assert_eq(bytes_of("red;"), 1);
}

/* With weight W, a count of N has a variance of N * (W - 1). Six deviations: one run in 10^8. */
static void assert_estimates(const char *pattern, double count, uint64_t size, double weight)
{
    cr_assert_leq(fabs((double)count_of(pattern) - count), 6 * sqrt(count * (weight - 1)));
    cr_assert_eq(bytes_of(pattern), count_of(pattern) * size);
}

Test(recorder, scales_a_sample_to_unbiased_totals)
{
    start(.sample_bytes = 4096);
    for (int round = 0; round < 20000; round++) {
        repeat(red, 50, 24);
        repeat(green, 1, 1500);
        repeat(blue, round % 100 == 0, 4096);
    }
    stop_and_export();
    cr_assert(profile.traits.flags & HDX_TRAIT_SAMPLED);
    assert_estimates("*;red;", 1000000, 24, 171);
    assert_estimates("*;green;", 20000, 1500, 3);
    assert_estimates("*;blue;", 200, 4096, 1);
}

Test(recorder, ends_the_lives_of_sampled_blocks)
{
    start(.sample_bytes = 64);
    const uint64_t first = red(64, 0);
    HDX_REPORT_FREE(first);
    HDX_REPORT_ACCESS(first, 5);
    HDX_REPORT_ACCESS(green(64, 0), 7);
    stop_and_export();
    cr_assert_eq(recorded_sum(&profile, "*", HDX_TOTAL_ACCESS_COUNT), 7);
}

__attribute__((noinline)) uint64_t noisy_logger(void)
{
    return red(100, 0) + 1;
}

Test(recorder, tallies_what_is_allocated_in_or_below_a_filtered_function)
{
    start();
    noisy_logger();
    red(1, 0);
    green(20, 0);
    const hdx_recording_options options = {.size = sizeof options,
                                           .filters = (const char *[]){"noisy_*", "green", NULL}};
    profile = recorded_export(&options);
    cr_assert_eq(bytes_of("*"), 1);
    cr_assert_eq(profile.traits.tallies[HDX_TALLY_FILTERED_BYTES], 120);
}

Test(recorder, names_code_outside_all_modules_by_its_address)
{
    start();
    hdx_recorder_report_alloc(1, 5, 0, (const void *)0x1235);
    stop_and_export();
    cr_assert_eq(bytes_of("0x1234;"), 5);
}

static int discard(void *context, const void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

Test(recorder, loses_no_byte_whichever_of_its_allocations_fails)
{
    const hdx_destination nowhere = {.size = sizeof nowhere, .write = discard};
    const hdx_recording_options options = {.size = sizeof options};
    for (size_t nth = 1;; nth++) {
        start(.max_depth = 1);
        counted.failing_allocation = counted.allocations + nth;
        hdx_recorder_annotate(1, "id");
        hdx_recorder_push("push");
        for (int i = 0; i < 1500; i++)
            hdx_recorder_report_alloc(++last_address, 3, 1, (const void *)0x1235);
        const bool has_failed = counted.allocations >= counted.failing_allocation;
        counted.failing_allocation = 0;
        hdx_recording_summary summary = {.size = sizeof summary};
        assert_ok(hdx_recorder_stop(&test_error));
        assert_ok(hdx_recorder_export(&nowhere, &options, &summary, &test_error));
        cr_assert_eq(summary.allocated_bytes + summary.traits.tallies[HDX_TALLY_DROPPED_BYTES],
                     4500);
        if (!has_failed)
            break;
    }
}

Test(recorder, frees_all_whichever_allocation_of_an_export_fails)
{
    const hdx_destination nowhere = {.size = sizeof nowhere, .write = discard};
    start();
    hdx_recorder_push("push");
    hdx_recorder_report_alloc(1, 3, 0, (const void *)0x1235);
    hdx_status status = HDX_ERR_MEMORY;
    for (size_t nth = 1; status == HDX_ERR_MEMORY; nth++) {
        test_env converting;
        const hdx_recording_options options = {.size = sizeof options,
                                               .env = test_env_init(&converting),
                                               .filters = (const char *[]){"none", NULL}};
        converting.failing_allocation = nth;
        status = hdx_recorder_export(&nowhere, &options, NULL, &test_error);
        assert_quietly(converting.live_bytes == 0);
        assert_quietly(status == HDX_ERR_MEMORY || converting.allocations < nth);
    }
    assert_ok(status);
}
