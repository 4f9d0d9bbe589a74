#include "heap/symbolize/targets.h"

#include "binary/dwarf/ranges.h"

typedef struct claim {
    hdx_targets targets;
    const hdx_binary *binary;
    uint32_t owner;
    bool has_any;
} claim;

static void claim_range(void *context, uint64_t start, uint64_t end)
{
    claim *self = context;
    if (!hdx_binary_has_code_at(self->binary, start))
        return;
    for (size_t i = hdx_targets_below(self->targets, start);
         i < self->targets.count && self->targets.items[i].address < end; i++) {
        self->targets.items[i].owner = self->owner;
        self->has_any = true;
    }
}

hdx_status hdx_targets_claim(hdx_targets targets, const hdx_binary *binary,
                             const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                             uint32_t owner, bool *has_any, hdx_error *err)
{
    claim self = {.targets = targets, .binary = binary, .owner = owner};
    const hdx_status status = hdx_dwarf_visit_ranges(unit, entry, claim_range, &self, err);
    *has_any = self.has_any;
    return status;
}
