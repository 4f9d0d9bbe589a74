/* The list of inputs and YAML through the C API, with every allocation failed in turn. */
#include "support/harness.h"

#include "base/buffer.h"

#include <heapdex/inputs.h>
#include <heapdex/show.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

static const char profile[] =
    "HeapProfileRecords:\n"
    "  - AllocSites:\n"
    "      - Callstack: &s [{Function: main, LineOffset: 1, Column: 2, IsInlineFrame: no}]\n"
    "        MemInfoBlock: {TotalSize: 7}\n"
    "    CallSites: [{Frames: *s, CalleeGuids: [0x5]}]\n"
    "    GUID: main\n"
    "DataAccessProfiles:\n"
    "  SampledRecords: [{Symbol: v, AccessCount: 1, Locations: [{FileName: f.c, Line: 3}]}]\n"
    "  KnownColdSymbols: [w]\n";

static char folder[] = "/tmp/heapdex-inputs-XXXXXX";

static void save(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void make_files(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("runs", 0700) == 0);
    char packed[sizeof profile + 64];
    save("runs/packed", packed, ZSTD_compress(packed, sizeof packed, profile, strlen(profile), 1));
    save("list", "3,runs\n", strlen("3,runs\n"));
    save("bad", "runs\n0,runs\n", strlen("runs\n0,runs\n"));
}

static void remove_files(void)
{
    const char *const paths[] = {"runs/packed", "runs", "list", "bad", folder};
    for (size_t i = 0; i < HDX_COUNT_OF(paths); i++)
        (void)remove(paths[i]);
}

TestSuite(inputs, .init = make_files, .fini = remove_files);

static int collect(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_status show_list(const hdx_env *env, const hdx_show_options *options, hdx_buffer *text)
{
    const hdx_destination destination = {sizeof destination, "text", collect, text};
    hdx_inputs *inputs;
    hdx_reader *reader = NULL;
    HDX_TRY(hdx_inputs_new(env, &inputs, &test_error));
    hdx_status status = hdx_inputs_add_list(inputs, "list", &test_error);
    if (status == HDX_OK)
        status = hdx_inputs_open(inputs, NULL, &reader, &test_error);
    hdx_inputs_free(inputs);
    if (status == HDX_OK)
        status = hdx_show(reader, &destination, options, &test_error);
    hdx_reader_close(reader);
    return status;
}

Test(inputs, each_failed_allocation_gives_an_error_and_no_leak)
{
    const hdx_env plain = {.size = sizeof plain};
    hdx_buffer text = {.env = &plain};
    for (size_t failing = 1;; failing++) {
        test_env counted;
        const hdx_env *env = test_env_init(&counted);
        counted.failing_allocation = failing;
        text.size = 0;
        const hdx_status status = show_list(env, NULL, &text);
        assert_quietly(counted.live_bytes == 0);
        if (status != HDX_OK) {
            assert_status(status, HDX_ERR_MEMORY);
            continue;
        }
        const char *shown = hdx_buffer_text(&text);
        assert_quietly(strstr(shown, "TotalSize:       21\n") && strstr(shown, "[ 0x5 ]") &&
                       strstr(shown, " f.c\n") && strstr(shown, "- w\n"));
        if (counted.allocations < failing)
            break;
    }
    hdx_buffer_free(&text);
}

Test(inputs, a_function_without_a_record_prints_nothing)
{
    const hdx_env plain = {.size = sizeof plain};
    const uint64_t guid = hdx_guid("absent");
    hdx_buffer text = {.env = &plain};
    assert_status(show_list(NULL, &(hdx_show_options){sizeof(hdx_show_options), &guid}, &text),
                  HDX_NOT_FOUND);
    cr_assert_eq(text.size, 0);
}

Test(inputs, a_call_that_fails_adds_nothing)
{
    hdx_inputs *inputs;
    assert_ok(hdx_inputs_new(NULL, &inputs, NULL));
    assert_ok(hdx_inputs_add_weighted(inputs, "2,a,b", NULL));
    assert_status(hdx_inputs_add_list(inputs, "bad", NULL), HDX_ERR_FORMAT);
    assert_status(hdx_inputs_add_path(inputs, "runs", 0, NULL), HDX_ERR_USAGE);
    uint64_t weight;
    cr_assert_str_eq(hdx_inputs_get(inputs, 0, &weight), "a,b");
    cr_assert_eq(weight, 2);
    cr_assert_null(hdx_inputs_get(inputs, 1, NULL));
    hdx_inputs_free(inputs);
}

/* Every disk has 4 MiB free. */
int statvfs(const char *path, struct statvfs *about) /* NOLINT(readability-inconsistent-*) */
{
    *about = (struct statvfs){.f_frsize = 4096, .f_blocks = 4096, .f_bavail = 1024};
    return 0;
}

Test(inputs, an_endless_stream_is_refused_before_the_disk_is_full)
{
    /* NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c) */
    FILE *endless = popen("echo HeapProfileRecords:; yes -- '- GUID: f'", "r");
    assert_quietly(endless);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", fileno(endless));
    hdx_inputs *inputs;
    hdx_reader *reader;
    assert_ok(hdx_inputs_new(NULL, &inputs, &test_error));
    assert_ok(hdx_inputs_add_path(inputs, path, 1, &test_error));
    assert_status(hdx_inputs_open(inputs, NULL, &reader, &test_error), HDX_ERR_LIMIT);
    cr_assert(strstr(test_error.message, "passes the limit of 3 MiB"));
    hdx_inputs_free(inputs);
    (void)pclose(endless);
}
