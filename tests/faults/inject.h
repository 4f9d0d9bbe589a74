/* Makes one call go wrong. The linker's --wrap sends the library's system calls through here.

   The kinds are open, read, write, sync, link, rename, thread and probe, which fail, and interrupt,
   a read or write that ends early. A probe is a read that a merge can do without: of /proc or /sys.
   A caller may count kinds of its own.

   A program that knows nothing of this is steered by its environment:
     FAULT_KIND, FAULT_NTH   the call, counted from 1
     FAULT_SIGNAL            raise this signal there, and let the call go on
     FAULT_SHRINK            halve this file there, and let the call go on
   It then says "fault: struck" on standard error when it gets that far. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts counting anew. `kind` is borrowed. */
void fault_arm(const char *kind, size_t nth);

/* Counts a call, and tells whether it is the one to fail. */
bool fault_strikes(const char *kind);

bool fault_has_struck(void);
