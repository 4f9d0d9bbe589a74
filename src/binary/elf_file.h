/* An ELF file opened with libelf, which reads only what it is asked for and maps nothing. */
#pragma once

#include "base/bytes.h"
#include "base/file.h"

#include <gelf.h>

/* All zeros is a closed one. Threads may not share one. */
typedef struct hdx_elf {
    hdx_file file;
    Elf *handle;
    GElf_Ehdr header;
} hdx_elf;

/* Gives HDX_ERR_FORMAT for a file that is not ELF, and HDX_ERR_SYMBOLS for a damaged one. After
   any result, `elf` is to be closed. */
hdx_status hdx_elf_open(const hdx_env *env, const char *path, hdx_elf *elf, hdx_error *err);

/* The same for a file in memory, which `elf` borrows. */
hdx_status hdx_elf_wrap(const hdx_env *env, const char *name, void *image, size_t size,
                        hdx_elf *elf, hdx_error *err);

void hdx_elf_close(const hdx_env *env, hdx_elf *elf);

/* The error for a call into libelf that just failed. */
hdx_status hdx_elf_fail(const hdx_elf *elf, hdx_error *err);

/* Empty if it has none. The bytes live as long as `elf` is open. */
hdx_bytes hdx_elf_build_id(const hdx_elf *elf);

/* Fills `header` and gives the name of a section that has bytes in the file; else gives "". */
const char *hdx_elf_section_name(const hdx_elf *elf, Elf_Scn *section, GElf_Shdr *header);

/* NULL unless the section has bytes in the file. */
Elf_Scn *hdx_elf_find_section(const hdx_elf *elf, const char *name);

/* Reads a whole section; empty if there is none. The bytes live as long as `elf` is open. */
hdx_bytes hdx_elf_section_bytes(const hdx_elf *elf, const char *name);
