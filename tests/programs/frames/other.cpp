#include "shapes.h"

// Discarded by --gc-sections, which leaves its debug info at address 0.
void unused(unsigned size)
{
    nest<2>(size);
    __asm__ volatile(".skip 0x1800");
    nest<3>(size);
}

static APART void local(unsigned size)
{
    nest<1>(size);
}

Store::Store()
{
    kept = malloc(3);
}

void Store::grow(unsigned size)
{
    nest<4>(size);
}

void other_unit(unsigned size)
{
    local(size);
    make_one<long>();
    make_one<char>();
}
