/* A YAML file as a stream of events, with its aliases resolved. Like the scanner, it remembers its
   first failure, which goes straight to the caller's error, and stands at its end from then on. */
#pragma once

#include "heap/yaml/feed.h"

#include <yaml.h>

/* What aliases may cost, counted in bytes of recorded events. Anchored nodes are kept in memory,
   and all aliases together may repeat as much again plus a multiple of the file's size. */
#define HDX_YAML_MAX_ANCHORED (64 * HDX_MIB)
enum {
    HDX_YAML_MAX_ALIAS_GROWTH = 100,
    HDX_YAML_MAX_DEPTH = 16
};

/* Counted from 1. */
typedef struct hdx_yaml_place {
    uint64_t line, column;
} hdx_yaml_place;

typedef struct hdx_yaml_event {
    yaml_event_type_t type; /* YAML_NO_EVENT after a failure; never an alias */
    bool is_plain;          /* a scalar without quotes */
    hdx_bytes text;         /* of a scalar, with a NUL after it; valid until the next event */
    hdx_yaml_place place;
} hdx_yaml_event;

typedef struct hdx_yaml_span {
    size_t start, end;
} hdx_yaml_span;

typedef struct hdx_yaml_anchors {
    hdx_buffer tape; /* the events of anchored nodes */
    hdx_set names;
    HDX_VEC(hdx_yaml_span) spans; /* on the tape, for each name; empty until the node has ended */
    struct {
        uint32_t name; /* or HDX_NO_ID */
        size_t start;
    } open[HDX_YAML_MAX_DEPTH + 1]; /* the nodes that have not ended, by depth */
    unsigned open_anchors;
    hdx_yaml_span replay; /* what is left of the current alias */
    uint64_t replayed;
    hdx_buffer text; /* of a replayed scalar */
} hdx_yaml_anchors;

typedef struct hdx_yaml_in {
    hdx_yaml_event event; /* the first that was not consumed */
    hdx_status status;
    hdx_error *err;

    const hdx_env *env;
    const hdx_file *file;
    hdx_yaml_feed feed;
    yaml_parser_t parser;
    yaml_event_t parsed;
    unsigned depth;
    hdx_yaml_anchors anchors;
} hdx_yaml_in;

/* Stands at the start of the stream. `in` must not move until it is closed. For `may_shorten`, see
 * feed.h. */
void hdx_yaml_open(hdx_yaml_in *in, const hdx_env *env, const hdx_file *file, bool may_shorten,
                   hdx_error *err);

/* Gives the first failure, or HDX_OK. */
hdx_status hdx_yaml_close(hdx_yaml_in *in);

void hdx_yaml_advance(hdx_yaml_in *in);

static inline bool hdx_yaml_ok(const hdx_yaml_in *in)
{
    return in->status == HDX_OK;
}

/* Fails, unless it failed before. */
void hdx_yaml_fail(hdx_yaml_in *in, hdx_status status, hdx_yaml_place place, const char *format,
                   ...) HDX_PRINTF(4, 5);

/* Takes over the result of a call that was made with `in->err` while all was well. */
void hdx_yaml_absorb(hdx_yaml_in *in, hdx_status status);

/* Makes `call`, which reports to `in->err`, unless `in` has failed. */
#define HDX_YAML_DO(in, call) (hdx_yaml_ok(in) ? hdx_yaml_absorb(in, call) : (void)0)
