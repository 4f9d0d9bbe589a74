/* Writes the web page: the files of this folder, which the build joins, around a profile as JSON.
   A kind of profile fills `stacks`, begins the page, and adds the members that its script wants. */
#pragma once

#include "report/page/index.h"
#include "report/print/json.h"

/* An open one must not move. */
typedef struct hdx_page {
    hdx_report *report;
    bool is_comparison;
    hdx_flame_stacks stacks;
    hdx_flame trees[2]; /* with the library's frames, and without */
    size_t tree_count;
    hdx_page_index index;
    hdx_json json;
    hdx_buffer text; /* for anyone's passing use */
} hdx_page;

void hdx_page_open(hdx_page *self, hdx_report *report, bool is_comparison);

/* Writes the graph. A site is a row of the table: see hdx_page_index. */
hdx_status hdx_page_begin(hdx_page *self, const char *kind, size_t site_count,
                          const uint32_t *site_of_frame, hdx_error *err);

static inline const char *hdx_page_string(const hdx_page *self, uint32_t id)
{
    return (const char *)hdx_set_member(self->stacks.strings, id).data;
}

/* Members. `path` may be NULL. */
void hdx_page_put_title(hdx_page *self, const char *path);
void hdx_page_put_sums(hdx_page *self, const char *key, const hdx_parted_sums *sums);

/* Ends the page, and gives the overall result. */
hdx_status hdx_page_close(hdx_page *self, hdx_status status, hdx_error *err);
