#include "heap/symbolize/internal_names.h"

#include "binary/dwarf/walk.h"

enum {
    MAX_SCOPES = 16, /* in a name; those further out are left off */
    MAX_REFERENCES = 4
};

typedef struct entry_key {
    const hdx_dwarf_unit *unit;
    uint64_t offset;
} entry_key;

typedef struct hdx_declared {
    uint64_t offset;
    int64_t depth;
    uint32_t scope;  /* a place in the list, or HDX_NO_ID */
    uint32_t number; /* among those of its name in that scope, from 1; or 0 for a mere scope */
} declared;

/* Of the unit that is being read. */
typedef struct lister {
    hdx_internal_names *names;
    const hdx_env *env;
    hdx_dwarf_walk walk;
    uint32_t scope;
    hdx_set siblings; /* a name, and the scope that has it */
    hdx_u32_vec sibling_counts;
    hdx_buffer text;
} lister;

void hdx_internal_names_free(const hdx_env *env, hdx_internal_names *names)
{
    hdx_set_free(env, &names->units);
    hdx_set_free(env, &names->entries);
    hdx_vec_free(env, &names->list);
}

static bool needs_a_number(const hdx_dwarf_entry *entry)
{
    if (entry->kinds & HDX_DWARF_INTERNAL_FUNCTION)
        return true;
    return entry->kinds & HDX_DWARF_CLASS && !hdx_dwarf_has(entry, HDX_AT_NAME);
}

static hdx_status count_sibling(lister *self, uint32_t *number, hdx_error *err)
{
    uint32_t id;
    HDX_TRY(hdx_dwarf_text(self->walk.unit, &self->walk.entry, HDX_AT_NAME, &self->text, err));
    hdx_put_bytes(&self->text, &self->scope, sizeof self->scope);
    HDX_TRY(hdx_buffer_check(&self->text, err));
    HDX_TRY(hdx_set_add(self->env, &self->siblings, self->text.data, self->text.size, &id, err));
    if (id == self->sibling_counts.count)
        HDX_TRY(hdx_vec_push(self->env, &self->sibling_counts, 0, err));
    *number = ++self->sibling_counts.items[id];
    return HDX_OK;
}

static hdx_status list_entry(lister *self, hdx_error *err)
{
    hdx_internal_names *names = self->names;
    while (self->scope != HDX_NO_ID &&
           names->list.items[self->scope].depth >= self->walk.least_depth)
        self->scope = names->list.items[self->scope].scope;
    declared found = {self->walk.entry.offset, self->walk.depth, self->scope, 0};
    if (needs_a_number(&self->walk.entry))
        HDX_TRY(count_sibling(self, &found.number, err));
    const entry_key key = {self->walk.unit, found.offset};
    HDX_TRY(hdx_set_add(self->env, &names->entries, &key, sizeof key, &self->scope, err));
    return hdx_vec_push(self->env, &names->list, found, err);
}

static hdx_status list_unit(const hdx_env *env, hdx_internal_names *names,
                            const hdx_dwarf_unit *unit, hdx_error *err)
{
    const uint32_t known = hdx_set_count(&names->units);
    const uintptr_t key = (uintptr_t)unit;
    HDX_TRY(hdx_set_add(env, &names->units, &key, sizeof key, NULL, err));
    if (hdx_set_count(&names->units) == known)
        return HDX_OK;
    const unsigned kinds = HDX_DWARF_SCOPE | HDX_DWARF_INTERNAL_FUNCTION;
    lister self = {.names = names, .env = env, .scope = HDX_NO_ID, .text.env = env};
    hdx_dwarf_walk_open(unit, &self.walk);
    hdx_status status = HDX_OK;
    while (status == HDX_OK && (status = hdx_dwarf_walk_next(&self.walk, kinds, err)) == HDX_OK)
        status = list_entry(&self, err);
    hdx_dwarf_walk_close(&self.walk);
    hdx_set_free(env, &self.siblings);
    hdx_vec_free(env, &self.sibling_counts);
    hdx_buffer_free(&self.text);
    return hdx_ended(status);
}

/* The definition of a method leaves its name to the declaration. */
static hdx_status put_word(hdx_dwarf_reader *reader, const hdx_dwarf_unit *unit, const declared *it,
                           hdx_buffer *out, hdx_error *err)
{
    hdx_dwarf_entry entry;
    HDX_TRY(hdx_dwarf_read_entry(unit, it->offset, &entry, err));
    for (int hops = 0; hops < MAX_REFERENCES && !hdx_dwarf_has(&entry, HDX_AT_NAME) &&
                       hdx_dwarf_has(&entry, HDX_AT_ORIGIN);
         hops++) {
        const hdx_status status =
            hdx_dwarf_follow(reader, &unit, entry.values[HDX_AT_ORIGIN], &entry, err);
        if (hdx_failed(status))
            return status;
    }
    if (hdx_dwarf_has(&entry, HDX_AT_NAME))
        HDX_TRY(hdx_dwarf_put_text(unit, HDX_DEBUG_INFO, entry.values[HDX_AT_NAME], out, err));
    else if (it->number)
        hdx_put_format(out, "{lambda#%u}", it->number);
    else
        hdx_put_text(out, "(anonymous namespace)");
    if (hdx_dwarf_has(&entry, HDX_AT_NAME) && it->number > 1)
        hdx_put_format(out, "#%u", it->number);
    return HDX_OK;
}

hdx_status hdx_put_internal_name(hdx_internal_names *names, hdx_dwarf_reader *reader,
                                 const hdx_dwarf_unit *unit, uint64_t offset, hdx_buffer *out,
                                 uint64_t *around, hdx_error *err)
{
    HDX_TRY(list_unit(reader->env, names, unit, err));
    const entry_key key = {unit, offset};
    const declared *path[MAX_SCOPES];
    size_t length = 0;
    for (uint32_t id = hdx_set_find(&names->entries, &key, sizeof key);
         id != HDX_NO_ID && length < MAX_SCOPES; id = names->list.items[id].scope)
        path[length++] = &names->list.items[id];
    if (length == 0 || path[0]->number == 0)
        return HDX_NOT_FOUND;
    *around = path[length > 1]->offset;
    while (length > 0) {
        HDX_TRY(put_word(reader, unit, path[--length], out, err));
        hdx_put_text(out, length ? "::" : "");
    }
    return HDX_OK;
}
