#include "samples/binary/encode.h"

#include "samples/model/pack.h"

static hdx_status survey_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    hdx_samples_encoder *self = context;
    for (size_t i = 0; i < function->callers.count; i++)
        self->indexes[function->callers.items[i].name] = 1;
    for (size_t i = 0; i < function->nodes.count; i++) {
        const hdx_samples_node *node = &function->nodes.items[i];
        self->indexes[node->name] |= hdx_node_has_name(node);
    }
    if (!(self->flags & HDX_SAMPLES_CONTEXTS))
        return HDX_OK;
    HDX_TRY(hdx_samples_make_key(&self->key, function, err));
    return hdx_set_append(self->profile->env, &self->contexts, self->key.data, self->key.size, NULL,
                          err);
}

static void index_names(hdx_samples_encoder *self)
{
    const hdx_samples_names *names = self->profile->names;
    for (uint32_t number = 0; number < hdx_samples_name_count(names); number++) {
        if (!self->indexes[number])
            continue;
        self->indexes[number] = ++self->name_count;
        if (!(self->flags & HDX_SAMPLES_UNIQUE_SUFFIXES) &&
            strstr(hdx_samples_text(names, number), HDX_UNIQUE_SUFFIX))
            self->flags |= HDX_SAMPLES_UNIQUE_SUFFIXES;
    }
}

hdx_status hdx_samples_encoder_open(const hdx_samples_profile *profile,
                                    hdx_samples_encoder *encoder, hdx_error *err)
{
    const hdx_env *env = profile->env;
    *encoder = (hdx_samples_encoder){
        .profile = profile,
        .flags = profile->flags,
        .indexes = hdx_new_array(env, uint32_t, hdx_samples_name_count(profile->names)),
        .key.env = env};
    if (!encoder->indexes)
        return hdx_fail_memory(err);
    if (profile->flags & (HDX_SAMPLES_CONTEXTS | HDX_SAMPLES_PREINLINED))
        encoder->flags |= HDX_SAMPLES_ATTRIBUTES;
    HDX_TRY(hdx_samples_profile_walk(profile, survey_function, encoder, err));
    index_names(encoder);
    HDX_TRY(hdx_set_sort(env, &encoder->contexts, hdx_bytes_compare, NULL, NULL, err));
    return hdx_samples_summarize(env, profile->spool, profile->flags, hdx_samples_profile_walk,
                                 profile, &encoder->totals, err);
}

void hdx_samples_encoder_close(hdx_samples_encoder *encoder)
{
    const hdx_env *env = encoder->profile->env;
    hdx_vec_free(env, &encoder->totals.cutoffs);
    hdx_free(env, encoder->indexes);
    hdx_set_free(env, &encoder->contexts);
    hdx_buffer_free(&encoder->key);
}

void hdx_samples_put_summary(const hdx_samples_encoder *encoder, hdx_buffer *out)
{
    const hdx_samples_summary *summary = &encoder->totals.summary;
    hdx_put_varint(out, summary->total);
    hdx_put_varint(out, summary->max_count);
    hdx_put_varint(out, summary->max_head);
    hdx_put_varint(out, summary->lines);
    hdx_put_varint(out, summary->functions);
    hdx_put_varint(out, summary->cutoff_count);
    for (size_t i = 0; i < summary->cutoff_count; i++) {
        hdx_put_varint(out, summary->cutoffs[i].share);
        hdx_put_varint(out, summary->cutoffs[i].least);
        hdx_put_varint(out, summary->cutoffs[i].lines);
    }
}

hdx_status hdx_samples_write_names(const hdx_samples_encoder *encoder, hdx_sink *out,
                                   hdx_error *err)
{
    const hdx_samples_names *names = encoder->profile->names;
    hdx_put_varint(&out->bytes, encoder->name_count);
    for (uint32_t number = 0; number < hdx_samples_name_count(names); number++) {
        if (!encoder->indexes[number])
            continue;
        const hdx_bytes name = hdx_samples_name(names, number);
        if (encoder->flags & HDX_SAMPLES_MD5)
            hdx_put_u64(&out->bytes, hdx_samples_guid_of(names, number));
        else
            hdx_put_bytes(&out->bytes, name.data, name.size + 1);
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return HDX_OK;
}

static inline void put_name(const hdx_samples_encoder *self, hdx_buffer *out, uint32_t number)
{
    hdx_put_varint(out, self->indexes[number] - 1);
}

static inline void put_place(hdx_buffer *out, uint64_t place)
{
    hdx_put_varint(out, hdx_place_line(place));
    hdx_put_varint(out, hdx_place_discriminator(place));
}

hdx_status hdx_samples_write_contexts(const hdx_samples_encoder *encoder, hdx_sink *out,
                                      hdx_error *err)
{
    hdx_put_varint(&out->bytes, hdx_set_count(&encoder->contexts));
    for (uint32_t i = 0; i < hdx_set_count(&encoder->contexts); i++) {
        const hdx_bytes key = hdx_set_member(&encoder->contexts, i);
        const size_t frame_count = key.size / HDX_SAMPLES_FRAME_SIZE;
        hdx_put_varint(&out->bytes, frame_count);
        for (size_t j = 0; j < frame_count; j++) {
            const hdx_samples_node frame = hdx_samples_key_frame(key.data, j);
            put_name(encoder, &out->bytes, frame.name);
            put_place(&out->bytes, frame.place);
        }
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_key_index(hdx_samples_encoder *encoder, const hdx_samples_function *function,
                                 uint32_t *key_index, hdx_error *err)
{
    *key_index = encoder->indexes[function->nodes.items[0].name] - 1;
    if (!(encoder->flags & HDX_SAMPLES_CONTEXTS))
        return HDX_OK;
    HDX_TRY(hdx_samples_make_key(&encoder->key, function, err));
    *key_index = hdx_set_find(&encoder->contexts, encoder->key.data, encoder->key.size);
    return HDX_OK;
}

/* Appends how many nodes there are, and the name and count of each. */
static void put_counts(const hdx_samples_encoder *self, hdx_buffer *out,
                       const hdx_samples_node *nodes, size_t count)
{
    hdx_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        put_name(self, out, nodes[i].name);
        hdx_put_varint(out, nodes[i].count);
    }
}

static void put_vtables(const hdx_samples_encoder *self, hdx_buffer *out,
                        const hdx_samples_node *nodes, size_t count)
{
    size_t places = 0;
    for (size_t i = 0; i < count; i++)
        places += i == 0 || nodes[i].place != nodes[i - 1].place;
    hdx_put_varint(out, places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && nodes[end].place == nodes[first].place)
            end++;
        put_place(out, nodes[first].place);
        put_counts(self, out, nodes + first, end - first);
    }
}

static void put_annotations(const hdx_samples_encoder *self, hdx_buffer *out,
                            const hdx_samples_node *body)
{
    if (self->flags & HDX_SAMPLES_PROBES)
        hdx_put_varint(out, body->checksum);
    if (self->flags & HDX_SAMPLES_ATTRIBUTES)
        hdx_put_varint(out, body->attributes);
}

static void put_body(const hdx_samples_encoder *self, hdx_buffer *out,
                     const hdx_samples_function *function, uint32_t body)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const uint32_t *ends = function->ends.items;
    const hdx_samples_children children = hdx_samples_children_of(function, body);
    hdx_put_varint(out, nodes[body].count);
    if (self->profile->keeps_builds)
        put_annotations(self, out, &nodes[body]);
    hdx_put_varint(out, children.line_count);
    for (uint32_t i = children.lines; i < children.calls; i = ends[i]) {
        put_place(out, nodes[i].place);
        hdx_put_varint(out, nodes[i].count);
        put_counts(self, out, nodes + i + 1, ends[i] - i - 1);
    }
    hdx_put_varint(out, children.call_count);
    for (uint32_t i = children.calls; i < children.vtables; i = ends[i]) {
        put_place(out, nodes[i].place);
        put_name(self, out, nodes[i].name);
        put_body(self, out, function, i);
    }
    if (self->flags & HDX_SAMPLES_VTABLES)
        put_vtables(self, out, nodes + children.vtables, ends[body] - children.vtables);
}

hdx_status hdx_samples_write_function(const hdx_samples_encoder *encoder,
                                      hdx_samples_function *function, uint32_t key_index,
                                      hdx_sink *out, hdx_error *err)
{
    hdx_samples_rank_targets(function);
    HDX_TRY(hdx_samples_measure(function, err));
    for (uint32_t root = 0; root < function->nodes.count; root = function->ends.items[root]) {
        hdx_put_varint(&out->bytes, function->nodes.items[root + 1].count);
        hdx_put_varint(&out->bytes, key_index);
        put_body(encoder, &out->bytes, function, root);
    }
    return hdx_sink_drain(out, err);
}

static void put_metadata(const hdx_samples_encoder *self, hdx_buffer *out,
                         const hdx_samples_function *function, uint32_t body)
{
    const hdx_samples_node *nodes = function->nodes.items;
    put_annotations(self, out, &nodes[body]);
    if (self->flags & HDX_SAMPLES_CONTEXTS)
        return;
    const hdx_samples_children children = hdx_samples_children_of(function, body);
    hdx_put_varint(out, children.call_count);
    for (uint32_t i = children.calls; i < children.vtables; i = function->ends.items[i]) {
        put_place(out, nodes[i].place);
        put_name(self, out, nodes[i].name);
        put_metadata(self, out, function, i);
    }
}

hdx_status hdx_samples_write_metadata(const hdx_samples_encoder *encoder,
                                      hdx_samples_function *function, uint32_t key_index,
                                      hdx_sink *out, hdx_error *err)
{
    HDX_TRY(hdx_samples_measure(function, err));
    hdx_put_varint(&out->bytes, key_index);
    put_metadata(encoder, &out->bytes, function, 0);
    return hdx_sink_drain(out, err);
}
