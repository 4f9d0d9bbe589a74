/* What a program's file tells of whether the recorder can be loaded into it. */
#pragma once

typedef enum program_kind {
    PROGRAM_ORDINARY, /* as far as can be seen: also a script, and the loader itself */
    PROGRAM_STATIC,
    PROGRAM_SANITIZED /* its runtime replaces malloc() */
} program_kind;

program_kind program_kind_of(const char *path);
