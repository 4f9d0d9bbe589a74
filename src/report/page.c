/* Writes the web page: the files of page/, which the build joins, around the profile as JSON. */
#include "report/export.h"
#include "report/flame.h"
#include "report/ranking.h"

#include <page.inc> /* page_head and page_tail */

enum {
    MAX_SITES = 1000,
    MAX_TITLE_LENGTH = 200
};

typedef struct page {
    hdx_report *report;
    hdx_flame flame;
    hdx_ranking sites;
    hdx_json json;
    hdx_set shown; /* the functions of the boxes: places in the view's names */
    hdx_buffer text;
} page;

static hdx_status gather(page *self, hdx_error *err)
{
    const hdx_sample *sample;
    hdx_status status;
    while ((status = hdx_view_next(&self->report->view, &sample, err)) == HDX_OK) {
        HDX_TRY(hdx_flame_add(&self->flame, sample, err));
        HDX_TRY(hdx_ranking_add(&self->sites, sample, err));
    }
    HDX_TRY(hdx_ended(status));
    hdx_ranking_sort(&self->sites);
    return hdx_flame_build(&self->flame, err);
}

static void put_title(page *self)
{
    const char *name = self->report->view.name ? self->report->view.name : "";
    const char *slash = strrchr(name, '/');
    hdx_put_printable(&self->text, slash ? slash + 1 : name, MAX_TITLE_LENGTH);
    hdx_json_text(&self->json, "title", hdx_buffer_text(&self->text));
}

static void put_overview(page *self)
{
    hdx_json *json = &self->json;
    const hdx_report_options *options = &self->report->options;
    put_title(self);
    hdx_json_profile(json, &self->report->view);
    hdx_json_text(json, "by", hdx_measures[options->measure].key);
    hdx_json_bool(json, "filtered", options->focus || options->ignore);
    hdx_json_bool(json, "innermost", options->innermost);
    hdx_json_integer(json, "stacks", self->flame.stacks.count);
    hdx_json_object(json, "merged");
    hdx_json_integer(json, "least", self->flame.least);
    hdx_json_integer(json, "depth", HDX_MAX_FLAME_DEPTH);
    hdx_json_integer(json, "stacks", self->flame.merged_stacks);
    hdx_json_integer(json, "amount", self->flame.merged_amount);
    hdx_json_end_object(json);
}

/* Each box but the root is [parent, function, amount, bytes, cold bytes, classes]. */
static hdx_status put_boxes(page *self, hdx_error *err)
{
    hdx_json_array(&self->json, "boxes");
    for (size_t i = 1; i < self->flame.boxes.count; i++) {
        const hdx_flame_box *box = &self->flame.boxes.items[i];
        uint32_t function;
        HDX_TRY(hdx_set_add(self->report->env, &self->shown, &box->function, sizeof box->function,
                            &function, err));
        const uint64_t members[] = {box->parent,
                                    function,
                                    box->sums.of[self->report->options.measure],
                                    box->sums.of[HDX_MEASURE_BYTES],
                                    box->sums.of[HDX_MEASURE_COLD_BYTES],
                                    box->sums.classes};
        hdx_json_array(&self->json, NULL);
        for (size_t k = 0; k < HDX_COUNT_OF(members); k++)
            hdx_json_integer(&self->json, NULL, members[k]);
        hdx_json_end_array(&self->json);
    }
    hdx_json_end_array(&self->json);
    return HDX_OK;
}

static void put_place(page *self, const hdx_place *place)
{
    self->text.size = 0;
    hdx_put_location(&self->text, place);
    hdx_json_text(&self->json, "name", place->label);
    hdx_json_text(&self->json, "location", hdx_buffer_text(&self->text));
}

static void put_functions(page *self)
{
    const hdx_names *names = &self->report->view.names;
    hdx_json_array(&self->json, "functions");
    for (uint32_t i = 0; i < hdx_set_count(&self->shown); i++) {
        const hdx_name *name = &names->list.items[hdx_set_array(&self->shown, uint32_t)[i]];
        const hdx_place place = hdx_place_of_name(names, name);
        hdx_json_object(&self->json, NULL);
        put_place(self, &place);
        hdx_json_bool(&self->json, "library", name->is_library);
        hdx_json_end_object(&self->json);
    }
    hdx_json_end_array(&self->json);
}

static void put_sites(page *self)
{
    hdx_json_integer(&self->json, "site_count", self->sites.rows.count);
    hdx_json_array(&self->json, "sites");
    for (size_t i = 0; i < HDX_MIN(self->sites.rows.count, MAX_SITES); i++) {
        const hdx_row *row = &self->sites.rows.items[i];
        const hdx_place place = hdx_row_place(&self->sites, row);
        hdx_json_object(&self->json, NULL);
        put_place(self, &place);
        hdx_json_sums(&self->json, &self->report->view, &row->sums);
        hdx_json_end_object(&self->json);
    }
    hdx_json_end_array(&self->json);
}

static hdx_status write_page(page *self, hdx_error *err)
{
    HDX_TRY(gather(self, err));
    hdx_put_bytes(self->report->out, page_head, sizeof page_head);
    hdx_json_begin(&self->json, self->report, "page", HDX_JSON_IN_HTML);
    put_overview(self);
    const hdx_status status = put_boxes(self, err);
    put_functions(self);
    put_sites(self);
    hdx_json_end(&self->json);
    hdx_put_bytes(self->report->out, page_tail, sizeof page_tail);
    return status == HDX_OK ? hdx_buffer_check(&self->text, err) : status;
}

hdx_status hdx_export_page(hdx_report *report, hdx_error *err)
{
    page self = {.report = report,
                 .flame.view = &report->view,
                 .sites = {.view = &report->view, .grouping = HDX_GROUP_BY_SITE},
                 .text.env = report->env};
    const hdx_status status = write_page(&self, err);
    hdx_flame_free(&self.flame);
    hdx_ranking_free(&self.sites);
    hdx_set_free(report->env, &self.shown);
    hdx_buffer_free(&self.text);
    return status;
}
