/* What a kind of profile implements to take part in a merge. The job knows kinds only by this.

   An input is read on any thread, into a draft that is apart from all else, and committed only
   once every kind in it has been read. So one that fails leaves no trace. */
#pragma once

#include "binary/binaries.h"
#include "kind/context.h"
#include "kind/reader.h"

/* The job, as its mergers see it. */
typedef struct hdx_merge_job hdx_merge_job;
struct hdx_merge_job {
    hdx_merge_context context;
    uint32_t output_kinds; /* the HDX_KIND_BIT of each that the output has a place for */
    bool is_for_reading;   /* the result is only looked at, by a caller who knows its traits */

    /* From `begin` to `finish`. */
    hdx_binaries binaries;
    uint32_t newest_clang; /* that can have written the inputs, if their heads tell; else 0 */

    /* Tells of an input that was committed, and has turned out to be bad before it added anything.
       If that gives HDX_OK, the merge goes on without it. For `commit`, and from `finish` on. */
    hdx_status (*reject)(hdx_merge_job *job, const hdx_error *why, hdx_error *err);
    bool has_failed; /* for a bad input: it goes on only to find the others */

    /* Has every kind move all that it can out of memory. */
    hdx_status (*make_room)(hdx_merge_job *job, hdx_error *err);
};

typedef struct hdx_merge_input {
    hdx_file file; /* until the draft is discarded */
    hdx_format format;
    uint32_t kinds; /* the HDX_KIND_BIT of each that it may hold */
    uint64_t weight;

    /* With this, `read` may give HDX_END to be given the input again after the others, next to
       those with the same `turn`, which it sets. */
    bool may_wait;
    uint64_t turn;
} hdx_merge_input;

/* A kind's own merger embeds this as its first member. */
typedef struct hdx_merger {
    bool has_inputs; /* it writes if no kind has data */
    bool has_data;   /* it writes */
} hdx_merger;

/* Those that are marked so may be NULL. */
typedef struct hdx_merger_ops {
    hdx_format text_format;
    const char *lone_name; /* of a kind that mixes with no other, for messages; else NULL */

    /* Checks the kind's options. After any result, `*out` is to be closed unless it is NULL. */
    hdx_status (*open)(hdx_merge_job *job, hdx_merger **out, hdx_error *err);
    hdx_status (*begin)(hdx_merger *merger, hdx_error *err); /* may be NULL */

    /* On any thread. HDX_NOT_FOUND passes the input over. After any result, `*draft` is to be
       discarded unless it is NULL. */
    hdx_status (*read)(hdx_merger *merger, hdx_merge_input *input, void **draft, hdx_error *err);

    /* Calls never overlap. A failure ends the job. */
    hdx_status (*commit)(hdx_merger *merger, const hdx_merge_input *input, void *draft,
                         hdx_error *err);

    /* The part of a commit that threads can do side by side, after the rest. A failure ends
       the job, or if it is a fault of the input and no input may be skipped, fails it. May be NULL.
     */
    hdx_status (*accumulate)(hdx_merger *merger, const hdx_merge_input *input, void *draft,
                             hdx_error *err);
    void (*discard)(hdx_merger *merger, void *draft);

    hdx_status (*make_room)(hdx_merger *merger, hdx_error *err); /* may be NULL */

    /* After the last input. */
    hdx_status (*finish)(hdx_merger *merger, hdx_error *err);

    /* One of these two uses the result up. The second is as hdx_reader_add(), with the caller's
       hooks, and tells of the last input in the reader's info if that had the format `like`. */
    hdx_status (*write)(hdx_merger *merger, hdx_target *target, hdx_error *err);
    hdx_status (*add_reader)(hdx_merger *merger, const hdx_reader_options *options, hdx_format like,
                             hdx_reader **reader, hdx_error *err);

    void (*close)(hdx_merger *merger);
} hdx_merger_ops;
