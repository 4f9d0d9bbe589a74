#pragma once

#include <cstddef>

// Whether the result is cold depends on the caller.
char *new_buffer(std::size_t size);
