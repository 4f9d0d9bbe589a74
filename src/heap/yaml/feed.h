/* The text on its way to libyaml. Nearly all of a profile is a few lines of frames, repeated, and
   scanning them is most of what reading costs. So the first of each line `- { ... }` gets an
   anchor, and its repetitions become aliases.

   That changes the meaning if such a line lies inside a string, or if the file has anchors of our
   kind. Both show as a failure, after which the file is to be read again as it is. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "base/set.h"

typedef struct hdx_yaml_feed {
    const hdx_file *file;
    bool may_shorten;
    uint64_t offset; /* how much of the file was read */
    hdx_buffer piece, ready;
    size_t given;  /* of `ready` */
    hdx_set lines; /* those with an anchor */
} hdx_yaml_feed;

/* Gives up to `room` bytes, and none at the end. */
hdx_status hdx_yaml_feed_read(hdx_yaml_feed *feed, uint8_t *into, size_t room, size_t *size,
                              hdx_error *err);

static inline bool hdx_yaml_feed_has_shortened(const hdx_yaml_feed *feed)
{
    return hdx_set_count(&feed->lines) != 0;
}

/* Fails if a scalar, or a line of the file, could be taken for one of our anchors. */
hdx_status hdx_yaml_feed_check(hdx_yaml_feed *feed, hdx_bytes text, hdx_error *err);

void hdx_yaml_feed_close(hdx_yaml_feed *feed);
