/* The library's messages name its functions and options. The programs say their own flags. */
#pragma once

#include <stddef.h>

/* Copies as much of `message` as fits, with a flag in place of each such name. A flag that the
   running command lacks comes with the command that has it. */
void name_flags(const char *message, char *out, size_t size);
