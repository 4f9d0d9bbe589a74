// Allocates through jemalloc's own functions and through hinted forms of new. With PROVIDER it is a
// library that has those forms, and an operator delete, on memory of its own.
#include <cstddef>
#include <cstdint>
#include <new>

enum class __hot_cold_t : std::uint8_t {
}; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

struct sized {
    void *block;
    std::size_t size;
};

void *operator new(std::size_t size, __hot_cold_t hint);
void *operator new[](std::size_t size, std::align_val_t alignment, __hot_cold_t hint);
extern "C" sized __size_returning_new_hot_cold(std::size_t size, __hot_cold_t hint); // NOLINT

#ifdef PROVIDER
alignas(64) static char arena[1 << 16];
static std::size_t used;

void *operator new(std::size_t size, __hot_cold_t hint)
{
    used += 1024;
    return hint == __hot_cold_t{1} ? arena + used : nullptr;
}

void *operator new[](std::size_t size, std::align_val_t, __hot_cold_t hint)
{
    return operator new(size, hint);
}

sized __size_returning_new_hot_cold(std::size_t size, __hot_cold_t hint) // NOLINT
{
    return {operator new(size, hint), 1024};
}

void operator delete(void *) noexcept
{
}
#else
extern "C" {
void *mallocx(std::size_t size, int flags);
void *rallocx(void *block, std::size_t size, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, std::size_t size, int flags);
}

[[gnu::noipa]] static void site_jemalloc()
{
    sdallocx(mallocx(1000, 0), 1000, 0);
    dallocx(rallocx(mallocx(20, 0), 30000, 0), 0);
    mallocx(4, 0);
}

[[gnu::noipa]] static bool site_hinted()
{
    operator delete(operator new(100, __hot_cold_t{1}));
    return operator new[](20, std::align_val_t{64}, __hot_cold_t{1}) &&
           __size_returning_new_hot_cold(3, __hot_cold_t{1}).size == 1024;
}

int main()
{
    site_jemalloc();
    return site_hinted() ? 0 : 90;
}
#endif
