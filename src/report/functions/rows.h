/* The rows of a list, which come in any order and are read by falling rank, and then by name. It
   holds few more than the report will list, and spills those if they are many. */
#pragma once

#include "report/functions/source.h"
#include "spool/sorter.h"

/* All zeros is a closed one. */
typedef struct hdx_rows {
    const hdx_env *env;
    uint64_t limit;
    uint64_t count; /* of all that were offered */
    uint64_t taken;
    uint64_t least_rank; /* of a row that may still be listed */
    hdx_u64_vec ranks;   /* of those that were kept lately */
    hdx_spool *spool;
    hdx_sorter *sorter;
    hdx_feed feed;
} hdx_rows;

/* After any result, they are to be closed. */
hdx_status hdx_rows_open(hdx_rows *rows, const hdx_report *report, hdx_error *err);
void hdx_rows_close(hdx_rows *rows);

/* `data` is a struct of the caller's, of one size for all rows. */
hdx_status hdx_rows_offer(hdx_rows *rows, uint64_t rank, hdx_function_name name, const void *data,
                          size_t size, hdx_error *err);

/* Gives the next row that is to be listed, or HDX_END. The name is valid until the next call. */
hdx_status hdx_rows_next(hdx_rows *rows, hdx_function_name *name, void *data, size_t size,
                         hdx_error *err);
