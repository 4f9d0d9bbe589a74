// Calls the hinted forms of operator new by hand. Its argument names a scene. With OWN_DELETE it
// replaces the plain operators, with some that could not free a block of jemalloc's.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <set>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define REQUIRE(condition) ((condition) ? (void)0 : (std::printf("line %d\n", __LINE__), exit(90)))

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
enum class __hot_cold_t : std::uint8_t {
};
struct sized {
    void *block;
    std::size_t size;
};
extern "C" sized __size_returning_new_hot_cold(std::size_t, __hot_cold_t);
extern "C" sized __size_returning_new_aligned_hot_cold(std::size_t, std::align_val_t, __hot_cold_t);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

using std::align_val_t, std::nothrow, std::nothrow_t, std::size_t;
using hint = __hot_cold_t;
constexpr hint cold{1}, warm{128};
constexpr align_val_t page{4096};

void *operator new(size_t, hint);
void *operator new[](size_t, hint);
void *operator new(size_t, const nothrow_t &, hint) noexcept;
void *operator new[](size_t, const nothrow_t &, hint) noexcept;
void *operator new(size_t, align_val_t, hint);
void *operator new[](size_t, align_val_t, hint);
void *operator new(size_t, align_val_t, const nothrow_t &, hint) noexcept;
void *operator new[](size_t, align_val_t, const nothrow_t &, hint) noexcept;

#ifdef OWN_DELETE
void *operator new(size_t size)
{
    return static_cast<char *>(std::malloc(size + 16)) + 16;
}

void operator delete(void *block) noexcept
{
    if (block)
        std::free(static_cast<char *>(block) - 16);
}

void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}
#endif

static std::uintptr_t page_of(const void *block)
{
    return reinterpret_cast<std::uintptr_t>(block) / 4096;
}

static bool has_no_huge_pages(const void *block)
{
    std::ifstream maps("/proc/self/smaps");
    bool is_here = false;
    for (std::string line; std::getline(maps, line);) {
        char *end;
        const std::uintptr_t start = std::strtoul(line.c_str(), &end, 16) / 4096;
        if (*end == '-')
            is_here = start <= page_of(block) &&
                      page_of(block) < std::strtoul(end + 1, nullptr, 16) / 4096;
        else if (is_here && line.rfind("VmFlags:", 0) == 0)
            return line.find(" nh") != std::string::npos;
    }
    return false;
}

// Ten calls, of 550 bytes in all.
static void forms(hint given)
{
    const auto checked = [&](void *block, size_t alignment = 8) {
        REQUIRE(block && reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
        REQUIRE(has_no_huge_pages(block) == (given == cold));
        return block;
    };
    operator delete(checked(operator new(10, given)), 10);
    operator delete[](checked(operator new[](20, given)));
    operator delete(checked(operator new(30, nothrow, given)), nothrow);
    operator delete[](checked(operator new[](40, nothrow, given)), 40);
    operator delete(checked(operator new(50, page, given), 4096), 50, page);
    operator delete[](checked(operator new[](60, page, given), 4096), page);
    operator delete(checked(operator new(70, page, nothrow, given), 4096), page, nothrow);
    operator delete[](checked(operator new[](80, page, nothrow, given), 4096), 80, page);
    const sized plain = __size_returning_new_hot_cold(90, given);
    const sized aligned = __size_returning_new_aligned_hot_cold(100, page, given);
    REQUIRE(plain.size >= 90 && aligned.size >= 100);
    operator delete(checked(plain.block), plain.size);
    operator delete(checked(aligned.block, 4096), page);
}

static std::vector<void *> make(hint given)
{
    std::vector<void *> blocks(3000);
    for (size_t i = 0; i < blocks.size(); i++)
        blocks[i] = std::memset(operator new(i % 1000 ? 64 : 1 << 20, given), 1, 64);
    return blocks;
}

// Threads make cold blocks and end. Others free them, and then make hot ones.
static void apart()
{
    std::set<std::uintptr_t> cold_pages;
    for (int round = 0; round < 6; round++) {
        std::vector<void *> blocks;
        std::thread([&] { blocks = make(cold); }).join();
        const pid_t child = round % 2 ? fork() : -1;
        for (void *block : blocks) {
            cold_pages.insert(page_of(block));
            operator delete(block);
        }
        for (void *block : make(warm))
            REQUIRE(!cold_pages.count(page_of(block)));
        if (child == 0)
            _exit(has_no_huge_pages(make(cold)[1]) ? 0 : 1);
        int status = 0;
        REQUIRE(child < 0 || (waitpid(child, &status, 0) == child && status == 0));
    }
    // Cold memory is used again for cold blocks.
    REQUIRE(cold_pages.size() < 3 * 3000 * 64 / 4096);
}

static void failing()
{
    static int handled;
    const volatile size_t huge = SIZE_MAX / 4;
    std::set_new_handler([] {
        if (++handled == 2)
            std::set_new_handler(nullptr);
    });
    try {
        (void)operator new(huge, cold);
    } catch (const std::bad_alloc &) {
        REQUIRE(handled == 2 && !operator new[](huge, nothrow, cold) &&operator new(0, cold));
        std::set_new_handler([] { throw std::bad_alloc(); });
        REQUIRE(!operator new(huge, nothrow, cold));
        return;
    }
    REQUIRE(false);
}

int main(int, char **arguments)
{
    const std::string scene = arguments[1];
    if (scene == "forms") {
        forms(cold);
        forms(warm);
        forms(hint{222});
    } else if (scene == "apart") {
        apart();
    } else if (scene == "failing") {
        failing();
    } else {
        operator delete(operator new(5, cold));
    }
}
