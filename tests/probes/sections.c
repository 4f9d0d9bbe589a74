/* Prints a binary's build id, and then a line for each named section: address, size and bytes.

   usage: sections-probe BINARY [SECTION...] */
#include "binary/sections.h"

#include <inttypes.h>
#include <stdio.h>

static void print_bytes(hdx_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", bytes.data[i]);
    printf("\n");
}

int main(int argc, char **argv)
{
    const hdx_env env = {.size = sizeof env};
    hdx_error err;
    hdx_sections sections;
    hdx_status status = hdx_sections_open(&env, argv[1], &sections, &err);
    if (status == HDX_OK)
        print_bytes((hdx_bytes){sections.build_id, sections.build_id_length});
    for (int i = 2; i < argc && status == HDX_OK; i++) {
        const hdx_binary_section *section = hdx_sections_find(&sections, argv[i]);
        hdx_buffer bytes = {.env = &env};
        status = hdx_sections_read(&sections, section, &bytes, &err);
        if (section)
            printf("%" PRIu64 " %" PRIu64 " ", section->address, section->size);
        print_bytes(hdx_buffer_bytes(&bytes));
        hdx_buffer_free(&bytes);
    }
    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n%s\n", err.message, err.hint);
    hdx_sections_close(&sections);
    return status != HDX_OK;
}
