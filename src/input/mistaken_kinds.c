/* The files that users pass for a profile by mistake. */
#include "input/formats.h"

#include "base/text.h"
#include "port/path.h"

enum {
    ANYWHERE = -1
};

typedef struct mistaken_kind {
    int offset; /* of the mark, or ANYWHERE in the head */
    const char *mark;
    const char *message;
    const char *hint, *hint_after_name; /* with the second, the file's name goes between them */
} mistaken_kind;

#define UNPACK_WITH(command)                                                                       \
    "heapdex unpacks only zstd; use a pipe: " command " '", "' | heapdex merge - ..."
#define EXTRACT_WITH(command) "extract it and name the directory: " command " '", "'"
#define TEXT_PROFILE                                                                               \
    "this is the MemProf runtime's text report, not a raw profile",                                \
        "run the program again without print_text=1 in MEMPROF_OPTIONS", NULL

static const mistaken_kind mistaken_kinds[] = {
    {0, "\177ELF", "this is an ELF binary; did you mean hdx_inputs_add_binary()?",
     "name the profiles as inputs, and the program with hdx_inputs_add_binary() '", "'"},
    {0, "\x1f\x8b", "this is compressed with gzip", UNPACK_WITH("gzip -dc")},
    {0, "\3757zXZ", "this is compressed with xz", UNPACK_WITH("xz -dc")},
    {0, "BZh", "this is compressed with bzip2", UNPACK_WITH("bzip2 -dc")},
    {0, "\x04\"M\x18", "this is compressed with lz4", UNPACK_WITH("lz4 -dc")},
    {0, "(\xb5/\xfd", "this is compressed with zstd twice", UNPACK_WITH("zstd -dc")},
    {0, "PK\3\4", "this is a zip archive", EXTRACT_WITH("unzip")},
    {0, "7z\xbc\xaf", "this is a 7-Zip archive", EXTRACT_WITH("7z x")},
    {257, "ustar", "this is a tar archive", EXTRACT_WITH("tar -xf")},
    {0, "version https://git-lfs", "this is a Git LFS pointer, not the profile itself",
     "fetch the profile with: git lfs pull", NULL},
    {ANYWHERE, "MemprofProfile:",
     "this is what `llvm-profdata show` prints for a raw profile, which lacks part of the data",
     "name the .memprofraw file itself, and its program with hdx_inputs_add_binary()", NULL},
    {ANYWHERE, "Recorded MIBs", TEXT_PROFILE},
    {ANYWHERE, "Memory allocation stack id", TEXT_PROFILE},
    {0, "MIB:", TEXT_PROFILE},
    {0, "adcg*704", "this is a sample profile in GCC's format, which heapdex does not read",
     "convert it with LLVM's own tool: llvm-profdata merge --sample '", "' -o profile.afdo"},
};

static bool bears_mark(hdx_bytes head, int offset, const char *mark)
{
    const size_t length = strlen(mark);
    if (offset == ANYWHERE)
        return hdx_find_bytes(head.data, head.size, mark, length) != NULL;
    return head.size >= (size_t)offset + length && memcmp(head.data + offset, mark, length) == 0;
}

static hdx_status refuse(const char *name, const mistaken_kind *what, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_FORMAT, name, NULL, HDX_NO_OFFSET, "%s", what->message);
    if (what->hint_after_name)
        hdx_error_hint(err, "%s%s%s", what->hint, name, what->hint_after_name);
    else
        hdx_error_hint(err, "%s", what->hint);
    return HDX_ERR_FORMAT;
}

/* The runtime's messages go to the file that was meant for the profile. */
static bool is_from_runtime(const char *line)
{
    const bool has_process_id = hdx_begins_with(line, "==") && line[2] >= '0' && line[2] <= '9';
    return has_process_id || strstr(line, "MemProfiler");
}

static hdx_status refuse_runtime_text(const char *name, const char *line, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_FORMAT, name, NULL, HDX_NO_OFFSET,
                  "the MemProf runtime wrote an error here instead of a profile: %.200s", line);
    hdx_error_hint(err, "mend what the file reports (-static-pie is a known cause), and run the "
                        "program again");
    return HDX_ERR_FORMAT;
}

static bool names_a_profile(const char *line)
{
    static const char *const suffixes[] = {".memprofraw", ".profdata", ".hdx", ".profraw"};
    for (size_t i = 0; i < HDX_COUNT_OF(suffixes); i++)
        if (strstr(line, suffixes[i]))
            return true;
    const char *comma = strchr(line, ',');
    return hdx_exists(line) || (comma && hdx_exists(comma + 1));
}

hdx_status hdx_refuse_mistaken_kind(const char *name, hdx_bytes head, hdx_error *err)
{
    static const mistaken_kind empty = {
        .message = "the file is empty",
        .hint = "a program that is killed or ends with _exit() writes no profile"};
    static const mistaken_kind list = {.message = "this seems to be a list of files, not a profile",
                                       .hint = "name it with hdx_inputs_add_list() '",
                                       .hint_after_name = "'"};
    static const mistaken_kind unknown = {
        .message = "this is not a heap profile, nor one of counters or samples",
        .hint = "heapdex reads .memprofraw, .profraw, .hdx, LLVM indexed, YAML, text and AutoFDO"};

    if (head.size == 0)
        return refuse(name, &empty, err);
    for (size_t i = 0; i < HDX_COUNT_OF(mistaken_kinds); i++)
        if (bears_mark(head, mistaken_kinds[i].offset, mistaken_kinds[i].mark))
            return refuse(name, &mistaken_kinds[i], err);

    hdx_lines lines = hdx_lines_of(hdx_scan_bytes(head, name, 0));
    char room[HDX_MAX_PATH];
    const char *line;
    do
        line = hdx_next_line(&lines, room, sizeof room);
    while (line && (line[0] == '#' || !line[strspn(line, "=")]));
    if (!line || lines.has_nul)
        return refuse(name, &unknown, err);
    if (is_from_runtime(line))
        return refuse_runtime_text(name, line, err);
    return refuse(name, names_a_profile(line) ? &list : &unknown, err);
}
