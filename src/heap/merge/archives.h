/* The .hdx inputs of a job. They are in order already, so they pass the collector by. A few stay
   open, and are read only while the output is written; the others wait on tapes. */
#pragma once

#include "base/file.h"
#include "heap/collect/collector.h"
#include "heap/model/reader.h"
#include "heap/model/source.h"
#include "spool/spool.h"

#include <stdatomic.h>

/* All zeros is a closed one. */
typedef struct hdx_archive_input {
    hdx_catalog catalog; /* until it is committed */
    uint64_t context_count;
    uint64_t weight;
    size_t number; /* the collector's for it */

    hdx_reader *reader;
    hdx_source *source; /* NULL if the contexts are on the tape */
    hdx_tape contexts;
    hdx_tape chain_ids; /* in the job's catalog; empty if they are those of the sorted one */
} hdx_archive_input;

/* Set the first four members, and zero the rest. */
typedef struct hdx_archives {
    const hdx_env *env;
    hdx_spool *spool;
    uint32_t keep;
    bool may_fail_late; /* no input will be skipped, so none need be read to its end first */

    atomic_uint open_count;
    HDX_VEC(hdx_archive_input) list;
    uint64_t context_count;
} hdx_archives;

/* Several threads may call this. After any result, `input` is to be closed. */
hdx_status hdx_archive_input_open(hdx_archives *archives, const hdx_env *env, const hdx_file *file,
                                  uint64_t weight, hdx_archive_input *input, hdx_error *err);
void hdx_archive_input_close(const hdx_archives *archives, hdx_archive_input *input);

/* Moves the input's catalog into the collector, and its contexts into `archives`. */
hdx_status hdx_archives_commit(hdx_archives *archives, hdx_archive_input *input,
                               hdx_collector *collector, hdx_error *err);

/* Checks archive number `index` if it has stayed open, and so has not been read to its end. */
hdx_status hdx_archives_verify(const hdx_archives *archives, size_t index, hdx_error *err);

hdx_status hdx_archives_spill(hdx_archives *archives, hdx_error *err);

/* Moves the contexts of all archives into the collector, for when they must be changed. */
hdx_status hdx_archives_pour(hdx_archives *archives, hdx_collector *collector, hdx_error *err);

/* The union of all archives and `others`, whose catalog is the one that they were committed to,
   with its chains renumbered by `chain_ids`. It takes `others` over, also when it fails. */
hdx_status hdx_archives_unite(hdx_archives *archives, hdx_source *others,
                              const hdx_u32_vec *chain_ids, hdx_source **out, hdx_error *err);

/* Close the union first. */
void hdx_archives_free(hdx_archives *archives);
