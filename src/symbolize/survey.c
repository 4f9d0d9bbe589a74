#include "symbolize/survey.h"

#include "base/parallel.h"
#include "symbolize/symbolize.h"

static hdx_status survey_binary(const hdx_binaries *binaries, const hdx_binary *binary,
                                hdx_catalog *catalog, hdx_sightings *sightings, hdx_error *err)
{
    const hdx_symbolize_options options = {.threads = hdx_core_count(), .sightings = sightings};
    hdx_u64_vec addresses = {0};
    hdx_u32_vec chains = {0};
    hdx_status status = hdx_list_line_addresses(binaries, binary, &addresses, err);
    if (status == HDX_OK)
        status = hdx_vec_reserve(binaries->env, &chains, addresses.count, err);
    if (status == HDX_OK)
        status = hdx_symbolize(binaries, binary, &options, addresses.items, addresses.count,
                               catalog, chains.items, err);
    hdx_vec_free(binaries->env, &addresses);
    hdx_vec_free(binaries->env, &chains);
    return status;
}

hdx_status hdx_survey(const hdx_paths *paths, const hdx_paths *debug_dirs, hdx_catalog *catalog,
                      hdx_error *err)
{
    hdx_binaries binaries;
    hdx_sightings sightings = {0};
    hdx_status status = hdx_binaries_open(catalog->env, paths, debug_dirs, &binaries, err);
    for (size_t i = 0; status == HDX_OK && i < binaries.list.count; i++) {
        const hdx_binary *binary = &binaries.list.items[i];
        status = survey_binary(&binaries, binary, catalog, &sightings, err);
        /* A directory may hold any program besides those that matter. */
        if (status == HDX_ERR_SYMBOLS && !binary->was_named)
            status = HDX_OK;
    }
    if (status == HDX_OK)
        status = hdx_sightings_settle(&sightings, catalog, false, err);
    hdx_sightings_free(catalog->env, &sightings);
    hdx_binaries_close(&binaries);
    return status;
}
