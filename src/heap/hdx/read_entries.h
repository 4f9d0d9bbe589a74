/* Parses the entries of an archive's lists: strings, build ids and data. Each number that comes
   out names something that exists. */
#pragma once

#include "heap/hdx/read_pager.h"
#include "heap/model/catalog.h"

typedef struct hdx_stored_datum {
    hdx_datum datum;
    uint64_t access_count;
    HDX_VEC(hdx_datum_location) locations;
} hdx_stored_datum;

/* Appends the string and a NUL to `text`. */
hdx_status hdx_read_string(hdx_pager *pager, uint64_t number, hdx_buffer *text, hdx_error *err);

/* Gives the number of the string that spells build id `number`. */
hdx_status hdx_read_build_id(hdx_pager *pager, uint64_t number, uint32_t *string, hdx_error *err);

/* Turns a build id's string into bytes in `room`. */
hdx_status hdx_parse_build_id(const hdx_pager *pager, const char *text,
                              uint8_t room[HDX_MAX_BUILD_ID_LENGTH], hdx_build_id *build_id,
                              hdx_error *err);

/* Reuses the locations of `datum`, which the caller frees. */
hdx_status hdx_read_datum(hdx_pager *pager, uint64_t number, hdx_stored_datum *datum,
                          hdx_error *err);
