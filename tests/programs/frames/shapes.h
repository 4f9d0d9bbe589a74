// What DWARF makes hard, shared by two units so that the linker must choose between copies.
#pragma once

#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

extern "C" void *malloc(__SIZE_TYPE__);
extern void *volatile kept;

template <int Depth> INLINE void nest(unsigned size)
{
    if constexpr (Depth == 0)
        kept = malloc(size);
    else
        nest<Depth - 1>(size + Depth);
}

template <typename Item> APART void make_one()
{
    kept = new Item;
}

struct Store {
    Store();
    void grow(unsigned size);
    void shrink(unsigned size);
};

void other_unit(unsigned size);
