// Prints the nanoseconds that a new and a delete take. With a second argument, new has a cold hint.
//
// usage: new_delete ROUNDS [cold]
#include <chrono>
#include <cstdio>
#include <cstdlib>

enum class __hot_cold_t : unsigned char {
}; // NOLINT(bugprone-reserved-identifier,cert-dcl*)
[[gnu::weak]] void *operator new(std::size_t size, __hot_cold_t hint);

int main(int count, char **arguments)
{
    static void *volatile live[1024];
    const long rounds = count > 1 ? std::strtol(arguments[1], nullptr, 10) : 1;
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < rounds; i++) {
        const std::size_t slot = i % 1024, size = 16 + slot % 16 * 16;
        operator delete(live[slot], size);
        live[slot] = count > 2 ? operator new(size, __hot_cold_t{1}) : operator new(size);
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    std::printf("%f\n", time.count() / static_cast<double>(rounds));
}
