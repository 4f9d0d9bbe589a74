/* One thread's access to debug info through libdw.

   Left to itself, libdw maps or reads every section whole. Here it is handed our sections instead,
   and of the large ones it sees only the pages that were asked for. So an entry must pass through
   hdx_dwarf_load() before libdw looks at it, and a string must come from hdx_dwarf_text(). Both
   then stay readable until hdx_dwarf_trim(). */
#pragma once

#include "symbolize/locate.h"
#include "symbolize/sparse.h"

#include <elfutils/libdw.h>

/* What hdx_dwarf_trim() lets a view keep of the large sections. */
#define HDX_DWARF_PAGE_MEMORY (2 * HDX_MIB)

typedef struct hdx_dwarf_file {
    const hdx_sections *sections;
    Elf *elf;
    Dwarf *dwarf;
    hdx_sparse info, strings;
    hdx_u64_vec roots; /* the offset of each unit's first entry */
} hdx_dwarf_file;

/* All zeros is a closed one. */
typedef struct hdx_dwarf_view {
    const hdx_env *env;
    const hdx_debug_info *info;
    hdx_dwarf_file main, alt;
    Dwarf_CU *split_unit, *skeleton; /* the last pair that was linked */
    Dwarf_CU *last_unit;             /* its root is loaded */
    int read_error;                  /* the first, which hdx_dwarf_check() reports */
    bool is_damaged;                 /* libdw refused something */
} hdx_dwarf_view;

/* Calls `work`, and fails if libdw runs out of memory in it; libdw itself would exit. All use of a
   view must be within such a call, and keep what it allocates where its caller can free it. */
hdx_status hdx_dwarf_guard(hdx_status (*work)(void *context, hdx_error *err), void *context,
                           hdx_error *err);

/* Extends the guard to a file that libdw opened by itself. */
void hdx_dwarf_guard_file(Dwarf *dwarf);

/* `info` is loaded. After any result, `view` is to be closed. */
hdx_status hdx_dwarf_open(const hdx_debug_info *info, hdx_dwarf_view *view, hdx_error *err);
void hdx_dwarf_close(hdx_dwarf_view *view);

/* Like a scanner, a view remembers its first failure. The functions below then give false, 0 or an
   empty string. */
hdx_status hdx_dwarf_check(const hdx_dwarf_view *view, hdx_error *err);

/* Notes a failure of libdw unless `condition` holds, and tells whether all is still well. */
bool hdx_dwarf_require(hdx_dwarf_view *view, bool condition);

bool hdx_dwarf_load(hdx_dwarf_view *view, Dwarf_Die *entry);

/* Finds the entry at an offset of `dwarf`, and loads it. */
bool hdx_dwarf_entry(hdx_dwarf_view *view, Dwarf *dwarf, uint64_t offset, Dwarf_Die *entry);

/* Loads the root entry that names a unit's line table: for a split unit, that of its skeleton. */
bool hdx_dwarf_root(hdx_dwarf_view *view, Dwarf_CU *unit, Dwarf_Die *root);

/* The bytes from a root entry to the end of its unit. */
uint64_t hdx_dwarf_unit_size(hdx_dwarf_view *view, Dwarf_Die *root);

/* An attribute of a loaded entry; "" or 0 if it has none. */
const char *hdx_dwarf_text(hdx_dwarf_view *view, Dwarf_Die *entry, unsigned attribute);
uint64_t hdx_dwarf_number(hdx_dwarf_view *view, Dwarf_Die *entry, unsigned attribute);

/* Loads a string again, or one at an address in a string section. */
const char *hdx_dwarf_load_text(hdx_dwarf_view *view, const char *text);

/* The file that `unit` lies in, or NULL for a split unit. */
const hdx_dwarf_file *hdx_dwarf_file_of(const hdx_dwarf_view *view, Dwarf_CU *unit);

/* Forgets the loaded pages if they are many. */
void hdx_dwarf_trim(hdx_dwarf_view *view);
