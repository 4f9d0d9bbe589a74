#include "report/page/page.h"

#include "port/path.h"

#include <page.inc> /* page_head and page_tail */

enum {
    MAX_TITLE_LENGTH = 200
};

static void put_amounts(hdx_page *self, const uint64_t *amounts)
{
    for (unsigned measure = 0; measure < HDX_MAX_MEASURES; measure++)
        if (hdx_has_measure(self->stacks.measures, measure))
            hdx_json_integer(&self->json, NULL, amounts[measure]);
}

static void put_amount_array(hdx_page *self, const char *key, const uint64_t *amounts)
{
    hdx_json_array(&self->json, key);
    put_amounts(self, amounts);
    hdx_json_end_array(&self->json);
}

/* In a comparison, the amounts from before follow those of both. */
static void put_parted(hdx_page *self, const hdx_parted_sums *sums)
{
    put_amounts(self, sums->all.of);
    if (self->is_comparison)
        put_amounts(self, sums->part.of);
}

void hdx_page_put_sums(hdx_page *self, const char *key, const hdx_parted_sums *sums)
{
    hdx_json_array(&self->json, key);
    put_parted(self, sums);
    hdx_json_end_array(&self->json);
}

/* A box is [how far back its parent is, function], then, unless it has all its
   parent's stacks, its classes and amounts, and if it is mixed, the amounts that are of its part.
 */
static void put_boxes(hdx_page *self, const hdx_flame *tree)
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
            if (sums->part.contexts && sums->part.contexts < sums->all.contexts)
                put_amounts(self, sums->part.of);
        }
        hdx_json_end_array(json);
    }
    hdx_json_end_array(json);
}

static void put_trees(hdx_page *self)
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
static hdx_status put_functions(hdx_page *self, hdx_set *files, hdx_error *err)
{
    hdx_json *json = &self->json;
    hdx_json_array(json, "functions");
    for (size_t i = 0; i < self->index.functions.count; i++) {
        const hdx_page_function *name =
            &self->stacks.functions.items[self->index.functions.items[i]];
        uint32_t file;
        HDX_TRY(hdx_set_add(self->report->env, files, &name->file, sizeof name->file, &file, err));
        hdx_json_array(json, NULL);
        hdx_json_text(json, NULL, hdx_page_string(self, name->label));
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
        hdx_json_text(json, NULL, hdx_page_string(self, hdx_set_array(files, uint32_t)[i]));
    hdx_json_end_array(json);
    return HDX_OK;
}

/* A set is the steps from one of its terms to the next, after its amounts if it has any. */
static void put_sets(hdx_page *self, const char *key, const hdx_set *sets,
                     const hdx_parted_sums *sums)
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

static void put_index(hdx_page *self)
{
    const hdx_page_index *index = &self->index;
    hdx_json_bool(&self->json, "has_index", index->is_complete);
    put_sets(self, "groups", &index->groups, index->group_sums.items);
    put_sets(self, "contents", &index->contents, NULL);
}

void hdx_page_open(hdx_page *self, hdx_report *report, bool is_comparison)
{
    *self = (hdx_page){
        .report = report,
        .is_comparison = is_comparison,
        .stacks.env = report->env,
        .trees = {{.stacks = &self->stacks}, {.stacks = &self->stacks, .hides_library = true}},
        .index.stacks = &self->stacks,
        .text.env = report->env};
}

static bool has_library(const hdx_flame_stacks *stacks)
{
    for (size_t i = 0; i < stacks->functions.count; i++)
        if (stacks->functions.items[i].is_library)
            return true;
    return false;
}

hdx_status hdx_page_begin(hdx_page *self, const char *kind, size_t site_count,
                          const uint32_t *site_of_frame, hdx_error *err)
{
    self->tree_count = has_library(&self->stacks) ? 2 : 1;
    for (size_t i = 0; i < self->tree_count; i++)
        HDX_TRY(hdx_flame_build(&self->trees[i], err));
    self->index.site_count = site_count;
    self->index.site_of_frame = site_of_frame;
    HDX_TRY(hdx_page_index_build(&self->index, self->trees, self->tree_count, err));

    hdx_report *report = self->report;
    hdx_put_bytes(report->out, page_head, sizeof page_head);
    hdx_json_begin(&self->json, report, "page", HDX_JSON_IN_HTML);
    hdx_json_text(&self->json, "kind", kind);
    hdx_json_bool(&self->json, "filtered", report->options.focus || report->options.ignore);
    hdx_json_integer(&self->json, "stacks", self->stacks.list.count);
    hdx_json_integer(&self->json, "most_depth", HDX_MAX_FLAME_DEPTH);
    put_trees(self);
    put_index(self);
    hdx_set files = {0};
    const hdx_status status = put_functions(self, &files, err);
    hdx_set_free(report->env, &files);
    return status;
}

void hdx_page_put_title(hdx_page *self, const char *path)
{
    self->text.size = 0;
    hdx_put_printable(&self->text, path ? hdx_base_name(path) : "", MAX_TITLE_LENGTH);
    hdx_json_text(&self->json, "title", hdx_buffer_text(&self->text));
}

hdx_status hdx_page_close(hdx_page *self, hdx_status status, hdx_error *err)
{
    if (self->json.generator) {
        hdx_json_end(&self->json);
        hdx_put_bytes(self->report->out, page_tail, sizeof page_tail);
    }
    if (status == HDX_OK)
        status = hdx_buffer_check(&self->text, err);
    hdx_page_index_free(&self->index);
    for (size_t i = 0; i < HDX_COUNT_OF(self->trees); i++)
        hdx_flame_free(&self->trees[i]);
    hdx_flame_stacks_free(&self->stacks);
    hdx_buffer_free(&self->text);
    return status;
}
