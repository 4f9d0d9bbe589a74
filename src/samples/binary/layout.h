/* The constants of LLVM's two binary formats for samples: see format-spec/samples.md. */
#pragma once

#include <heapdex/samples.h>

#define HDX_SAMPLES_MAGIC UINT64_C(0x5350524f46343200) /* and one of these as its low byte */
enum {
    HDX_SAMPLES_COMPACT = 2, /* gone since LLVM 17 */
    HDX_SAMPLES_EXTENSIBLE = 4,
    HDX_SAMPLES_PLAIN = 0xff
};

enum {
    HDX_SAMPLES_VERSION = 103,
    HDX_SAMPLES_NEWEST_VERSION = 105,
    HDX_SAMPLES_VERSION_WITH_BUILDS = 0x786468, /* heapdex's own, for a later merge */
    HDX_SAMPLES_MAX_SECTIONS = 64,
    HDX_SECTION_ENTRY_SIZE = 4 * sizeof(uint64_t)
};

typedef enum hdx_samples_section_type {
    HDX_SECTION_SUMMARY = 1,
    HDX_SECTION_NAMES = 2,
    HDX_SECTION_SYMBOLS = 3,
    HDX_SECTION_OFFSETS = 4,
    HDX_SECTION_METADATA = 5,
    HDX_SECTION_CONTEXTS = 6,
    HDX_SECTION_FUNCTIONS = 32 /* and later types hold functions too */
} hdx_samples_section_type;

static inline const char *hdx_samples_section_name(uint64_t type)
{
    static const char *const names[] = {
        [HDX_SECTION_SUMMARY] = "summary",     [HDX_SECTION_NAMES] = "name table",
        [HDX_SECTION_SYMBOLS] = "symbol list", [HDX_SECTION_OFFSETS] = "offset table",
        [HDX_SECTION_METADATA] = "metadata",   [HDX_SECTION_CONTEXTS] = "context table",
        [HDX_SECTION_FUNCTIONS] = "functions"};
    return type <= HDX_SECTION_FUNCTIONS && names[type] ? names[type] : "unknown";
}

/* The flags of any section; and those whose meaning depends on its type. */
#define HDX_SECTION_COMPRESSED UINT64_C(1)
#define HDX_SECTION_FLAT UINT64_C(2)
#define HDX_SECTION_FLAG(bit) (UINT64_C(1) << (32 + (bit)))

#define HDX_NAMES_FIXED_SIZE HDX_SECTION_FLAG(1)
#define HDX_NAMES_IN_SPANS HDX_SECTION_FLAG(3)
#define HDX_OFFSETS_ORDERED HDX_SECTION_FLAG(0)
#define HDX_SUMMARY_RETIRED HDX_SECTION_FLAG(3)

/* Where each flag of a profile is stored. */
static const struct hdx_samples_stored_flag {
    uint32_t flag;
    hdx_samples_section_type type;
    uint64_t bit;
} hdx_samples_stored_flags[] = {
    {HDX_SAMPLES_PARTIAL, HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(0)},
    {HDX_SAMPLES_CONTEXTS, HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(1)},
    {HDX_SAMPLES_FLOW_SENSITIVE, HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(2)},
    {HDX_SAMPLES_PREINLINED, HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(4)},
    {HDX_SAMPLES_VTABLES, HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(5)},
    {HDX_SAMPLES_MD5, HDX_SECTION_NAMES, HDX_SECTION_FLAG(0)},
    {HDX_SAMPLES_UNIQUE_SUFFIXES, HDX_SECTION_NAMES, HDX_SECTION_FLAG(2)},
    {HDX_SAMPLES_PROBES, HDX_SECTION_METADATA, HDX_SECTION_FLAG(0)},
    {HDX_SAMPLES_ATTRIBUTES, HDX_SECTION_METADATA, HDX_SECTION_FLAG(1)},
};
