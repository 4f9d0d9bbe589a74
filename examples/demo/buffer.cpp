#include "buffer.h"

[[gnu::noinline]] char *new_buffer(std::size_t size)
{
    return new char[size]; // cold for one caller
}
