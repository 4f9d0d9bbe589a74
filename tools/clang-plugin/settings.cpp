#include "settings.h"

#include <llvm/Support/CommandLine.h>

namespace
{

// LLVM keeps most of these options private to one file, so they are looked up by name. `absent`
// is how a release without the option behaves.
template <typename Value> Value option(const char *name, Value absent)
{
    const llvm::cl::Option *found = llvm::cl::getRegisteredOptions().lookup(name);
    return found ? static_cast<const llvm::cl::opt<Value> *>(found)->getValue() : absent;
}

bool is_on(const char *name)
{
    return option(name, false);
}

bool is_under_100_percent(const char *name)
{
    return option(name, 100U) < 100;
}

struct Demand {
    const char *option;
    bool (*is_made)(const char *name);
    bool needs_all_contexts;
    bool needs_whole_profile;
};

constexpr Demand demands[] = {
    // These weigh the cold bytes against all bytes.
    {"memprof-matching-cold-threshold", is_under_100_percent, true, false},
    {"memprof-callsite-cold-threshold", is_under_100_percent, true, false},
    {"memprof-cloning-cold-threshold", is_under_100_percent, true, false},
    // These print each context.
    {"memprof-print-match-info", is_on, true, false},
    {"memprof-report-hinted-sizes", is_on, true, false},
    // This learns who calls whom from the stacks of all records.
    {"memprof-salvage-stale-profile", is_on, true, true},
    // This reads the summary, which pruning changes.
    {"memprof-min-percent-max-cold-size", is_under_100_percent, true, true},
    // This reads the data-access entries.
    {"memprof-annotate-static-data-prefix", is_on, false, true},
};

hdx_thresholds read_thresholds()
{
    hdx_thresholds thresholds;
    thresholds.cold_lifetime = option("memprof-ave-lifetime-cold-threshold", 0U);
    thresholds.cold_density = option("memprof-lifetime-access-density-cold-threshold", 0.0F);
    thresholds.hot_density = option("memprof-min-ave-lifetime-access-density-hot-threshold", 0U);
    thresholds.use_hot_hints = option("memprof-use-hot-hints", true);
    return thresholds;
}

} // namespace

Settings read_settings()
{
    Settings settings = {read_thresholds(), nullptr, false};
    for (const Demand &demand : demands) {
        if (!demand.is_made(demand.option))
            continue;
        if (demand.needs_all_contexts)
            settings.needs_all_contexts = demand.option;
        settings.needs_whole_profile |= demand.needs_whole_profile;
    }
    return settings;
}
