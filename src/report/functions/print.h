/* Lists of functions, as tables and in JSON. */
#pragma once

#include "report/functions/label.h"
#include "report/functions/rows.h"
#include "report/print/grid.h"

/* What the reports on functions share. */
typedef struct hdx_listing {
    hdx_report *report;
    hdx_function_source *source;
    hdx_amount by;
    hdx_labeller labeller;
    hdx_buffer text;
    hdx_json json;

    /* Of the table at hand: the names that it shows, and how often each. */
    hdx_grid grid;
    hdx_set looks;
    hdx_u32_vec look_counts;
} hdx_listing;

/* After any result, it is to be closed, which gives the overall result. */
hdx_status hdx_listing_open(hdx_listing *self, hdx_report *report, hdx_function_source *source,
                            hdx_error *err);
hdx_status hdx_listing_close(hdx_listing *self, hdx_status status, hdx_error *err);

/* Prints one row, whose data is given back as it was offered. */
typedef hdx_status (*hdx_row_printer)(hdx_listing *self, hdx_function_name name, void *data,
                                      hdx_error *err);

/* Fills the grid, whose columns were added, and prints it unless there are no rows. `room` takes
   the data of a row. */
hdx_status hdx_list_as_table(hdx_listing *self, hdx_rows *rows, hdx_row_printer print, void *room,
                             size_t size, hdx_error *err);

/* The member `key`, which has an object for each row. */
hdx_status hdx_list_as_json(hdx_listing *self, const char *key, hdx_rows *rows,
                            hdx_row_printer print, void *room, size_t size, hdx_error *err);

/* The two columns of a name, and its cells. A name that the table has shown gets a number. */
void hdx_list_name_columns(hdx_listing *self);
hdx_status hdx_list_name(hdx_listing *self, hdx_function_name name, hdx_error *err);

void hdx_list_heat(hdx_listing *self, hdx_heat heat);

/* Opens the JSON of the report `name`. hdx_json_end() closes it. */
void hdx_list_json_begin(hdx_listing *self, const char *name, hdx_json_style style);

/* Members. */
void hdx_list_json_name(hdx_listing *self, hdx_function_name name);
void hdx_json_figures(hdx_json *json, const hdx_function_source *source,
                      const hdx_figures *figures);
void hdx_json_function_totals(hdx_json *json, const hdx_function_source *source,
                              const hdx_function_totals *totals);
void hdx_json_heat_thresholds(hdx_json *json, const hdx_function_source *source);

/* "counts", "samples", "entries" and the like. */
const char *hdx_unit_of(const hdx_function_source *source, hdx_amount amount);
