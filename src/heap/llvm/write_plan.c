#include "heap/llvm/write_plan.h"

#include <inttypes.h>
#include <stdio.h>

#define SIZE_OF_HISTOGRAM HDX_FIELD_BIT(HDX_ACCESS_HISTOGRAM_SIZE)

/* The fields from which a clang tells cold from not cold. */
#define BY_AVERAGES (HDX_FIELDS_CLANG & ~HDX_FIELD_BIT(HDX_TOTAL_SIZE))
#define BY_EXTREMES                                                                                \
    (HDX_FIELD_BIT(HDX_MAX_ACCESS_COUNT) | HDX_FIELD_BIT(HDX_MIN_SIZE) |                           \
     HDX_FIELD_BIT(HDX_MIN_LIFETIME))

enum {
    DEFAULT_CONTAINER = 9,
    DEFAULT_SECTION = 3,
    FIELD_LIST_SIZE = 640
};

/* What a reader of the file takes. */
typedef struct audience {
    uint32_t first_section, last_section;
    uint32_t needed_fields;
} audience;

static const audience anybody = {0, HDX_LLVM_LAST_SECTION, 0};

static const audience clangs[HDX_LAST_CLANG - HDX_OLDEST_CLANG + 1] = {
    {0, 0, BY_EXTREMES}, {0, 0, BY_AVERAGES}, {0, 0, BY_AVERAGES}, {0, 3, BY_AVERAGES},
    {2, 3, BY_AVERAGES}, {2, 4, BY_AVERAGES}, {2, 4, BY_AVERAGES}, {2, 4, BY_AVERAGES},
};

static const audience *audience_of(const hdx_llvm_options *options)
{
    return options->for_clang ? &clangs[options->for_clang - HDX_OLDEST_CLANG] : &anybody;
}

static uint32_t section_version(const hdx_llvm_options *options, bool needs_extras)
{
    if (options->memprof_version != HDX_MEMPROF_AUTO)
        return (uint32_t)options->memprof_version - HDX_MEMPROF_V0;
    const uint32_t best = needs_extras ? HDX_LLVM_LAST_SECTION : DEFAULT_SECTION;
    return HDX_MIN(best, audience_of(options)->last_section);
}

/* clang 16 to 18, which read only section 0, need exactly the fields that they know. */
static uint32_t schema_ids(const hdx_llvm_options *options, uint32_t section)
{
    if (section == 0)
        return HDX_FIELDS_USUAL & ~SIZE_OF_HISTOGRAM;
    if (section == 1 || options->full_schema)
        return HDX_FIELDS_USUAL | HDX_FIELD_BIT(HDX_LLVM_POINTER_FIELD);
    return HDX_FIELDS_CLANG;
}

static hdx_status check_section(const hdx_llvm_options *options, hdx_error *err)
{
    if ((unsigned)options->memprof_version > HDX_MEMPROF_V4)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "the MemProf version must be 0 to %d",
                        HDX_LLVM_LAST_SECTION);
    const audience *readers = audience_of(options);
    const uint32_t section = section_version(options, false);
    if (section >= readers->first_section && section <= readers->last_section)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_USAGE, NULL, NULL, HDX_NO_OFFSET,
                  "clang %" PRIu32 " does not read MemProf version %" PRIu32, options->for_clang,
                  section);
    hdx_error_hint(err, "leave the choice of version to hdx_merge_options.for_clang");
    return HDX_ERR_USAGE;
}

hdx_status hdx_llvm_plan(const hdx_llvm_options *options, uint32_t *fields, hdx_error *err)
{
    HDX_TRY(hdx_container_check_target(options->for_clang, options->container_version, err));
    HDX_TRY(check_section(options, err));
    const uint32_t section = section_version(options, false);
    *fields = schema_ids(options, section) & HDX_FIELDS_ALL;
    return HDX_OK;
}

static const char *list_fields(char text[FIELD_LIST_SIZE], uint32_t mask)
{
    size_t used = 0;
    for (hdx_field field; (field = hdx_take_field(&mask));)
        used += (size_t)snprintf(text + used, FIELD_LIST_SIZE - used, "%s%s", used ? ", " : "",
                                 hdx_fields[field].name);
    return text;
}

static hdx_status check_needed_fields(const hdx_llvm_options *options, const hdx_catalog *catalog,
                                      hdx_error *err)
{
    const uint32_t missing = audience_of(options)->needed_fields & catalog->fields_absent;
    if (!missing)
        return HDX_OK;
    char names[FIELD_LIST_SIZE];
    const hdx_status status = hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                                       "clang %" PRIu32 " needs %s, which the input lacks",
                                       options->for_clang, list_fields(names, missing));
    hdx_error_hint(err, "merge the .memprofraw files, or an .hdx file that keeps all their fields");
    return status;
}

static void warn_of_fields(const hdx_env *env, const hdx_catalog *catalog, uint32_t written)
{
    /* Without a histogram, its size truly is zero. */
    const uint32_t invented =
        written & catalog->fields_absent & HDX_FIELDS_USUAL & ~SIZE_OF_HISTOGRAM;
    char names[FIELD_LIST_SIZE];
    if (invented)
        hdx_warn(env, NULL,
                 invented & BY_AVERAGES ? "clang takes the zeros for measurements, and may give "
                                          "wrong hints; .hdx keeps absent fields absent"
                                        : NULL,
                 "written as 0 where the input lacks them: %s", list_fields(names, invented));
}

static void warn_of_extras(const hdx_env *env, const hdx_catalog *catalog, uint32_t section)
{
    const char *hint = "MemProf version 4, which clang 21 and later read, keeps them";
    if (hdx_catalog_has_callees(catalog))
        hdx_warn(env, NULL, hint,
                 "callee GUIDs are left out: MemProf version %" PRIu32 " has no place for them",
                 section);
    if (hdx_set_count(&catalog->data))
        hdx_warn(env, NULL, hint,
                 "data-access entries are left out: MemProf version %" PRIu32
                 " has no place for them",
                 section);
}

hdx_status hdx_llvm_choose_layout(const hdx_env *env, const hdx_llvm_options *options,
                                  const hdx_catalog *catalog, hdx_llvm_layout *layout,
                                  hdx_error *err)
{
    uint32_t fields;
    HDX_TRY(hdx_llvm_plan(options, &fields, err));
    HDX_TRY(check_needed_fields(options, catalog, err));
    const bool needs_extras = hdx_set_count(&catalog->data) || hdx_catalog_has_callees(catalog);
    const uint32_t section = section_version(options, needs_extras);
    *layout = (hdx_llvm_layout){.section_version = section,
                                .dialect = &hdx_llvm_dialects[section],
                                .container_version = options->container_version
                                                         ? options->container_version
                                                         : DEFAULT_CONTAINER};
    uint32_t ids = schema_ids(options, section);
    for (hdx_field field; (field = hdx_take_field(&ids));)
        (void)hdx_llvm_schema_add(&layout->schema, field);

    warn_of_fields(env, catalog, fields);
    if (!layout->dialect->has_extras)
        warn_of_extras(env, catalog, section);
    return HDX_OK;
}
