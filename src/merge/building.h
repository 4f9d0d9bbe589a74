/* What the builders of all kinds share. Each embeds this as its first member. */
#pragma once

#include "kind/context.h"

typedef struct hdx_building hdx_building;

typedef struct hdx_building_ops {
    hdx_kind kind;
    uint32_t formats; /* that it writes: 1 << each */
    size_t size;      /* of the builder, which begins as all zeros */

    hdx_status (*open)(hdx_building *builder, hdx_error *err);
    hdx_status (*write)(hdx_building *builder, hdx_target *target, hdx_error *err);
    void (*close)(hdx_building *builder); /* also after `open` has failed, or without it */
} hdx_building_ops;

struct hdx_building {
    const hdx_building_ops *ops;
    hdx_merge_context context;
    bool is_used_up;
};

/* Gives NULL on failure, and then the status in `*status`. */
void *hdx_building_new(const hdx_building_ops *ops, const hdx_env *env,
                       const hdx_merge_options *options, hdx_status *status, hdx_error *err);

/* Also takes NULL. */
void hdx_building_free(hdx_building *builder);

/* Fails if the builder is used up. */
hdx_status hdx_building_check(const hdx_building *builder, hdx_error *err);

hdx_status hdx_building_write(hdx_building *builder, const hdx_destination *destination,
                              hdx_merge_summary *summary, hdx_error *err);
