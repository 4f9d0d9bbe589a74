/* Turns addresses into inline chains. A symbolizer lives only within one call. */
#pragma once

#include "binary/binaries.h"
#include "heap/model/frame_owners.h"

/* What an address gets in place of a chain. */
#define HDX_CHAIN_UNKNOWN HDX_NO_ID          /* the debug info has no function there */
#define HDX_CHAIN_IN_RUNTIME (HDX_NO_ID - 1) /* it lies in MemProf's own interceptors */

typedef struct hdx_symbolize_options {
    unsigned threads; /* 0 means 1 */

    /* Where DWARF has no function, the symbol table gives one, and a binary without debug info is
       no error. */
    bool use_symbol_table;

    /* gcc's C++ functions without a linkage name get one: see heap/symbolize/internal_names.h.
       Their frames then differ from LLVM's. `*met_gcc_cxx` is set where that may matter. */
    bool names_internal_functions;
    bool *met_gcc_cxx;

    /* For a binary whose addresses come in several calls: the caller then ends it. Or NULL. */
    struct hdx_bare_units *bare_units;

    bool omits_names; /* the catalog gets only frames and the build id */

    /* If not NULL, this learns whose frames they are. `places` has the number of each address, or
       is NULL. */
    hdx_frame_owners *owners;
    const uint32_t *places;

    /* What the symbolizer may add to the resident size, or 0 for any amount. With less than it
       needs, it fails with HDX_ERR_LIMIT and stores the need in `*memory_needed`. */
    uint64_t memory_budget;
    uint64_t *memory_needed;
    bool is_last_try; /* no more room can be made, so it also starts on what may well not fit */
} hdx_symbolize_options;

/* Resolves ELF virtual addresses, ascending and distinct, of `binary`. The chains and the names of
   their functions go into `catalog`; `chains` receives one number for each address. */
hdx_status hdx_symbolize(const hdx_binaries *binaries, const hdx_binary *binary,
                         const hdx_symbolize_options *options, const uint64_t *addresses,
                         size_t count, hdx_catalog *catalog, uint32_t *chains, hdx_error *err);

/* Fills `addresses`, which is empty, with those of all rows in the binary's line tables, ascending
   and distinct. After any result, it is to be freed. */
hdx_status hdx_list_line_addresses(const hdx_binaries *binaries, const hdx_binary *binary,
                                   hdx_u64_vec *addresses, hdx_error *err);
