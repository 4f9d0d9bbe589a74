/* A recording as a part: it is read, its addresses get names, and its contexts are added. */
#pragma once

#include "base/file.h"
#include "heap/collect/part.h"
#include "heap/recording/layout.h"
#include "heap/symbolize/places.h"

#include <heapdex/record.h>

/* What is known of a context once its sessions have been read. */
typedef struct hdx_account {
    hdx_totals totals;
    uint64_t peak_bytes, leaked_bytes, temporaries;
} hdx_account;

/* Accounts by key. All zeros is an empty one. */
typedef struct hdx_ledger {
    hdx_set keys;
    HDX_VEC(hdx_account) accounts;
} hdx_ledger;

/* The bytes alive in a process, or in one of its contexts. */
typedef struct hdx_recorded_sample {
    uint64_t time; /* in milliseconds since its session began */
    uint64_t bytes;
    uint32_t context; /* a key of the recording's ledger, or HDX_NO_ID */
} hdx_recorded_sample;

typedef struct hdx_recorded_timeline {
    uint64_t process, peak;
    HDX_VEC(hdx_recorded_sample) samples;
} hdx_recorded_timeline;

typedef struct hdx_recorded_label {
    uint32_t parent; /* or HDX_NO_ID */
    uint32_t text;
    uint32_t depth; /* 1 at the root */
} hdx_recorded_label;

typedef struct hdx_recorded_context {
    uint32_t stack;
    uint32_t label; /* or HDX_NO_ID */
} hdx_recorded_context;

/* All sessions of a recording, folded. `(hdx_recording){.env = env}` is an empty one. */
typedef struct hdx_recording {
    const hdx_env *env;
    hdx_set modules;                    /* each a hdx_module_entry, then a path with its NUL */
    hdx_set places;                     /* hdx_address: a module counts from 1, and 0 is none */
    hdx_set stacks;                     /* arrays of place numbers, innermost first */
    hdx_set texts;                      /* each with its NUL */
    hdx_set labels;                     /* hdx_recorded_label */
    hdx_ledger contexts;                /* by hdx_recorded_context */
    hdx_recorded_timeline timelines[4]; /* of the sessions with the highest peaks */
    uint64_t sessions;
    bool has_accesses, has_version_1, was_full; /* in some session */
    hdx_traits traits;
} hdx_recording;

/* Where names come from. */
typedef struct hdx_recording_lookup {
    const hdx_binaries *given; /* these are tried first */
    bool follows_paths;        /* a module may be read from where it was loaded */
    const char *const *filters;
} hdx_recording_lookup;

static inline void hdx_tally_add(hdx_traits *traits, hdx_tally tally, uint64_t amount)
{
    traits->tallies[tally] = hdx_saturating_add(traits->tallies[tally], amount);
}

/* `id` receives the number of the key. */
hdx_status hdx_ledger_add(const hdx_env *env, hdx_ledger *ledger, hdx_bytes key,
                          const hdx_account *account, uint32_t *id, hdx_error *err);
void hdx_ledger_free(const hdx_env *env, hdx_ledger *ledger);

/* 0 for HDX_NO_ID. */
uint32_t hdx_label_depth(const hdx_recording *recording, uint32_t label);

/* Replaces `*label`, which may be HDX_NO_ID, by the one below it with that text. */
hdx_status hdx_add_label(hdx_recording *recording, uint32_t text, uint32_t *label, hdx_error *err);

/* The file may still be growing. After any result, `recording` is to be freed. */
hdx_status hdx_recording_read(hdx_recording *recording, const hdx_file *file,
                              uint64_t ended_process, hdx_error *err);
void hdx_recording_free(hdx_recording *recording);

/* `chains` receives a chain for each place. One that nothing knows is named for its module and
   its address there. */
hdx_status hdx_recording_symbolize(const hdx_recording *recording,
                                   const hdx_recording_lookup *lookup, hdx_catalog *catalog,
                                   hdx_frame_owners *owners, uint32_t *chains, hdx_error *err);

/* Adds a chain of one frame, in a function that is known only by name. */
hdx_status hdx_add_named_chain(hdx_catalog *catalog, hdx_function function, uint32_t *chain,
                               hdx_error *err);

/* Fills an empty part, and `summary` but for its size and that of the output. */
hdx_status hdx_recording_load(const hdx_recording *recording, const hdx_recording_lookup *lookup,
                              hdx_part *part, hdx_recording_summary *summary, hdx_error *err);
