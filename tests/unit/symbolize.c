/* The symbolizer at work on this very program, with libdw on its own as the judge. */
#include "support/harness.h"

#include "symbolize/sources.h"
#include "symbolize/symbolize.h"
#include "symbolize/walk.h"

#include <dwarf.h>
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

/* libdw's handler, for a test to call where libdw would. */
static _Atomic Dwarf_OOM oom_handler;
static bool libdw_is_out_of_memory;

Dwarf_OOM __real_dwarf_new_oom_handler(Dwarf *dwarf, Dwarf_OOM handler);
ptrdiff_t __real_dwarf_ranges(Dwarf_Die *, ptrdiff_t, Dwarf_Addr *, Dwarf_Addr *, Dwarf_Addr *);

Dwarf_OOM __wrap_dwarf_new_oom_handler(Dwarf *dwarf, Dwarf_OOM handler)
{
    oom_handler = handler;
    return __real_dwarf_new_oom_handler(dwarf, handler);
}

ptrdiff_t __wrap_dwarf_ranges(Dwarf_Die *entry, ptrdiff_t at, Dwarf_Addr *base, Dwarf_Addr *start,
                              Dwarf_Addr *end)
{
    if (libdw_is_out_of_memory && dwarf_tag(entry) == DW_TAG_subprogram)
        oom_handler();
    return __real_dwarf_ranges(entry, at, base, start, end);
}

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

Test(symbolize, survives_libdw_running_out_of_memory)
{
    uint32_t chain;
    libdw_is_out_of_memory = true;
    assert_status(resolve(landmark(), (hdx_symbolize_options){0}, &chain), HDX_ERR_MEMORY);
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

/* Calls `check` with each unit's root, as we see it and as a plain libdw does. */
static void compare_units(size_t (*check)(hdx_dwarf_view *, Dwarf_Die *ours, Dwarf_Die *theirs))
{
    hdx_debug_info info;
    hdx_dwarf_view view;
    assert_ok(hdx_debug_info_open(&binaries, binary, &info, &test_error));
    assert_ok(hdx_debug_info_load(&info, &test_error));
    assert_ok(hdx_dwarf_open(&info, &view, &test_error));
    Dwarf *plain = dwarf_begin(info.main.elf.file.fd, DWARF_C_READ);
    size_t compared = 0;
    Dwarf_Die ours, theirs;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(plain, unit, &unit, NULL, NULL, &theirs, NULL);) {
        cr_assert(hdx_dwarf_entry(&view, view.main.dwarf, dwarf_dieoffset(&theirs), &ours));
        compared += check(&view, &ours, &theirs);
    }
    cr_assert_gt(compared, 10);
    dwarf_end(plain);
    hdx_dwarf_close(&view);
    hdx_debug_info_close(&info);
}

static size_t follow_walk(hdx_entry_walk *walk, Dwarf_Die *entry, uint64_t depth)
{
    const int tag = dwarf_tag(entry);
    size_t count = 0;
    if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
        (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges))) {
        hdx_code_entry found;
        assert_ok(hdx_entry_walk_next(walk, &found, &test_error));
        assert_quietly(found.offset == dwarf_dieoffset(entry) && found.depth == depth);
        assert_quietly(found.is_inlined == (tag == DW_TAG_inlined_subroutine));
        count++;
    }
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end; end = dwarf_siblingof(&child, &child))
        count += follow_walk(walk, &child, depth + 1);
    return count;
}

static size_t check_walk(hdx_dwarf_view *view, Dwarf_Die *ours, Dwarf_Die *theirs)
{
    hdx_entry_walk walk;
    hdx_code_entry extra;
    assert_ok(hdx_entry_walk_open(view, ours, &walk, &test_error));
    const size_t count = follow_walk(&walk, theirs, 0);
    assert_status(hdx_entry_walk_next(&walk, &extra, &test_error), HDX_END);
    hdx_entry_walk_close(&walk);
    return count;
}

Test(symbolize, walk_finds_the_entries_that_libdw_does)
{
    compare_units(check_walk);
}

static uint64_t digest(uint64_t address, uint64_t line, uint64_t column, const char *path)
{
    uint64_t state = address ^ line << 32 ^ column << 52 ^ hdx_guid(basename(path));
    return random_next(&state);
}

/* libdw sorts the rows, so they are compared by a sum of digests. */
static size_t check_rows(hdx_dwarf_view *view, Dwarf_Die *ours, Dwarf_Die *theirs)
{
    Dwarf_Lines *lines;
    size_t count;
    uint64_t sum = 0;
    cr_assert_eq(dwarf_getsrclines(theirs, &lines, &count), 0);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        int line, column;
        assert_quietly(!dwarf_lineaddr(row, &address) && !dwarf_lineno(row, &line) &&
                       !dwarf_linecol(row, &column));
        sum += digest(address, line, column, dwarf_linesrc(row, NULL, NULL));
    }
    hdx_sources sources = {0};
    hdx_line_row row;
    assert_ok(hdx_sources_open(view, ours->cu, &sources, &test_error));
    while (hdx_lines_next(&sources.lines, &row, &test_error) == HDX_OK)
        sum -= digest(row.address, row.line, row.column, hdx_sources_base_name(&sources, row.file));
    hdx_sources_close(&sources);
    cr_assert_eq(sum, 0, "%s", dwarf_diename(theirs));
    return count;
}

Test(symbolize, line_tables_have_the_rows_that_libdw_finds)
{
    compare_units(check_rows);
}
