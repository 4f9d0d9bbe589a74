/* Repeats a merge, failing its first, second, ... call of one kind, and checks each outcome.

   usage: fault-sweep [-b BINARY] [-j THREADS] [-s] [-f] KIND OUTPUT INPUT...
     KIND  allocation, cancel, or one of inject.h
     -s    spill everything
     -f    with the filters that combine and prune

   OUTPUT is in the current directory. It prints how many merges failed cleanly, and how many gave
   the right output in spite of the fault. */
#include "inject.h"
#include "spool/spool.h"

#include <heapdex/heapdex.h>

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char old_output[] = "the old output";

typedef struct job {
    const char *kind, *output, *binary;
    char **inputs;
    hdx_merge_options options;
} job;

/* What a merge may not change, but for the output. */
typedef struct world {
    size_t files, descriptors, output_size;
    char output[1 << 20];
} world;

static atomic_long live_blocks;
static size_t nth;
static bool spills;
static hdx_error error;

static void require(bool holds, const char *complaint)
{
    if (holds)
        return;
    (void)fprintf(stderr, "fault %zu: %s (%s)\n", nth, complaint, error.message);
    exit(EXIT_FAILURE);
}

/* No memory limit that a process can live under would make so small a merge spill. */
hdx_status __real_hdx_spool_new(const hdx_env *, size_t, hdx_spool **, hdx_error *);
hdx_status __wrap_hdx_spool_new(const hdx_env *env, size_t budget, hdx_spool **out, hdx_error *err)
{
    return __real_hdx_spool_new(env, spills ? 0 : budget, out, err);
}

void __real_hdx_spool_set_budget(hdx_spool *, size_t);
void __wrap_hdx_spool_set_budget(hdx_spool *spool, size_t budget)
{
    __real_hdx_spool_set_budget(spool, spills ? 0 : budget);
}

static void *reallocate(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        live_blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (fault_strikes("allocation"))
        return NULL;
    live_blocks += block == NULL;
    return realloc(block, size);
}

static bool is_cancelled(void *context)
{
    const job *merge = context;
    return fault_strikes("cancel") || (strcmp(merge->kind, "cancel") == 0 && fault_has_struck());
}

static hdx_status run_merge(job *merge, hdx_merge_summary *summary)
{
    const hdx_env env = {.size = sizeof env,
                         .context = merge,
                         .reallocate = reallocate,
                         .is_cancelled = is_cancelled,
                         .temp_dir = "."};
    const hdx_destination output = {.size = sizeof output, .path = merge->output};
    error = (hdx_error){0};
    hdx_inputs *inputs = NULL;
    hdx_status status = hdx_inputs_new(&env, &inputs, &error);
    if (status == HDX_OK && merge->binary)
        status = hdx_inputs_add_binary(inputs, merge->binary, &error);
    for (char **path = merge->inputs; *path && status == HDX_OK; path++)
        status = hdx_inputs_add_path(inputs, *path, 1, &error);
    if (status == HDX_OK)
        status = hdx_merge(inputs, &output, &merge->options, summary, &error);
    hdx_inputs_free(inputs);
    return status;
}

static size_t count_entries(const char *path)
{
    DIR *directory = opendir(path);
    require(directory, "cannot list a directory");
    size_t count = 0;
    while (readdir(directory))
        count++;
    (void)closedir(directory);
    return count;
}

static void observe(const job *merge, world *seen)
{
    FILE *file = fopen(merge->output, "rb");
    require(file, "the output is gone");
    seen->output_size = fread(seen->output, 1, sizeof seen->output, file);
    require(feof(file) && fclose(file) == 0, "cannot read all of the output");
    seen->files = count_entries(".");
    seen->descriptors = count_entries("/proc/self/fd");
}

static void put_old_output(const job *merge)
{
    FILE *file = fopen(merge->output, "wb");
    require(file && fputs(old_output, file) >= 0 && fclose(file) == 0, "cannot write");
}

static bool names_the_cause(const char *kind, hdx_status status)
{
    if (strcmp(kind, "allocation") == 0)
        return status == HDX_ERR_MEMORY;
    if (strcmp(kind, "cancel") == 0)
        return status == HDX_ERR_CANCELLED;
    /* The search for debug info fails as a whole, and quotes what stood in its way. */
    if (status == HDX_ERR_SYMBOLS)
        return strstr(error.message, strerror(EIO)) || strstr(error.message, strerror(EMFILE));
    return status == HDX_ERR_IO;
}

static void check_outcome(const job *merge, hdx_status status, const world *expected)
{
    static world seen;
    observe(merge, &seen);
    require(status == HDX_OK || names_the_cause(merge->kind, status), "the cause is hidden");
    require(status == HDX_OK || (error.status == status && error.message[0]), "no message");
    require(live_blocks == 0, "memory leaked");
    require(seen.descriptors == expected->descriptors, "a descriptor leaked");
    require(seen.files == expected->files, "a file was left behind");
    require(seen.output_size == expected->output_size &&
                memcmp(seen.output, expected->output, seen.output_size) == 0,
            status == HDX_OK ? "the output is wrong" : "the old output was changed");
}

static job read_arguments(int argc, char **argv)
{
    job merge = {.options = {.size = sizeof merge.options, .threads = 1}};
    for (int letter; (letter = getopt(argc, argv, "b:j:sf")) != -1;) {
        require(letter != '?', "wrong usage");
        if (letter == 'b')
            merge.binary = optarg;
        else if (letter == 'j')
            merge.options.threads = (uint32_t)strtoul(optarg, NULL, 10);
        else if (letter == 's')
            spills = true;
        else
            merge.options.combine = merge.options.prune = true;
    }
    require(argc - optind >= 3, "wrong usage");
    merge.kind = argv[optind];
    merge.output = argv[optind + 1];
    merge.inputs = argv + optind + 2;
    return merge;
}

int main(int argc, char **argv)
{
    static world after_success, after_failure;
    job merge = read_arguments(argc, argv);
    hdx_merge_summary summary = {.size = sizeof summary};
    fault_arm("nothing", 1);
    require(run_merge(&merge, &summary) == HDX_OK, "it fails without a fault");
    require(!spills || summary.spilled_bytes > 0, "nothing spilled");
    observe(&merge, &after_success);
    put_old_output(&merge);
    observe(&merge, &after_failure);

    size_t failed = 0, survived = 0;
    for (nth = 1;; nth++) {
        fault_arm(merge.kind, nth);
        const hdx_status status = run_merge(&merge, NULL);
        check_outcome(&merge, status, status == HDX_OK ? &after_success : &after_failure);
        if (!fault_has_struck())
            break;
        failed += status != HDX_OK;
        survived += status == HDX_OK;
        if (status == HDX_OK)
            put_old_output(&merge);
    }
    printf("%zu %zu\n", failed, survived);
    return EXIT_SUCCESS;
}
