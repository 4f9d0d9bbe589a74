#include "counters/collection.h"

#include "counters/read_indexed.h"
#include "counters/text.h"

enum {
    SHARED_BY_22 = 10, /* the raw version that clang 19 to 22 write */
    TEXT_CONTAINER = 9 /* every clang from 16 on reads it */
};

/* The container of the first clang that wrote each raw version. Later ones read that too. For
   version 11, that of clang 22 holds all that is kept. */
static const uint32_t container_of_raw[HDX_PROFRAW_LAST_VERSION + 1] = {
    [8] = 9, [9] = 11, [10] = 12, [11] = 13};

hdx_status hdx_pgo_collection_open(hdx_pgo_collection *all, const hdx_env *env,
                                   const hdx_pgo_options *options, hdx_error *err)
{
    *all = (hdx_pgo_collection){.store.env = env, .origin.is_all_indexed = true};
    hdx_layout_cache_init(&all->layouts, &all->store);
    HDX_TRY(hdx_pgo_choice_open(env, options, &all->choice, err));
    all->store.traces.most = all->choice.options.trace_reservoir_size;
    all->store.traces.longest = all->choice.options.max_trace_length;
    return HDX_OK;
}

void hdx_pgo_collection_close(hdx_pgo_collection *all)
{
    const hdx_env *env = all->store.env;
    if (!env)
        return;
    hdx_layout_cache_clear(&all->layouts);
    hdx_pgo_choice_close(env, &all->choice);
    hdx_pgo_store_free(&all->store);
    hdx_free(env, all->first_name);
    all->first_name = NULL;
}

void hdx_pgo_input_free(hdx_pgo_input *input)
{
    hdx_profraw_free(&input->raw);
    if (input->store.env)
        hdx_pgo_store_free(&input->store);
}

hdx_status hdx_pgo_read(hdx_pgo_collection *all, const hdx_binaries *binaries, const hdx_file *file,
                        hdx_format format, hdx_pgo_input *input, hdx_error *err)
{
    input->format = format;
    input->raw.cache = &all->layouts;
    input->raw.binaries = binaries;
    input->store.env = all->layouts.env;
    hdx_pgo_store_free(&input->store);
    if (format == HDX_FORMAT_PROFRAW)
        return hdx_profraw_read(&input->raw, file, err);
    if (format == HDX_FORMAT_PROFTEXT)
        return hdx_pgo_load_text(file, &input->store, err);
    return hdx_pgo_load_indexed(file, &input->store, &input->container, err);
}

static hdx_status refuse_mix(const hdx_pgo_collection *all, const char *name, const char *its,
                             const char *others, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                  "has %s, which cannot be merged with the %s of %s", its, others, all->first_name);
    hdx_error_hint(err, "merge the profiles of each kind of instrumentation apart");
    return HDX_ERR_INCOMPATIBLE;
}

/* Under another placing of the counters, the same number means another edge. */
static hdx_status check_kind(hdx_pgo_collection *all, const char *name, uint64_t kind,
                             hdx_error *err)
{
    static const char *const levels[] = {"front-end counters", "IR counters"};
    static const char *const reaches[] = {"counters of blocks",
                                          "counters of function entries alone"};
    if (!all->first_name) {
        all->first_kind = kind;
        all->first_name = hdx_copy_text(all->store.env, name);
        return all->first_name ? HDX_OK : hdx_fail_memory(err);
    }
    const uint64_t differences = kind ^ all->first_kind;
    const bool is_ir = kind & HDX_PGO_IR, is_entry_only = kind & HDX_PGO_ENTRY_ONLY;
    if (differences & HDX_PGO_IR)
        return refuse_mix(all, name, levels[is_ir], levels[!is_ir], err);
    const uint64_t placings = HDX_PGO_ENTRY_FIRST | HDX_PGO_LOOP_ENTRIES;
    const uint64_t with_it = all->store.kind | kind;
    if (differences & HDX_PGO_ENTRY_ONLY && with_it & placings)
        return refuse_mix(all, name, reaches[is_entry_only], reaches[!is_entry_only], err);
    if (differences & (placings | HDX_PGO_ENTRY_ONLY | HDX_PGO_SINGLE_BYTE) &&
        !all->has_warned_of_kinds) {
        hdx_warn(all->store.env, name, "merge only the profiles of builds with the same options",
                 "its counters are placed in another way than those of %s, so their sums may "
                 "mislead the compiler",
                 all->first_name);
        all->has_warned_of_kinds = true;
    }
    return HDX_OK;
}

static void note_origin(hdx_pgo_origin *origin, const hdx_pgo_input *input)
{
    const bool is_raw = input->format == HDX_FORMAT_PROFRAW,
               is_indexed = input->format == HDX_FORMAT_LLVM;
    const uint32_t container = is_raw       ? container_of_raw[input->raw.version]
                               : is_indexed ? input->container
                                            : TEXT_CONTAINER;
    origin->container = HDX_MAX(origin->container, container);
    origin->may_be_later |= is_raw ? input->raw.version == SHARED_BY_22 : !is_indexed;
    origin->is_all_indexed &= is_indexed;
}

static bool has_functions(const hdx_pgo_input *input)
{
    for (size_t i = 0; input->format == HDX_FORMAT_PROFRAW && i < input->raw.runs.count; i++)
        if (input->raw.runs.items[i].profile.counters.size)
            return true;
    return input->store.functions.count > 0;
}

/* The first input's functions need no copying. */
static hdx_status add_store(hdx_pgo_store *store, hdx_pgo_store *other, uint64_t weight,
                            hdx_error *err)
{
    if (store->functions.count == 0 && weight == 1) {
        const hdx_pgo_store empty = *store;
        store->names = other->names, other->names = empty.names;
        store->name_hashes = other->name_hashes, other->name_hashes = empty.name_hashes;
        store->keys = other->keys, other->keys = empty.keys;
        store->functions = other->functions, other->functions = empty.functions;
        store->saturated = other->saturated;
    }
    const hdx_status status = hdx_pgo_absorb(store, other, weight, NULL, NULL, err);
    hdx_pgo_store_free(other);
    return status;
}

hdx_status hdx_pgo_commit(hdx_pgo_collection *all, hdx_pgo_input *input, const char *name,
                          uint64_t weight, hdx_error *err)
{
    const bool is_raw = input->format == HDX_FORMAT_PROFRAW;
    if (has_functions(input))
        HDX_TRY(check_kind(all, name, is_raw ? input->raw.kind : input->store.kind, err));
    note_origin(&all->origin, input);
    all->inputs++;
    all->raw_version = is_raw ? input->raw.version : all->raw_version;
    HDX_TRY(is_raw ? hdx_profraw_commit(&input->raw, &all->store, weight, err)
                   : add_store(&all->store, &input->store, weight, err));
    if (all->first_name && !(all->first_kind & HDX_PGO_IR)) /* whatever an empty input says */
        all->store.kind &= ~(HDX_PGO_IR | HDX_PGO_CONTEXT_SENSITIVE);
    return HDX_OK;
}
