/* What version 1 of the format keeps in another way: chains are a list of spelt-out frames, and
   functions a hash table whose items hold their sites and descriptions. */
#pragma once

#include "heap/hdx/read_chains.h"
#include "heap/hdx/read_functions.h"

hdx_status hdx_v1_read_chain(hdx_pager *pager, uint64_t number, hdx_frame_vec *frames,
                             hdx_error *err);

hdx_status hdx_v1_find_function(hdx_function_table *functions, uint64_t guid,
                                hdx_function_item *item, hdx_error *err);

/* The function of that rank by GUID. */
hdx_status hdx_v1_read_function(hdx_pager *pager, uint64_t rank, hdx_function_item *item,
                                hdx_error *err);

/* Gives the cells that the description's row would have. */
hdx_status hdx_v1_read_description(hdx_pager *pager, const hdx_function_item *item, uint64_t index,
                                   uint64_t cells[HDX_DESCRIPTION_CELLS], hdx_error *err);

/* Checks that look-ups find just the functions of a walk. */
hdx_status hdx_v1_verify_functions(hdx_pager *pager, hdx_error *err);
