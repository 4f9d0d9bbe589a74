/* Counters or samples on the web page. Each function is one frame, and each stack one chain. A row
   of the table is a function's own code, wherever it was inlined. */
#include "report/page/page.h"

#include "report/functions/print.h"
#include "report/functions/reports.h"
#include "report/functions/stacks.h"
#include "report/page/leaders.h"

enum {
    COUNT,
    ENTRIES
};

/* functions.js has the same. */
static const uint32_t class_bits[] = {[HDX_HEAT_UNKNOWN] = 1,
                                      [HDX_HEAT_COLD] = 8,
                                      [HDX_HEAT_WARM] = HDX_CLASS_OF_REST,
                                      [HDX_HEAT_HOT] = HDX_CLASS_OF_PART};

typedef struct side {
    hdx_function_source *source;
    hdx_function_totals all;
    hdx_sums drawn;
} side;

typedef struct page {
    hdx_listing list;
    hdx_page page;
    side before, after;
    side *at; /* the one that is being read */
    hdx_function_stack stack;

    hdx_set strings, looks, chains;
    hdx_u32_vec frames; /* each is its own number */
    hdx_u32_vec chain;
    HDX_VEC(hdx_parted_sums) own; /* by function */
    hdx_u32_vec leaders, site_of_function;
} page;

static hdx_status find_function(page *self, hdx_label label, uint32_t *id, hdx_error *err)
{
    const hdx_env *env = self->page.stacks.env;
    uint32_t look[2];
    HDX_TRY(hdx_set_add(env, &self->strings, label.text, strlen(label.text) + 1, &look[0], err));
    HDX_TRY(hdx_set_add(env, &self->strings, label.file, strlen(label.file) + 1, &look[1], err));
    HDX_TRY(hdx_set_add(env, &self->looks, look, sizeof look, id, err));
    if (*id < self->frames.count)
        return HDX_OK;
    const hdx_page_function function = {look[0], look[1], .mark = label.file[0] ? look[1] : 0};
    HDX_TRY(hdx_vec_push(env, &self->page.stacks.functions, function, err));
    HDX_TRY(hdx_vec_push(env, &self->own, (hdx_parted_sums){0}, err));
    return hdx_vec_push(env, &self->frames, *id, err);
}

static hdx_status add_stack(void *context, const hdx_function_stack *stack, hdx_error *err)
{
    page *self = context;
    const hdx_env *env = self->page.stacks.env;
    const size_t depth = stack->frames.count;
    HDX_TRY(hdx_vec_reserve(env, &self->chain, depth, err));
    for (size_t i = 0; i < depth; i++)
        HDX_TRY(
            find_function(self, hdx_stack_label(stack, i), &self->chain.items[depth - 1 - i], err));
    uint32_t chain;
    HDX_TRY(hdx_set_add(env, &self->chains, self->chain.items, depth * sizeof chain, &chain, err));
    hdx_sums sums = {
        {[COUNT] = stack->count, [ENTRIES] = stack->entries}, 1, class_bits[stack->heat]};
    if (self->page.is_comparison)
        sums.classes = self->at == &self->before ? HDX_CLASS_OF_PART : HDX_CLASS_OF_REST;
    hdx_sums_add(&self->at->drawn, &sums);
    hdx_parted_add(&self->own.items[self->chain.items[0]], &sums);
    return hdx_flame_stacks_add(&self->page.stacks, &chain, 1, &sums, err);
}

static hdx_status add_up(void *context, const hdx_counted_function *function, hdx_error *err)
{
    (void)err;
    hdx_function_totals_add(context, &function->figures);
    return HDX_OK;
}

static hdx_status read_side(page *self, side *each, hdx_error *err)
{
    self->at = each;
    HDX_TRY(hdx_each_function(each->source, add_up, &each->all, err));
    return hdx_each_stack(each->source, &self->stack, add_stack, self, err);
}

static uint64_t whole_of(const page *self, const side *each)
{
    return HDX_MAX(each->all.of[self->list.by], 1);
}

/* A comparison is of shares, so it has one measure. */
static hdx_status gather(page *self, hdx_error *err)
{
    hdx_flame_stacks *stacks = &self->page.stacks;
    HDX_TRY(read_side(self, &self->after, err));
    hdx_page_rows rows = {0};
    stacks->measures = 1U << COUNT | (uint32_t)hdx_has_amount(self->list.source, HDX_AMOUNT_ENTRIES)
                                         << ENTRIES;
    if (self->page.is_comparison) {
        HDX_TRY(read_side(self, &self->before, err));
        stacks->measures = 1U << (self->list.by == HDX_AMOUNT_ENTRIES ? ENTRIES : COUNT);
        rows.scale_before = whole_of(self, &self->before);
        rows.scale_after = whole_of(self, &self->after);
    }
    stacks->chains = &self->chains;
    stacks->function_of_frame = self->frames.items;
    stacks->strings = &self->strings;
    rows.sums = self->own.items;
    rows.count = self->own.count;
    return hdx_choose_leaders(stacks, rows, &self->leaders, &self->site_of_function, err);
}

static void put_side(page *self, const side *each)
{
    hdx_json *json = &self->page.json;
    const uint32_t measures = self->page.stacks.measures;
    hdx_page_put_title(&self->page, each->source->name);
    hdx_json_heat_thresholds(json, each->source);
    hdx_json_integer(json, "whole", whole_of(self, each));
    hdx_json_object(json, "totals");
    hdx_json_integer_or_null(json, "count", hdx_has_measure(measures, COUNT),
                             each->drawn.of[COUNT]);
    hdx_json_integer_or_null(json, "entries", hdx_has_measure(measures, ENTRIES),
                             each->drawn.of[ENTRIES]);
    hdx_json_integer(json, "functions", each->all.functions);
    hdx_json_integer(json, "functions_run", each->all.functions_run);
    hdx_json_end_object(json);
}

static const char *class_of(const hdx_sums *sums)
{
    hdx_heat heat = HDX_HEAT_HOT;
    while (heat && !(sums->classes & class_bits[heat]))
        heat--;
    return hdx_heat_name(heat);
}

static void put_site(page *self, uint32_t function)
{
    hdx_json *json = &self->page.json;
    const hdx_page_function *name = &self->page.stacks.functions.items[function];
    const hdx_parted_sums *own = &self->own.items[function];
    const char *file = hdx_page_string(&self->page, name->file);
    hdx_json_object(json, NULL);
    hdx_json_text(json, "name", hdx_page_string(&self->page, name->label));
    hdx_json_text(json, "file", file);
    hdx_json_text(json, "location", file);
    hdx_json_text(json, "class", class_of(&own->all));
    hdx_page_put_sums(&self->page, "amounts", own);
    hdx_page_put_sums(&self->page, "through", own);
    hdx_json_end_object(json);
}

/* A scope, or a function that only calls, has no stack of its own. */
static void put_sites(page *self)
{
    hdx_json *json = &self->page.json;
    size_t count = 0;
    for (size_t i = 0; i < self->own.count; i++)
        count += self->own.items[i].all.contexts > 0;
    hdx_json_integer(json, "site_count", count);
    hdx_json_array(json, "sites");
    for (size_t i = 0; i < self->leaders.count; i++)
        put_site(self, self->leaders.items[i]);
    hdx_json_end_array(json);
}

static hdx_status write_page(page *self, double similarity, hdx_error *err)
{
    hdx_json *json = &self->page.json;
    HDX_TRY(hdx_require_stack_amount(self->list.by, err));
    HDX_TRY(gather(self, err));
    HDX_TRY(hdx_page_begin(&self->page, self->list.source->kind->name, self->leaders.count,
                           self->site_of_function.items, err));
    hdx_json_text(json, "by", hdx_amounts[self->list.by].key);
    put_side(self, &self->after);
    if (self->page.is_comparison) {
        hdx_json_real(json, "similarity", similarity);
        hdx_json_object(json, "before");
        put_side(self, &self->before);
        hdx_json_end_object(json);
    }
    put_sites(self);
    return HDX_OK;
}

hdx_status hdx_functions_page(hdx_report *report, hdx_function_source *before,
                              hdx_function_source *after, double similarity, hdx_error *err)
{
    const hdx_env *env = report->env;
    page self = {.before.source = before,
                 .after.source = after,
                 .stack = {.labeller = &self.list.labeller, .text.env = env}};
    hdx_page_open(&self.page, report, before != NULL);
    hdx_status status = hdx_listing_open(&self.list, report, after, err);
    if (status == HDX_OK)
        status = write_page(&self, similarity, err);
    hdx_function_stack_free(&self.stack);
    hdx_set_free(env, &self.strings);
    hdx_set_free(env, &self.looks);
    hdx_set_free(env, &self.chains);
    hdx_vec_free(env, &self.frames);
    hdx_vec_free(env, &self.chain);
    hdx_vec_free(env, &self.own);
    hdx_vec_free(env, &self.leaders);
    hdx_vec_free(env, &self.site_of_function);
    return hdx_page_close(&self.page, hdx_listing_close(&self.list, status, err), err);
}
