/* Writes a profile in which main() calls load_table(), which makes one cold allocation. */
#include <heapdex/heapdex.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: write_profile OUTPUT\n", stderr);
        return 2;
    }
    const hdx_frame stack[] = {
        {.function = hdx_guid("load_table"), .line_offset = 2, .column = 17},
        {.function = hdx_guid("main"), .line_offset = 5, .column = 3},
    };
    const hdx_alloc_site context = {
        .frames = stack,
        .frame_count = 2,
        .counters.fields = HDX_FIELDS_CLANG,
        .counters.values = {[HDX_ALLOC_COUNT] = 1,
                            [HDX_TOTAL_SIZE] = 4096,
                            [HDX_TOTAL_LIFETIME] = 300000,
                            [HDX_TOTAL_LIFETIME_ACCESS_DENSITY] = 1},
    };
    const hdx_destination output = {.size = sizeof output, .path = argv[1]};

    hdx_error err;
    hdx_builder *builder = NULL;
    hdx_status status = hdx_builder_new(NULL, NULL, &builder, &err);
    if (status == HDX_OK)
        status = hdx_builder_add_context(builder, &context, &err);
    if (status == HDX_OK)
        status = hdx_builder_write(builder, &output, NULL, &err);
    hdx_builder_free(builder);

    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", err.message);
    return status == HDX_OK ? 0 : 1;
}
