// The forms of operator new that clang calls with a hint. These count the hints by size, and print
// them when the program ends.
#include <array>
#include <cstdio>
#include <new>

enum class __hot_cold_t : unsigned char {
    cold = 1,
    not_cold = 128,
    ambiguous = 222,
    hot = 254
};

namespace
{

const char *name_of(__hot_cold_t hint)
{
    switch (hint) {
    case __hot_cold_t::cold:
        return "cold";
    case __hot_cold_t::not_cold:
        return "not cold";
    case __hot_cold_t::ambiguous:
        return "ambiguous";
    case __hot_cold_t::hot:
        return "hot";
    }
    return "unknown";
}

struct Tally {
    std::size_t size, count;
    __hot_cold_t hint;
};

// It allocates nothing, since that would come back here.
struct Ledger {
    std::array<Tally, 256> tallies;

    void record(std::size_t size, __hot_cold_t hint)
    {
        for (Tally &tally : tallies) {
            if (tally.count == 0 || (tally.size == size && tally.hint == hint)) {
                tally = {size, tally.count + 1, hint};
                return;
            }
        }
    }

    ~Ledger()
    {
        for (const Tally &tally : tallies)
            if (tally.count > 0)
                std::printf("%3zu x %7zu bytes: %s\n", tally.count, tally.size,
                            name_of(tally.hint));
    }
} ledger;

} // namespace

void *operator new(std::size_t size, __hot_cold_t hint)
{
    ledger.record(size, hint);
    return operator new(size);
}

void *operator new[](std::size_t size, __hot_cold_t hint)
{
    ledger.record(size, hint);
    return operator new[](size);
}
