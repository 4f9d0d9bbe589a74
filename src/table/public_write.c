#include "table/public.h"

#include "base/guid.h"
#include "base/output.h"
#include "base/vec.h"
#include "table/generator.h"
#include "table/keyed.h"

enum {
    WORD = 8
};

typedef struct entry {
    uint64_t hash;
    hdx_bytes key;
    void *record;
} entry;

struct hdx_table_generator {
    hdx_env env;
    hdx_table_callbacks callbacks;
    HDX_VEC(entry) entries;
};

struct hdx_table_data {
    hdx_buffer *bytes;
};

uint64_t hdx_table_hash(const void *key, size_t size)
{
    return hdx_hash_name((hdx_bytes){key, size});
}

void hdx_table_put(hdx_table_data *data, const void *bytes, size_t size)
{
    hdx_put_bytes(data->bytes, bytes, size);
}

hdx_status hdx_table_generator_new(const hdx_env *env, const hdx_table_callbacks *callbacks,
                                   hdx_table_generator **out, hdx_error *err)
{
    hdx_table_generator self = {0};
    *out = NULL;
    HDX_TRY(hdx_env_copy(&self.env, env, err));
    HDX_TRY(hdx_options_copy(&self.callbacks, sizeof self.callbacks, callbacks, err));
    if (!self.callbacks.emit)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a table's generator needs an emit callback");
    if (!(*out = hdx_new(&self.env, hdx_table_generator)))
        return hdx_fail_memory(err);
    **out = self;
    return HDX_OK;
}

static void release_record(const hdx_table_generator *self, void *record)
{
    if (self->callbacks.release)
        self->callbacks.release(self->callbacks.context, record);
}

static void release(void *context, size_t item)
{
    const hdx_table_generator *self = context;
    release_record(self, self->entries.items[item].record);
}

static void release_all(hdx_table_generator *self)
{
    for (size_t i = 0; i < self->entries.count; i++)
        release(self, i);
    hdx_vec_free(&self->env, &self->entries);
}

void hdx_table_generator_free(hdx_table_generator *generator)
{
    if (!generator)
        return;
    release_all(generator);
    hdx_free(&generator->env, generator);
}

hdx_status hdx_table_generator_insert(hdx_table_generator *generator, uint64_t hash,
                                      const void *key, size_t key_size, void *record,
                                      hdx_error *err)
{
    const entry it = {hash, {key, key_size}, record};
    const hdx_status status = hdx_vec_push(&generator->env, &generator->entries, it, err);
    if (status != HDX_OK)
        release_record(generator, record);
    return status;
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->hash != b->hash ? HDX_ORDER(a->hash, b->hash) : hdx_bytes_compare(a->key, b->key);
}

static hdx_status sort_entries(hdx_table_generator *self, uint64_t *hashes, hdx_error *err)
{
    hdx_vec_sort(&self->entries, compare_entries);
    for (size_t i = 0; i < self->entries.count; i++) {
        const entry *it = &self->entries.items[i];
        if (i && compare_entries(it - 1, it) == 0)
            return hdx_fail(err, HDX_ERR_USAGE, NULL, "two records of a table have one key");
        hashes[i] = it->hash;
    }
    return HDX_OK;
}

static hdx_status emit(void *context, size_t item, hdx_sink *out, hdx_error *err)
{
    const hdx_table_generator *self = context;
    const entry *it = &self->entries.items[item];
    hdx_buffer *bytes = &out->bytes;
    const size_t start = hdx_keyed_begin_item(bytes, it->hash, it->key);
    HDX_TRY(
        self->callbacks.emit(self->callbacks.context, it->record, &(hdx_table_data){bytes}, err));
    return hdx_keyed_end_item(bytes, start, err);
}

static hdx_status write_file(hdx_table_generator *self, const uint64_t *hashes, hdx_sink *out,
                             hdx_error *err)
{
    const hdx_table_items items = {.count = self->entries.count,
                                   .hashes = hashes,
                                   .max_bucket_items = HDX_MAX_BUCKET_ITEMS,
                                   .context = self,
                                   .put_bucket = hdx_table_put_bucket,
                                   .emit = emit,
                                   .release = release};
    uint64_t directory;
    uint8_t word[WORD];
    hdx_put_u64(&out->bytes, HDX_TABLE_MAGIC);
    hdx_put_u64(&out->bytes, 0);
    const hdx_status status = hdx_table_write(&items, NULL, out, &directory, err);
    self->entries.count = 0;
    HDX_TRY(status);
    hdx_store_u64(word, directory);
    return hdx_sink_patch(out, WORD, (hdx_bytes){word, WORD}, err);
}

hdx_status hdx_table_generator_write(hdx_table_generator *generator,
                                     const hdx_destination *destination, hdx_error *err)
{
    const hdx_env *env = &generator->env;
    hdx_error unwanted;
    hdx_output *output = NULL;
    err = err ? err : &unwanted;
    uint64_t *hashes = hdx_new_array(env, uint64_t, generator->entries.count);
    hdx_status status = hashes ? sort_entries(generator, hashes, err) : hdx_fail_memory(err);
    if (status == HDX_OK)
        status = hdx_output_open(env, destination, HDX_OUTPUT_WHOLE, &output, err);
    if (status == HDX_OK)
        status = write_file(generator, hashes, hdx_output_sink(output), err);
    hdx_free(env, hashes);
    release_all(generator);
    return hdx_output_close(output, status, err);
}
