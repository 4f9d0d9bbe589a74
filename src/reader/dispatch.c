/* The calls on an open reader that depend on its kinds and formats. */
#include "counters/indexed/cursor.h"
#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "samples/reader/verify.h"

static const hdx_reader_ops *heap_ops_of(const hdx_reader *reader)
{
    const hdx_heap_reader *heap = hdx_heap_reader_of(reader);
    if (!heap)
        return NULL;
    return heap->info.format == HDX_FORMAT_HDX ? &hdx_native_ops : &hdx_llvm_ops;
}

hdx_status hdx_cursor_new(const hdx_reader *reader, hdx_cursor **out, hdx_error *err)
{
    const hdx_reader_ops *ops = heap_ops_of(reader);
    *out = NULL;
    if (ops)
        HDX_TRY(ops->cursor_new(reader, out, err));
    else if (!(*out = hdx_new(&reader->env, hdx_cursor)))
        return hdx_fail_memory(err);
    **out = (hdx_cursor){.reader = reader, .ops = ops};
    return HDX_OK;
}

hdx_status hdx_reader_verify(const hdx_reader *reader, hdx_error *err)
{
    if (reader->kinds[HDX_KIND_COUNTERS])
        HDX_TRY(hdx_pgo_reader_verify(reader, err));
    if (reader->kinds[HDX_KIND_HEAP])
        HDX_TRY(heap_ops_of(reader)->verify(reader, err));
    return reader->kinds[HDX_KIND_SAMPLES] ? hdx_samples_verify(reader, err) : HDX_OK;
}
