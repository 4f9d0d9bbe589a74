#include "support/recorded.h"

#include "base/buffer.h"

#include <errno.h>
#include <fnmatch.h>
#include <heapdex/reader.h>
#include <stdio.h>

static const hdx_env plain_env = {.size = sizeof plain_env};

static int append_to(void *buffer, const void *data, size_t size)
{
    hdx_put_bytes(buffer, data, size);
    return ((hdx_buffer *)buffer)->failed ? ENOMEM : 0;
}

static void add_context(recorded *profile, hdx_cursor *names, const hdx_alloc_site *site)
{
    recorded_context *contexts =
        realloc(profile->contexts, (profile->count + 1) * sizeof *contexts);
    assert_quietly(contexts);
    profile->contexts = contexts;
    recorded_context *context = &contexts[profile->count++];
    *context = (recorded_context){.counters = site->counters};
    for (size_t i = site->frame_count; i-- > 0;) {
        const hdx_function *function;
        assert_ok(hdx_cursor_describe(names, site->frames[i].function, 0, &function, &test_error));
        const size_t used = strlen(context->stack);
        (void)snprintf(context->stack + used, sizeof context->stack - used, "%s;", function->name);
    }
}

static recorded read_back(hdx_buffer *bytes)
{
    hdx_reader *reader;
    hdx_cursor *cursor, *names;
    assert_ok(hdx_reader_open_buffer(bytes->data, bytes->size, NULL, &reader, &test_error));
    assert_ok(hdx_reader_verify(reader, &test_error));
    assert_ok(hdx_cursor_new(reader, &cursor, &test_error));
    assert_ok(hdx_cursor_new(reader, &names, &test_error));
    recorded profile = {.traits = hdx_reader_get_info(reader)->traits};
    const hdx_alloc_site *site;
    for (uint64_t guid; hdx_cursor_next(cursor, &guid, NULL) == HDX_OK;)
        while (hdx_cursor_next_alloc_site(cursor, &site, NULL) == HDX_OK)
            if (site->frames[0].function == guid)
                add_context(&profile, names, site);
    hdx_cursor_free(names);
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(bytes);
    return profile;
}

recorded recorded_export(const hdx_recording_options *options)
{
    hdx_buffer bytes = {.env = &plain_env};
    const hdx_destination to = {.size = sizeof to, .write = append_to, .context = &bytes};
    assert_ok(hdx_recorder_export(&to, options, NULL, &test_error));
    return read_back(&bytes);
}

recorded recorded_convert(const char *path)
{
    hdx_buffer bytes = {.env = &plain_env};
    const hdx_destination to = {.size = sizeof to, .write = append_to, .context = &bytes};
    assert_ok(hdx_recording_convert(path, &to, NULL, NULL, &test_error));
    return read_back(&bytes);
}

void recorded_free(recorded *profile)
{
    free(profile->contexts);
}

uint64_t recorded_sum(const recorded *profile, const char *pattern, hdx_field field)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < profile->count; i++)
        if (fnmatch(pattern, profile->contexts[i].stack, 0) == 0)
            sum += profile->contexts[i].counters.values[field];
    return sum;
}

const hdx_counters *recorded_only(const recorded *profile, const char *pattern)
{
    const hdx_counters *found = NULL;
    for (size_t i = 0; i < profile->count; i++) {
        if (fnmatch(pattern, profile->contexts[i].stack, 0) != 0)
            continue;
        cr_assert_null(found, "several contexts match %s", pattern);
        found = &profile->contexts[i].counters;
    }
    cr_assert_not_null(found, "no context matches %s", pattern);
    return found;
}
