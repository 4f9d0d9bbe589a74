/* The heap's sums and places in tables and in JSON. */
#pragma once

#include "report/heap/view.h"
#include "report/print/grid.h"
#include "report/print/json.h"

/* A cell in the colour of its class. */
void hdx_grid_class(hdx_grid *grid, const hdx_sums *sums);

/* The last two columns of a list of places, and their cells. */
void hdx_grid_place_columns(hdx_grid *grid);
void hdx_grid_place(hdx_grid *grid, hdx_ink ink, const hdx_place *place);

/* A paragraph on the bytes that no total counts, if there are any. `of` follows their size. */
void hdx_put_left_out(hdx_report *report, const hdx_view *view, const char *of);

/* The members of sums, of which those that the profile cannot tell are null. */
void hdx_json_sums(hdx_json *json, const hdx_view *view, const hdx_sums *sums);

/* The members that tell of a whole profile, once it has been read: its runs, traits and totals. */
void hdx_json_profile(hdx_json *json, const hdx_view *view);

/* The members of a place. */
void hdx_json_place(hdx_json *json, const hdx_place *place);

/* An item of an array: the place of a frame, and whether it is inline. */
void hdx_json_frame(hdx_json *json, const hdx_names *names, uint32_t frame);

void hdx_json_thresholds(hdx_json *json, const char *key, const hdx_thresholds *thresholds);

/* hdx_json_begin(), and the thresholds by which the report tells classes. */
void hdx_heap_json_begin(hdx_json *json, hdx_report *report, const char *name,
                         hdx_json_style style);
