/* The file of heapdex/table.h: this mark, the u64 offset of the directory, and a keyed table. */
#pragma once

#include <heapdex/table.h>

#define HDX_TABLE_MAGIC UINT64_C(0x01626174786468ff) /* "\xffhdxtab", and version 1 */

enum {
    HDX_TABLE_HEADER_SIZE = 16
};
