#include "heap/llvm/read_contexts.h"

#include "heap/collect/collector.h"
#include "heap/llvm/read.h"

#define DEFAULT_SPOOL_SIZE (256 * HDX_MIB)

struct hdx_llvm_contexts {
    const hdx_env *env;
    hdx_spool *spool;
    hdx_source *source;
    HDX_VEC(hdx_frame) frames;
    hdx_alloc_site site;
};

static hdx_status load(hdx_llvm_contexts *self, const hdx_file *file, uint32_t fields,
                       hdx_collector *collector, hdx_error *err)
{
    hdx_part *part;
    HDX_TRY(hdx_part_new(self->env, self->spool, fields, 1, &part, err));
    hdx_status status = hdx_llvm_load(self->env, file, part, err);
    if (status == HDX_OK)
        status = hdx_collector_commit(collector, part, err);
    hdx_part_free(part);
    return status;
}

static hdx_status collect(hdx_llvm_contexts *self, const hdx_file *file, uint32_t fields,
                          size_t spool_size, hdx_error *err)
{
    hdx_collector *collector;
    HDX_TRY(hdx_spool_new(self->env, spool_size, &self->spool, err));
    HDX_TRY(hdx_collector_new(self->env, self->spool, &collector, err));
    const hdx_status status = load(self, file, fields, collector, err);
    if (status == HDX_OK)
        return hdx_collector_finish(collector, 1, &self->source, err);
    hdx_collector_free(collector);
    return status;
}

hdx_status hdx_llvm_contexts_new(const hdx_env *env, const hdx_file *file, uint32_t fields,
                                 size_t cache_size, hdx_llvm_contexts **out, hdx_error *err)
{
    hdx_llvm_contexts *self = hdx_new(env, hdx_llvm_contexts);
    if (!self)
        return hdx_fail_memory(err);
    self->env = env;
    const hdx_status status =
        collect(self, file, fields, cache_size ? cache_size : DEFAULT_SPOOL_SIZE, err);
    if (status == HDX_OK)
        *out = self;
    else
        hdx_llvm_contexts_free(self);
    return status;
}

void hdx_llvm_contexts_free(hdx_llvm_contexts *contexts)
{
    if (!contexts)
        return;
    hdx_source_close(contexts->source);
    hdx_spool_free(contexts->spool);
    hdx_vec_free(contexts->env, &contexts->frames);
    hdx_free(contexts->env, contexts);
}

static hdx_status append_chain(hdx_llvm_contexts *self, uint32_t id, hdx_error *err)
{
    const hdx_catalog *catalog = self->source->catalog;
    const hdx_chain chain = hdx_catalog_chain(catalog, id);
    HDX_TRY(hdx_vec_reserve(self->env, &self->frames, self->frames.count + chain.length + 1, err));
    for (size_t i = 0; i < chain.length; i++)
        self->frames.items[self->frames.count++] = hdx_catalog_frame(catalog, chain.frames[i]);
    return HDX_OK;
}

static hdx_status spell_out(hdx_llvm_contexts *self, const hdx_stack *stack, hdx_error *err)
{
    self->frames.count = 0;
    HDX_TRY(append_chain(self, stack->site, err));
    for (uint32_t i = stack->caller_count; i > 0; i--)
        HDX_TRY(append_chain(self, stack->callers[i - 1], err));
    self->site.frames = self->frames.items;
    self->site.frame_count = self->frames.count;
    return HDX_OK;
}

hdx_status hdx_llvm_contexts_next(hdx_llvm_contexts *contexts, const hdx_alloc_site **context,
                                  hdx_error *err)
{
    const hdx_context *next;
    HDX_TRY(hdx_source_next(contexts->source, &next, err));
    if (next->change != HDX_SAME_STACK)
        HDX_TRY(spell_out(contexts, &next->stack, err));
    hdx_counters_unpack(next->counters, &contexts->site.counters);
    *context = &contexts->site;
    return HDX_OK;
}
