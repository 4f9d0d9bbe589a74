/* Writes the web page: the files of page/, which the build joins, around the profile as JSON. */
#include "report/heap/export.h"
#include "report/heap/page_index.h"
#include "report/heap/timeline.h"

#include <page.inc> /* page_head and page_tail */

enum {
    MAX_TITLE_LENGTH = 200
};

typedef struct page {
    hdx_report *report;
    hdx_view *view;
    const hdx_page_sides *sides; /* NULL unless it is a comparison */
    hdx_flame_stacks stacks;
    hdx_flame trees[2]; /* with the library's frames, and without */
    size_t tree_count;
    hdx_page_sites sites;
    hdx_page_index index;
    hdx_json json;
    hdx_buffer text;
} page;

/* `first_chain` is what the page's view calls the first chain of `from`. */
static hdx_status add_samples(page *self, hdx_view *from, uint32_t first_chain, hdx_error *err)
{
    const bool is_before = from != self->view;
    uint32_t callers[HDX_MAX_CHAINS];
    const hdx_sample *read;
    hdx_status status;
    while ((status = hdx_view_next(from, &read, err)) == HDX_OK) {
        hdx_sample sample = *read;
        sample.stack =
            (hdx_stack){first_chain + read->stack.site, read->stack.caller_count, callers};
        for (uint32_t i = 0; i < read->stack.caller_count; i++)
            callers[i] = first_chain + read->stack.callers[i];
        if (self->sides)
            sample.sums.classes = 1 << (is_before ? HDX_COLD : HDX_NOT_COLD);
        HDX_TRY(hdx_flame_stacks_add(&self->stacks, &sample, err));
        HDX_TRY(hdx_page_sites_add(&self->sites, &sample, err));
    }
    return hdx_ended(status);
}

static bool has_library(const hdx_names *names)
{
    for (size_t i = 0; i < names->list.count; i++)
        if (names->list.items[i].is_library)
            return true;
    return false;
}

static hdx_status gather(page *self, hdx_error *err)
{
    HDX_TRY(add_samples(self, self->view, 0, err));
    if (self->sides) {
        hdx_view *before = self->sides->before;
        uint32_t first_chain;
        HDX_TRY(hdx_view_annex(self->view, before, &first_chain, err));
        HDX_TRY(add_samples(self, before, first_chain, err));
        self->view->measures &= before->measures;
    }
    self->tree_count = has_library(&self->view->names) ? 2 : 1;
    for (size_t i = 0; i < self->tree_count; i++)
        HDX_TRY(hdx_flame_build(&self->trees[i], err));
    const hdx_page_sides sides = self->sides ? *self->sides : (hdx_page_sides){0};
    HDX_TRY(hdx_page_sites_choose(&self->sites, &self->stacks, sides.runs_before, sides.runs_after,
                                  err));
    return hdx_page_index_build(&self->index, self->trees, self->tree_count, err);
}

static void put_amounts(page *self, const uint64_t *amounts)
{
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(self->view->measures, measure))
            hdx_json_integer(&self->json, NULL, amounts[measure]);
}

static void put_amount_array(page *self, const char *key, const uint64_t *amounts)
{
    hdx_json_array(&self->json, key);
    put_amounts(self, amounts);
    hdx_json_end_array(&self->json);
}

/* In a comparison, the amounts from before follow those of both. */
static void put_parted(page *self, const hdx_parted_sums *sums)
{
    put_amounts(self, sums->all.of);
    if (self->sides)
        put_amounts(self, sums->cold.of);
}

static void put_parted_array(page *self, const char *key, const hdx_parted_sums *sums)
{
    hdx_json_array(&self->json, key);
    put_parted(self, sums);
    hdx_json_end_array(&self->json);
}

static void put_profile(page *self, const hdx_view *view)
{
    self->text.size = 0;
    hdx_put_printable(&self->text, view->name ? basename(view->name) : "", MAX_TITLE_LENGTH);
    hdx_json_text(&self->json, "title", hdx_buffer_text(&self->text));
    hdx_json_profile(&self->json, view);
}

static void put_before(page *self)
{
    hdx_json_integer(&self->json, "divided_by", self->sides->runs_after);
    hdx_json_object(&self->json, "before");
    put_profile(self, self->sides->before);
    hdx_json_integer(&self->json, "divided_by", self->sides->runs_before);
    hdx_json_end_object(&self->json);
}

static void put_overview(page *self)
{
    hdx_json *json = &self->json;
    const hdx_report_options *options = &self->report->options;
    hdx_json_text(json, "kind", "heap");
    put_profile(self, self->view);
    if (self->sides)
        put_before(self);
    hdx_json_text(json, "by", hdx_measures[options->measure].key);
    hdx_json_bool(json, "filtered", options->focus || options->ignore);
    hdx_json_bool(json, "innermost", options->innermost);
    hdx_json_integer(json, "stacks", self->stacks.list.count);
    hdx_json_integer(json, "most_depth", HDX_MAX_FLAME_DEPTH);
}

/* A box is [how far back its parent is, function], then, unless it has all its
   parent's stacks, its classes and amounts, and if it is mixed, the amounts that are cold. */
static void put_boxes(page *self, const hdx_flame *tree)
{
    hdx_json *json = &self->json;
    const hdx_flame_box *boxes = tree->boxes.items;
    hdx_json_array(json, "boxes");
    for (size_t i = 0; i < tree->boxes.count; i++) {
        const hdx_flame_box *box = &boxes[i];
        const hdx_parted_sums *sums = &box->sums;
        hdx_json_array(json, NULL);
        hdx_json_integer(json, NULL, i - box->parent);
        hdx_json_integer(json, NULL, i ? self->index.of_name.items[box->function] - 1 : 0);
        if (i == 0 || box->count != boxes[box->parent].count) {
            hdx_json_integer(json, NULL, sums->all.classes);
            put_amounts(self, sums->all.of);
            if (sums->cold.contexts && sums->cold.contexts < sums->all.contexts)
                put_amounts(self, sums->cold.of);
        }
        hdx_json_end_array(json);
    }
    hdx_json_end_array(json);
}

static void put_trees(page *self)
{
    hdx_json *json = &self->json;
    size_t boxes_done = 0;
    hdx_json_array(json, "trees");
    for (const hdx_flame *tree = self->trees; tree < self->trees + self->tree_count; tree++) {
        hdx_json_object(json, NULL);
        put_amount_array(self, "least", tree->least);
        hdx_json_integer(json, "merged_stacks", tree->merged_stacks);
        put_amount_array(self, "merged", tree->merged.of);
        put_boxes(self, tree);
        hdx_json_array(json, "contents");
        for (size_t i = 0; i < tree->boxes.count && self->index.is_complete; i++)
            hdx_json_integer(json, NULL, self->index.contents_of_box.items[boxes_done++]);
        hdx_json_end_array(json);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
}

/* A function is [name, file, line, whether it is the library's], and a namesake's mark. Each file
   stands once. */
static hdx_status put_functions(page *self, hdx_set *files, hdx_error *err)
{
    hdx_json *json = &self->json;
    const hdx_names *names = &self->view->names;
    hdx_json_array(json, "functions");
    for (size_t i = 0; i < self->index.functions.count; i++) {
        const hdx_name *name = &names->list.items[self->index.functions.items[i]];
        uint32_t file;
        HDX_TRY(hdx_set_add(self->report->env, files, &name->file, sizeof name->file, &file, err));
        hdx_json_array(json, NULL);
        hdx_json_text(json, NULL, hdx_names_text(names, name->label));
        hdx_json_integer(json, NULL, file);
        hdx_json_integer(json, NULL, name->line);
        hdx_json_integer(json, NULL, name->is_library);
        if (name->mark)
            hdx_json_integer(json, NULL, name->mark);
        hdx_json_end_array(json);
    }
    hdx_json_end_array(json);
    hdx_json_array(json, "files");
    for (uint32_t i = 0; i < hdx_set_count(files); i++)
        hdx_json_text(json, NULL, hdx_names_text(names, hdx_set_array(files, uint32_t)[i]));
    hdx_json_end_array(json);
    return HDX_OK;
}

/* A set is the steps from one of its terms to the next, after its amounts if it has any. */
static void put_sets(page *self, const char *key, const hdx_set *sets, const hdx_parted_sums *sums)
{
    hdx_json_array(&self->json, key);
    for (uint32_t id = 0; id < hdx_set_count(sets); id++) {
        const hdx_bytes set = hdx_set_member(sets, id);
        const uint32_t *terms = (const uint32_t *)(const void *)set.data;
        hdx_json_array(&self->json, NULL);
        if (sums)
            put_parted(self, &sums[id]);
        for (size_t i = 0; i < set.size / sizeof *terms; i++)
            hdx_json_integer(&self->json, NULL, terms[i] - (i ? terms[i - 1] : 0));
        hdx_json_end_array(&self->json);
    }
    hdx_json_end_array(&self->json);
}

static void put_index(page *self)
{
    const hdx_page_index *index = &self->index;
    hdx_json_bool(&self->json, "has_index", index->is_complete);
    put_sets(self, "groups", &index->groups, index->group_sums.items);
    put_sets(self, "contents", &index->contents, NULL);
}

static void put_site(page *self, const hdx_page_site *site)
{
    hdx_json *json = &self->json;
    const hdx_place *place = &site->place;
    self->text.size = 0;
    hdx_put_location(&self->text, place);
    hdx_json_object(json, NULL);
    hdx_json_text(json, "name", place->label);
    hdx_json_integer(json, "number", place->number);
    hdx_json_text(json, "file", place->file);
    hdx_json_text(json, "location", hdx_buffer_text(&self->text));
    if (hdx_has_timeline(self->view))
        hdx_json_text(json, "key",
                      hdx_phrase_of("%s %u %u", hdx_guid_text(place->frame.function).text,
                                    place->frame.line_offset, place->frame.column)
                          .text);
    hdx_json_text(json, "class", hdx_class_name(&site->own.all));
    put_parted_array(self, "amounts", &site->own);
    put_parted_array(self, "through", &self->sites.through.items[site->line]);
    hdx_json_end_object(json);
}

static void put_sites(page *self)
{
    hdx_json_integer(&self->json, "site_count", self->sites.all.rows.count);
    hdx_json_array(&self->json, "sites");
    for (size_t i = 0; i < self->sites.list.count; i++)
        put_site(self, &self->sites.list.items[i]);
    hdx_json_end_array(&self->json);
}

static hdx_status write_page(page *self, hdx_error *err)
{
    HDX_TRY(gather(self, err));
    hdx_put_bytes(self->report->out, page_head, sizeof page_head);
    hdx_heap_json_begin(&self->json, self->report, "page", HDX_JSON_IN_HTML);
    put_overview(self);
    put_trees(self);
    hdx_set files = {0};
    hdx_status status = put_functions(self, &files, err);
    hdx_set_free(self->report->env, &files);
    put_index(self);
    put_sites(self);
    if (status == HDX_OK && !self->sides)
        status = hdx_timeline_json(&self->json, &self->sites.all, err);
    hdx_json_end(&self->json);
    hdx_put_bytes(self->report->out, page_tail, sizeof page_tail);
    return status == HDX_OK ? hdx_buffer_check(&self->text, err) : status;
}

static hdx_status make_page(hdx_report *report, hdx_view *view, const hdx_page_sides *sides,
                            hdx_error *err)
{
    page self = {
        .report = report,
        .view = view,
        .sides = sides,
        .stacks.view = view,
        .trees = {{.stacks = &self.stacks}, {.stacks = &self.stacks, .hides_library = true}},
        .sites.all = hdx_ranking_by_site(view),
        .index = {.stacks = &self.stacks, .sites = &self.sites},
        .text.env = report->env};
    const hdx_status status = write_page(&self, err);
    hdx_page_index_free(&self.index);
    hdx_page_sites_free(&self.sites);
    for (size_t i = 0; i < HDX_COUNT_OF(self.trees); i++)
        hdx_flame_free(&self.trees[i]);
    hdx_flame_stacks_free(&self.stacks);
    hdx_buffer_free(&self.text);
    return status;
}

hdx_status hdx_export_page(hdx_report *report, hdx_view *view, hdx_error *err)
{
    return make_page(report, view, NULL, err);
}

hdx_status hdx_compare_on_page(hdx_report *report, const hdx_page_sides *sides, hdx_error *err)
{
    return make_page(report, sides->after, sides, err);
}
