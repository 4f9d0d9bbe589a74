/* Writes the web page: the files of page/, which the build joins, around the profile as JSON. */
#include "report/heap/export.h"
#include "report/heap/page_index.h"
#include "report/heap/ranking.h"
#include "report/heap/timeline.h"

#include <page.inc> /* page_head and page_tail */

enum {
    MAX_SITES = 1000, /* by each measure */
    MAX_TITLE_LENGTH = 200
};

typedef struct page {
    hdx_report *report;
    hdx_view *view;
    const hdx_page_sides *sides; /* NULL unless it is a comparison */
    hdx_ranking sites_before;
    hdx_flame flame;
    hdx_page_index index;
    hdx_ranking sites;
    size_t site_count;
    hdx_likeness likeness;
    hdx_json json;
    hdx_buffer text;

    /* The sites' locations, with the sums of the stacks that pass through each. */
    hdx_set locations;
    hdx_parted_sums *through;
} page;

static const char *location_of(page *self, const hdx_place *place)
{
    self->text.size = 0;
    hdx_put_location(&self->text, place);
    return hdx_buffer_text(&self->text);
}

static uint32_t find_location(page *self, uint32_t frame)
{
    const hdx_place place = hdx_place_of_frame(&self->view->names, frame);
    const char *text = location_of(self, &place);
    return hdx_set_find(&self->locations, text, strlen(text));
}

/* `of_frame` has room for the location of each frame, and then for the last stack of each. */
static void sum_locations(page *self, uint32_t *of_frame, uint32_t frames)
{
    uint32_t *last_stack = of_frame + frames;
    for (uint32_t frame = 0; frame < frames; frame++)
        of_frame[frame] = find_location(self, frame);
    for (uint32_t id = 0; id < self->flame.stacks.count; id++) {
        const hdx_flame_stack *stack = &self->flame.stacks.items[id];
        hdx_frame_walk walk = hdx_walk_outwards(self->view->catalog, stack->walk.stack);
        for (uint32_t frame; (frame = hdx_walk_next(&walk)) != HDX_NO_ID;) {
            const uint32_t at = of_frame[frame];
            if (at == HDX_NO_ID || last_stack[at] == id + 1)
                continue;
            last_stack[at] = id + 1;
            hdx_parted_add(&self->through[at], &stack->sums);
        }
    }
}

static hdx_status locate_sites(page *self, hdx_error *err)
{
    const hdx_env *env = self->report->env;
    for (size_t i = 0; i < self->sites.rows.count; i++) {
        const hdx_place place = hdx_row_place(&self->sites, &self->sites.rows.items[i]);
        const char *text = location_of(self, &place);
        HDX_TRY(hdx_set_add(env, &self->locations, text, strlen(text), NULL, err));
        HDX_TRY(hdx_likeness_note(&self->likeness, &place, err));
    }
    const uint32_t frames = hdx_set_count(&self->view->catalog->frames);
    const size_t count = hdx_set_count(&self->locations);
    self->through = hdx_new_array(env, hdx_parted_sums, count);
    uint32_t *room = self->through ? hdx_new_array(env, uint32_t, frames + count) : NULL;
    if (!room)
        return hdx_fail_memory(err);
    sum_locations(self, room, frames);
    hdx_free(env, room);
    return hdx_buffer_check(&self->text, err);
}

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
        HDX_TRY(hdx_flame_add(&self->flame, &sample, err));
        HDX_TRY(hdx_ranking_add(&self->sites, &sample, err));
        if (is_before)
            HDX_TRY(hdx_ranking_add(&self->sites_before, &sample, err));
    }
    return hdx_ended(status);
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
    self->site_count = self->sites.rows.count;
    hdx_ranking_keep_leaders(&self->sites, MAX_SITES);
    HDX_TRY(hdx_flame_build(&self->flame, err));
    HDX_TRY(hdx_page_index_build(&self->index, err));
    return locate_sites(self, err);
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
    put_profile(self, self->view);
    if (self->sides)
        put_before(self);
    hdx_json_text(json, "by", hdx_measures[options->measure].key);
    hdx_json_bool(json, "filtered", options->focus || options->ignore);
    hdx_json_bool(json, "innermost", options->innermost);
    hdx_json_integer(json, "stacks", self->flame.stacks.count);
    hdx_json_object(json, "merged");
    put_amount_array(self, "least", self->flame.least);
    hdx_json_integer(json, "depth", HDX_MAX_FLAME_DEPTH);
    hdx_json_integer(json, "stacks", self->flame.merged_stacks);
    put_amount_array(self, "amounts", self->flame.merged.of);
    hdx_json_end_object(json);
}

/* A box is [how far its parent is past the last box's, function], then, unless it has all its
   parent's stacks, its classes and amounts, and if it is mixed, the amounts that are cold. */
static void put_boxes(page *self)
{
    hdx_json *json = &self->json;
    const hdx_flame_box *boxes = self->flame.boxes.items;
    hdx_json_array(json, "boxes");
    for (size_t i = 0; i < self->flame.boxes.count; i++) {
        const hdx_flame_box *box = &boxes[i];
        hdx_json_array(json, NULL);
        hdx_json_integer(json, NULL, i ? box->parent - box[-1].parent : 0);
        hdx_json_integer(json, NULL, i ? self->index.of_name.items[box->function] - 1 : 0);
        if (i == 0 || box->sums.contexts != boxes[box->parent].sums.contexts) {
            hdx_json_integer(json, NULL, box->sums.classes);
            put_amounts(self, box->sums.of);
            if (box->cold.contexts && box->cold.contexts < box->sums.contexts)
                put_amounts(self, box->cold.of);
        }
        hdx_json_end_array(json);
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

/* A set is the steps from one of its functions to the next, after its amounts if it has any. */
static void put_sets(page *self, const char *key, const hdx_set *sets, const hdx_parted_sums *sums)
{
    hdx_json_array(&self->json, key);
    for (uint32_t id = 0; id < hdx_set_count(sets); id++) {
        const hdx_bytes set = hdx_set_member(sets, id);
        const uint32_t *functions = (const uint32_t *)(const void *)set.data;
        hdx_json_array(&self->json, NULL);
        if (sums)
            put_parted(self, &sums[id]);
        for (size_t i = 0; i < set.size / sizeof *functions; i++)
            hdx_json_integer(&self->json, NULL, functions[i] - (i ? functions[i - 1] : 0));
        hdx_json_end_array(&self->json);
    }
    hdx_json_end_array(&self->json);
}

static void put_index(page *self)
{
    const hdx_page_index *index = &self->index;
    hdx_json_bool(&self->json, "search_is_exact", index->is_complete);
    put_sets(self, "groups", &index->groups, index->group_sums.items);
    put_sets(self, "tails", &index->tails, NULL);
    hdx_json_array(&self->json, "tail_of_box");
    for (size_t i = 0; i < index->tail_of_box.count; i++)
        hdx_json_integer(&self->json, NULL, index->tail_of_box.items[i]);
    hdx_json_end_array(&self->json);
}

static void put_sites(page *self)
{
    hdx_json *json = &self->json;
    hdx_json_integer(json, "site_count", self->site_count);
    hdx_json_array(json, "sites");
    for (size_t i = 0; i < self->sites.rows.count; i++) {
        const hdx_row *row = &self->sites.rows.items[i];
        const uint32_t location = find_location(self, row->frame);
        hdx_place place = hdx_row_place(&self->sites, row);
        hdx_likeness_tell_apart(&self->likeness, &place);
        hdx_json_object(json, NULL);
        hdx_json_text(json, "name", place.label);
        hdx_json_integer(json, "number", place.number);
        hdx_json_text(json, "file", place.file);
        hdx_json_text(json, "location", location_of(self, &place));
        hdx_json_text(json, "class", hdx_class_name(&row->sums));
        const hdx_row *before = hdx_ranking_find_site(&self->sites_before, row->frame);
        const hdx_parted_sums own = {.all = row->sums,
                                     .cold = before ? before->sums : (hdx_sums){.contexts = 0}};
        put_parted_array(self, "amounts", &own);
        put_parted_array(self, "through", location == HDX_NO_ID ? &own : &self->through[location]);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
}

static hdx_status write_page(page *self, hdx_error *err)
{
    HDX_TRY(gather(self, err));
    hdx_put_bytes(self->report->out, page_head, sizeof page_head);
    hdx_heap_json_begin(&self->json, self->report, "page", HDX_JSON_IN_HTML);
    put_overview(self);
    put_boxes(self);
    hdx_set files = {0};
    hdx_status status = put_functions(self, &files, err);
    hdx_set_free(self->report->env, &files);
    put_index(self);
    put_sites(self);
    if (status == HDX_OK && !self->sides)
        status = hdx_timeline_json(&self->json, self->view, err);
    hdx_json_end(&self->json);
    hdx_put_bytes(self->report->out, page_tail, sizeof page_tail);
    return status == HDX_OK ? hdx_buffer_check(&self->text, err) : status;
}

static hdx_status make_page(hdx_report *report, hdx_view *view, const hdx_page_sides *sides,
                            hdx_error *err)
{
    page self = {.report = report,
                 .view = view,
                 .sides = sides,
                 .flame.view = view,
                 .index.flame = &self.flame,
                 .sites = {.view = view, .grouping = HDX_GROUP_BY_SITE},
                 .sites_before = {.view = view, .grouping = HDX_GROUP_BY_SITE},
                 .likeness.text.env = report->env,
                 .text.env = report->env};
    const hdx_status status = write_page(&self, err);
    hdx_page_index_free(&self.index);
    hdx_flame_free(&self.flame);
    hdx_ranking_free(&self.sites);
    hdx_ranking_free(&self.sites_before);
    hdx_set_free(report->env, &self.locations);
    hdx_free(report->env, self.through);
    hdx_likeness_free(&self.likeness);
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
