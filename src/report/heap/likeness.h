/* Keeps the rows of one table from looking the same. Every row's place is noted first, and spelled
   afterwards: instances of one template are numbered, and calls on one line get their columns. */
#pragma once

#include "report/heap/names.h"

/* `(hdx_likeness){.text.env = env}` is an empty one. */
typedef struct hdx_likeness {
    hdx_buffer text;
    hdx_set looks;         /* a label and a location */
    hdx_u32_vec functions; /* how many have each look */
    hdx_set instances;     /* a look and a GUID */
    HDX_VEC(struct hdx_instance) of_instance;
} hdx_likeness;

void hdx_likeness_free(hdx_likeness *likeness);

hdx_status hdx_likeness_note(hdx_likeness *likeness, const hdx_place *place, hdx_error *err);

/* Sets `number` and `shows_column` of a place, if it was noted. */
void hdx_likeness_tell_apart(hdx_likeness *likeness, hdx_place *place);
