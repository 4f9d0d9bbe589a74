/* The list behind the public hdx_inputs, and opening its members. */
#pragma once

#include "base/bytes.h"
#include "base/file.h"
#include "binary/binaries.h"

#include <heapdex/merge.h>

typedef struct hdx_input {
    char *path; /* "-" for standard input; only a name if there is `data` */
    uint64_t weight;
    hdx_bytes data; /* borrowed; `data.data` is NULL for a file */
    bool was_found; /* in a directory, and not named itself */
} hdx_input;

/* A file that is no profile, and that no output may replace. */
typedef struct hdx_protected {
    char *path, *role;
} hdx_protected;

struct hdx_inputs {
    hdx_env env;
    HDX_VEC(hdx_input) list;
    hdx_paths binaries;
    hdx_paths debug_dirs;
    HDX_VEC(hdx_protected) protected_files;
    bool reads_standard_input;
};

/* For messages: the path of a lone input, or NULL. */
static inline const char *hdx_inputs_name(const hdx_inputs *inputs)
{
    return inputs->list.count == 1 ? inputs->list.items[0].path : NULL;
}

/* Appends one input, whatever `path` names. */
hdx_status hdx_inputs_append(hdx_inputs *inputs, const char *path, uint64_t weight, hdx_bytes data,
                             hdx_error *err);

/* Appends every file below `path` in the order of their names, or else `path` itself. */
hdx_status hdx_inputs_append_tree(hdx_inputs *inputs, const char *path, uint64_t weight,
                                  hdx_error *err);

/* Notes that `path` is going to be read, and fails if it is standard input for the second time. */
hdx_status hdx_inputs_claim(hdx_inputs *inputs, const char *path, hdx_error *err);

/* Cuts the list back to `count` inputs if `status` is a failure, and gives `status`. */
hdx_status hdx_inputs_roll_back(hdx_inputs *inputs, size_t count, hdx_status status);

/* One of these comes before any destination is opened. The first is hdx_inputs_check_output(), and
   accepts NULL for the inputs. The second lets the output replace a profile that was named, whose
   contents it takes over. */
hdx_status hdx_guard_output(const hdx_inputs *inputs, const hdx_destination *destination,
                            hdx_error *err);
hdx_status hdx_guard_merged_output(const hdx_inputs *inputs, const hdx_destination *destination,
                                   hdx_error *err);

/* The third is hdx_inputs_check_merge(), and spares the files that `pgo` names. `*merged` is the
   list to read. It borrows all but its array `list` from `inputs`: free that after any result. */
hdx_status hdx_guard_merge(const hdx_inputs *inputs, const hdx_destination *destination,
                           const hdx_pgo_options *pgo, hdx_inputs *merged, hdx_error *err);

/* Fails if the destination is `path`, a file that an option names, or NULL. */
hdx_status hdx_guard_file(const hdx_destination *destination, const char *path, const char *role,
                          hdx_error *err);

/* Fails if an unreadable input that is about to be skipped would be replaced by the destination. */
hdx_status hdx_guard_skipped(const hdx_input *input, const hdx_destination *destination,
                             hdx_error *err);

/* Gives an input's plain bytes and its format. What cannot be read in place (a pipe, compressed
   data) is first copied to a scratch file. A file that is no profile is an error, which says what
   it seems to be instead. */
hdx_status hdx_input_open(const hdx_env *env, const hdx_input *input, hdx_file *file,
                          hdx_format *format, hdx_error *err);

/* Lists of paths that own their texts. */
hdx_status hdx_input_paths_add(const hdx_env *env, hdx_paths *paths, const char *path,
                               hdx_error *err);
void hdx_input_paths_free(const hdx_env *env, hdx_paths *paths);
