/* The symbolizer at work on this very program, with libdw on its own as the judge. */
#include "support/harness.h"

#include "binary/dwarf/reader.h"
#include "binary/dwarf/walk.h"
#include "binary/locate.h"
#include "heap/symbolize/symbolize.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

static test_env counted;
static const hdx_env *env;
static hdx_binaries binaries;
static const hdx_binary *binary;
static hdx_catalog catalog;

static void open_binary(const char *name)
{
    char *path = (char *)name;
    env = test_env_init(&counted);
    catalog = (hdx_catalog){.env = env};
    assert_ok(hdx_binaries_open(env, &(hdx_paths){&path, 1, 1}, NULL, &binaries, &test_error));
    binary = &binaries.list.items[0];
}

static void open_self(void)
{
    open_binary("/proc/self/exe");
}

static void close_binary(void)
{
    hdx_catalog_free(&catalog);
    hdx_binaries_close(&binaries);
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(symbolize, .init = open_self, .fini = close_binary);

static int note_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
    *(uint64_t *)bias = module->dlpi_addr;
    return 1;
}

static const uint32_t landmark_line = __LINE__ + 1;
static uint64_t landmark(void)
{
    uint64_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    return (uintptr_t)landmark - bias;
}

static hdx_status resolve(uint64_t address, hdx_symbolize_options options, uint32_t *chain)
{
    return hdx_symbolize(&binaries, binary, &options, &address, 1, &catalog, chain, &test_error);
}

static const hdx_symbol *only_symbol(void)
{
    cr_assert_eq(hdx_set_count(&catalog.symbols), 1);
    return hdx_set_array(&catalog.symbols, hdx_symbol);
}

Test(symbolize, keeps_name_file_and_line_of_a_function)
{
    uint32_t chain;
    assert_ok(resolve(landmark(), (hdx_symbolize_options){0}, &chain));
    const hdx_symbol *symbol = only_symbol();
    cr_assert_str_eq(hdx_catalog_string(&catalog, symbol->name), "landmark");
    cr_assert_str_eq(hdx_catalog_string(&catalog, symbol->file), __FILE__);
    cr_assert_eq(symbol->line, landmark_line);
    cr_assert_eq(strlen(hdx_catalog_string(&catalog, symbol->build_id)),
                 2 * binary->build_id_length);
}

extern char _start[];

Test(symbolize, falls_back_to_the_symbol_table_only_if_asked)
{
    const uint64_t address = landmark() - (uintptr_t)landmark + (uintptr_t)_start + 1;
    uint32_t chain;
    assert_ok(resolve(address, (hdx_symbolize_options){.use_symbol_table = true}, &chain));
    cr_assert_str_eq(hdx_catalog_string(&catalog, only_symbol()->name), "_start");
    cr_assert_eq(hdx_catalog_chain(&catalog, chain).length, 1);
    assert_ok(resolve(address, (hdx_symbolize_options){0}, &chain));
    cr_assert_eq(chain, HDX_CHAIN_UNKNOWN);
}

Test(symbolize, asks_for_a_budget_that_then_suffices)
{
    uint64_t needed = 0;
    uint32_t chain;
    hdx_symbolize_options options = {.memory_budget = 1, .memory_needed = &needed};
    assert_status(resolve(landmark(), options, &chain), HDX_ERR_LIMIT);
    options.memory_budget = needed;
    assert_ok(resolve(landmark(), options, &chain));
    cr_assert_leq(counted.peak_bytes, needed);
}

Test(symbolize, survives_the_failure_of_each_allocation)
{
    const size_t live = counted.live_bytes;
    uint32_t chain;
    for (size_t n = 1;; n++) {
        counted.failing_allocation = counted.allocations + n;
        const hdx_status status = resolve(landmark(), (hdx_symbolize_options){0}, &chain);
        hdx_catalog_free(&catalog);
        cr_assert_eq(counted.live_bytes, live);
        if (counted.allocations < counted.failing_allocation)
            break;
        assert_status(status, HDX_ERR_MEMORY);
    }
}

static char copy_path[32];
static int copy_fd;

static bool cut_copy(void *context)
{
    return ftruncate(copy_fd, 4096) != 0;
}

/* Cancellation is polled after the units are listed, and before the first is read. */
Test(symbolize, reports_a_binary_that_shrinks)
{
    hdx_file self;
    assert_ok(hdx_file_open(env, binary->path, &self, &test_error));
    void *bytes = hdx_alloc(env, self.size);
    assert_ok(hdx_file_read(&self, 0, bytes, self.size, &test_error));
    assert_ok(hdx_scratch_open(env, &copy_fd, &test_error));
    cr_assert_eq(hdx_write_all(copy_fd, 0, bytes, self.size), 0);
    hdx_free(env, bytes);
    hdx_file_close(env, &self);
    close_binary();

    (void)snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy_fd);
    open_binary(copy_path);
    counted.env.is_cancelled = cut_copy;
    uint32_t chain;
    assert_status(resolve(landmark(), (hdx_symbolize_options){0}, &chain), HDX_ERR_IO);
    cr_assert_not_null(strstr(test_error.message, "shrank"));
}

Test(symbolize, results_do_not_depend_on_threads)
{
    hdx_u64_vec addresses = {0};
    assert_ok(hdx_list_line_addresses(&binaries, binary, &addresses, &test_error));
    hdx_catalog catalogs[2] = {{.env = env}, {.env = env}};
    uint32_t *chains = hdx_new_array(env, uint32_t, 2 * addresses.count);
    for (unsigned i = 0; i < 2; i++)
        assert_ok(hdx_symbolize(&binaries, binary, &(hdx_symbolize_options){.threads = 1 + 3 * i},
                                addresses.items, addresses.count, &catalogs[i],
                                chains + i * addresses.count, &test_error));
    cr_assert_gt(hdx_set_count(&catalogs[0].chains), 100);
    cr_assert_eq(memcmp(chains, chains + addresses.count, addresses.count * sizeof *chains), 0);
    cr_assert_eq(catalogs[0].frames.bytes.count, catalogs[1].frames.bytes.count);
    cr_assert_eq(memcmp(catalogs[0].frames.bytes.items, catalogs[1].frames.bytes.items,
                        catalogs[0].frames.bytes.count),
                 0);
    hdx_catalog_free(&catalogs[0]);
    hdx_catalog_free(&catalogs[1]);
    hdx_free(env, chains);
    hdx_vec_free(env, &addresses);
}

/* Calls `check` with each unit, as we see it and as libdw does. */
static void compare_units(size_t (*check)(const hdx_dwarf_unit *ours, Dwarf_Die *theirs))
{
    hdx_debug_info info;
    hdx_dwarf_reader reader;
    assert_ok(hdx_debug_info_open(&binaries, binary, &info, &test_error));
    assert_ok(hdx_debug_info_unpack(&info, &test_error));
    assert_ok(hdx_dwarf_reader_open(env, &info.main, &info.shared, &reader, &test_error));
    assert_ok(hdx_dwarf_list_units(&reader.main, &test_error));
    Dwarf *dwarf = dwarf_begin(info.main.object.file.fd, DWARF_C_READ);
    size_t compared = 0, count = 0;
    Dwarf_Die theirs;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &theirs, NULL);) {
        hdx_dwarf_unit *ours;
        cr_assert_lt(count, reader.main.unit_offsets.count);
        assert_ok(hdx_dwarf_open_unit(&reader, &reader.main,
                                      reader.main.unit_offsets.items[count++], &ours, &test_error));
        compared += check(ours, &theirs);
    }
    cr_assert_eq(count, reader.main.unit_offsets.count);
    cr_assert_gt(compared, 10);
    dwarf_end(dwarf);
    hdx_dwarf_reader_close(&reader);
    hdx_debug_info_close(&info);
}

static size_t follow_walk(hdx_dwarf_walk *walk, Dwarf_Die *entry, int64_t depth, hdx_buffer *name)
{
    assert_ok(hdx_dwarf_walk_next(walk, HDX_DWARF_ANY_ENTRY, &test_error));
    assert_quietly(walk->entry.offset == dwarf_dieoffset(entry) && walk->depth == depth);
    Dwarf_Attribute value;
    const char *expected = dwarf_formstring(dwarf_attr(entry, DW_AT_name, &value));
    assert_ok(hdx_dwarf_text(walk->unit, &walk->entry, HDX_AT_NAME, name, &test_error));
    assert_quietly(strcmp(hdx_buffer_text(name), expected ? expected : "") == 0);
    size_t count = 1;
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end; end = dwarf_siblingof(&child, &child))
        count += follow_walk(walk, &child, depth + 1, name);
    return count;
}

static size_t check_walk(const hdx_dwarf_unit *ours, Dwarf_Die *theirs)
{
    hdx_dwarf_walk walk;
    hdx_buffer name = {.env = env};
    hdx_dwarf_walk_open(ours, &walk);
    const size_t count = follow_walk(&walk, theirs, 0, &name);
    assert_status(hdx_dwarf_walk_next(&walk, HDX_DWARF_ANY_ENTRY, &test_error), HDX_END);
    hdx_dwarf_walk_close(&walk);
    hdx_buffer_free(&name);
    return count;
}

Test(symbolize, walk_finds_the_entries_that_libdw_does)
{
    compare_units(check_walk);
}
