#include "shapes.h"

void *volatile kept;

// The other unit has a function of this name too.
static APART void local(unsigned size)
{
    kept = malloc(size);
}

// Its definition's line counts, not its declaration's.
INLINE void Store::shrink(unsigned size)
{
    nest<2>(size);
}

static INLINE void even(unsigned count);

static APART void odd(unsigned count)
{
    kept = malloc(count);
    if (count)
        even(count - 1);
}

static INLINE void even(unsigned count)
{
    kept = malloc(count);
    if (count)
        odd(count - 1);
}

// Inlined calls side by side, the later ones inside blocks.
static APART void blocks(unsigned size)
{
    nest<1>(size);
    for (unsigned i = 0; i < size; i++) {
        volatile unsigned inner = i;
        nest<3>(inner);
    }
}

__attribute__((cold)) APART void complain()
{
    kept = malloc(7);
}

static APART void seldom(unsigned size)
{
    if (__builtin_expect(size > 1, 0)) {
        complain();
        nest<1>(size);
        nest<2>(size);
        complain();
    }
}

static APART void renumbered(unsigned size)
{
#line 3
    kept = malloc(size);
#line 70000 "elsewhere.cpp"
    kept = malloc(size + 1);
}

int main(int count, char **)
{
    const unsigned size = count + 2;
    nest<40>(size);
    local(size);
    Store store;
    store.grow(size);
    store.shrink(size);
    even(size);
    blocks(size);
    seldom(size);
    renumbered(size);
    make_one<long>();
    auto inlined = [size] { nest<1>(size); };
    auto apart = [size](auto extra) APART { nest<0>(size + extra); };
    inlined();
    apart(1);
    apart(2L);
    struct Local {
        static APART void call()
        {
            kept = malloc(5);
        }
    };
    Local::call();
    other_unit(size);
}
