#include "repair/classes.h"

#include "heap/hdx/native.h"

typedef struct classing {
    const hdx_thresholds *thresholds;
    uint8_t *of_frames, *of_chains;
} classing;

static uint8_t class_of(const classing *self, const hdx_context *context)
{
    hdx_counters counters;
    hdx_counters_unpack(context->counters, &counters);
    return (uint8_t)(1U << hdx_classify(&counters, self->thresholds));
}

static hdx_status class_sites(classing *self, hdx_source *source, hdx_error *err)
{
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK) {
        const hdx_chain site = hdx_catalog_chain(source->catalog, context->stack.site);
        if (site.length)
            self->of_frames[site.frames[0]] |= class_of(self, context);
    }
    return hdx_ended(status);
}

static hdx_status class_callers(classing *self, hdx_source *source, hdx_error *err)
{
    const hdx_catalog *catalog = source->catalog;
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK) {
        const hdx_chain site = hdx_catalog_chain(catalog, context->stack.site);
        if (!site.length || hdx_is_one_class(self->of_frames[site.frames[0]]))
            continue;
        const uint8_t class = class_of(self, context);
        self->of_chains[context->stack.site] |= class;
        for (uint32_t i = 0; i < context->stack.caller_count; i++)
            self->of_chains[context->stack.callers[i]] |= class;
    }
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        for (size_t i = 0; i < chain.length; i++)
            self->of_frames[chain.frames[i]] |= self->of_chains[id];
    }
    return hdx_ended(status);
}

hdx_status hdx_frame_classes(const hdx_env *env, const hdx_reader *reader,
                             const hdx_thresholds *thresholds, uint8_t *classes, hdx_error *err)
{
    classing self = {thresholds, classes, NULL};
    hdx_source *source;
    HDX_TRY(hdx_native_source(reader, HDX_FIELDS_CLANG, &source, err));
    const uint32_t chain_count = hdx_set_count(&source->catalog->chains);
    hdx_status status = class_sites(&self, source, err);
    hdx_source_close(source);
    HDX_TRY(status);
    HDX_TRY(hdx_native_source(reader, HDX_FIELDS_CLANG, &source, err));
    self.of_chains = hdx_new_array(env, uint8_t, chain_count);
    status = self.of_chains ? class_callers(&self, source, err) : hdx_fail_memory(err);
    hdx_source_close(source);
    hdx_free(env, self.of_chains);
    return status;
}
