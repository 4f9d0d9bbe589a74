#include "heap/llvm/layout.h"

const hdx_llvm_dialect hdx_llvm_dialects[HDX_LLVM_LAST_SECTION + 1] = {
    {.offset_count = 3},
    {.offset_count = 3},
    {.offset_count = 5, .reference_size = 8},
    {.offset_count = 3, .reference_size = 4, .has_arrays = true},
    {.offset_count = 4, .reference_size = 4, .has_arrays = true, .has_extras = true},
};

bool hdx_llvm_schema_add(hdx_llvm_schema *schema, uint64_t id)
{
    if (id == 0 || id > HDX_LLVM_POINTER_FIELD || schema->ids & HDX_FIELD_BIT(id))
        return false;
    schema->ids |= HDX_FIELD_BIT(id);
    schema->offsets[id] = (uint8_t)schema->mib_size;
    schema->mib_size += id == HDX_LLVM_POINTER_FIELD ? 8 : hdx_fields[id].width;
    return true;
}
