/* One merge, from its first input to its output. It knows the kinds of profile only as mergers. */
#pragma once

#include "base/set.h"
#include "input/inputs.h"
#include "merge/kinds.h"

typedef struct hdx_job {
    hdx_merge_job shared;
    hdx_merger *mergers[HDX_KIND_COUNT];
    const hdx_destination *outputs[2]; /* which no input that is skipped may be; or NULL */

    uint64_t input_count, input_bytes;
    uint64_t empty_inputs; /* that were passed over */
    uint32_t input_kinds;  /* the HDX_KIND_BIT of each that an input may have held */

    /* The bad inputs that fail the merge. */
    uint64_t failures;
    uint64_t first_failure_number; /* among the inputs */
    hdx_error first_failure;
    hdx_set told_hints;
} hdx_job;

/* Checks the options. If their format is HDX_FORMAT_AUTO, `output` decides. */
hdx_status hdx_job_new(const hdx_env *env, const hdx_merge_options *options, const char *output,
                       hdx_job **out, hdx_error *err);

/* Frees the job, which may be NULL, and gives `status`, the result of its work. */
hdx_status hdx_job_end(hdx_job *job, hdx_status status, hdx_error *err);

/* Reads all inputs of a list, which are the three steps below. If there is only one and it is open
   already, `opened` is its file, which stays the caller's, and `format` its format. */
hdx_status hdx_job_load(hdx_job *job, const hdx_inputs *inputs, const hdx_file *opened,
                        hdx_format format, hdx_error *err);

/* Takes the list's binaries, which it borrows until the last step. */
hdx_status hdx_job_begin(hdx_job *job, const hdx_inputs *inputs, hdx_error *err);

/* Reads some inputs, several at a time; their files may be deleted afterwards. A bad one is
   skipped, or noted for the last step, as the failure mode says. */
hdx_status hdx_job_add(hdx_job *job, const hdx_input *inputs, size_t count, hdx_error *err);

hdx_status hdx_job_finish(hdx_job *job, hdx_error *err);

/* Writes the result to `sink`, which leads to `output`, and completes the summary. */
hdx_status hdx_job_write(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err);

/* Instead of that, gives a reader with the caller's hooks, of the kinds in the mask `kinds` that
   had inputs. Its info tells of the inputs, whose format is `format` or not one. */
hdx_status hdx_job_reader(hdx_job *job, uint32_t kinds, const hdx_reader_options *options,
                          hdx_format format, hdx_reader **out, hdx_error *err);

/* Deals with the failure of input number `number`, or of a late one, for which `input` is NULL. It
   gives HDX_OK unless that ends the job at once. */
hdx_status hdx_job_note_bad_input(hdx_job *job, const hdx_input *input, uint64_t number,
                                  const hdx_error *why, hdx_error *err);

/* The failure for the bad inputs so far, or HDX_OK. */
hdx_status hdx_job_check_inputs(const hdx_job *job, hdx_error *err);
