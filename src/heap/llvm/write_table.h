/* LLVM's framing of a hash table whose keys are u64 and are their own hashes. */
#pragma once

#include "table/generator.h"

/* hdx_table_write() for `items` that leave `put_bucket` and `max_bucket_items` unset. */
hdx_status hdx_llvm_write_table(hdx_table_items items, hdx_spool *spool, hdx_sink *out,
                                uint64_t *directory, hdx_error *err);

/* The head of an item, in any table but that of the stacks. */
void hdx_llvm_put_item(hdx_buffer *out, uint64_t key, uint64_t data_size);
