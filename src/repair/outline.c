#include "repair/outline.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "heap/model/namesakes.h"
#include "repair/rules.h"

#include <xxhash.h>

void hdx_outline_free(hdx_outline *outline)
{
    hdx_set_free(outline->env, &outline->guids);
    hdx_vec_free(outline->env, &outline->functions);
    hdx_set_free(outline->env, &outline->calls);
}

static bool is_allocator(const char *name)
{
    static const char *const beginnings[] = {"_Znw", "_Zna", "__size_returning_new"};
    static const char *const names[] = {"malloc",       "calloc",         "realloc",
                                        "reallocarray", "strdup",         "strndup",
                                        "memalign",     "posix_memalign", "aligned_alloc"};
    const char *plain = strstr(name, "interceptor_") ? strrchr(name, '_') + 1 : name;
    bool is_one = false;
    for (size_t i = 0; i < HDX_COUNT_OF(beginnings); i++)
        is_one |= hdx_begins_with(name, beginnings[i]);
    for (size_t i = 0; i < HDX_COUNT_OF(names); i++)
        is_one |= strcmp(plain, names[i]) == 0;
    return is_one;
}

/* A symbol may be that of a compiler's copy, such as f.cold or f.memprof.1. */
static hdx_status label(const hdx_env *env, const char *symbol, hdx_outline_function *into,
                        hdx_error *err)
{
    hdx_buffer stem = {.env = env}, text = {.env = env};
    hdx_put_bytes(&stem, symbol, strcspn(symbol, "."));
    hdx_demangle_short(&text, hdx_buffer_text(&stem));
    const char *name = hdx_buffer_text(&text), *colon = strrchr(name, ':');
    const char *base = colon ? colon + 1 : name;
    into->guid = into->guid ? into->guid : hdx_guid(hdx_buffer_text(&stem));
    into->label = is_allocator(symbol) ? HDX_LABEL_ALLOCATOR : XXH3_64bits(name, strlen(name));
    into->base_name = XXH3_64bits(base, strlen(base));
    const bool has_failed = stem.failed || text.failed;
    hdx_buffer_free(&stem);
    hdx_buffer_free(&text);
    return has_failed ? hdx_fail_memory(err) : HDX_OK;
}

static hdx_status add_functions(hdx_outline *self, const hdx_catalog *catalog, hdx_error *err)
{
    for (uint32_t i = 0, id; i < hdx_set_count(&catalog->frames); i++) {
        const uint64_t guid = hdx_catalog_frame(catalog, i).function;
        const hdx_outline_function function = {
            .guid = guid, .label = guid, .base_name = guid, .first_frame = i};
        HDX_TRY(hdx_set_add(self->env, &self->guids, &guid, sizeof guid, &id, err));
        if (id == self->functions.count)
            HDX_TRY(hdx_vec_push(self->env, &self->functions, function, err));
    }
    return HDX_OK;
}

static hdx_status describe(hdx_outline *self, const hdx_catalog *catalog, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&catalog->symbols, hdx_symbol)[i];
        hdx_outline_function *it = (hdx_outline_function *)hdx_outline_find(self, symbol->guid);
        if (it && it->described_in == catalog) {
            it->has_other_line |= it->symbol.line != symbol->line;
            it->has_namesakes |=
                hdx_are_namesakes(hdx_file_of(it), it->symbol.line,
                                  hdx_catalog_string(catalog, symbol->file), symbol->line);
        } else if (it && !it->described_in) {
            it->described_in = catalog;
            it->symbol = *symbol;
            HDX_TRY(label(self->env, hdx_catalog_string(catalog, symbol->name), it, err));
        }
    }
    return HDX_OK;
}

static hdx_status add_call(hdx_outline *self, hdx_frame at, const hdx_outline_function *callee,
                           uint64_t size, hdx_error *err)
{
    const hdx_outline_call call = {at.function,
                                   at.line_offset,
                                   at.column,
                                   callee->label,
                                   {callee->label == HDX_LABEL_ALLOCATOR ? size : callee->guid}};
    if (at.line_offset > HDX_MAX_LINE_OFFSET)
        return HDX_OK;
    return hdx_set_add(self->env, &self->calls, &call, sizeof call, NULL, err);
}

static const hdx_outline_function *function_of(const hdx_outline *self, const hdx_catalog *catalog,
                                               uint32_t frame)
{
    return hdx_outline_find(self, hdx_catalog_frame(catalog, frame).function);
}

static hdx_status add_inlined_calls(hdx_outline *self, const hdx_catalog *catalog, hdx_error *err)
{
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        for (size_t i = 1; i < chain.length; i++)
            HDX_TRY(add_call(self, hdx_catalog_frame(catalog, chain.frames[i]),
                             function_of(self, catalog, chain.frames[i - 1]), 0, err));
    }
    return HDX_OK;
}

static int compare_calls(hdx_bytes first, hdx_bytes second)
{
    const hdx_outline_call *a = (const void *)first.data, *b = (const void *)second.data;
    const int orders[] = {HDX_ORDER(a->function, b->function),
                          HDX_ORDER(a->line_offset, b->line_offset),
                          HDX_ORDER(a->column, b->column), HDX_ORDER(a->label, b->label)};
    for (size_t i = 0; i < HDX_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return HDX_ORDER(a->callee, b->callee);
}

static uint64_t key_of_call(hdx_bytes call)
{
    return hdx_load_u64(call.data);
}

static hdx_status finish(hdx_outline *self, const hdx_catalog *catalog, hdx_error *err)
{
    HDX_TRY(add_inlined_calls(self, catalog, err));
    HDX_TRY(hdx_set_sort(self->env, &self->calls, compare_calls, key_of_call, NULL, err));
    for (uint32_t i = hdx_set_count(&self->calls); i-- > 0;) {
        const uint64_t guid = hdx_set_array(&self->calls, hdx_outline_call)[i].function;
        hdx_outline_function *it = (hdx_outline_function *)hdx_outline_find(self, guid);
        it->first_call = i;
        it->call_count++;
    }
    return HDX_OK;
}

typedef struct callee {
    uint64_t guid, label;
} callee;

static hdx_status add_found_calls(hdx_outline *self, const hdx_catalog *build,
                                  const hdx_found_calls *calls, callee *known, hdx_error *err)
{
    for (size_t i = 0; i < calls->count; i++) {
        const hdx_found_call *call = &calls->items[i];
        hdx_outline_function to = {.label = HDX_LABEL_UNKNOWN};
        if (call->chain >= hdx_set_count(&build->chains))
            continue;
        if (call->callee != HDX_NO_ID) {
            if (!known[call->callee].guid) {
                HDX_TRY(label(self->env, hdx_catalog_string(build, call->callee), &to, err));
                known[call->callee] = (callee){to.guid, to.label};
            }
            to.guid = known[call->callee].guid;
            to.label = known[call->callee].label;
        }
        const bool is_new = to.label == HDX_LABEL_ALLOCATOR &&
                            hdx_begins_with(hdx_catalog_string(build, call->callee), "_Zn");
        HDX_TRY(add_call(self,
                         hdx_catalog_frame(build, hdx_catalog_chain(build, call->chain).frames[0]),
                         &to, is_new ? call->argument : 0, err));
    }
    return HDX_OK;
}

hdx_status hdx_outline_build(hdx_outline *outline, const hdx_catalog *build,
                             const hdx_found_calls *calls, hdx_error *err)
{
    HDX_TRY(add_functions(outline, build, err));
    HDX_TRY(describe(outline, build, err));
    callee *known = hdx_new_array(outline->env, callee, hdx_set_count(&build->strings));
    if (!known)
        return hdx_fail_memory(err);
    const hdx_status status = add_found_calls(outline, build, calls, known, err);
    hdx_free(outline->env, known);
    return status == HDX_OK ? finish(outline, build, err) : status;
}

/* Of each block of a context, if they can all have been equal; otherwise 0. */
static uint64_t block_size(const hdx_context *context)
{
    uint64_t values[HDX_TOTAL_SIZE + 1] = {0};
    hdx_packed_values(context->counters, HDX_TOTAL_SIZE, values);
    const uint64_t count = values[HDX_ALLOC_COUNT], bytes = values[HDX_TOTAL_SIZE];
    return count && bytes % count == 0 ? bytes / count : 0;
}

/* `last_callees` spares most of the work: a chain mostly calls what it called last time. */
static hdx_status add_stacks(hdx_outline *self, hdx_source *profile, uint32_t *last_callees,
                             hdx_error *err)
{
    static const hdx_outline_function allocator = {.label = HDX_LABEL_ALLOCATOR};
    const hdx_catalog *catalog = profile->catalog;
    const hdx_context *context;
    hdx_status status;
    uint64_t size = 0;
    while ((status = hdx_source_next(profile, &context, err)) == HDX_OK) {
        const hdx_stack *stack = &context->stack;
        const hdx_chain site = hdx_catalog_chain(catalog, stack->site);
        const bool is_first = context->change == HDX_NEW_GROUP;
        if (site.length && (is_first || (size && size != block_size(context)))) {
            size = is_first ? block_size(context) : 0;
            HDX_TRY(
                add_call(self, hdx_catalog_frame(catalog, site.frames[0]), &allocator, size, err));
        }
        for (uint32_t i = context->shared ? context->shared - 1 : 0; i < stack->caller_count; i++) {
            const uint32_t inner =
                i + 1 < stack->caller_count ? stack->callers[i + 1] : stack->site;
            const hdx_chain from = hdx_catalog_chain(catalog, stack->callers[i]);
            const hdx_chain to = hdx_catalog_chain(catalog, inner);
            if (last_callees[stack->callers[i]] == inner + 1 || !from.length || !to.length)
                continue;
            last_callees[stack->callers[i]] = inner + 1;
            HDX_TRY(add_call(self, hdx_catalog_frame(catalog, from.frames[0]),
                             function_of(self, catalog, to.frames[to.length - 1]), 0, err));
        }
    }
    return hdx_ended(status);
}

hdx_status hdx_outline_profile(hdx_outline *outline, hdx_source *profile,
                               const hdx_catalog *old_build, const hdx_outline *build,
                               hdx_error *err)
{
    const hdx_catalog *catalog = profile->catalog;
    HDX_TRY(add_functions(outline, catalog, err));
    HDX_TRY(describe(outline, catalog, err));
    HDX_TRY(describe(outline, old_build, err));
    for (size_t i = 0; i < outline->functions.count; i++) {
        hdx_outline_function *it = &outline->functions.items[i];
        const hdx_outline_function *same =
            it->described_in ? NULL : hdx_outline_find(build, it->guid);
        it->label = same ? same->label : it->label;
    }
    uint32_t *last_callees = hdx_new_array(outline->env, uint32_t, hdx_set_count(&catalog->chains));
    if (!last_callees)
        return hdx_fail_memory(err);
    const hdx_status status = add_stacks(outline, profile, last_callees, err);
    hdx_free(outline->env, last_callees);
    return status == HDX_OK ? finish(outline, catalog, err) : status;
}
