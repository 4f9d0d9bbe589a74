#include "program_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_STRINGS_SIZE = 1 << 28
};

typedef struct program_file {
    int fd;
    ElfW(Ehdr) header;
    bool has_interpreter, is_library;
    uint64_t strings_address, strings_size;
} program_file;

static bool read_at(const program_file *file, void *into, size_t size, uint64_t offset)
{
    return pread(file->fd, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_segment(const program_file *file, size_t index, ElfW(Phdr) * segment)
{
    return index < file->header.e_phnum &&
           read_at(file, segment, sizeof *segment, file->header.e_phoff + index * sizeof *segment);
}

static void read_dynamic(program_file *file, uint64_t offset)
{
    for (ElfW(Dyn) entry; read_at(file, &entry, sizeof entry, offset) && entry.d_tag != DT_NULL;
         offset += sizeof entry) {
        file->is_library |= entry.d_tag == DT_SONAME;
        if (entry.d_tag == DT_STRTAB)
            file->strings_address = entry.d_un.d_ptr;
        if (entry.d_tag == DT_STRSZ && entry.d_un.d_val <= MAX_STRINGS_SIZE)
            file->strings_size = entry.d_un.d_val;
    }
}

/* gcc links a runtime as a library, and clang into the program. */
static bool names_a_sanitizer(const program_file *file, uint64_t offset)
{
    static const char *const names[] = {"libasan.so",   "libtsan.so",       "liblsan.so",
                                        "libhwasan.so", "libclang_rt.asan", "__interceptor_malloc"};
    char *strings = malloc(file->strings_size + 1);
    const bool is_read = strings && read_at(file, strings, file->strings_size, offset);
    bool is_found = false;
    for (size_t i = 0; is_read && i < sizeof names / sizeof *names; i++)
        is_found |= memmem(strings, file->strings_size, names[i], strlen(names[i])) != NULL;
    free(strings);
    return is_found;
}

static program_kind examine(program_file *file)
{
    ElfW(Phdr) segment;
    if (!read_at(file, &file->header, sizeof file->header, 0) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        file->header.e_phentsize != sizeof segment)
        return PROGRAM_ORDINARY;
    for (size_t i = 0; read_segment(file, i, &segment); i++) {
        file->has_interpreter |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_DYNAMIC)
            read_dynamic(file, segment.p_offset);
    }
    if (!file->has_interpreter)
        return file->is_library ? PROGRAM_ORDINARY : PROGRAM_STATIC;
    for (size_t i = 0; read_segment(file, i, &segment); i++) {
        const uint64_t within = file->strings_address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
            names_a_sanitizer(file, segment.p_offset + within))
            return PROGRAM_SANITIZED;
    }
    return PROGRAM_ORDINARY;
}

program_kind program_kind_of(const char *path)
{
    program_file file = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.fd < 0)
        return PROGRAM_ORDINARY;
    const program_kind kind = examine(&file);
    (void)close(file.fd);
    return kind;
}
