/* The .hdx format. format-spec/ is its authority. */
#pragma once

#include "base/file.h"
#include "heap/model/reader.h"
#include "heap/model/writer.h"

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_native_sniff(hdx_bytes head);

/* Takes `file` over, also when it fails. `options` may be NULL. */
hdx_status hdx_native_open(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                           hdx_reader **out, hdx_error *err);

/* Its operations, and the one of them that checks the whole file. */
extern const hdx_reader_ops hdx_native_ops;
hdx_status hdx_native_verify(const hdx_reader *reader, hdx_error *err);

/* The file of a reader from hdx_native_open() as a source, with only the fields in `keep`. The
   reader must outlive the source. */
hdx_status hdx_native_source(const hdx_reader *reader, uint32_t keep, hdx_source **out,
                             hdx_error *err);

uint64_t hdx_native_context_count(const hdx_reader *reader);

/* Has a source from hdx_native_source() give up its catalog. It keeps only what it needs to
   check the contexts. */
hdx_status hdx_native_yield_catalog(hdx_source *source, hdx_catalog *catalog, hdx_error *err);

/* As hdx_native_source(), for just what the records of `guids` hold, at a cost that follows those
   records and not the file. It has no names. GUIDs without a record are ignored. Ordinary contexts
   stay ordinary, so the other functions of their sites have records too, which may be incomplete.
 */
hdx_status hdx_native_subset(const hdx_reader *reader, uint32_t keep, const uint64_t *guids,
                             size_t count, hdx_source **out, hdx_error *err);

hdx_status hdx_native_write(hdx_writing *writing, hdx_error *err);
