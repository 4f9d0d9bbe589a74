/* A profile that counts how often code ran, as reports see it: a stream of functions with their
   amounts. Each kind of such profile fills in an hdx_function_kind. */
#pragma once

#include "base/set.h"
#include "report/print/json.h"

typedef enum hdx_amount {
    HDX_AMOUNT_COUNT, /* all counts, those of inlined calls included */
    HDX_AMOUNT_SELF,
    HDX_AMOUNT_ENTRIES,
    HDX_AMOUNT_BLOCK, /* the largest single count */
    HDX_AMOUNT_KINDS
} hdx_amount;

typedef struct hdx_amount_info {
    const char *key;     /* in JSON, CSV and pprof */
    const char *heading; /* for people */
} hdx_amount_info;

/* Indexed by hdx_amount. */
extern const hdx_amount_info hdx_amounts[HDX_AMOUNT_KINDS];

typedef enum hdx_heat {
    HDX_HEAT_UNKNOWN,
    HDX_HEAT_COLD,
    HDX_HEAT_WARM,
    HDX_HEAT_HOT
} hdx_heat;

/* Empty if it is unknown. */
const char *hdx_heat_name(hdx_heat heat);

/* What reports tell of one function. All zeros is one that a profile lacks. */
typedef struct hdx_figures {
    uint64_t of[HDX_AMOUNT_KINDS];
    uint64_t hash; /* of its control flow, or 0 */
    hdx_heat heat;
} hdx_figures;

/* A function's own code, or that of a call which was inlined into it. */
typedef struct hdx_body {
    const char *symbol;
    uint64_t hash;
    uint64_t total, self; /* with and without what is inlined into it */
    uint32_t depth;
    hdx_heat heat; /* of its own code */
} hdx_body;

typedef struct hdx_function_name {
    const char *symbol;
    hdx_bytes context; /* for each caller from the outermost, two strings: its symbol and line */
} hdx_function_name;

typedef struct hdx_counted_function {
    hdx_function_name name;
    hdx_figures figures;
    const hdx_body *bodies; /* in preorder, so the first is its own */
    size_t body_count;
    const void *record; /* the kind's own */
} hdx_counted_function;

/* A call that may have several targets. */
typedef struct hdx_indirect_call {
    const char *caller; /* the function itself, or one that is inlined into it */
    hdx_phrase site;
    uint64_t count, target_count;

    /* The commonest target. It has a symbol or a GUID, or neither if it is unknown. */
    const char *target;
    uint64_t target_guid, target_calls;
} hdx_indirect_call;

typedef hdx_status (*hdx_call_visitor)(void *context, const hdx_indirect_call *call,
                                       hdx_error *err);

typedef struct hdx_function_kind hdx_function_kind;

/* A kind's own source embeds this as its first member. */
typedef struct hdx_function_source {
    const hdx_function_kind *kind;
    const hdx_env *env;
    const char *name; /* for messages, or NULL for several inputs */
    const hdx_reader *reader;

    uint32_t amounts;       /* a bit for each hdx_amount that it can tell */
    const char *no_entries; /* why it cannot tell those */
    bool has_contexts;      /* a function comes once for each */
    bool has_thresholds;
    uint64_t hot_threshold, cold_threshold;
    const hdx_build_id *build_ids;
    size_t build_id_count;
} hdx_function_source;

/* What becomes of a body's counts in a build, from the worst to the best. */
typedef enum hdx_fate {
    HDX_FATE_GONE,
    HDX_FATE_CHANGED,
    HDX_FATE_FITS
} hdx_fate;

/* What a profile is checked against. A kind's own embeds this as its first member. */
typedef struct hdx_build {
    hdx_set ids;
} hdx_build;

struct hdx_function_kind {
    hdx_kind id;
    const char *name; /* "counters" */
    const char *unit; /* "counts" */
    bool has_inlining;
    bool is_by_scope; /* it has no stacks, so namespaces and classes stand for them */

    /* `reader` is that of `inputs`. After any result, `*out` is to be closed unless it is NULL. */
    hdx_status (*open)(const hdx_reader *reader, const hdx_inputs *inputs,
                       const hdx_report_options *options, hdx_function_source **out,
                       hdx_error *err);
    void (*close)(hdx_function_source *source);

    /* After HDX_END, it begins again. The function is valid until the next call. */
    hdx_status (*next)(hdx_function_source *source, const hdx_counted_function **function,
                       hdx_error *err);

    /* Function number `index` with the name and context of `like`, which may be from another
       source; or HDX_NOT_FOUND. It does not disturb the function that next() gave. */
    hdx_status (*find)(hdx_function_source *source, const hdx_counted_function *like, size_t index,
                       hdx_figures *figures, hdx_error *err);

    /* These two take the function that next() gave last. */
    hdx_status (*visit_calls)(hdx_function_source *source, hdx_call_visitor visit, void *context,
                              hdx_error *err);
    void (*json_details)(hdx_function_source *source, hdx_json *json);

    /* The symbol of a call's `target_guid`, or HDX_NOT_FOUND. NULL if targets have symbols. */
    hdx_status (*name_target)(hdx_function_source *source, uint64_t guid, const char **symbol,
                              hdx_error *err);

    /* Reads the source for `info`, and writes members into `json`; or if that is NULL, lines. */
    hdx_status (*describe)(hdx_function_source *source, hdx_json *json, hdx_buffer *out,
                           hdx_error *err);

    /* What `llvm-profdata overlap` gives, from 0 to 1. Both have been read to their ends. */
    hdx_status (*similarity)(hdx_function_source *a, hdx_function_source *b, double *similarity,
                             hdx_error *err);

    /* `binaries` has no profiles, and `fresh` may be NULL. After any result, `*out` is to be closed
       unless it is NULL. */
    hdx_status (*open_build)(const hdx_function_source *source, const hdx_inputs *binaries,
                             const hdx_reader *fresh, hdx_build **out, hdx_error *err);
    void (*close_build)(const hdx_env *env, hdx_build *build);
    hdx_status (*judge)(hdx_build *build, const hdx_counted_function *function,
                        const hdx_body *body, hdx_fate *fate, hdx_error *err);
};

/* After any result, `*out` is to be closed. */
hdx_status hdx_function_source_open(const hdx_function_kind *kind, const hdx_reader *reader,
                                    const hdx_inputs *inputs, const hdx_report_options *options,
                                    hdx_function_source **out, hdx_error *err);

/* Accepts NULL. */
void hdx_function_source_close(hdx_function_source *source);

typedef hdx_status (*hdx_counted_visitor)(void *context, const hdx_counted_function *function,
                                          hdx_error *err);

/* One pass over all functions. */
hdx_status hdx_each_function(hdx_function_source *source, hdx_counted_visitor visit, void *context,
                             hdx_error *err);

/* The amount that a report's measure stands for, if the source can tell it. */
hdx_status hdx_choose_amount(const hdx_function_source *source, hdx_measure measure,
                             hdx_amount *amount, hdx_error *err);

static inline bool hdx_has_amount(const hdx_function_source *source, unsigned amount)
{
    return source->amounts >> amount & 1;
}

/* The class of code whose largest count is `count`. */
static inline hdx_heat hdx_heat_of(const hdx_function_source *source, uint64_t count)
{
    if (!source->has_thresholds)
        return HDX_HEAT_UNKNOWN;
    if (count && count >= source->hot_threshold)
        return HDX_HEAT_HOT;
    return count <= source->cold_threshold ? HDX_HEAT_COLD : HDX_HEAT_WARM;
}

/* Adds one array of amounts to another. Of HDX_AMOUNT_BLOCK it keeps the larger. */
void hdx_amounts_add(uint64_t *sums, const uint64_t *more);

/* Sums over functions. All zeros is an empty one. */
typedef struct hdx_function_totals {
    uint64_t of[HDX_AMOUNT_KINDS];
    uint64_t functions, functions_run;
} hdx_function_totals;

void hdx_function_totals_add(hdx_function_totals *totals, const hdx_figures *figures);

/* What an amount is a share of. One block is a share of all counts. */
static inline uint64_t hdx_whole_of(const hdx_function_totals *totals, hdx_amount amount)
{
    return totals->of[amount == HDX_AMOUNT_BLOCK ? HDX_AMOUNT_COUNT : amount];
}

/* Steps through a context, which it shortens. Gives false at its end. */
bool hdx_take_caller(hdx_bytes *context, const char **symbol, const char **line);
