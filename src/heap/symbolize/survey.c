#include "heap/symbolize/survey.h"

#include "base/parallel.h"
#include "binary/locate.h"
#include "heap/symbolize/bare_units.h"
#include "heap/symbolize/symbolize.h"

enum {
    LEAST_BATCH = 1 << 16, /* addresses; the symbolizer's memory grows with them */
    MOST_BATCHES = 32      /* each opens the debug info again */
};

typedef struct survey {
    hdx_binaries binaries;
    hdx_catalog *catalog;
    hdx_found_calls *calls;
    hdx_frame_owners owners;
    hdx_bare_units bare_units;
    hdx_u64_vec addresses;
    hdx_u32_vec chains;
} survey;

/* A recording and a raw profile call some of gcc's functions by different names. Both are listed.
 */
static hdx_status symbolize(survey *self, const hdx_binary *binary, size_t first, size_t count,
                            hdx_error *err)
{
    bool met_gcc_cxx = false;
    hdx_symbolize_options options = {.threads = hdx_core_count(),
                                     .met_gcc_cxx = &met_gcc_cxx,
                                     .bare_units = &self->bare_units,
                                     .owners = &self->owners};
    HDX_TRY(hdx_vec_reserve(self->catalog->env, &self->chains, count, err));
    do {
        options.names_internal_functions = met_gcc_cxx;
        HDX_TRY(hdx_symbolize(&self->binaries, binary, &options, self->addresses.items + first,
                              count, self->catalog, self->chains.items, err));
    } while (met_gcc_cxx && !options.names_internal_functions);
    return HDX_OK;
}

static size_t batch_at(const survey *self, size_t first)
{
    const size_t count = self->addresses.count;
    return HDX_MIN(HDX_MAX(count / MOST_BATCHES + 1, (size_t)LEAST_BATCH), count - first);
}

static hdx_status survey_rows(survey *self, const hdx_binary *binary, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    const hdx_set chains_of_calls = catalog->chains;
    catalog->chains = (hdx_set){0};
    self->addresses.count = 0;
    hdx_status status = hdx_list_line_addresses(&self->binaries, binary, &self->addresses, err);
    if (status == HDX_OK && self->addresses.count == 0)
        status = hdx_lacks_debug_info(binary, err);
    for (size_t first = 0; first < self->addresses.count && status == HDX_OK;
         first += batch_at(self, first)) {
        status = symbolize(self, binary, first, batch_at(self, first), err);
        hdx_set_free(catalog->env, &catalog->chains);
    }
    catalog->chains = chains_of_calls;
    return status;
}

static hdx_status survey_calls(survey *self, const hdx_binary *binary, hdx_error *err)
{
    const size_t before = self->calls->count;
    HDX_TRY(hdx_list_calls(binary, self->catalog, self->calls, err));
    self->addresses.count = 0;
    for (size_t i = before; i < self->calls->count; i++)
        HDX_TRY(
            hdx_vec_push(self->catalog->env, &self->addresses, self->calls->items[i].address, err));
    for (size_t first = 0; first < self->addresses.count; first += batch_at(self, first)) {
        HDX_TRY(symbolize(self, binary, first, batch_at(self, first), err));
        for (size_t i = 0; i < batch_at(self, first); i++)
            self->calls->items[before + first + i].chain = self->chains.items[i];
    }
    return HDX_OK;
}

hdx_status hdx_survey(const hdx_paths *paths, const hdx_paths *debug_dirs, hdx_catalog *catalog,
                      hdx_found_calls *calls, hdx_error *err)
{
    survey self = {.catalog = catalog, .calls = calls};
    hdx_status status = hdx_binaries_open(catalog->env, paths, debug_dirs, &self.binaries, err);
    for (size_t i = 0; status == HDX_OK && i < self.binaries.list.count; i++) {
        const hdx_binary *binary = &self.binaries.list.items[i];
        status = survey_rows(&self, binary, err);
        if (status == HDX_OK && calls)
            status = survey_calls(&self, binary, err);
        status = hdx_bare_units_end(catalog->env, &self.bare_units, binary, status, err);
        /* A directory may hold any program besides those that matter. */
        if (status == HDX_ERR_SYMBOLS && !binary->was_named)
            status = HDX_OK;
    }
    hdx_vec_free(catalog->env, &self.addresses);
    hdx_vec_free(catalog->env, &self.chains);
    if (status == HDX_OK)
        status = hdx_frame_owners_finish(&self.owners, catalog, false, err);
    hdx_frame_owners_free(catalog->env, &self.owners);
    hdx_binaries_close(&self.binaries);
    return status;
}
