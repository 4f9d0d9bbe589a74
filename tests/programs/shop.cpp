// Allocates known amounts in known ways, for the tests of the reports. Usage: shop RUN
// At a cold lifetime of 0, a block that is never touched is cold and any other is not.
#include <cstdlib>
#include <vector>

#define APART extern "C" __attribute__((noinline))

static char *volatile escaped;

APART void touch(char *block, size_t size)
{
    for (size_t i = 0; i < 4 * size; i++)
        static_cast<volatile char *>(block)[i % size] = 1;
}

APART void finish(char *block, size_t size, bool is_used)
{
    escaped = block;
    if (is_used)
        touch(block, size);
    delete[] block;
}

APART void archive()
{
    finish(new char[100000], 100000, false);
}

APART void scratch()
{
    finish(new char[64], 64, true);
}

APART char *buffer(size_t size)
{
    return escaped = new char[size];
}

APART void idle()
{
    finish(buffer(7000), 7000, false);
}

APART void busy()
{
    finish(buffer(3000), 3000, true);
}

APART void fickle(int run)
{
    finish(new char[5000], 5000, run == 2);
}

APART void growing(int run)
{
    finish(new char[2000 * run], 2000 * run, true);
}

APART void shrinking(int run)
{
    finish(new char[1800 / run], 1800 / run, true);
}

APART void first_only()
{
    finish(new char[300], 300, true);
}

APART void second_only()
{
    finish(new char[500], 500, true);
}

APART void *xmalloc(size_t size)
{
    return escaped = static_cast<char *>(std::malloc(size));
}

APART void wrapped()
{
    std::free(xmalloc(700));
}

namespace store
{

template <typename Item> struct Shelf {
    __attribute__((always_inline)) void stock(size_t count)
    {
        items.reserve(count);
        escaped = reinterpret_cast<char *>(items.data());
    }
    std::vector<Item> items;
};

} // namespace store

APART void restock()
{
    store::Shelf<long>().stock(1000);
}

int main(int, char **argv)
{
    const int run = argv[1][0] - '0';
    for (volatile int i = 0; i < 3; i = i + 1)
        archive();
    for (volatile int i = 0; i < 1000; i = i + 1)
        scratch();
    idle();
    busy();
    fickle(run);
    growing(run);
    shrinking(run);
    if (run == 1)
        first_only();
    else
        second_only();
    wrapped();
    restock();
}
