/* A profile as reports see it: a stream of distinct stacks with their sums and classes, and names
   for their frames. */
#pragma once

#include "heap/model/source.h"
#include "heap/model/unnamed.h"
#include "report/heap/blame.h"
#include "report/heap/overlay.h"
#include "report/heap/sums.h"

/* All contexts of one stack. As for clang 22, the largest of them decides its class. */
typedef struct hdx_stack_sum {
    hdx_stack stack;
    hdx_sums sums;
    uint64_t largest;    /* the most bytes of one context */
    uint32_t cold_rungs; /* how many of the ladder's thresholds it is cold at */
} hdx_stack_sum;

/* The contexts of a stack that have one Origin. */
typedef struct hdx_portion {
    uint64_t origin;
    hdx_sums sums;
} hdx_portion;

/* A heap profile that is open. All of it is borrowed. */
typedef struct hdx_heap_input {
    const hdx_inputs *inputs;
    const hdx_reader *reader;
    hdx_source *source; /* with at least hdx_view_fields() */
} hdx_heap_input;

/* Reports read no more than their measures take, which spares most of the decoding. */
uint32_t hdx_view_fields(void);

/* All zeros is a closed one. */
typedef struct hdx_view {
    const hdx_inputs *inputs;
    const hdx_report_options *options;
    const char *name; /* for messages, or NULL for several inputs */
    hdx_source *source;
    const hdx_catalog *catalog;
    uint32_t measures; /* those that the profile has */

    bool goes_by_guid; /* as in hdx_names; set it before naming */

    /* Empty until the view is named. */
    hdx_overlay overlay;
    hdx_names names;
    hdx_blame blame;
    hdx_unnamed unnamed;

    /* Further thresholds to try, each at least as strict as the one before. */
    const hdx_thresholds *ladder;
    uint32_t rung_count;

    hdx_sums totals; /* of the samples so far */

    const hdx_context *ahead; /* the first of the next sample */
    uint64_t reads;           /* calls of the source so far */
    hdx_stack_sum sample;
    uint32_t callers[HDX_MAX_CHAINS];

    /* Where namesakes have the same frames, one stack gives a sample for each Origin. */
    HDX_VEC(hdx_portion) portions; /* that are left of `sample` */
    hdx_stack_sum portion;
    uint32_t portion_callers[HDX_MAX_CHAINS];
} hdx_view;

/* Both arguments are borrowed. */
void hdx_view_open(hdx_view *view, const hdx_heap_input *input, const hdx_report_options *options);
void hdx_view_close(hdx_view *view);

/* Naming takes two steps, between which more names may be learned. The first finds those of the
   profile and its binaries. The second works out blame and filters, and refuses a profile that
   lacks the measure. */
hdx_status hdx_view_find_names(hdx_view *view, hdx_error *err);
hdx_status hdx_view_assign_blame(hdx_view *view, hdx_error *err);

/* Just that refusal. */
hdx_status hdx_view_require_measure(const hdx_view *view, hdx_error *err);

/* Lets such a view name and blame the stacks of another too, once `*first_chain` is added to
   their chains. */
hdx_status hdx_view_overlay(hdx_view *view, const hdx_view *other, uint32_t *first_chain,
                            hdx_error *err);

/* Opens a view and takes both steps. After any result, it is to be closed. */
hdx_status hdx_view_open_named(hdx_view *view, const hdx_heap_input *input,
                               const hdx_report_options *options, hdx_error *err);

/* Gives the next sample that passes the filters, valid until the next call, or HDX_END. */
hdx_status hdx_view_next(hdx_view *view, const hdx_stack_sum **sample, hdx_error *err);

static inline bool hdx_view_has_trait(const hdx_view *view, uint32_t trait)
{
    return (view->catalog->traits.flags & trait) != 0;
}

static inline bool hdx_view_has_classes(const hdx_view *view)
{
    return hdx_has_measure(view->measures, HDX_MEASURE_COLD_BYTES);
}

#define HDX_WHO_MEASURES_THE_HEAP                                                                  \
    "it is not from heapdex's recorder, or from one that did not measure this"

/* Whether runs with a peak were merged with runs without. */
static inline bool hdx_view_is_partly_measured(const hdx_view *view)
{
    return view->catalog->fields_present & view->catalog->fields_absent &
           HDX_FIELD_BIT(HDX_PEAK_BYTES);
}

/* The bytes that were allocated but are in no context. No filter of a report applies to them. */
static inline uint64_t hdx_view_left_out(const hdx_view *view)
{
    const uint64_t *tallies = view->catalog->traits.tallies;
    return hdx_saturating_add(
        hdx_saturating_add(tallies[HDX_TALLY_UNSYMBOLIZED_BYTES], tallies[HDX_TALLY_DROPPED_BYTES]),
        tallies[HDX_TALLY_FILTERED_BYTES]);
}

static inline uint64_t hdx_view_runs(const hdx_view *view)
{
    return view->catalog->traits.tallies[HDX_TALLY_RUNS];
}
