/* Finding the functions that the shim hides, and hiding those that preloading cannot. */
#pragma once

#include "record-shim/shim.h"

/* The definition of `name` that comes after the shim's place in the search, or NULL. */
any_function shim_next(const char *name);

/* The same among what `code`'s module has loaded, which may be outside the global scope. */
any_function shim_next_for(const void *code, const char *name);

bool shim_same_module(any_function a, any_function b);

/* Whether the program itself defines `name`, which then comes before the shim's. */
bool shim_program_defines(const char *name);

/* The definition of `name` in the module of `neighbour`, or NULL. */
any_function shim_beside(any_function neighbour, const char *name);

/* Makes the look-ups from now on that find `original` under `name` give `stand_in`, by changing its
   module's table of symbols. With `retroactively`, calls that are bound already change too. */
void shim_redirect(const char *name, any_function original, any_function stand_in,
                   bool retroactively);

/* To be called after the last redirection. It warns if any has failed. */
void shim_end_redirecting(void);
