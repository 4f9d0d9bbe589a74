#include "samples/merge/output.h"

#include "samples/binary/write.h"
#include "samples/merge/finish.h"
#include "samples/merge/symbols.h"
#include "samples/text/write.h"

#include <inttypes.h>

#define EXTENSIBLE_HINT "write extensible binary, which is the default"

enum {
    FIRST_CLANG_WITH_VTABLES = 22
};

hdx_format hdx_samples_format_for(const hdx_samples_merger *merger, hdx_format format)
{
    if (merger->shared.is_partial)
        return HDX_FORMAT_SAMPLES_EXTBINARY;
    if (format == HDX_FORMAT_LLVM)
        return merger->options.plain_binary ? HDX_FORMAT_SAMPLES_BINARY
                                            : HDX_FORMAT_SAMPLES_EXTBINARY;
    if (format == HDX_FORMAT_PROFTEXT ||
        (format == HDX_FORMAT_YAML && merger->context->options.like_llvm_profdata))
        return HDX_FORMAT_SAMPLES_TEXT;
    return format >= HDX_FORMAT_SAMPLES_TEXT ? format : HDX_FORMAT_AUTO;
}

hdx_status hdx_samples_refuse_format(const char *name, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                  "samples have no place in .hdx or YAML");
    hdx_error_hint(err, "give the output another suffix: .afdo, or .proftext for text");
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status write_as(const hdx_samples_profile *profile, const hdx_samples_options *options,
                           hdx_format format, hdx_sink *out, hdx_error *err)
{
    hdx_samples_printer printer = {profile->names, profile->flags, options->split_layout, out,
                                   NULL};
    if (format == HDX_FORMAT_SAMPLES_TEXT)
        return hdx_samples_profile_walk(profile, hdx_samples_print, &printer, err);
    if (format == HDX_FORMAT_SAMPLES_BINARY)
        return hdx_samples_write_plain(profile, out, err);
    const hdx_samples_sections_options sections = {
        options->compress, options->split_layout && !(profile->flags & HDX_SAMPLES_CONTEXTS)};
    return hdx_samples_write_extensible(profile, sections, out, err);
}

static void warn_of_ignored(const hdx_samples_profile *profile, const hdx_samples_options *options,
                            hdx_format format)
{
    const bool is_extensible = format == HDX_FORMAT_SAMPLES_EXTBINARY;
    const bool can_split = is_extensible ? !(profile->flags & HDX_SAMPLES_CONTEXTS)
                                         : format == HDX_FORMAT_SAMPLES_TEXT;
    const struct {
        bool is_ignored;
        const char *name;
    } all[] = {{options->use_md5 && !is_extensible, "hdx_samples_options.use_md5"},
               {options->compress && !is_extensible, "hdx_samples_options.compress"},
               {options->partial && !is_extensible, "hdx_samples_options.partial"},
               {options->split_layout && !can_split, "hdx_samples_options.split_layout"}};
    for (size_t i = 0; i < HDX_COUNT_OF(all); i++)
        if (all[i].is_ignored)
            hdx_warn(profile->env, NULL, is_extensible ? NULL : EXTENSIBLE_HINT,
                     "%s is ignored: %s", all[i].name,
                     is_extensible ? "the profile has contexts" : "this format has no such thing");
}

static void warn_of_losses(const hdx_samples_profile *profile, bool is_text, const char *path)
{
    const uint32_t flags = profile->flags;
    const struct {
        bool is_lost;
        const char *what;
    } all[] = {
        {hdx_set_count(profile->symbols) > 0, "the symbol list"},
        {flags & HDX_SAMPLES_PARTIAL, "the mark of a partial profile"},
        {flags & HDX_SAMPLES_FLOW_SENSITIVE, "the mark of flow-sensitive discriminators"},
        {flags & HDX_SAMPLES_MD5, "the mark of MD5 names: only heapdex reads them back"},
        {flags & HDX_SAMPLES_ATTRIBUTES && !is_text, "the attributes of functions"},
        {flags & HDX_SAMPLES_VTABLES && !is_text, "the counts of vtables"},
    };
    for (size_t i = 0; i < HDX_COUNT_OF(all); i++)
        if (all[i].is_lost)
            hdx_warn(profile->env, path, EXTENSIBLE_HINT, "%s has no place for %s",
                     is_text ? "text" : "plain binary", all[i].what);
}

static hdx_status fit_flags(hdx_samples_profile *profile, const hdx_samples_options *options,
                            hdx_format format, const char *path, hdx_error *err)
{
    warn_of_ignored(profile, options, format);
    if (format == HDX_FORMAT_SAMPLES_EXTBINARY) {
        profile->flags |= (options->partial ? HDX_SAMPLES_PARTIAL : 0) |
                          (options->vtables ? HDX_SAMPLES_VTABLES : 0);
        return HDX_OK;
    }
    const uint32_t essential = HDX_SAMPLES_CONTEXTS | HDX_SAMPLES_PROBES | HDX_SAMPLES_MD5;
    if (format == HDX_FORMAT_SAMPLES_BINARY && profile->flags & essential) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                      "Profile encoding format unsupported for writing operations: plain binary "
                      "has no place for %s",
                      profile->flags & HDX_SAMPLES_MD5 ? "MD5 names" : "contexts or probes");
        hdx_error_hint(err, EXTENSIBLE_HINT);
        return HDX_ERR_INCOMPATIBLE;
    }
    if (options->flow_sensitive) /* who says so of the inputs will say so of the output */
        profile->flags &= ~HDX_SAMPLES_FLOW_SENSITIVE;
    warn_of_losses(profile, format == HDX_FORMAT_SAMPLES_TEXT, path);
    if (format == HDX_FORMAT_SAMPLES_BINARY)
        profile->flags = 0;
    return HDX_OK;
}

static hdx_status discard(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    (void)context, (void)offset, (void)data, (void)err;
    return HDX_OK;
}

static hdx_status measure(const hdx_samples_profile *profile, const hdx_samples_options *options,
                          hdx_format format, uint64_t *size, hdx_error *err)
{
    hdx_sink sink = {.bytes.env = profile->env, .write = discard};
    hdx_status status = write_as(profile, options, format, &sink, err);
    if (status == HDX_OK)
        status = hdx_sink_flush(&sink, err);
    *size = sink.flushed;
    hdx_buffer_free(&sink.bytes);
    return status;
}

/* Keeps as many functions as LLVM does, which takes the size to grow with the root of their number.
   Unlike LLVM, it tries the hottest alone before it gives up. */
static hdx_status fit_size(hdx_samples_profile *profile, const hdx_samples_options *options,
                           hdx_format format, const char *path, hdx_error *err)
{
    uint64_t size = 0;
    while (profile->function_count) {
        HDX_TRY(measure(profile, options, format, &size, err));
        if (size <= options->size_limit)
            return HDX_OK;
        const double ratio = (double)options->size_limit / (double)size;
        const uint64_t kept = (uint64_t)((double)profile->function_count * ratio * ratio + 0.5);
        profile->function_count = HDX_MIN(HDX_MAX(kept, 1), profile->function_count - 1);
    }
    if (size == 0)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_LIMIT, path, NULL, HDX_NO_OFFSET,
                  "Too much profile data: no function is left in %" PRIu64 " bytes",
                  options->size_limit);
    hdx_error_hint(err, "raise hdx_samples_options.size_limit");
    return HDX_ERR_LIMIT;
}

static void fit_to_clang(hdx_samples_profile *profile, uint32_t clang, const char *path)
{
    if (!clang || clang >= FIRST_CLANG_WITH_VTABLES || !(profile->flags & HDX_SAMPLES_VTABLES))
        return;
    profile->flags &= ~HDX_SAMPLES_VTABLES;
    hdx_warn(profile->env, path, NULL,
             "the counts of vtables are left out, since clang %" PRIu32 " cannot read them", clang);
}

static hdx_status write_profile(hdx_samples_merger *merger, hdx_samples_profile *profile,
                                const hdx_target *target, hdx_error *err)
{
    const hdx_samples_options *options = &merger->options;
    if (options->symbol_list_file && *options->symbol_list_file)
        HDX_TRY(hdx_samples_read_symbol_file(merger->env, options->symbol_list_file,
                                             &merger->symbols, err));
    HDX_TRY(
        hdx_samples_finish(merger, target->format == HDX_FORMAT_SAMPLES_EXTBINARY, profile, err));
    HDX_TRY(fit_flags(profile, options, target->format, target->name, err));
    fit_to_clang(profile, merger->context->options.for_clang, target->name);
    if (options->size_limit)
        HDX_TRY(fit_size(profile, options, target->format, target->name, err));
    merger->context->summary.sample_functions = profile->function_count;
    return write_as(profile, options, target->format, target->sink, err);
}

hdx_status hdx_samples_write(hdx_samples_merger *merger, hdx_target *target, hdx_error *err)
{
    target->format = hdx_samples_format_for(merger, target->format);
    if (target->format == HDX_FORMAT_AUTO)
        return hdx_samples_refuse_format(NULL, err);
    hdx_samples_profile profile = {0};
    const hdx_status status = write_profile(merger, &profile, target, err);
    hdx_tape_free(merger->spool, &profile.functions);
    return status;
}
