/* Replaces a regular file in one step. Its successor has no name while it is written (where the
   file system allows), so not even SIGKILL leaves a partial file. */
#pragma once

#include "base/buffer.h"

typedef struct hdx_replacement {
    const char *name;     /* as the caller gave it; borrowed */
    hdx_buffer target;    /* the same with its symbolic links followed */
    hdx_buffer temporary; /* the successor's name, while it has one of its own */
    int fd;               /* of the successor */
} hdx_replacement;

/* Gives HDX_NOT_FOUND if `path` is a device, a pipe or the like, which is written through. After
   any result, the replacement is to be closed. */
hdx_status hdx_replacement_open(const hdx_env *env, const char *path, hdx_replacement *replacement,
                                hdx_error *err);

/* Syncs the successor and moves it into place. */
hdx_status hdx_replacement_commit(hdx_replacement *replacement, hdx_error *err);

/* Discards a successor that was not committed. */
void hdx_replacement_close(hdx_replacement *replacement);
