#include "repair/samples.h"

#include "base/guid.h"

typedef struct hdx_stem_heirs {
    uint32_t name; /* the last in the build with the stem */
    uint32_t new_count;

    /* Unique suffixes tell functions of different files apart. So if the profile has several with
       one stem, it is not known which of them the new one is. */
    uint32_t old_unique_count;
} heirs;

static const hdx_env *env_of(const hdx_samples_repair *self)
{
    return &self->cursor->reader->env;
}

hdx_status hdx_samples_repair_add_name(void *repair, const char *name, uint64_t checksum,
                                       hdx_error *err)
{
    hdx_samples_repair *self = repair;
    const hdx_env *env = env_of(self);
    (void)checksum;

    /* As the compiler will look it up. */
    const char *suffix = self->cursor->reader->info.flags & HDX_SAMPLES_UNIQUE_SUFFIXES
                             ? NULL
                             : strstr(name, HDX_UNIQUE_SUFFIX);
    const hdx_bytes plain = hdx_canonical_name(
        (hdx_bytes){(const uint8_t *)name, suffix ? (size_t)(suffix - name) : strlen(name)});
    self->name.size = 0;
    hdx_put_bytes(&self->name, plain.data, plain.size);
    name = hdx_buffer_text(&self->name);
    HDX_TRY(hdx_buffer_check(&self->name, err));

    const uint32_t known = hdx_set_count(&self->names);
    uint32_t number, stem;
    HDX_TRY(hdx_set_add(env, &self->names, name, plain.size + 1, &number, err));
    if (number < known)
        return HDX_OK;
    HDX_TRY(hdx_find_stem(&self->stemmer, name, err));
    HDX_TRY(hdx_set_add(env, &self->stems, self->stemmer.stem.data, self->stemmer.stem.size, &stem,
                        err));
    if (stem == self->heirs.count)
        HDX_TRY(hdx_vec_push(env, &self->heirs, (heirs){0}, err));
    self->heirs.items[stem].name = number;
    self->heirs.items[stem].new_count++;
    return HDX_OK;
}

/* Gives NULL if the build has no name with that stem. */
static hdx_status find_heirs(hdx_samples_repair *self, const char *name, heirs **found,
                             hdx_error *err)
{
    HDX_TRY(hdx_find_stem(&self->stemmer, name, err));
    const uint32_t stem =
        hdx_set_find(&self->stems, self->stemmer.stem.data, self->stemmer.stem.size);
    *found = stem == HDX_NO_ID ? NULL : &self->heirs.items[stem];
    return HDX_OK;
}

static hdx_status count_if_unique(hdx_samples_repair *self, const char *name, hdx_error *err)
{
    heirs *found = NULL;
    if (strstr(name, HDX_UNIQUE_SUFFIX))
        HDX_TRY(find_heirs(self, name, &found, err));
    if (found)
        found->old_unique_count++;
    return HDX_OK;
}

/* Gives the number in `names` that `name` has or gets, or HDX_NO_ID. */
static hdx_status find_new_name(hdx_samples_repair *self, const char *name, uint32_t *number,
                                hdx_error *err)
{
    heirs *found = NULL;
    *number = hdx_set_find(&self->names, name, strlen(name) + 1);
    if (*number == HDX_NO_ID)
        HDX_TRY(find_heirs(self, name, &found, err));
    if (found && found->new_count == 1 && found->old_unique_count <= 1)
        *number = found->name;
    return HDX_OK;
}

static const char *name_or(const hdx_samples_repair *self, uint32_t number, const char *old)
{
    return number == HDX_NO_ID ? old : (const char *)hdx_set_member(&self->names, number).data;
}

static const char *new_name(const hdx_samples_repair *self, uint32_t old)
{
    return name_or(self, self->new_names.items[old], hdx_samples_cursor_name(self->cursor, old));
}

static hdx_repair_outcome outcome_of(const hdx_samples_repair *self, uint32_t old)
{
    if (self->new_names.items[old] == HDX_NO_ID)
        return HDX_REPAIR_LEFT;
    return strcmp(new_name(self, old), hdx_samples_cursor_name(self->cursor, old))
               ? HDX_REPAIR_RENAMED
               : HDX_REPAIR_FITTED;
}

static hdx_status plan(hdx_samples_repair *self, hdx_error *err)
{
    const char *name;
    for (uint32_t i = 0; (name = hdx_samples_cursor_name(self->cursor, i)); i++)
        HDX_TRY(count_if_unique(self, name, err));
    for (uint32_t i = 0; (name = hdx_samples_cursor_symbol(self->cursor, i)); i++)
        if (hdx_samples_find_name(&self->cursor->reader->names, name) == HDX_NO_ID)
            HDX_TRY(count_if_unique(self, name, err));
    for (uint32_t i = 0, number; (name = hdx_samples_cursor_name(self->cursor, i)); i++) {
        HDX_TRY(find_new_name(self, name, &number, err));
        HDX_TRY(hdx_vec_push(env_of(self), &self->new_names, number, err));
        self->summary.frames[outcome_of(self, i)]++;
    }
    return HDX_OK;
}

/* The record's callers and entries are the function's callers, and its nodes after the head. */
static hdx_status add_renamed(hdx_samples_repair *self, hdx_samples_record record,
                              hdx_samples_builder *builder, hdx_error *err)
{
    const hdx_samples_function *function = &self->cursor->function;
    HDX_TRY(hdx_vec_reserve(env_of(self), &self->callers, record.caller_count, err));
    HDX_TRY(hdx_vec_reserve(env_of(self), &self->entries, record.entry_count, err));
    for (size_t i = 0; i < record.caller_count; i++) {
        self->callers.items[i] = record.callers[i];
        self->callers.items[i].name = new_name(self, function->callers.items[i].name);
    }
    for (size_t i = 0; i < record.entry_count; i++) {
        self->entries.items[i] = record.entries[i];
        if (record.entries[i].name)
            self->entries.items[i].name = new_name(self, function->nodes.items[i + 2].name);
    }
    uint64_t *samples = &self->summary.bytes[outcome_of(self, function->nodes.items[0].name)];
    *samples = hdx_saturating_add(*samples, record.total);
    record.name = new_name(self, function->nodes.items[0].name);
    record.callers = self->callers.items;
    record.entries = self->entries.items;
    return hdx_samples_builder_add(builder, &record, err);
}

hdx_status hdx_samples_repair_run(hdx_samples_repair *repair, hdx_samples_builder *builder,
                                  hdx_error *err)
{
    HDX_TRY(plan(repair, err));
    const char *name;
    for (uint32_t i = 0, number; (name = hdx_samples_cursor_symbol(repair->cursor, i)); i++) {
        HDX_TRY(find_new_name(repair, name, &number, err));
        HDX_TRY(hdx_samples_builder_add_symbol(builder, name_or(repair, number, name), err));
    }
    const hdx_samples_record *record;
    hdx_status status;
    while ((status = hdx_samples_cursor_next(repair->cursor, &record, err)) == HDX_OK)
        HDX_TRY(add_renamed(repair, *record, builder, err));
    return hdx_ended(status);
}

void hdx_samples_repair_free(hdx_samples_repair *repair)
{
    const hdx_env *env = env_of(repair);
    hdx_stemmer_free(&repair->stemmer);
    hdx_buffer_free(&repair->name);
    hdx_set_free(env, &repair->names);
    hdx_set_free(env, &repair->stems);
    hdx_vec_free(env, &repair->heirs);
    hdx_vec_free(env, &repair->new_names);
    hdx_vec_free(env, &repair->callers);
    hdx_vec_free(env, &repair->entries);
}
