#include "base/parallel.h"
#include "base/scanner.h"
#include "base/set.h"
#include "port/memory.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const hdx_env plain;

Test(options, an_older_struct_gets_defaults_and_a_newer_one_must_not_use_what_is_new)
{
    struct sized {
        size_t size;
        uint64_t members[3];
    } ours, theirs = {2 * sizeof(size_t), {7, 8, 9}};
    assert_ok(hdx_options_copy(&ours, sizeof ours, &theirs, &test_error));
    cr_assert(ours.members[0] == 7 && ours.members[1] == 0 && ours.members[2] == 0);

    theirs.size = sizeof theirs;
    assert_status(hdx_options_copy(&ours, sizeof ours - 8, &theirs, &test_error), HDX_ERR_USAGE);
    theirs.members[2] = 0;
    assert_ok(hdx_options_copy(&ours, sizeof ours - 8, &theirs, &test_error));
    theirs.size = 0;
    assert_status(hdx_options_copy(&ours, sizeof ours, &theirs, &test_error), HDX_ERR_USAGE);
}

Test(scanner, remembers_its_first_failure_and_its_place)
{
    const uint8_t bytes[] = {0x34, 0x12, 0xac, 0x02, 1, 2, 3};
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){bytes, sizeof bytes}, "file", 100);
    cr_assert_eq(hdx_scan_u16(&in), 0x1234);
    cr_assert_eq(hdx_scan_varint(&in), 300);
    cr_assert_eq(hdx_scan_u32(&in), 0);
    cr_assert_eq(hdx_scan_u8(&in), 0);
    hdx_scan_fail(&in, "a later problem");
    assert_status(hdx_scan_check(&in, "part", &test_error), HDX_ERR_CORRUPT);
    cr_assert_str_eq(test_error.message,
                     "file: truncated or damaged: data runs past the end (part, offset 104)");
}

Test(scanner, refuses_a_varint_beyond_64_bits)
{
    uint8_t bytes[] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 1};
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){bytes, sizeof bytes}, "file", 0);
    cr_assert(hdx_scan_varint(&in) == UINT64_MAX && hdx_scan_ok(&in));
    bytes[9] = 2;
    hdx_scan_seek(&in, 0);
    cr_assert(hdx_scan_varint(&in) == 0 && !hdx_scan_ok(&in));
}

Test(scanner, reads_a_file_through_a_small_window_and_notices_it_shrink)
{
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    int fd;
    hdx_file file;
    assert_ok(hdx_scratch_open(&plain, &fd, &test_error));
    cr_assert_eq(hdx_write_all(fd, 0, bytes, sizeof bytes), 0);
    assert_ok(hdx_file_adopt(&plain, "file", fd, &file, &test_error));
    hdx_scanner in = hdx_scan_file(&plain, &file, 0, file.size, 11);
    uint64_t random = 1;
    for (int i = 0; i < 1000; i++) {
        const uint64_t offset = random_below(&random, sizeof bytes - 11);
        hdx_scan_seek(&in, offset);
        assert_quietly(hdx_scan_u32(&in) == hdx_load_u32(bytes + offset));
        assert_quietly(hdx_scan_u64(&in) == hdx_load_u64(bytes + offset + 4));
    }
    cr_assert_eq(ftruncate(fd, 10), 0);
    hdx_scan_seek(&in, 0);
    cr_assert_null(hdx_scan_take(&in, 100));
    assert_status(hdx_scan_check(&in, "part", &test_error), HDX_ERR_IO);
    cr_assert_str_eq(test_error.message, "file: the file shrank while it was being read");
    hdx_scan_close(&in);
    hdx_file_close(&plain, &file);
}

Test(set, numbers_members_by_arrival_and_then_by_order)
{
    hdx_set set = {0};
    for (uint32_t i = 0; i < 20000; i++) {
        uint8_t key[8];
        uint32_t id;
        hdx_store_key64(key, 9999 - i % 10000);
        assert_ok(hdx_set_add(&plain, &set, key, sizeof key, &id, &test_error));
        assert_quietly(id == i % 10000);
    }
    hdx_u32_vec new_ids = {0};
    assert_ok(hdx_set_sort(&plain, &set, hdx_bytes_compare, NULL, &new_ids, &test_error));
    for (uint32_t i = 0; i < 10000; i++)
        assert_quietly(new_ids.items[i] == 9999 - i &&
                       hdx_load_key64(hdx_set_member(&set, i).data) == i);
    cr_assert_eq(hdx_set_find(&set, "absent", 6), HDX_NO_ID);
    hdx_vec_free(&plain, &new_ids);
    hdx_set_free(&plain, &set);
}

static uint32_t add_number(hdx_set *set, uint64_t number)
{
    uint32_t id;
    assert_ok(hdx_set_add(&plain, set, &number, sizeof number, &id, &test_error));
    return id;
}

static uint32_t find_number(const hdx_set *set, uint64_t number)
{
    return hdx_set_find(set, &number, sizeof number);
}

static void assert_holds_odd_numbers(const hdx_set *set, uint32_t count)
{
    for (uint64_t number = 0; number <= 2 * (uint64_t)count; number++)
        assert_quietly(find_number(set, number) == (number % 2 ? number / 2 : HDX_NO_ID));
}

Test(set, needs_no_table_until_a_key_comes_out_of_turn)
{
    for (uint32_t count = 2; count < 100; count++) {
        hdx_set set = {0};
        hdx_set_expect(&set, hdx_order_u64);
        for (uint64_t i = 0; i < count; i++) {
            assert_quietly(add_number(&set, 2 * i + 1) == i);
            assert_quietly(add_number(&set, 2 * i + 1) == i);
        }
        cr_assert_null(set.slots);
        assert_holds_odd_numbers(&set, count);

        cr_assert_eq(add_number(&set, 1), 0);
        assert_holds_odd_numbers(&set, count);
        cr_assert_eq(add_number(&set, 2), count);
        cr_assert_eq(find_number(&set, 2), count);

        hdx_set_expect(&set, hdx_order_u64);
        cr_assert_eq(find_number(&set, 2), count);
        assert_ok(hdx_set_sort(&plain, &set, hdx_order_u64, NULL, NULL, &test_error));
        cr_assert_null(set.slots);
        cr_assert_eq(find_number(&set, 2), 1);
        hdx_set_free(&plain, &set);
    }
}

static hdx_status fail_from_job_50(void *context, unsigned worker, size_t job, hdx_error *err)
{
    (void)worker;
    ((bool *)context)[job] = true;
    return job < 50 ? HDX_OK : hdx_fail(err, HDX_ERR_LIMIT, NULL, "job %zu", job);
}

Test(threads, report_the_failure_of_the_lowest_job_and_start_no_more)
{
    bool has_run[100] = {0};
    assert_status(hdx_parallel_for(&plain, 4, 100, fail_from_job_50, has_run, &test_error),
                  HDX_ERR_LIMIT);
    cr_assert_str_eq(test_error.message, "job 50");
    for (size_t i = 0; i < 100; i++)
        cr_assert(i <= 50 ? has_run[i] : i < 54 || !has_run[i]);
}

Test(memory, the_limit_of_a_cgroup_is_the_least_on_its_way_to_the_root)
{
    char root[] = "/tmp/heapdex-cgroup-XXXXXX";
    const char *const folders[] = {"a", "a/b", "memory"};
    const char *const files[][2] = {{"a/memory.max", "5000\n"},
                                    {"a/b/memory.max", "max\n"},
                                    {"memory/memory.limit_in_bytes", "7000\n"}};
    cr_assert(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(mkdir(folders[i], 0700), 0);
        FILE *file = fopen(files[i][0], "w");
        cr_assert(file && fputs(files[i][1], file) >= 0 && fclose(file) == 0);
    }
    cr_expect_eq(hdx_cgroup_limit(root, "0::/a/b\n"), 5000);
    cr_expect_eq(hdx_cgroup_limit(root, "0::/other\n"), UINT64_MAX);
    cr_expect_eq(hdx_cgroup_limit(root, "5:cpu:/a\n4:memory:/docker/1\n"), 7000);
    for (size_t i = 3; i-- > 0;)
        cr_assert(unlink(files[i][0]) == 0 && rmdir(folders[i]) == 0);
    cr_assert_eq(rmdir(root), 0);
}

static uint64_t number_of(hdx_bytes member)
{
    return *(const uint64_t *)(const void *)member.data;
}

Test(set, sorting_by_key_orders_many_members_and_drops_repeats)
{
    enum {
        COUNT = 5000
    };
    hdx_set set = {0};
    hdx_u32_vec new_ids = {0};
    for (uint64_t i = 0; i < 2 * COUNT; i++) {
        const uint64_t rank = i * 7919 % COUNT, value = rank / 50 << 57 | rank % 50;
        assert_ok(hdx_set_append(&plain, &set, &value, sizeof value, NULL, &test_error));
    }
    assert_ok(hdx_set_sort(&plain, &set, hdx_order_u64, number_of, &new_ids, &test_error));
    cr_assert_eq(hdx_set_count(&set), COUNT);
    for (uint64_t i = 0; i < 2 * COUNT; i++)
        assert_quietly(new_ids.items[i] == i * 7919 % COUNT);
    hdx_vec_free(&plain, &new_ids);
    hdx_set_free(&plain, &set);
}
