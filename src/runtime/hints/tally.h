/* Counts the hints that arrive, and prints them at exit, if HEAPDEX_HINTS_REPORT is set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It is true until the environment has been read, so that no early hint is missed. */
extern bool hdx_is_tallying;

/* `was_refused` is for a cold one that went among the ordinary blocks. */
void hdx_tally_hint(uint8_t hint, size_t size, bool was_refused);
