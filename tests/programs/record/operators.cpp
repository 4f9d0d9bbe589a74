// Every form of new, as a program or as a library. With OWN_NEW it replaces the plain ones.
#include <cstdint>
#include <cstdlib>
#include <new>
#include <unistd.h>

#ifdef OWN_NEW
constexpr std::size_t header = 16;

[[gnu::noinline]] void *operator new(std::size_t size)
{
    if (char *block = static_cast<char *>(std::malloc(size + header)))
        return block + header;
    throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void *block) noexcept
{
    if (block)
        std::free(static_cast<char *>(block) - header);
}
#endif

namespace site
{

static void *volatile kept;

template <class Type> static Type *use(Type *block)
{
    kept = block;
    return block;
}

[[gnu::noinline]] void plain()
{
    delete use(new std::int32_t);
    delete[] use(new char[100]);
    delete use(new (std::nothrow) std::int64_t);
    delete[] use(new (std::nothrow) char[1000]);
    operator delete(use(operator new(0)));
}

[[gnu::noinline]] void aligned()
{
    struct alignas(128) wide {
        char bytes[128];
    };
    delete use(new wide);
    delete[] use(new (std::nothrow) wide[2]);
    operator delete(use(operator new(10, std::align_val_t(64))), std::align_val_t(64));
}

[[gnu::noinline]] bool failing()
{
    static int handled;
    const volatile std::size_t huge = SIZE_MAX / 4;
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        use(operator new(huge));
    } catch (const std::bad_alloc &) {
#ifdef OWN_NEW
        handled++;
        std::set_new_handler(nullptr);
#endif
        return handled == 1 && !use(operator new[](huge, std::nothrow));
    }
    return false;
}

} // namespace site

extern "C" void enter()
{
    if (!site::failing())
        _exit(90);
    site::plain();
    site::aligned();
}

int main()
{
    enter();
    usleep(300000);
}
