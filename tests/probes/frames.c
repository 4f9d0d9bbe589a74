/* Prints the frames at the addresses of its input, which are in hex and ascend. A frame is a line
   of: address, GUID, line offset and column. Then come the functions: GUID, line, name and file.

   usage: frames-probe BINARY */
#include "heap/symbolize/symbolize.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const hdx_catalog *catalog, const hdx_u64_vec *addresses, const uint32_t *chains)
{
    for (size_t i = 0; i < addresses->count; i++) {
        const hdx_chain chain = chains[i] < HDX_CHAIN_IN_RUNTIME
                                    ? hdx_catalog_chain(catalog, chains[i])
                                    : (hdx_chain){0};
        for (size_t k = 0; k < chain.length; k++) {
            const hdx_frame frame = hdx_catalog_frame(catalog, chain.frames[k]);
            printf("frame\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\t%" PRIu32 "\n",
                   addresses->items[i], frame.function, frame.line_offset, frame.column);
        }
    }
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&catalog->symbols, hdx_symbol)[i];
        printf("function\t%" PRIu64 "\t%" PRIu32 "\t%s\t%s\n", symbol->guid, symbol->line,
               hdx_catalog_string(catalog, symbol->name),
               hdx_catalog_string(catalog, symbol->file));
    }
}

int main(int argc, char **argv)
{
    const hdx_env env = {.size = sizeof env};
    hdx_error err;
    hdx_binaries binaries;
    hdx_catalog catalog = {.env = &env};
    hdx_u64_vec addresses = {0};
    hdx_u32_vec chains = {0};
    hdx_status status =
        hdx_binaries_open(&env, &(hdx_paths){&argv[argc - 1], 1, 1}, NULL, &binaries, &err);
    for (char line[32]; status == HDX_OK && fgets(line, sizeof line, stdin);)
        status = hdx_vec_push(&env, &addresses, strtoull(line, NULL, 16), &err);
    if (status == HDX_OK)
        status = hdx_vec_reserve(&env, &chains, addresses.count, &err);
    if (status == HDX_OK)
        status = hdx_symbolize(&binaries, binaries.list.items, &(hdx_symbolize_options){0},
                               addresses.items, addresses.count, &catalog, chains.items, &err);
    if (status == HDX_OK)
        print(&catalog, &addresses, chains.items);
    else
        (void)fprintf(stderr, "%s\n", err.message);
    hdx_vec_free(&env, &chains);
    hdx_vec_free(&env, &addresses);
    hdx_catalog_free(&catalog);
    hdx_binaries_close(&binaries);
    return status != HDX_OK;
}
