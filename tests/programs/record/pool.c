/* A program that links heapdex-record alone, and saves a recording of its pool. */
#include <heapdex/record.h>
#include <stdio.h>

static char arena[1 << 16];
static size_t used;

__attribute__((noinline)) void *pool_alloc(size_t size)
{
    void *block = arena + used;
    used += size;
    HDX_REPORT_ALLOC(block, size);
    return block;
}

void pool_free(void *block)
{
    HDX_REPORT_FREE(block);
}

int main(int argc, char **argv)
{
    const hdx_session_options options = {.size = sizeof options, .max_annotations = 1};
    const hdx_destination to = {.size = sizeof to, .path = argv[1]};
    hdx_error err;
    if (hdx_recorder_init(NULL, &err) || hdx_recorder_start(&options, &err))
        return fputs(err.message, stderr), 1;
    hdx_recorder_push("warm-up");
    hdx_recorder_push("over the cap");
    void *block = pool_alloc(4096);
    if (argc > 2)
        HDX_REPORT_ACCESS(block, 0);
    pool_free(block);
    if (hdx_recorder_stop(&err) || hdx_recorder_save(&to, &err) || hdx_recorder_end(&err))
        return fputs(err.message, stderr), 1;
    return 0;
}
