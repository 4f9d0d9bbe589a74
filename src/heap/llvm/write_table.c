#include "heap/llvm/write_table.h"

#include "container/write.h"

hdx_status hdx_llvm_write_table(hdx_table_items items, hdx_spool *spool, hdx_sink *out,
                                uint64_t *directory, hdx_error *err)
{
    items.put_bucket = hdx_table_put_bucket;
    items.max_bucket_items = HDX_MAX_BUCKET_ITEMS;
    const hdx_status status = hdx_table_write(&items, spool, out, directory, err);
    if (status == HDX_ERR_LIMIT)
        hdx_error_hint(
            err, "hdx_merge_options.combine keeps every function, so write an .hdx file instead");
    return status;
}

void hdx_llvm_put_item(hdx_buffer *out, uint64_t key, uint64_t data_size)
{
    hdx_put_u64(out, key);
    hdx_put_u64(out, sizeof key);
    hdx_put_u64(out, data_size);
    hdx_put_u64(out, key);
}
