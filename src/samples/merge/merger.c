#include "samples/merge/merger.h"

#include "samples/binary/read.h"
#include "samples/model/order.h"
#include "samples/text/read.h"

/* The sum is packed anew each time, which then costs a fraction of the whole. */
#define LEAST_BACKLOG (16 * HDX_MIB)
enum {
    BACKLOG_RATIO = 6
};

hdx_status hdx_samples_merger_open(hdx_samples_merger *merger, hdx_merge_context *context,
                                   hdx_error *err)
{
    const hdx_env *env = context->env;
    hdx_spool *spool = context->budget.spool;
    *merger = (hdx_samples_merger){.context = context,
                                   .env = env,
                                   .spool = spool,
                                   .names = hdx_samples_no_names(env),
                                   .symbols.order = hdx_bytes_compare};
    HDX_TRY(
        hdx_options_copy(&merger->options, sizeof merger->options, context->options.samples, err));
    HDX_TRY(hdx_options_copy(&merger->shared, sizeof merger->shared, context->options.pgo, err));
    if ((unsigned)merger->options.layout > HDX_SAMPLES_FLAT ||
        merger->options.cold_share > HDX_COLD_SHARE)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "hdx_samples_options.cold_share is over 999999, or the layout is unknown");
    return hdx_samples_sorter_open(env, spool, HDX_SAMPLES_BY_KEY, &merger->sorter, err);
}

void hdx_samples_merger_close(hdx_samples_merger *merger)
{
    if (!merger->env)
        return;
    hdx_samples_sorter_close(&merger->sorter);
    hdx_samples_names_free(&merger->names);
    hdx_set_free(merger->env, &merger->symbols);
    hdx_free(merger->env, merger->first_input);
    *merger = (hdx_samples_merger){0};
}

hdx_status hdx_samples_part_open(hdx_samples_merger *merger, const hdx_env *env,
                                 hdx_samples_part *part, hdx_error *err)
{
    *part = (hdx_samples_part){.symbols.order = hdx_bytes_compare};
    return hdx_samples_sorter_open(env, merger->spool, HDX_SAMPLES_BY_KEY, &part->sorter, err);
}

void hdx_samples_part_free(const hdx_env *env, hdx_samples_part *part)
{
    hdx_samples_sorter_close(&part->sorter);
    hdx_set_free(env, &part->symbols);
}

static bool is_masked(const hdx_samples_merger *merger, const hdx_samples_part *part)
{
    return merger->options.discriminator_mask && part->flags & HDX_SAMPLES_FLOW_SENSITIVE;
}

hdx_status hdx_samples_part_add(const hdx_samples_merger *merger, hdx_samples_part *part,
                                hdx_samples_function *function, hdx_error *err)
{
    if (is_masked(merger, part))
        hdx_samples_mask(function, merger->options.discriminator_mask);
    HDX_TRY(hdx_samples_put_in_order(function, err));
    return hdx_samples_sorter_add(&part->sorter, function, err);
}

typedef struct reading {
    const hdx_samples_merger *merger;
    hdx_samples_part *part;
    uint64_t weight;
} reading;

static hdx_status take_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    const reading *self = context;
    hdx_samples_scale(function, self->weight);
    return is_masked(self->merger, self->part)
               ? hdx_samples_part_add(self->merger, self->part, function, err)
               : hdx_samples_sorter_add(&self->part->sorter, function, err);
}

hdx_status hdx_samples_part_read(hdx_samples_merger *merger, const hdx_env *env,
                                 const hdx_file *file, hdx_format format, uint64_t weight,
                                 hdx_samples_part *part, hdx_error *err)
{
    const hdx_samples_open_fn open_input =
        format == HDX_FORMAT_SAMPLES_TEXT ? hdx_samples_open_text : hdx_samples_open_binary;
    HDX_TRY(hdx_samples_part_open(merger, env, part, err));
    hdx_samples_input *input;
    hdx_status status =
        open_input(env, file, &merger->names,
                   merger->options.drop_symbol_list ? NULL : &part->symbols, &input, err);
    if (status == HDX_OK) {
        const bool is_assumed =
            merger->options.flow_sensitive && format != HDX_FORMAT_SAMPLES_EXTBINARY;
        part->flags = input->flags | (is_assumed ? HDX_SAMPLES_FLOW_SENSITIVE : 0);
        status = hdx_samples_for_each(env, &input->source, take_function,
                                      &(reading){merger, part, weight}, err);
        part->flags |= input->flags;
    }
    if (input)
        input->close(input);
    return status == HDX_OK ? hdx_samples_sorter_seal(&part->sorter, err) : status;
}

static hdx_status check_fit(hdx_samples_merger *self, uint32_t flags, const char *name,
                            hdx_error *err)
{
    if (!self->first_input) {
        self->first_input = hdx_copy_text(self->env, name);
        return self->first_input ? HDX_OK : hdx_fail_memory(err);
    }
    const uint32_t differing = (flags ^ self->flags) & (HDX_SAMPLES_PROBES | HDX_SAMPLES_CONTEXTS);
    if (differing & HDX_SAMPLES_PROBES) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                      "cannot merge probe-based profile with non-probe-based profile: %s counts %s",
                      self->first_input, flags & HDX_SAMPLES_PROBES ? "lines" : "probes");
        hdx_error_hint(err, "merge each sort by itself: they are of different builds");
    } else if (differing) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                      "cannot merge CS profile with non-CS profile: %s has %s", self->first_input,
                      flags & HDX_SAMPLES_CONTEXTS ? "no contexts" : "contexts");
        hdx_error_hint(err, "first nest the one with contexts, by hdx_samples_options.layout");
    }
    return differing ? HDX_ERR_INCOMPATIBLE : HDX_OK;
}

static hdx_status copy_sums(void *env, hdx_samples_source *from, hdx_samples_sorter *to,
                            hdx_error *err)
{
    return hdx_samples_for_each(env, from, hdx_samples_sorter_add, to, err);
}

/* The names cannot spill, and sorting them takes as much again. */
static void leave_room_for_names(hdx_samples_merger *self)
{
    (void)pthread_mutex_lock(&self->names.lock);
    const size_t size = self->names.set.bytes.count + self->symbols.bytes.count;
    (void)pthread_mutex_unlock(&self->names.lock);
    hdx_budget_update(&self->context->budget);
    const size_t budget = hdx_spool_budget(self->spool);
    hdx_spool_set_budget(self->spool, budget - HDX_MIN(budget, size));
}

hdx_status hdx_samples_commit(hdx_samples_merger *merger, hdx_samples_part *part, const char *name,
                              hdx_error *err)
{
    if (part->sorter.size)
        HDX_TRY(check_fit(merger, part->flags, name, err));
    else
        part->flags &= ~(HDX_SAMPLES_PROBES | HDX_SAMPLES_CONTEXTS);
    if (!(part->flags & HDX_SAMPLES_MD5)) /* the writer can tell by the names that remain */
        part->flags &= ~HDX_SAMPLES_UNIQUE_SUFFIXES;
    merger->flags |= part->flags;
    for (uint32_t i = 0; i < hdx_set_count(&part->symbols); i++) {
        const hdx_bytes symbol = hdx_set_member(&part->symbols, i);
        HDX_TRY(hdx_set_add(merger->env, &merger->symbols, symbol.data, symbol.size, NULL, err));
    }
    leave_room_for_names(merger);
    if (merger->sorter.size > HDX_MAX(LEAST_BACKLOG, BACKLOG_RATIO * merger->sum_size)) {
        HDX_TRY(
            hdx_samples_run_step(merger, HDX_SAMPLES_BY_KEY, copy_sums, (void *)merger->env, err));
        merger->sum_size = merger->sorter.size;
    }
    merger->sum_size = HDX_MAX(merger->sum_size, part->sorter.size);
    HDX_TRY(hdx_samples_sorter_seal(&part->sorter, err));
    return hdx_samples_sorter_absorb(&merger->sorter, &part->sorter, err);
}

hdx_status hdx_samples_run_step(hdx_samples_merger *merger, hdx_samples_order order,
                                hdx_samples_step_fn step, void *context, hdx_error *err)
{
    hdx_samples_sorter from = merger->sorter;
    hdx_status status =
        hdx_samples_sorter_open(merger->env, merger->spool, order, &merger->sorter, err);
    if (status == HDX_OK)
        status = step(context, &from.source, &merger->sorter, err);
    hdx_samples_sorter_close(&from);
    return status == HDX_OK ? hdx_samples_sorter_seal(&merger->sorter, err) : status;
}
