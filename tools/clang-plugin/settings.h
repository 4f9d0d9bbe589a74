// What the compiler's -mllvm options ask of the profile.
#pragma once

#include <heapdex/profile.h>

struct Settings {
    hdx_thresholds thresholds;

    // The name of an option that looks at contexts which pruning drops, or null.
    const char *needs_all_contexts;

    // Whether an option looks at more than the records of the module's functions.
    bool needs_whole_profile;
};

Settings read_settings();
