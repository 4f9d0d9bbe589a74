/* Everything in a profile but its contexts: what they refer to, the call sites, the names and the
   data-access entries. It grows with the profiled program, not with the number of runs.

   A chain is a list of frames, innermost first: the inline chain of one address, or a call site.
   Frames, chains and strings are numbered. Once the catalog is sorted, the numbers follow from the
   contents alone, and every array below is in the order of its struct's members.

   `(hdx_catalog){.env = env}` is an empty one. */
#pragma once

#include "base/limits.h"
#include "base/set.h"

#include <heapdex/profile.h>

/* Sorted by GUID, line, column, then is_inline. */
typedef struct hdx_frame_key {
    uint64_t function;
    uint32_t line_offset;
    uint32_t column;
    uint64_t is_inline;
} hdx_frame_key;

/* Frame numbers. Chains sort by their frames from the outermost in, a shorter one first. */
typedef struct hdx_chain {
    const uint32_t *frames;
    size_t length;
} hdx_chain;

/* Each call site has one entry without a callee, and one more for each callee. */
typedef struct hdx_call {
    uint64_t function;
    uint32_t chain;
    uint32_t has_callee;
    uint64_t callee;
} hdx_call;

typedef struct hdx_symbol {
    uint64_t guid;
    uint32_t build_id; /* a string: the id in hex, or empty */
    uint32_t name;
    uint32_t file;
    uint32_t line;
} hdx_symbol;

typedef struct hdx_datum {
    uint64_t kind;    /* an hdx_data_kind */
    uint64_t subject; /* a literal's hash, or the string of a symbol */
} hdx_datum;

typedef struct hdx_datum_location {
    uint32_t datum;
    uint32_t file;
    uint32_t line;
} hdx_datum_location;

/* A point of the heap over time: the bytes alive in all of a process, or under one stack. */
typedef struct hdx_heap_sample {
    uint64_t process; /* any number that tells it from the other processes and runs */
    uint64_t time;    /* milliseconds since it began */
    uint64_t bytes;
    uint32_t has_chain;
    uint32_t chain; /* all frames of the stack; 0 without one */
} hdx_heap_sample;

/* Which of the functions that share a GUID a frame means, in contexts with this HDX_ORIGIN. */
typedef struct hdx_namesake {
    uint64_t origin;
    uint64_t function;
    uint32_t line_offset, column;
    uint32_t build_id, name, file, line; /* as in hdx_symbol */
} hdx_namesake;

/* Where a program or a library was when it was profiled. */
typedef struct hdx_module_path {
    uint32_t build_id; /* a string: the id in hex, or empty */
    uint32_t path;
} hdx_module_path;

typedef struct hdx_catalog {
    const hdx_env *env;
    hdx_set frames;          /* hdx_frame_key */
    hdx_set chains;          /* arrays of frame numbers */
    hdx_set strings;         /* each with its NUL; sorted as by strcmp() */
    hdx_set calls;           /* hdx_call */
    hdx_set bare_records;    /* uint64_t: GUIDs that have a record even if no site asks for one */
    hdx_set symbols;         /* hdx_symbol */
    hdx_set build_ids;       /* uint32_t: strings, in hex */
    hdx_set data;            /* hdx_datum */
    hdx_u64_vec data_counts; /* the access count of each datum */
    hdx_set data_locations;  /* hdx_datum_location */
    hdx_set timeline;        /* hdx_heap_sample */
    hdx_set namesakes;       /* hdx_namesake */
    hdx_set module_paths;    /* hdx_module_path */
    HDX_VEC(bool) described; /* by frame, while it takes others in: see heap/model/namesakes.h */
    hdx_traits traits;
    uint32_t fields_present; /* those that some context has */
    uint32_t fields_absent;  /* those that some context lacks */
} hdx_catalog;

/* A stack as chains: that of the allocation site, and its callers from the root down. */
typedef struct hdx_stack {
    uint32_t site;
    uint32_t caller_count; /* less than HDX_MAX_CHAINS */
    const uint32_t *callers;
} hdx_stack;

/* Leaves an empty catalog. */
void hdx_catalog_free(hdx_catalog *catalog);

static inline hdx_frame hdx_catalog_frame(const hdx_catalog *catalog, uint32_t id)
{
    const hdx_frame_key *key = &hdx_set_array(&catalog->frames, hdx_frame_key)[id];
    return (hdx_frame){key->function, key->line_offset, key->column, key->is_inline != 0};
}

static inline hdx_chain hdx_catalog_chain(const hdx_catalog *catalog, uint32_t id)
{
    const hdx_bytes member = hdx_set_member(&catalog->chains, id);
    return (hdx_chain){(const uint32_t *)(const void *)member.data, member.size / sizeof(uint32_t)};
}

static inline const hdx_symbol *hdx_catalog_symbol(const hdx_catalog *catalog, uint32_t id)
{
    return &hdx_set_array(&catalog->symbols, hdx_symbol)[id];
}

static inline const char *hdx_catalog_string(const hdx_catalog *catalog, uint32_t id)
{
    return (const char *)hdx_set_member(&catalog->strings, id).data;
}

static inline bool hdx_datum_is_symbol(const hdx_datum *datum)
{
    return datum->kind == HDX_DATA_SAMPLED_SYMBOL || datum->kind == HDX_DATA_COLD_SYMBOL;
}

/* Adding what is already there changes nothing, except that access counts add up. The errors name
   no file: see hdx_error_blame(). */

hdx_status hdx_catalog_add_frame(hdx_catalog *catalog, hdx_frame frame, uint32_t *id,
                                 hdx_error *err);
hdx_status hdx_catalog_add_chain(hdx_catalog *catalog, hdx_chain chain, uint32_t *id,
                                 hdx_error *err);

/* Adds frames and the chain of all of them. */
hdx_status hdx_catalog_add_frames(hdx_catalog *catalog, const hdx_frame *frames, size_t count,
                                  uint32_t *chain, hdx_error *err);

/* Cuts a stack's frames into chains, each ending with a frame that is not inline. Chain number
   HDX_MAX_CHAINS takes all frames that are left, so that the cost of a context is bounded however
   deep it is. No frames make one empty chain. `stack` points into `room`. */
hdx_status hdx_catalog_add_stack(hdx_catalog *catalog, const hdx_frame *frames, size_t count,
                                 uint32_t room[HDX_MAX_CHAINS], hdx_stack *stack, hdx_error *err);

hdx_status hdx_catalog_add_string(hdx_catalog *catalog, const char *text, uint32_t *id,
                                  hdx_error *err);
hdx_status hdx_catalog_add_call_site(hdx_catalog *catalog, uint64_t function, uint32_t chain,
                                     const uint64_t *callees, size_t callee_count, hdx_error *err);

/* Fills `functions` with the function of each frame of `chain`, in ascending order. */
hdx_status hdx_catalog_functions_of(const hdx_catalog *catalog, uint32_t chain,
                                    hdx_u64_vec *functions, hdx_error *err);

/* Only for a record without sites, so that equal profiles have equal catalogs. */
hdx_status hdx_catalog_add_bare_record(hdx_catalog *catalog, uint64_t guid, hdx_error *err);

/* `string` may be NULL. */
hdx_status hdx_catalog_add_build_id(hdx_catalog *catalog, hdx_build_id build_id, uint32_t *string,
                                    hdx_error *err);

/* Also adds the function's build id, unless that is empty. */
hdx_status hdx_catalog_add_function(hdx_catalog *catalog, const hdx_function *function,
                                    hdx_error *err);

hdx_status hdx_catalog_add_datum(hdx_catalog *catalog, hdx_datum datum, uint64_t access_count,
                                 uint32_t *id, hdx_error *err);
hdx_status hdx_catalog_add_data_entry(hdx_catalog *catalog, const hdx_data_entry *entry,
                                      hdx_error *err);

/* Samples of one stack at one moment add up. The samples of a moment must come together. */
hdx_status hdx_catalog_add_heap_sample(hdx_catalog *catalog, hdx_heap_sample sample,
                                       hdx_error *err);

/* What an input said of its functions: numbers in the catalog that took it in, until that is
   sorted. */
typedef struct hdx_claims {
    hdx_u32_vec symbols;
    hdx_u32_vec rows; /* of namesakes */
} hdx_claims;

/* Moves in all of `other`, which has the same allocator, with its counts and tallies multiplied by
   `weight`. `chain_ids` receives the number here of each of its chains.
   After any result, `other` is empty. */
hdx_status hdx_catalog_take(hdx_catalog *catalog, hdx_catalog *other, uint64_t weight,
                            hdx_u32_vec *chain_ids, hdx_claims *claims, hdx_error *err);

/* `chain_ids` receives the new number of each chain. After a failure the catalog can only be
   freed. */
hdx_status hdx_catalog_sort(hdx_catalog *catalog, hdx_u32_vec *chain_ids, hdx_error *err);

/* Puts the call sites in order again after some were added to a sorted catalog. */
hdx_status hdx_catalog_sort_calls(hdx_catalog *catalog, hdx_error *err);

bool hdx_catalog_has_callees(const hdx_catalog *catalog);
