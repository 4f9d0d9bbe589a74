/* Keeps the rows of one table from looking the same. Every row's place is noted first, and spelled
   afterwards: instances of one template are numbered, and calls on one line get their columns. */
#pragma once

#include "report/heap/names.h"

/* `(hdx_disambiguator){.text.env = env}` is an empty one. */
typedef struct hdx_disambiguator {
    hdx_buffer text;

    /* Of all functions. */
    hdx_set families; /* a label and a file's name */
    hdx_u32_vec family_sizes;
    hdx_set functions;   /* a GUID and a mark */
    hdx_u32_vec numbers; /* of each within its family, from 1 */

    /* Of the rows. */
    hdx_set looks;          /* a label and a location */
    hdx_u32_vec look_sizes; /* how many functions have each */
    hdx_set instances;      /* a look, a GUID and a mark */
    HDX_VEC(struct hdx_instance) of_instance;
} hdx_disambiguator;

void hdx_disambiguator_free(hdx_disambiguator *disambiguator);

/* Numbers the functions of a profile that have no number yet. A number thus depends neither on the
   rows nor on their order, and names the same function in every report. */
hdx_status hdx_disambiguator_number(hdx_disambiguator *disambiguator, const hdx_names *names,
                                    hdx_error *err);

hdx_status hdx_disambiguator_note(hdx_disambiguator *disambiguator, const hdx_place *place,
                                  hdx_error *err);

/* Sets `number` and `shows_column` of a place, if it was noted. */
void hdx_disambiguator_tell_apart(hdx_disambiguator *disambiguator, hdx_place *place);
