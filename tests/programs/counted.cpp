// Has something for each kind of counter: branches, conditions, and calls and sizes that vary.
#include <cstdlib>
#include <cstring>

#ifdef LIBRARY
extern "C" int from_library(int x)
{
    return x % 3 ? x : -x;
}
#else
extern "C" __attribute__((weak)) int from_library(int x);

struct Shape {
    virtual int area(int x) const = 0;
};

struct Square : Shape {
    int area(int x) const override;
};

struct Line : Shape {
    int area(int x) const override;
};

int Square::area(int x) const
{
    return x * x;
}

int Line::area(int x) const
{
    return x % 2;
}

static int twice(int x)
{
    return 2 * x;
}

int never_called(int x)
{
    return x > 3 ? x : 3;
}

__attribute__((noinline)) int decide(int a, int b, int c)
{
    if ((a % 2 || a % 11) && (b % 3 || a % 7) && (c % 5 || c % 2) && (a % 13 || c % 3))
        return a;
    return b;
}

int (*volatile steps[])(int) = {twice, std::abs, twice, from_library};
char from[512], to[512];

int main(int, char **argv)
{
    const int run = std::atoi(argv[1]);
    static const Square square;
    static const Line line;
    const Shape *volatile shapes[] = {&square, &line, &square};
    volatile int sum = 0;
    for (int i = 0; i < 1000 * run; i++) {
        sum = shapes[i % 3]->area(i % 100) + decide(i, run, i / 7);
        if (steps[i % (run + 1) % 4])
            sum = steps[i % (run + 1) % 4](sum);
        std::memcpy(to, from, static_cast<size_t>(i % 5 ? 8 * run : i % 7));
    }
    return 0;
}
#endif
