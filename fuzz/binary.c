/* An ELF file: its sections, their compression, and the walk over its units. */
#include "base/file.h"
#include "symbolize/symbolize.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ADDRESSES = 256,
    SPACING = 7
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void symbolize(const hdx_binaries *binaries, const hdx_binary *binary)
{
    const hdx_code_segment code =
        binary->segments.count ? binary->segments.items[0] : (hdx_code_segment){0};
    const uint64_t end = hdx_saturating_add(code.address, code.memory_size);
    const uint64_t span = (uint64_t)ADDRESSES * SPACING, start = HDX_MAX(end, span) - span;
    uint64_t addresses[ADDRESSES];
    uint32_t chains[ADDRESSES];
    for (uint64_t i = 0; i < ADDRESSES; i++)
        addresses[i] = start + i * SPACING;

    const hdx_symbolize_options options = {.use_symbol_table = true,
                                           .memory_budget = 256 * HDX_MIB};
    hdx_catalog catalog = {.env = binaries->env};
    hdx_error err;
    const hdx_status status =
        hdx_symbolize(binaries, binary, &options, addresses, ADDRESSES, &catalog, chains, &err);
    if (status != HDX_OK && !err.file[0])
        abort();
    for (size_t i = 0; status == HDX_OK && i < ADDRESSES; i++)
        if (chains[i] < HDX_CHAIN_IN_RUNTIME && chains[i] >= hdx_set_count(&catalog.chains))
            abort();
    hdx_catalog_free(&catalog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("binary", MFD_CLOEXEC);
    if (fd < 0 || hdx_write_all(fd, 0, data, size) != 0)
        abort();
    char name[32], *path = name;
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", fd);

    const hdx_env env = {.size = sizeof env};
    hdx_binaries binaries;
    if (hdx_binaries_open(&env, &(hdx_paths){&path, 1, 1}, NULL, &binaries, NULL) == HDX_OK)
        symbolize(&binaries, &binaries.list.items[0]);
    hdx_binaries_close(&binaries);
    (void)close(fd);
    return 0;
}
