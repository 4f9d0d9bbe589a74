/* The records of one file of counters as they lie: in its order, and not added up. */
#pragma once

#include "input/inputs.h"

#include <heapdex/counters.h>

/* What a listing keeps in memory of what grows with a file, before it goes to a scratch file. */
#define HDX_RECORDS_SPOOL_SIZE (2 * HDX_MIB)

typedef struct hdx_records hdx_records;

/* Of the list's first profile. With `is_bare`, a record may lack its name and its sites, and there
   are no traces, so that even a raw file takes little memory. */
hdx_status hdx_records_open(const hdx_inputs *inputs, bool is_bare, hdx_records **out,
                            hdx_error *err);
void hdx_records_close(hdx_records *records);

typedef hdx_status (*hdx_record_visitor)(void *context, const hdx_pgo_record *record,
                                         hdx_error *err);

/* It may be called again. */
hdx_status hdx_records_visit(hdx_records *records, hdx_record_visitor visit, void *context,
                             hdx_error *err);

/* These are known from the first record on: the format, the HDX_PGO_ bits, and the version,
   which in a raw file includes those bits. */
hdx_format hdx_records_format(const hdx_records *records);
uint64_t hdx_records_kind(const hdx_records *records);
uint64_t hdx_records_version(const hdx_records *records);

/* Bare records know only the names that were asked for here, all before the first is needed. */
hdx_status hdx_records_ask_name(hdx_records *records, uint64_t guid, hdx_error *err);

/* The name of a function or a vtable, or "". It is valid until the next call. */
hdx_status hdx_records_name(hdx_records *records, uint64_t guid, const char **name, hdx_error *err);

/* It may visit the records, if nobody has. They are valid as long as `records`. */
hdx_status hdx_records_extras(hdx_records *records, const hdx_pgo_extras **extras, hdx_error *err);

/* For look-ups in the sum of the records. It is valid as long as `records`. */
hdx_status hdx_records_cursor(hdx_records *records, hdx_pgo_cursor **cursor, hdx_error *err);

/* Whether a record is of those that were asked for: the context-sensitive ones, or the others. */
static inline bool hdx_records_admit(const hdx_records *records, const hdx_pgo_record *record,
                                     bool context_sensitive)
{
    return !(hdx_records_kind(records) & HDX_PGO_IR) ||
           (record->hash >> 60 & 1) == context_sensitive;
}
