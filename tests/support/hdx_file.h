/* .hdx files in memory, for the tests of that format. */
#pragma once

#include "heap/hdx/write.h"
#include "support/random_profile.h"

hdx_reader *open_hdx(const hdx_buffer *file, const hdx_reader_options *options);

/* Streams a reader through the writer into `sink`, whose environment serves the writer. */
hdx_status write_hdx(const hdx_reader *reader, const hdx_native_shape *shape, unsigned threads,
                     hdx_sink *sink);

/* Replaces a file by one of another shape. */
void reshape_hdx(hdx_buffer *file, hdx_native_shape shape);

/* Adds a timeline, namesakes and modules to a file that has chains and build ids. With `last` for
   the number of the last chain, and `id` for the first build id, they are:
       timeline    {7, 0, 100}, {7, 2^64 - 1, 2^63, chain `last`}
       namesakes   {origin 2^64 - 2, GUID 2^64 - 3, line 2^32 - 1, column 5, id, id, id, line 9}
       modules     {id, id} */
void enrich_hdx(hdx_buffer *file);

void assert_holds(const hdx_reader *reader, const profile_digest *expected);
void assert_same_bytes(const hdx_buffer *actual, const hdx_buffer *expected);

/* A profile of `functions` records with the GUIDs `step`, 2 * `step`..., each with `contexts`
   contexts of different stacks. */
hdx_buffer regular_hdx(size_t functions, uint64_t step, size_t contexts);

enum {
    SCATTERED_DEPTH = 8
};

/* The profile of a large program: each function has one context, whose callers are any others. */
hdx_buffer scattered_profile(size_t functions, hdx_format format);
