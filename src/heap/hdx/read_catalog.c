#include "heap/hdx/read_catalog.h"

#include "heap/hdx/read_functions.h"

typedef struct loader {
    hdx_pager *pager;
    hdx_catalog *catalog;
    hdx_frame_vec frames;
    hdx_buffer text;
    hdx_stored_datum datum;
    hdx_record_walk record;
    hdx_u32_vec chain_ids;
    uint64_t record_count, fingerprint;
    uint64_t item_bytes; /* of the functions so far */
} loader;

static hdx_status require_order(const loader *self, bool condition, hdx_section_kind kind,
                                hdx_error *err)
{
    return hdx_pager_require(self->pager, condition, kind, "entries are out of order", err);
}

static hdx_status load_chain(loader *self, uint32_t number, hdx_error *err)
{
    uint32_t id;
    self->frames.count = 0;
    HDX_TRY(hdx_read_chain(self->pager, number, &self->frames, err));
    HDX_TRY(
        hdx_catalog_add_frames(self->catalog, self->frames.items, self->frames.count, &id, err));
    return require_order(self, id == number, hdx_chains_kind(self->pager->archive), err);
}

/* Frames get their numbers only now. Chains that were in order keep theirs. */
static hdx_status number_frames(loader *self, hdx_error *err)
{
    const hdx_section_kind kind = hdx_chains_kind(self->pager->archive);
    HDX_TRY(hdx_catalog_sort(self->catalog, &self->chain_ids, err));
    for (uint32_t i = 0; i < self->chain_ids.count; i++)
        HDX_TRY(require_order(self, self->chain_ids.items[i] == i, kind, err));
    hdx_vec_free(self->catalog->env, &self->chain_ids);
    return HDX_OK;
}

static hdx_status load_string(loader *self, uint32_t number, hdx_error *err)
{
    self->text.size = 0;
    HDX_TRY(hdx_read_string(self->pager, number, &self->text, err));
    const char *text = (const char *)self->text.data;
    const bool ascends = !number || strcmp(hdx_catalog_string(self->catalog, number - 1), text) < 0;
    HDX_TRY(require_order(self, ascends, HDX_STRINGS, err));
    uint32_t id;
    return hdx_catalog_add_string(self->catalog, text, &id, err);
}

static hdx_status check_build_id(const loader *self, uint32_t string, size_t *length,
                                 hdx_error *err)
{
    uint8_t room[HDX_MAX_BUILD_ID_LENGTH];
    hdx_build_id build_id;
    const char *text = hdx_catalog_string(self->catalog, string);
    HDX_TRY(hdx_parse_build_id(self->pager, text, room, &build_id, err));
    *length = build_id.length;
    return HDX_OK;
}

static hdx_status load_build_id(loader *self, uint32_t number, hdx_error *err)
{
    hdx_set *all = &self->catalog->build_ids;
    uint32_t string;
    size_t length;
    HDX_TRY(hdx_read_build_id(self->pager, number, &string, err));
    HDX_TRY(check_build_id(self, string, &length, err));
    HDX_TRY(hdx_pager_require(self->pager, length > 0, HDX_BUILD_IDS, "a build id is empty", err));
    const bool ascends = !number || hdx_set_array(all, uint32_t)[number - 1] < string;
    HDX_TRY(require_order(self, ascends, HDX_BUILD_IDS, err));
    return hdx_set_add(self->catalog->env, all, &string, sizeof string, NULL, err);
}

static hdx_status load_datum(loader *self, uint32_t number, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    hdx_stored_datum *stored = &self->datum;
    const hdx_datum last = stored->datum, *next = &stored->datum;
    HDX_TRY(hdx_read_datum(self->pager, number, stored, err));
    const bool ascends =
        next->kind == last.kind ? next->subject > last.subject : next->kind > last.kind;
    HDX_TRY(require_order(self, !number || ascends, HDX_DATA, err));
    uint32_t id;
    HDX_TRY(hdx_catalog_add_datum(catalog, *next, stored->access_count, &id, err));
    for (size_t i = 0; i < stored->locations.count; i++)
        HDX_TRY(hdx_set_add(catalog->env, &catalog->data_locations, &stored->locations.items[i],
                            sizeof(hdx_datum_location), NULL, err));
    return HDX_OK;
}

/* A set of a sorted catalog forgets its order when a member comes out of turn. */
static hdx_status add_in_order(loader *self, hdx_section_kind kind, hdx_set *set, hdx_bytes member,
                               hdx_error *err)
{
    const uint32_t count = hdx_set_count(set);
    HDX_TRY(hdx_set_add(self->catalog->env, set, member.data, member.size, NULL, err));
    return require_order(self, set->order && hdx_set_count(set) > count, kind, err);
}

#define BYTES_OF(member) ((hdx_bytes){(const uint8_t *)&(member), sizeof(member)})

static hdx_status load_sample(loader *self, uint32_t number, hdx_error *err)
{
    uint64_t cells[4];
    HDX_TRY(hdx_read_cells(self->pager, HDX_TIMELINE, number, cells, HDX_COUNT_OF(cells), err));
    HDX_TRY(hdx_pager_require(self->pager, cells[3] <= hdx_chain_count(self->pager->archive),
                              HDX_TIMELINE, "a chain is named that is not there", err));
    const hdx_heap_sample sample = {cells[0], cells[1], cells[2], cells[3] != 0,
                                    cells[3] ? (uint32_t)cells[3] - 1 : 0};
    return add_in_order(self, HDX_TIMELINE, &self->catalog->timeline, BYTES_OF(sample), err);
}

static hdx_status load_namesake(loader *self, uint32_t number, hdx_error *err)
{
    uint64_t cells[4 + HDX_DESCRIPTION_CELLS];
    size_t length;
    HDX_TRY(hdx_read_cells(self->pager, HDX_NAMESAKES, number, cells, HDX_COUNT_OF(cells), err));
    HDX_TRY(hdx_pager_require(self->pager, (cells[2] | cells[3]) <= UINT32_MAX, HDX_NAMESAKES,
                              "a line or a column exceeds 32 bits", err));
    HDX_TRY(hdx_check_description(self->pager, HDX_NAMESAKES, cells + 4, err));
    const hdx_namesake namesake = {cells[0],           cells[1],           (uint32_t)cells[2],
                                   (uint32_t)cells[3], (uint32_t)cells[4], (uint32_t)cells[5],
                                   (uint32_t)cells[6], (uint32_t)cells[7]};
    HDX_TRY(check_build_id(self, namesake.build_id, &length, err));
    return add_in_order(self, HDX_NAMESAKES, &self->catalog->namesakes, BYTES_OF(namesake), err);
}

static hdx_status load_module(loader *self, uint32_t number, hdx_error *err)
{
    uint64_t cells[2];
    size_t length;
    HDX_TRY(hdx_read_cells(self->pager, HDX_MODULES, number, cells, HDX_COUNT_OF(cells), err));
    const uint64_t strings = hdx_archive_count(self->pager->archive, HDX_STRINGS);
    HDX_TRY(hdx_pager_require(self->pager, cells[0] < strings && cells[1] < strings, HDX_MODULES,
                              "a string is named that is not there", err));
    const hdx_module_path module = {(uint32_t)cells[0], (uint32_t)cells[1]};
    HDX_TRY(check_build_id(self, module.build_id, &length, err));
    return add_in_order(self, HDX_MODULES, &self->catalog->module_paths, BYTES_OF(module), err);
}

static hdx_status load_list(loader *self, hdx_section_kind kind,
                            hdx_status (*load_entry)(loader *, uint32_t, hdx_error *),
                            hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_archive_count(self->pager->archive, kind); i++)
        HDX_TRY(load_entry(self, i, err));
    return HDX_OK;
}

static hdx_status load_record(loader *self, const hdx_function_item *item, hdx_error *err)
{
    hdx_record_walk *walk = &self->record;
    self->record_count++;
    if (item->alloc_sites.size == 0 && item->call_sites.size == 0)
        return hdx_catalog_add_bare_record(self->catalog, item->guid, err);
    HDX_TRY(hdx_record_walk_begin(walk, self->pager, item, err));

    hdx_status status;
    for (hdx_range range;
         (status = hdx_record_next_range(walk, self->pager, &range, err)) == HDX_OK;)
        self->fingerprint += range.copies * hdx_owner_weight(item->guid) *
                             hdx_range_weight(range.first, range.first + range.count);
    HDX_TRY(hdx_ended(status));
    for (uint32_t chain;
         (status = hdx_record_next_call_site(walk, self->pager, &chain, err)) == HDX_OK;)
        HDX_TRY(hdx_catalog_add_call_site(self->catalog, item->guid, chain, walk->callees.items,
                                          walk->callees.count, err));
    return hdx_ended(status);
}

static bool symbols_ascend(const hdx_symbol *a, const hdx_symbol *b)
{
    if (a->build_id != b->build_id)
        return a->build_id < b->build_id;
    if (a->name != b->name)
        return a->name < b->name;
    return a->file != b->file ? a->file < b->file : a->line < b->line;
}

static hdx_status load_descriptions(loader *self, const hdx_function_item *item, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    hdx_symbol last = {0}, symbol;
    for (uint64_t i = 0; i < item->description_count; i++, last = symbol) {
        size_t length;
        HDX_TRY(hdx_read_description(self->pager, item, i, &symbol, err));
        HDX_TRY(check_build_id(self, symbol.build_id, &length, err));
        HDX_TRY(require_order(self, i == 0 || symbols_ascend(&last, &symbol), HDX_FUNCTIONS, err));
        HDX_TRY(hdx_set_add(catalog->env, &catalog->symbols, &symbol, sizeof symbol, NULL, err));
    }
    return HDX_OK;
}

static hdx_status load_function(loader *self, const hdx_function_item *item, hdx_error *err)
{
    /* Items of version 1 that overlap could make a small file take any time to load. */
    const hdx_archive *archive = self->pager->archive;
    self->item_bytes += item->alloc_sites.size + item->call_sites.size + item->description_count;
    const uint64_t limit = archive->known[HDX_V1_FUNCTIONS].about.plain_size;
    HDX_TRY(hdx_pager_require(self->pager, !hdx_archive_is_v1(archive) || self->item_bytes <= limit,
                              HDX_V1_FUNCTIONS, "items overlap", err));
    if (item->is_record)
        HDX_TRY(load_record(self, item, err));
    return load_descriptions(self, item, err);
}

static hdx_status load_functions(loader *self, hdx_error *err)
{
    hdx_function_table functions = hdx_function_table_new(self->pager);
    hdx_function_item item;
    hdx_status status;
    while ((status = hdx_function_next(&functions, &item, err)) == HDX_OK)
        HDX_TRY(load_function(self, &item, err));
    HDX_TRY(hdx_ended(status));
    return hdx_pager_require(
        self->pager, self->record_count == self->pager->archive->reader.info.record_count,
        HDX_FUNCTIONS, "the number of records disagrees with the summary", err);
}

static hdx_status load_sections(loader *self, hdx_error *err)
{
    /* Sorting the empty catalog tells its sets their order, so that they need no hash tables. */
    HDX_TRY(hdx_catalog_sort(self->catalog, &self->chain_ids, err));
    HDX_TRY(hdx_check_inlined_frames(self->pager, err));
    HDX_TRY(load_list(self, hdx_chains_kind(self->pager->archive), load_chain, err));
    HDX_TRY(number_frames(self, err));
    HDX_TRY(load_list(self, HDX_STRINGS, load_string, err));
    HDX_TRY(load_list(self, HDX_BUILD_IDS, load_build_id, err));
    HDX_TRY(load_list(self, HDX_DATA, load_datum, err));
    HDX_TRY(load_list(self, HDX_TIMELINE, load_sample, err));
    HDX_TRY(load_list(self, HDX_NAMESAKES, load_namesake, err));
    HDX_TRY(load_list(self, HDX_MODULES, load_module, err));
    return load_functions(self, err);
}

void hdx_load_summary(const hdx_archive *archive, hdx_catalog *catalog)
{
    catalog->traits = archive->reader.info.traits;
    catalog->fields_present = archive->reader.info.fields;
    catalog->fields_absent = archive->fields_absent;
}

hdx_status hdx_load_catalog(const hdx_archive *archive, hdx_catalog *catalog, uint64_t *fingerprint,
                            hdx_error *err)
{
    const hdx_env *env = catalog->env;
    hdx_pager pager;
    hdx_pager_init(&pager, archive, hdx_pager_ample_budget(archive), HDX_LOADING);
    loader self = {.pager = &pager, .catalog = catalog, .text.env = env};
    const hdx_status status = load_sections(&self, err);
    hdx_pager_clear(&pager);
    hdx_load_summary(archive, catalog);
    *fingerprint = self.fingerprint;
    hdx_vec_free(env, &self.frames);
    hdx_buffer_free(&self.text);
    hdx_vec_free(env, &self.datum.locations);
    hdx_record_walk_free(&self.record, env);
    hdx_vec_free(env, &self.chain_ids);
    return status;
}

bool hdx_may_be_too_deep(const hdx_catalog *catalog)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->chains); i++)
        if (hdx_catalog_chain(catalog, i).length > HDX_MAX_FRAMES / HDX_MAX_CHAINS)
            return true;
    return false;
}

hdx_status hdx_check_depth(const hdx_pager *pager, const hdx_catalog *catalog,
                           const hdx_stack *stack, hdx_error *err)
{
    size_t frames = hdx_catalog_chain(catalog, stack->site).length;
    for (uint32_t i = 0; i < stack->caller_count; i++)
        frames += hdx_catalog_chain(catalog, stack->callers[i]).length;
    return hdx_check_frame_count(pager, HDX_CONTEXTS, frames, err);
}
