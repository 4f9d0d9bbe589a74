/* All of a binary file but its functions. Once it is open, threads may share it. */
#pragma once

#include "samples/binary/content.h"
#include "samples/model/names.h"
#include "samples/model/summary.h"

/* Functions refer to their contexts by *key index*: into the contexts if the file has them, and
   else into the names. */
typedef struct hdx_samples_tables {
    const hdx_env *env;
    const hdx_file *file;
    uint32_t version;
    uint32_t flags;
    HDX_VEC(hdx_samples_section) sections; /* none in the plain format */
    bool has_summary;
    hdx_samples_totals totals;

    hdx_u32_vec names; /* the number of each */
    hdx_samples_nodes frames;
    hdx_u64_vec context_ends; /* in `frames` */
    HDX_VEC(hdx_samples_content) functions;

    hdx_samples_content metadata;
    hdx_u64_vec metadata_offsets; /* by key index; 0 for none */
} hdx_samples_tables;

/* The second also takes the magic numbers of formats that are then refused. */
bool hdx_samples_sniff_plain(hdx_bytes head);
bool hdx_samples_sniff_binary(hdx_bytes head);

/* Takes its arguments as an hdx_samples_open_fn. After any result, it is to be closed. */
hdx_status hdx_samples_tables_open(const hdx_env *env, const hdx_file *file,
                                   hdx_samples_names *names, hdx_set *symbols,
                                   hdx_samples_tables *tables, hdx_error *err);
void hdx_samples_tables_close(hdx_samples_tables *tables);

static inline size_t hdx_samples_key_count(const hdx_samples_tables *tables)
{
    return tables->flags & HDX_SAMPLES_CONTEXTS ? tables->context_ends.count : tables->names.count;
}

/* The number of the name with an index that was read from `in`. */
static inline uint32_t hdx_samples_name_at(hdx_scanner *in, const hdx_samples_tables *tables,
                                           uint64_t index)
{
    if (index < tables->names.count)
        return tables->names.items[index];
    hdx_scan_fail(in, "a name is not in the table");
    return 0;
}

static inline uint32_t hdx_samples_scan_name(hdx_scanner *in, const hdx_samples_tables *tables)
{
    return hdx_samples_name_at(in, tables, hdx_scan_varint(in));
}

static inline uint64_t hdx_samples_check_place(hdx_scanner *in, uint64_t line,
                                               uint64_t discriminator)
{
    if (line <= HDX_SAMPLES_MAX_LINE && discriminator <= UINT32_MAX)
        return hdx_place(line, discriminator);
    hdx_scan_fail(in, "a line or discriminator is too large");
    return 0;
}

static inline uint64_t hdx_samples_scan_place(hdx_scanner *in)
{
    const uint64_t line = hdx_scan_varint(in);
    return hdx_samples_check_place(in, line, hdx_scan_varint(in));
}

/* Reads a key index, and makes `function` one of that context without samples. */
hdx_status hdx_samples_scan_key(hdx_scanner *in, const hdx_samples_tables *tables,
                                hdx_samples_function *function, uint64_t *key_index,
                                hdx_error *err);

/* Reads a body's checksum and attributes, as far as the file has such. */
void hdx_samples_scan_annotations(hdx_scanner *in, const hdx_samples_tables *tables,
                                  hdx_samples_node *body);

/* Reads what follows a key index in the metadata, into the root of `function` and new bodies. */
hdx_status hdx_samples_scan_metadata(hdx_scanner *in, const hdx_samples_tables *tables,
                                     hdx_samples_function *function, hdx_error *err);
