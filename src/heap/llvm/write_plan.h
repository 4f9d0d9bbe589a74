/* Chooses the layout of an indexed file from the options and the profile. */
#pragma once

#include "heap/llvm/layout.h"
#include "heap/llvm/write.h"

typedef struct hdx_llvm_layout {
    uint32_t section_version;
    const hdx_llvm_dialect *dialect;
    hdx_llvm_schema schema;     /* in field order */
    uint32_t container_version; /* unless counters have begun the file */
} hdx_llvm_layout;

/* Refuses a layout that its compiler could not use, and warns of what it cannot hold. */
hdx_status hdx_llvm_choose_layout(const hdx_env *env, const hdx_llvm_options *options,
                                  const hdx_catalog *catalog, hdx_llvm_layout *layout,
                                  hdx_error *err);
