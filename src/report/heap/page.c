/* A heap profile, or two, on the web page. */
#include "report/page/page.h"

#include "report/heap/export.h"
#include "report/heap/page_sites.h"
#include "report/heap/timeline.h"

_Static_assert(1 << HDX_COLD == HDX_CLASS_OF_PART, "the part of a box is its cold share");

typedef struct page {
    hdx_page page;
    hdx_view *view;
    const hdx_page_sides *sides; /* NULL unless it is a comparison */
    hdx_page_sites sites;
} page;

/* `first_chain` is what the page's view calls the first chain of `from`. */
static hdx_status add_samples(page *self, hdx_view *from, uint32_t first_chain, hdx_error *err)
{
    uint32_t chains[HDX_MAX_CHAINS + 1];
    const hdx_stack_sum *read;
    hdx_status status;
    while ((status = hdx_view_next(from, &read, err)) == HDX_OK) {
        const uint32_t count = read->stack.caller_count;
        for (uint32_t i = 0; i <= count; i++)
            chains[i] = first_chain + hdx_stack_chain(&read->stack, count - i);
        hdx_stack_sum sample = *read;
        sample.stack = (hdx_stack){chains[count], count, chains};
        if (self->sides)
            sample.sums.classes = from != self->view ? HDX_CLASS_OF_PART : HDX_CLASS_OF_REST;
        HDX_TRY(hdx_flame_stacks_add(&self->page.stacks, chains, count + 1, &sample.sums, err));
        HDX_TRY(hdx_page_sites_add(&self->sites, &sample, err));
    }
    return hdx_ended(status);
}

static hdx_status describe_frames(hdx_flame_stacks *stacks, const hdx_view *view, hdx_error *err)
{
    stacks->measures = view->measures;
    stacks->chains = &view->catalog->chains;
    stacks->function_of_frame = view->names.of_frame.items;
    stacks->strings = &view->names.strings;
    for (size_t i = 0; i < view->names.list.count; i++) {
        const hdx_name *name = &view->names.list.items[i];
        const hdx_page_function function = {name->label, name->file, name->line, name->mark,
                                            name->is_library};
        HDX_TRY(hdx_vec_push(stacks->env, &stacks->functions, function, err));
    }
    return HDX_OK;
}

static hdx_status gather(page *self, hdx_error *err)
{
    HDX_TRY(add_samples(self, self->view, 0, err));
    if (self->sides) {
        hdx_view *before = self->sides->before;
        uint32_t first_chain;
        HDX_TRY(hdx_view_overlay(self->view, before, &first_chain, err));
        HDX_TRY(add_samples(self, before, first_chain, err));
        self->view->measures &= before->measures;
    }
    HDX_TRY(describe_frames(&self->page.stacks, self->view, err));
    const hdx_page_sides sides = self->sides ? *self->sides : (hdx_page_sides){0};
    return hdx_page_sites_choose(&self->sites, &self->page.stacks, sides.runs_before,
                                 sides.runs_after, err);
}

static void put_profile(page *self, const hdx_view *view)
{
    hdx_page_put_title(&self->page, view->name);
    hdx_json_profile(&self->page.json, view);
}

static void put_overview(page *self)
{
    hdx_json *json = &self->page.json;
    const hdx_report_options *options = &self->page.report->options;
    hdx_json_thresholds(json, "thresholds", options->thresholds);
    hdx_json_text(json, "by", hdx_measures[options->measure].key);
    hdx_json_bool(json, "innermost", options->innermost);
    put_profile(self, self->view);
    if (!self->sides)
        return;
    hdx_json_integer(json, "divided_by", self->sides->runs_after);
    hdx_json_object(json, "before");
    put_profile(self, self->sides->before);
    hdx_json_integer(json, "divided_by", self->sides->runs_before);
    hdx_json_end_object(json);
}

static void put_site(page *self, const hdx_page_site *site)
{
    hdx_json *json = &self->page.json;
    const hdx_place *place = &site->place;
    self->page.text.size = 0;
    hdx_put_location(&self->page.text, place);
    hdx_json_object(json, NULL);
    hdx_json_text(json, "name", place->label);
    hdx_json_integer(json, "number", place->number);
    hdx_json_text(json, "file", place->file);
    hdx_json_text(json, "location", hdx_buffer_text(&self->page.text));
    if (hdx_has_timeline(self->view))
        hdx_json_text(json, "key",
                      hdx_phrase_of("%s %u %u", hdx_guid_text(place->frame.function).text,
                                    place->frame.line_offset, place->frame.column)
                          .text);
    hdx_json_text(json, "class", hdx_class_name(&site->own.all));
    hdx_page_put_sums(&self->page, "amounts", &site->own);
    hdx_page_put_sums(&self->page, "through", &self->sites.through.items[site->line]);
    hdx_json_end_object(json);
}

static void put_sites(page *self)
{
    hdx_json_integer(&self->page.json, "site_count", self->sites.all.rows.count);
    hdx_json_array(&self->page.json, "sites");
    for (size_t i = 0; i < self->sites.list.count; i++)
        put_site(self, &self->sites.list.items[i]);
    hdx_json_end_array(&self->page.json);
}

static hdx_status write_page(page *self, hdx_error *err)
{
    HDX_TRY(gather(self, err));
    HDX_TRY(hdx_page_begin(&self->page, "heap", self->sites.list.count, self->sites.of_frame.items,
                           err));
    put_overview(self);
    put_sites(self);
    return self->sides ? HDX_OK : hdx_timeline_json(&self->page.json, &self->sites.all, err);
}

static hdx_status make_page(hdx_report *report, hdx_view *view, const hdx_page_sides *sides,
                            hdx_error *err)
{
    page self = {.view = view, .sides = sides, .sites.all = hdx_ranking_by_site(view)};
    hdx_page_open(&self.page, report, sides != NULL);
    const hdx_status status = write_page(&self, err);
    hdx_page_sites_free(&self.sites);
    return hdx_page_close(&self.page, status, err);
}

hdx_status hdx_export_page(hdx_report *report, hdx_view *view, hdx_error *err)
{
    return make_page(report, view, NULL, err);
}

hdx_status hdx_compare_on_page(hdx_report *report, const hdx_page_sides *sides, hdx_error *err)
{
    return make_page(report, sides->after, sides, err);
}
