/* An ELF file with debug info, which is also its own .dwp package. */
#include "base/file.h"
#include "heap/symbolize/symbolize.h"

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

static char folder[] = "/tmp/fuzz-binary-XXXXXX", name[64], package[64];

static void remove_links(void)
{
    (void)unlink(name);
    (void)unlink(package);
    (void)rmdir(folder);
}

/* A file in memory, with both names. */
static int make_file(void)
{
    const int fd = memfd_create("binary", MFD_CLOEXEC);
    if (fd < 0 || !mkdtemp(folder) || atexit(remove_links) != 0)
        abort();
    char target[32];
    (void)snprintf(target, sizeof target, "/proc/self/fd/%d", fd);
    (void)snprintf(name, sizeof name, "%s/binary", folder);
    (void)snprintf(package, sizeof package, "%s/binary.dwp", folder);
    if (symlink(target, name) != 0 || symlink(target, package) != 0)
        abort();
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int fd = -1;
    if (fd < 0)
        fd = make_file();
    if (ftruncate(fd, (off_t)size) != 0 || hdx_write_all(fd, 0, data, size) != 0)
        abort();
    char *path = name;

    const hdx_env env = {.size = sizeof env};
    hdx_binaries binaries;
    if (hdx_binaries_open(&env, &(hdx_paths){&path, 1, 1}, NULL, &binaries, NULL) == HDX_OK)
        symbolize(&binaries, &binaries.list.items[0]);
    hdx_binaries_close(&binaries);
    return 0;
}
