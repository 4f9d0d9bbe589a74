/* Prints a profile as the text that llvm-profdata 22 reads: YAML, or that of counters or samples.
 */
#ifndef HEAPDEX_SHOW_H
#define HEAPDEX_SHOW_H

#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_show_options {
    size_t size;
    const uint64_t *function; /* a GUID: print only its record, with the names of all frames */

    /* Print the counters, and not the heap profile. One without a heap profile always does. */
    bool counters;

    /* For counters or samples: the name as it is stored, in place of `function`. If there is no
       such record, of any kind: those of all functions that reports show by this name. */
    const char *function_name;
} hdx_show_options;

/* Writes a heap profile as it reads, in the memory of a cursor; function names become comments, and
   access histograms are left out. Counters are sorted by name first. Gives HDX_NOT_FOUND, having
   written nothing, if the function that was asked for has no record. `options` may be NULL. */
HDX_API hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                            const hdx_show_options *options, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
