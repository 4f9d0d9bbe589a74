#include "raw/raw.h"

bool hdx_raw_sniff(hdx_bytes head)
{
    return head.size >= 8 && hdx_load_u64(head.data) == UINT64_C(0xff6d70726f667281);
}
