/* The program and its libraries, as glibc's _dl_find_object() tells of them without a lock. Stacks
   are stored by module and offset, so a library may be closed, and another take its place. */
#pragma once

#include "runtime/record/session.h"

typedef struct hdx_module {
    uint64_t number; /* in the session; 0 for code outside all modules, and if there is no room */
    uint64_t bias;
    uint64_t seal; /* tells it from one that comes in its place; 0 if it cannot be closed */
    const uint8_t *frame_table;
} hdx_module;

/* The module of `address`, which is added to the session if it is new. */
hdx_module hdx_module_at(hdx_session *session, uint64_t address);

/* Whether the module at `address` is still the one that had `seal`. */
bool hdx_module_remains(uint64_t address, uint64_t seal);
