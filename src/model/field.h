/* The one table of counter fields. Readers, writers, the merger and the reports loop over it. */
#pragma once

#include "base/bytes.h"

#include <heapdex/profile.h>

typedef enum hdx_fold_rule {
    HDX_FOLD_SUM, /* these are also the fields that a weight multiplies */
    HDX_FOLD_MIN,
    HDX_FOLD_MAX
} hdx_fold_rule;

typedef struct hdx_field_info {
    const char *name;
    uint8_t width; /* in LLVM's formats, in bytes */
    hdx_fold_rule rule;
} hdx_field_info;

enum {
    HDX_LAST_FIELD = HDX_ACCESS_HISTOGRAM_SIZE
};

/* Indexed by hdx_field, which is also LLVM's id. */
extern const hdx_field_info hdx_fields[HDX_LAST_FIELD + 1];

/* Removes the lowest field from a mask and gives it, or 0 when none is left:
       for (hdx_field field; (field = hdx_take_field(&mask));) */
static inline hdx_field hdx_take_field(uint32_t *mask)
{
    const uint32_t fields = *mask & ~HDX_FIELDS_HISTOGRAM;
    *mask = fields & (fields - 1);
    return (hdx_field)(fields ? __builtin_ctz(fields) : 0);
}

/* The field with LLVM's name `name`, or 0. */
hdx_field hdx_field_named(hdx_bytes name);
