/* Functions of one name, and so of one GUID: static ones in two files, or main() in two programs.
   A catalog's `namesakes` say which of them a frame means. Those with Origin 0 hold for all
   contexts. Where two have the very same frame, each context's Origin leads to rows of its own. */
#pragma once

#include "heap/model/catalog.h"

/* Whether two descriptions of a GUID are of two functions. One function may have another line after
   an edit, or another folder in another checkout. */
bool hdx_are_namesakes(const char *file, uint32_t line, const char *other_file,
                       uint32_t other_line);

/* The same, of two symbols by their numbers. */
bool hdx_symbols_differ(const hdx_catalog *catalog, uint32_t id, const hdx_catalog *other,
                        uint32_t other_id);

/* Adds the GUIDs of which `catalog` describes several functions. */
hdx_status hdx_namesakes_list(const hdx_catalog *catalog, hdx_set *guids, hdx_error *err);

hdx_status hdx_namesakes_add_row(hdx_catalog *catalog, uint64_t origin, uint32_t frame,
                                 uint32_t symbol, hdx_error *err);

/* A context's Origin is the sum of this for each contested frame, with the function that it means.
   It depends on contents alone, so that it holds in any merge. */
uint64_t hdx_origin_of_frame(const hdx_catalog *catalog, uint32_t frame, uint32_t symbol);

/* No context has this Origin. Its rows tell of frames whose line is in another file than their
   function, as with a member's initializer, #line, or an included piece of code. Each has the
   function's description, but with that file. */
#define HDX_ORIGIN_OF_OTHER_FILES UINT64_MAX

/* Adds such a row, unless `path` has the same file name as that of `symbol`. */
hdx_status hdx_note_file_of_frame(hdx_catalog *catalog, uint32_t frame, uint32_t symbol,
                                  const char *path, hdx_error *err);

/* A row without a line says that its frame came only from inputs that did not describe its
   function. A later merge then treats the frame as a merge of all inputs at once would have. */
static inline bool hdx_is_disclaimer(const hdx_namesake *row)
{
    return row->line == 0 && row->origin == 0;
}

/* To be called before `catalog` takes in `other`, while each still knows whose frames it has. */
hdx_status hdx_namesakes_meet(hdx_catalog *catalog, hdx_catalog *other, hdx_error *err);

/* To be called afterwards, with the number in `catalog` of each of the other's frames. A catalog's
   `described` tells which frames came with a description, and so can be given rows. */
hdx_status hdx_namesakes_join(hdx_catalog *catalog, const hdx_catalog *other,
                              const uint32_t *frame_ids, hdx_error *err);

/* Before sorting: gives a frame the rows of all builds of its function, as some order would have,
   or its disclaimers. */
hdx_status hdx_namesakes_complete(hdx_catalog *catalog, hdx_error *err);
