/* A list of profiles of any kind, with the binaries that the raw ones need. A profile's kind is
   told from its content. Paths are copied; no profile is opened until the list is used. */
#ifndef HEAPDEX_INPUTS_H
#define HEAPDEX_INPUTS_H

#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_inputs hdx_inputs;

/* `env` may be NULL. Its hooks also serve all work that is done on the list. */
HDX_API hdx_status hdx_inputs_new(const hdx_env *env, hdx_inputs **out, hdx_error *err);
HDX_API void hdx_inputs_free(hdx_inputs *inputs);

/* Adds a file, which may be zstd-compressed; every file below a directory; or, for "-", standard
   input. `weight`, at least 1, multiplies the counts and totals. A path that cannot be read is no
   error until the list is used. A call that fails, here and below, adds nothing. */
HDX_API hdx_status hdx_inputs_add_path(hdx_inputs *inputs, const char *path, uint64_t weight,
                                       hdx_error *err);

/* The same from the text "WEIGHT,PATH". */
HDX_API hdx_status hdx_inputs_add_weighted(hdx_inputs *inputs, const char *text, hdx_error *err);

/* Adds what a list file names: one "[WEIGHT,]PATH" a line. Lines that are blank or begin with #
   do not count. The file is UTF-8 or UTF-16, and "-" is standard input. */
HDX_API hdx_status hdx_inputs_add_list(hdx_inputs *inputs, const char *path, hdx_error *err);

/* Adds a profile in memory, which is borrowed until the list, and any reader from it, is gone.
   `name` is for messages. */
HDX_API hdx_status hdx_inputs_add_buffer(hdx_inputs *inputs, const char *name, const void *data,
                                         size_t size, uint64_t weight, hdx_error *err);

/* Adds a profiled program or library, or a directory of them. They are matched by build id. */
HDX_API hdx_status hdx_inputs_add_binary(hdx_inputs *inputs, const char *path, hdx_error *err);

/* Adds a directory in which to look for separate debug files. */
HDX_API hdx_status hdx_inputs_add_debug_dir(hdx_inputs *inputs, const char *path, hdx_error *err);

/* How many profiles the list holds. */
HDX_API size_t hdx_inputs_count(const hdx_inputs *inputs);

/* The path, or a buffer's name, of profile number `index`, and its weight unless `weight` is NULL.
   Gives NULL if there is no such profile. */
HDX_API const char *hdx_inputs_get(const hdx_inputs *inputs, size_t index, uint64_t *weight);

/* Names a further file that the caller reads or will write, so that no output of work on the list
   replaces it. `role` says in a message what it is, such as "the response file". */
HDX_API hdx_status hdx_inputs_protect(hdx_inputs *inputs, const char *path, const char *role,
                                      hdx_error *err);

/* Fails with HDX_ERR_INCOMPATIBLE if writing to `path` would destroy a file that the list names
   (a profile, a binary, a list file or one that is protected), or one that heapdex could not make
   again: an ELF binary, a raw profile or a saved recording. `inputs` may be NULL. The library
   checks its own outputs; this is for a caller who wants to know before a long run, or who writes a
   file itself. */
HDX_API hdx_status hdx_inputs_check_output(const hdx_inputs *inputs, const char *path,
                                           hdx_error *err);

/* The same for the outputs of hdx_merge(), each a path or NULL, which may replace a profile that
   was named: it is added to. One that was only found in a directory is refused, since it may be the
   last merge of the others. The list is left with the profiles that the merge would read. */
HDX_API hdx_status hdx_inputs_check_merge(hdx_inputs *inputs, const char *output,
                                          const char *counters_output, hdx_error *err);

/* Opens the list as one profile. A lone .hdx or LLVM indexed file is read in place; anything else
   is merged into a scratch file first. The reader may outlive the list. */
HDX_API hdx_status hdx_inputs_open(const hdx_inputs *inputs, const hdx_reader_options *options,
                                   hdx_reader **out, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
