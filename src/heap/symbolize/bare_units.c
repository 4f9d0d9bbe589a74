#include "heap/symbolize/bare_units.h"

#include <inttypes.h>

#define HINT "add -fdebug-info-for-profiling, or build with -g"

hdx_status hdx_bare_units_add(const hdx_env *env, hdx_bare_units *self, const hdx_units *units,
                              hdx_error *err)
{
    for (size_t i = 0; i < units->list.count; i++) {
        const hdx_unit *unit = &units->list.items[i];
        if (unit->is_runtime)
            continue;
        HDX_TRY(hdx_set_add(env, &self->all, &unit->offset, sizeof unit->offset, NULL, err));
        if (unit->has_bare_names)
            HDX_TRY(hdx_set_add(env, &self->bare, &unit->offset, sizeof unit->offset, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_bare_units_end(const hdx_env *env, hdx_bare_units *self, const hdx_binary *binary,
                              hdx_status status, hdx_error *err)
{
    const uint32_t bare = hdx_set_count(&self->bare), total = hdx_set_count(&self->all);
    hdx_set_free(env, &self->all);
    hdx_set_free(env, &self->bare);
    if (status != HDX_OK || bare == 0)
        return status;
    if (bare < total) {
        hdx_warn(env, binary->path, HINT,
                 "%" PRIu32 " of the %" PRIu32 " units in the profile have line tables without "
                 "linkage names, so clang will not match their frames",
                 bare, total);
        return HDX_OK;
    }
    hdx_error_set(err, HDX_ERR_SYMBOLS, binary->path, NULL, HDX_NO_OFFSET,
                  "has line tables without linkage names, so clang would match none of its frames");
    hdx_error_hint(err, HINT);
    return HDX_ERR_SYMBOLS;
}
