#include "kind/format.h"

#include "base/bytes.h"

static const struct {
    const char *name;
    const char *suffixes[2];
} formats[] = {[HDX_FORMAT_AUTO] = {"auto", {NULL}},
               [HDX_FORMAT_HDX] = {"hdx", {".hdx"}},
               [HDX_FORMAT_LLVM] = {"llvm", {NULL}},
               [HDX_FORMAT_YAML] = {"yaml", {".yaml", ".yml"}},
               [HDX_FORMAT_RAW] = {"raw", {NULL}},
               [HDX_FORMAT_PROFRAW] = {"profraw", {NULL}},
               [HDX_FORMAT_PROFTEXT] = {"proftext", {".proftext"}},
               [HDX_FORMAT_SAMPLES_TEXT] = {"samples-text", {NULL}},
               [HDX_FORMAT_SAMPLES_BINARY] = {"samples-binary", {NULL}},
               [HDX_FORMAT_SAMPLES_EXTBINARY] = {"samples-extbinary", {NULL}}};

const char *hdx_format_name(hdx_format format)
{
    return (size_t)format < HDX_COUNT_OF(formats) ? formats[format].name : "unknown";
}

hdx_format hdx_format_of_output(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; suffix && i < HDX_COUNT_OF(formats); i++)
        for (size_t k = 0; k < HDX_COUNT_OF(formats->suffixes); k++)
            if (formats[i].suffixes[k] && strcasecmp(suffix, formats[i].suffixes[k]) == 0)
                return (hdx_format)i;
    return HDX_FORMAT_LLVM;
}
