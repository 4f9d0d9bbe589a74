#include "heap/symbolize/survey.h"
#include "heap/symbolize/symbolize.h"

static hdx_status refuse(const char *binary, hdx_error *err)
{
    return hdx_fail_absent(err, binary, "turn addresses into frames", "SYMBOLIZER");
}

hdx_status hdx_symbolize(const hdx_binaries *binaries, const hdx_binary *binary,
                         const hdx_symbolize_options *options, const uint64_t *addresses,
                         size_t count, hdx_catalog *catalog, uint32_t *chains, hdx_error *err)
{
    (void)binaries, (void)options, (void)addresses, (void)count, (void)catalog, (void)chains;
    return refuse(binary->path, err);
}

hdx_status hdx_survey(const hdx_paths *paths, const hdx_paths *debug_dirs, hdx_catalog *catalog,
                      hdx_found_calls *calls, hdx_error *err)
{
    (void)debug_dirs, (void)catalog, (void)calls;
    return refuse(paths->count ? paths->items[0] : NULL, err);
}
