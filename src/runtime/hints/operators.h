/* C++'s operators by their linkage names. `tag` is a std::nothrow_t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HDX_OPERATOR __attribute__((visibility("default")))

/* Each with its parameters, its arguments and its alignment. */
#define HDX_FORMS_OF_NEW(EACH, NEW)                                                                \
    EACH(NEW, (size_t size), (size), 0)                                                            \
    EACH(NEW##RKSt9nothrow_t, (size_t size, void *tag), (size, tag), 0)                            \
    EACH(NEW##St11align_val_t, (size_t size, size_t align), (size, align), align)                  \
    EACH(NEW##St11align_val_tRKSt9nothrow_t, (size_t size, size_t align, void *tag),               \
         (size, align, tag), align)

#define HDX_EVERY_NEW(EACH) HDX_FORMS_OF_NEW(EACH, _Znwm) HDX_FORMS_OF_NEW(EACH, _Znam)

/* Whether every form of operator delete in the program is this library's. Another allocator's, or
   the program's own, would not know a cold block. */
bool hdx_deletes_come_here(void);

/* The operator that the program would have had from a shared library, or NULL. */
void *hdx_next_operator(const char *symbol);

/* Makes each operator delete pass its blocks on to that one. It is also a constructor. */
void hdx_find_next_deletes(void);
