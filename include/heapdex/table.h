/* An on-disk hash table of the caller's own records: a generator, and a lazy reader.

   The generator holds only pointers. It hands each record to a callback, which serializes it and
   frees it, so memory falls while the table is written. The bytes do not depend on the order of the
   insertions. LLVM's OnDiskChainedHashTable reads them; format-spec/table.md tells how. */
#ifndef HEAPDEX_TABLE_H
#define HEAPDEX_TABLE_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_table_generator hdx_table_generator;
typedef struct hdx_table_data hdx_table_data;
typedef struct hdx_table_reader hdx_table_reader;
typedef struct hdx_table_cursor hdx_table_cursor;

/* Any hash whose low bits are even will do. This one is LLVM's MD5Hash(). */
HDX_API uint64_t hdx_table_hash(const void *key, size_t size);

/* Each record that was given to the generator goes to exactly one of the two. */
typedef struct hdx_table_callbacks {
    size_t size;
    void *context;

    /* Serializes a record with hdx_table_put(), and frees it. Any other result than HDX_OK ends the
       writing, and is to be described in `err`, which is never NULL. */
    hdx_status (*emit)(void *context, void *record, hdx_table_data *data, hdx_error *err);

    /* Frees a record that is not going to be written. May be NULL. */
    void (*release)(void *context, void *record);
} hdx_table_callbacks;

/* Appends to a record's data. The generator reports a lack of memory. */
HDX_API void hdx_table_put(hdx_table_data *data, const void *bytes, size_t size);

/* `env` may be NULL. */
HDX_API hdx_status hdx_table_generator_new(const hdx_env *env, const hdx_table_callbacks *callbacks,
                                           hdx_table_generator **out, hdx_error *err);
HDX_API void hdx_table_generator_free(hdx_table_generator *generator);

/* Takes the record over, also when it fails. The key is borrowed until a callback gets the record,
   so it may lie in it. */
HDX_API hdx_status hdx_table_generator_insert(hdx_table_generator *generator, uint64_t hash,
                                              const void *key, size_t key_size, void *record,
                                              hdx_error *err);

/* Writes the table, and leaves the generator empty, whatever the result. It fails with
   HDX_ERR_USAGE if a key came twice, and with HDX_ERR_LIMIT if over 65,535 share their hash's low
   bits. */
HDX_API hdx_status hdx_table_generator_write(hdx_table_generator *generator,
                                             const hdx_destination *destination, hdx_error *err);

/* Threads may share a reader, each with a cursor of its own. `env` may be NULL. */
HDX_API hdx_status hdx_table_reader_open(const hdx_env *env, const char *path,
                                         hdx_table_reader **out, hdx_error *err);

/* The same for bytes in memory, which are borrowed until the reader is closed. */
HDX_API hdx_status hdx_table_reader_open_buffer(const hdx_env *env, const void *data, size_t size,
                                                hdx_table_reader **out, hdx_error *err);

/* Free the reader's cursors first. */
HDX_API void hdx_table_reader_close(hdx_table_reader *reader);
HDX_API uint64_t hdx_table_reader_count(const hdx_table_reader *reader);

/* It is valid until the next call of the function that gave it. Its bytes are not aligned. */
typedef struct hdx_table_entry {
    uint64_t hash;
    const void *key;
    size_t key_size;
    const void *data;
    size_t data_size;
} hdx_table_entry;

HDX_API hdx_status hdx_table_cursor_new(const hdx_table_reader *reader, hdx_table_cursor **out,
                                        hdx_error *err);
HDX_API void hdx_table_cursor_free(hdx_table_cursor *cursor);

/* Reads one bucket. Gives HDX_NOT_FOUND if no entry has this hash and this key. */
HDX_API hdx_status hdx_table_cursor_find(hdx_table_cursor *cursor, uint64_t hash, const void *key,
                                         size_t key_size, hdx_table_entry *entry, hdx_error *err);

/* Every entry in the order of the file, one a call, then HDX_END. */
HDX_API hdx_status hdx_table_cursor_next(hdx_table_cursor *cursor, hdx_table_entry *entry,
                                         hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
