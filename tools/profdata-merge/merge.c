#include "commands.h"
#include "port/program.h"
#include "response.h"
#include "supplement.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREVIOUS_CONTAINER = 11, /* to llvm-profdata 22 */
    FIRST_RELEASE = 16,      /* that heapdex can be asked to write for */
    LAST_RELEASE = 23,
    LAST_WITH_SECTION_0 = 19
};

typedef enum encoding {
    ENCODING_EXTBINARY,
    ENCODING_BINARY,
    ENCODING_TEXT,
    ENCODING_GCC
} encoding;

typedef struct filter {
    const char **pattern;
    char *escaped; /* owned */
} filter;

typedef struct request {
    hdx_inputs *inputs; /* without the binaries */
    word_list weighted, lists;
    filter function, no_function;
    const char *output;
    int kind;     /* an hdx_kind */
    int encoding; /* an encoding */
    hdx_merge_options options;
    hdx_pgo_options pgo;
    sample_request samples;
    supplement_request supplement;
    hdx_thresholds thresholds;
    bool writes_previous_version, lists_inputs;
} request;

static hdx_status parse_word(const char *text, void *target, hdx_error *err)
{
    return words_append(target, text, err);
}

/* A name as MSVC mangles it begins with a ?, which no regular expression does. */
static hdx_status parse_filter(const char *text, void *target, hdx_error *err)
{
    filter *it = target;
    *it->pattern = text;
    if (text[0] != '?')
        return HDX_OK;
    free(it->escaped);
    char *end = it->escaped = calloc(2 * strlen(text) + 1, 1);
    if (!end) {
        *err = (hdx_error){.message = "out of memory"};
        return HDX_ERR_MEMORY;
    }
    for (*it->pattern = end; *text; *end++ = *text++)
        if (strchr("()^$|*+?.[\\{", *text))
            *end++ = '\\';
    return HDX_OK;
}

static hdx_status refuse_debuginfod(const char *text, void *target, hdx_error *err)
{
    (void)target;
    bool is_on;
    if (parse_flag(text, &is_on, err) == HDX_OK && !is_on)
        return HDX_OK;
    return option_expected(err,
                           "false, since heapdex uses no network; name the file with --debug-info");
}

/* The binary itself shows which way it was built for. */
static hdx_status accept_correlation(const char *text, void *target, hdx_error *err)
{
    (void)target;
    return text[0] ? option_choice(text, "debug-info|binary", &(unsigned){0}, err) : HDX_OK;
}

static hdx_status parse_debug_files(const char *text, void *target, hdx_error *err)
{
    const hdx_status status = parse_optional_binary(text, target, err);
    return status == HDX_OK && text[0] ? parse_debug_dir(text, target, err) : status;
}

static hdx_status parse_version(const char *text, void *target, hdx_error *err)
{
    uint32_t version;
    const bool has_old_sections = profdata_release() && profdata_release() <= LAST_WITH_SECTION_0;
    if (option_number(text, has_old_sections ? 0 : 2, 4, &version, err) != HDX_OK)
        return option_expected(err, "2, 3 or 4; for older compilers, use --for-clang");
    *(hdx_memprof_version *)target = (hdx_memprof_version)(HDX_MEMPROF_V0 + version);
    return HDX_OK;
}

static hdx_status add_weighted(hdx_inputs *inputs, const char *text, hdx_error *err)
{
    const hdx_status status = hdx_inputs_add_weighted(inputs, text, err);
    if (status == HDX_ERR_USAGE && strcmp(text + strcspn(text, ","), ",-") != 0)
        (void)snprintf(err->message, sizeof err->message,
                       "input weight must be a positive integer: expected WEIGHT,FILE, not %s",
                       text);
    return status;
}

/* In LLVM's order, wherever the flags stood. */
static hdx_status add_inputs(const request *job, operand_list paths, hdx_error *err)
{
    hdx_status status = HDX_OK;
    for (int i = 0; status == HDX_OK && i < paths.count; i++)
        status = hdx_inputs_add_path(job->inputs, paths.items[i], 1, err);
    for (size_t i = 0; status == HDX_OK && i < job->weighted.count; i++)
        status = add_weighted(job->inputs, job->weighted.items[i], err);
    for (size_t i = 0; status == HDX_OK && i < job->lists.count; i++)
        if (job->lists.items[i][0])
            status = hdx_inputs_add_list(job->inputs, job->lists.items[i], err);
    return status;
}

static void note_bad_input(void *has_bad_input, const hdx_error *why)
{
    (void)why;
    *(bool *)has_bad_input = true;
}

/* LLVM tells of each bad input in a warning, and then fails in words of its own. */
static void blame_inputs(hdx_error *err, bool has_bad_input)
{
    const bool is_of_input = is_profile(err->file) && err->status != HDX_ERR_IO;
    if (!is_of_input && (err->file[0] || !has_bad_input || err->status != HDX_ERR_FORMAT))
        return;
    hdx_error warning = *err;
    warning.hint[0] = '\0';
    if (is_of_input)
        console_env()->on_warning(NULL, &warning);
    err->file[0] = '\0';
    (void)snprintf(err->message, sizeof err->message, "no profile can be merged");
}

static int merge(const command *self, request *job)
{
    const hdx_destination destination = console_destination(job->output);
    hdx_merge_options *options = &job->options;
    job->pgo.drop_traces = job->pgo.trace_reservoir_size == 0 || job->pgo.max_trace_length == 0;
    const bool is_sampled = job->kind == HDX_KIND_SAMPLES;
    if (job->encoding == ENCODING_GCC)
        return options_misuse(self, "%s: heapdex does not write -gcc",
                              is_sampled
                                  ? "Profile encoding format unsupported for writing operations"
                                  : "unknown format is specified");
    if (job->encoding == ENCODING_TEXT) {
        options->format = is_sampled ? HDX_FORMAT_SAMPLES_TEXT : HDX_FORMAT_YAML;
        options->memprof_version = HDX_MEMPROF_AUTO;
        options->full_schema = false;
        options->for_clang = 0;
    } else {
        const bool is_plain = job->samples.options.plain_binary = job->encoding == ENCODING_BINARY;
        options->format = !is_sampled ? HDX_FORMAT_LLVM
                          : is_plain  ? HDX_FORMAT_SAMPLES_BINARY
                                      : HDX_FORMAT_SAMPLES_EXTBINARY;
        const uint32_t release = profdata_release();
        if (!options->for_clang && release >= FIRST_RELEASE && release <= LAST_RELEASE)
            options->for_clang = release;
        options->container_version = job->writes_previous_version ? PREVIOUS_CONTAINER : 0;
        if (destination.write && hdx_is_terminal(HDX_STANDARD_OUTPUT))
            return options_misuse(self, "standard output is a terminal; name a file with -o");
    }
    hdx_error err;
    use_llvm_phrases((hdx_kind)job->kind, job->inputs, NULL);
    hdx_prepare_heap(false);
    if (!destination.write &&
        hdx_inputs_check_merge(job->inputs, job->output, NULL, &err) != HDX_OK)
        return console_result(err.status, &err);
    bool has_bad_input = false;
    options->on_bad_input = note_bad_input;
    options->bad_input_context = &has_bad_input;
    const hdx_status status = hdx_merge(job->inputs, &destination, options, NULL, &err);
    if (status != HDX_OK && job->kind == HDX_KIND_COUNTERS)
        blame_inputs(&err, has_bad_input);
    return console_result(status, &err);
}

static int carry_out(const command *self, request *job, operand_list paths)
{
    hdx_error err;
    const hdx_status status = add_inputs(job, paths, &err);
    if (status != HDX_OK)
        return console_result(status, &err);
    if (hdx_inputs_count(job->inputs) == 0) {
        console_complain("no input files specified. See %s merge -help", console_program());
        return EXIT_USAGE;
    }
    if (!job->lists_inputs)
        return merge(self, job);
    console_list_inputs(job->inputs);
    return EXIT_DONE;
}

static int parse_and_run(const command *self, request *job, int argc, char **argv)
{
    hdx_merge_options *how = &job->options;
    hdx_pgo_options *pgo = &job->pgo;
    const option_spec options[] = {
        OUTPUT_OPTION(&job->output),
        {"input-files", 'f', "LIST", parse_word, &job->lists,
         "a file with one [WEIGHT,]FILE a line"},
        {"weighted-input", 0, "W,FILE", parse_word, &job->weighted,
         "an input whose counts and totals are multiplied by W"},
        {"dump-input-file-list", 0, NULL, parse_flag, &job->lists_inputs,
         "print each input as WEIGHT,FILE and merge nothing"},
        FAILURE_MODE_OPTION(how),
        {"num-threads", 'j', "N", parse_count, &how->threads, "default: one for each core"},
        {"instr", 0, NULL, SELECTS(&job->kind, HDX_KIND_COUNTERS),
         "the inputs come from instrumentation (default)"},
        {"sample", 0, NULL, SELECTS(&job->kind, HDX_KIND_SAMPLES),
         "they are samples, and nothing else"},
        {"gcc", 0, NULL, SELECTS(&job->encoding, ENCODING_GCC), "refused, as by llvm-profdata"},
        {"text", 0, NULL, SELECTS(&job->encoding, ENCODING_TEXT), "write text, or YAML"},
        {"binary", 0, NULL, SELECTS(&job->encoding, ENCODING_BINARY), "write an indexed profile"},
        {"extbinary", 0, NULL, SELECTS(&job->encoding, ENCODING_EXTBINARY),
         "the same as --binary, but for samples (default)"},
        {"write-prev-version", 0, NULL, parse_flag, &job->writes_previous_version,
         "write container 11, which clang 18 and later read"},
        {"for-clang", 0, "N", parse_count, &how->for_clang, "write what clang N reads, 16 to 23"},
        {"sparse", 0, NULL, parse_flag, &pgo->sparse,
         "leave out the counters of functions that never ran"},
        {"function", 0, "REGEX", parse_filter, &job->function, "keep these functions alone"},
        {"no-function", 0, "REGEX", parse_filter, &job->no_function, "leave these out"},
        {"remapping-file", 'r', "FILE", parse_text, (void *)&pgo->remapping_file,
         "rename functions: an old and a new name a line"},
        {"keep-vtable-symbols", 0, NULL, parse_flag, &pgo->keep_vtable_symbols,
         "store the names of profiled vtables"},
        {"temporal-profile-trace-reservoir-size", 0, "N", parse_number, &pgo->trace_reservoir_size,
         "how many temporal traces to keep; default: 100"},
        {"temporal-profile-max-trace-length", 0, "N", parse_number, &pgo->max_trace_length,
         "how many functions of each; default: 10000"},
        SAMPLE_OPTIONS(&job->samples),
        SUPPLEMENT_OPTIONS(&job->supplement),
        {"binary-file", 0, "PATH", parse_optional_binary, job->inputs,
         "the binary of counters that were written alone; repeatable"},
        {"debug-info", 0, "PATH", parse_optional_binary, job->inputs,
         "the same, or its debug file"},
        {"debug-file-directory", 0, "DIR", parse_debug_files, job->inputs,
         "a directory of such files"},
        {"correlate", 0, "debug-info|binary", accept_correlation, NULL,
         "accepted; the binary shows which it is"},
        {"debuginfod", 0, NULL, refuse_debuginfod, NULL, "only =false is accepted"},
        {"max-debug-info-correlation-warnings", 0, "N", parse_count, &(uint32_t){0},
         "accepted; debug info that does not fit is an error"},
        {"profiled-binary", 0, "PATH", parse_optional_binary, job->inputs,
         "the program or library of raw heap profiles; repeatable"},
        {"memprof-version", 0, "N", parse_version, &how->memprof_version,
         "the version of the MemProf section: 2, 3 (default) or 4"},
        {"memprof-full-schema", 0, NULL, parse_flag, &how->full_schema,
         "write all counter fields, not only the four that clang reads"},
        {"memprof-ave-lifetime-cold-threshold", 0, "SECONDS", parse_amount,
         &job->thresholds.cold_lifetime, "for the summary of version 4; default: 200"},
        {"memprof-lifetime-access-density-cold-threshold", 0, "D", parse_amount,
         &job->thresholds.cold_density, "for the summary of version 4; default: 0.05"},
        {"memprof-min-ave-lifetime-access-density-hot-threshold", 0, "D", parse_amount,
         &job->thresholds.hot_density, "for the summary of version 4; default: 1000"},
        {"memprof-use-hot-hints", 0, NULL, parse_flag, &job->thresholds.use_hot_hints,
         "count hot contexts in the summary of version 4"},
        {0}};
    operand_list paths;
    int exit_status;
    return options_parse(self, options, argc, argv, &paths, &exit_status)
               ? carry_out(self, job, paths)
               : exit_status;
}

static int run(const command *self, int argc, char **argv)
{
    request job = {
        .inputs = profdata_inputs(),
        .function.pattern = &job.pgo.function,
        .no_function.pattern = &job.pgo.no_function,
        .output = "-",
        .options = {.size = sizeof job.options,
                    .thresholds = &job.thresholds,
                    .pgo = &job.pgo,
                    .samples = &job.samples.options,
                    .like_llvm_profdata = true},
        .pgo = {.size = sizeof job.pgo, .trace_reservoir_size = 100, .max_trace_length = 10000},
        .samples = NO_SAMPLE_REQUEST,
        .supplement.options = &job.samples.options,
        .thresholds = hdx_default_thresholds()};
    const int exit_status = parse_and_run(self, &job, argc, argv);
    free(job.function.escaped);
    free(job.no_function.escaped);
    hdx_inputs_free(job.supplement.samples);
    words_free(&job.weighted);
    words_free(&job.lists);
    return exit_status;
}

const command merge_command = {.name = "merge",
                               .operands = "INPUT...",
                               .summary = "merge profiles into one for the compiler",
                               .max_operands = INT_MAX,
                               .run = run};
