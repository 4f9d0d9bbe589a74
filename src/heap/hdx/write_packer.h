/* Writes the frame of an .hdx file: the header, blocks, their indexes and the directory. Blocks are
   encoded, compressed and hashed on several threads, and stored in the order of the calls. */
#pragma once

#include "base/sink.h"
#include "heap/hdx/layout.h"
#include "heap/hdx/write_batch.h"

typedef struct hdx_packer hdx_packer;

/* The choices that the format leaves to a writer. */
typedef struct hdx_native_shape {
    uint32_t batch_size; /* the most contexts in one */
    uint32_t page_size;  /* twice that of the sections that look-ups go through */
    bool is_compressed;
} hdx_native_shape;

hdx_status hdx_packer_new(const hdx_env *env, const hdx_native_shape *shape, unsigned threads,
                          hdx_sink *sink, hdx_packer **out, hdx_error *err);
void hdx_packer_free(hdx_packer *packer);

/* Takes the contexts of `batch` and leaves it empty. */
hdx_status hdx_packer_add_batch(hdx_packer *packer, hdx_context_batch *batch, hdx_error *err);

/* Appends to the bytes of a section other than those of the batches. */
hdx_status hdx_packer_append(hdx_packer *packer, hdx_section_kind kind, hdx_bytes bytes,
                             hdx_error *err);

/* Ends such a section. One without bytes is left out of the file. */
hdx_status hdx_packer_end_section(hdx_packer *packer, hdx_section_kind kind, uint64_t item_count,
                                  hdx_error *err);

/* A sink that appends to a section and cannot be patched. There is one at a time, and the packer
   owns it. Flush it before ending the section. */
hdx_sink *hdx_packer_sink(hdx_packer *packer, hdx_section_kind kind);

/* Comes before the first byte of a section of rows. */
void hdx_packer_begin_rows(hdx_packer *packer, hdx_section_kind kind,
                           const uint8_t widths[HDX_MAX_CELLS]);

hdx_status hdx_packer_finish(hdx_packer *packer, hdx_error *err);
