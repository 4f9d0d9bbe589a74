/* With %m in the name, LLVM's runtime gives each library a file of its own, never truncates it, and
   adds to what a process of the same id has left. So a name may be opened again at any time. A file
   is therefore first claimed under a new name, after which no process can open it, and read in a
   later sweep, once none has it open. */
#include "gathering.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATTERN "%p-%m.profraw"
#define CLAIMED "claimed-"
#define KEPT "kept-"
#define SUM KEPT "sum"

enum {
    PATIENCE_MS = 5000, /* at the end, for a process that is still writing */
    LONGEST_NAME = 128
};

typedef struct sweep {
    gathering *self;
    uint64_t claimed_before;
    bool is_last, has_waited; /* empty files are final; and so are those with a writer */
    bool has_more;
} sweep;

static bool begins_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool join(char path[HDX_MAX_PATH], const gathering *self, const char *prefix,
                 const char *name)
{
    return snprintf(path, HDX_MAX_PATH, "%s/%s%s", self->folder, prefix, name) < HDX_MAX_PATH;
}

static void note_verdict(void *context, const hdx_error *why)
{
    ((gathering *)context)->verdict = why->status;
}

bool gathering_open(gathering *self, const hdx_inputs *inputs, const hdx_merge_options *how,
                    char pattern[HDX_MAX_PATH])
{
    static const hdx_pgo_options partial = {.size = sizeof partial, .is_partial = true};
    const hdx_merge_options options = {.size = sizeof options,
                                       .format = HDX_FORMAT_LLVM,
                                       .threads = how->threads,
                                       .memory_limit = how->memory_limit,
                                       .failure_mode = HDX_FAIL_NEVER,
                                       .pgo = &partial,
                                       .on_bad_input = note_verdict,
                                       .bad_input_context = self};
    hdx_error err;
    if (console_result(hdx_accumulator_new(inputs, &options, &self->sum, &err), &err) != EXIT_DONE)
        return false;
    char parent[HDX_MAX_PATH], folder[HDX_MAX_PATH];
    int code = hdx_real_path(hdx_default_temp_dir(), parent);
    if (!code && (strchr(parent, '%') || strlen(parent) + LONGEST_NAME >= HDX_MAX_PATH)) {
        console_complain("%s: LLVM_PROFILE_FILE cannot name a folder with a %% or so long a path: "
                         "set TMPDIR to another",
                         parent);
        return false;
    }
    if (code || (code = hdx_make_private_directory(parent, folder))) {
        console_complain("%s: cannot make a folder for the raw profiles: %s; set TMPDIR to another",
                         hdx_default_temp_dir(), strerror(code));
        return false;
    }
    memcpy(self->folder, folder, sizeof folder);
    return join(pattern, self, "", PATTERN);
}

/* A file that is whole may be of use to its owner, even if it cannot be added here. */
static void add(gathering *self, const char *path, const char *name)
{
    hdx_error err;
    self->verdict = HDX_OK;
    const hdx_status status = hdx_accumulator_add_path(self->sum, path, 1, &err);
    const bool is_damaged = self->verdict == HDX_ERR_CORRUPT || self->verdict == HDX_ERR_FORMAT;
    char kept[HDX_MAX_PATH];
    if (status == HDX_OK && (self->verdict == HDX_OK || is_damaged)) {
        ++*(is_damaged ? &self->damaged : &self->gathered);
        (void)hdx_remove(path);
    } else if (join(kept, self, KEPT, name + strlen(CLAIMED))) {
        if (status != HDX_OK && self->kept == 0)
            console_say("warning: %s; such files are kept until the end", err.message);
        self->kept++;
        (void)hdx_rename(path, kept);
    }
}

/* An empty file may be one that its process has not locked yet. */
static bool is_complete(const sweep *it, const char *path)
{
    const int code = hdx_check_for_writer(path);
    if (it->is_last)
        return code != EBUSY || it->has_waited;
    if (code && code != EBUSY) {
        console_say("warning: %s: cannot tell when a file is complete (%s), so all are kept until "
                    "the end; set TMPDIR to a local disk",
                    it->self->folder, strerror(code));
        it->self->is_paused = true;
    }
    hdx_file_info info;
    return code == 0 && hdx_examine(path, &info) == 0 && info.size > 0;
}

static bool is_raw_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, ".profraw") == 0 && !begins_with(name, KEPT);
}

static bool visit(void *context, const char *name, bool is_link)
{
    sweep *it = context;
    gathering *self = it->self;
    char path[HDX_MAX_PATH], claimed[HDX_MAX_PATH], prefix[LONGEST_NAME];
    if (is_link || !is_raw_name(name) || !join(path, self, "", name))
        return true;
    if (!begins_with(name, CLAIMED)) {
        (void)snprintf(prefix, sizeof prefix, CLAIMED "%" PRIu64 "-", ++self->claimed);
        if (join(claimed, self, prefix, name))
            (void)hdx_rename(path, claimed);
        it->has_more = true;
    } else if (strtoull(name + strlen(CLAIMED), NULL, 10) <= it->claimed_before &&
               is_complete(it, path)) {
        add(self, path, name);
    } else {
        it->has_more = true;
    }
    return it->is_last || !self->is_paused;
}

static bool sweep_once(gathering *self, bool is_last, bool has_waited)
{
    sweep it = {self, self->claimed, is_last, has_waited, false};
    (void)hdx_list_directory(self->folder, visit, &it);
    return it.has_more;
}

bool gathering_sweep(gathering *self)
{
    return !self->is_paused && sweep_once(self, false, false);
}

typedef struct listing {
    const gathering *self;
    hdx_inputs *inputs; /* or NULL to delete the files */
    hdx_status status;
    hdx_error err;
} listing;

static bool visit_kept(void *context, const char *name, bool is_link)
{
    listing *it = context;
    char path[HDX_MAX_PATH];
    if (is_link || !begins_with(name, KEPT) || !join(path, it->self, "", name))
        return true;
    if (it->inputs)
        it->status = hdx_inputs_add_path(it->inputs, path, 1, &it->err);
    else
        (void)hdx_remove(path);
    return it->status == HDX_OK;
}

bool gathering_finish(gathering *self, hdx_inputs *inputs)
{
    const int64_t deadline = hdx_now_ms() + PATIENCE_MS;
    while (sweep_once(self, true, false) && hdx_now_ms() < deadline)
        hdx_sleep_ms(2);
    (void)sweep_once(self, true, true);

    char path[HDX_MAX_PATH];
    listing kept = {self, inputs, HDX_OK, {0}};
    if (self->gathered && join(path, self, "", SUM)) {
        const hdx_destination sum = console_destination(path);
        kept.status = hdx_accumulator_write(self->sum, &sum, NULL, &kept.err);
    }
    hdx_accumulator_free(self->sum);
    self->sum = NULL;
    if (kept.status != HDX_OK)
        console_complain("the sum of %" PRIu64 " raw profiles is lost:", self->gathered);
    else
        (void)hdx_list_directory(self->folder, visit_kept, &kept);
    return console_result(kept.status, &kept.err) == EXIT_DONE;
}

void gathering_clear(gathering *self)
{
    (void)hdx_list_directory(self->folder, visit_kept, &(listing){.self = self});
}

bool gathering_close(gathering *self)
{
    hdx_accumulator_free(self->sum);
    return !self->folder[0] || hdx_remove_directory(self->folder) == 0 || !hdx_exists(self->folder);
}
