// One allocation that is never touched and one that is touched all the time, each made through an
// inlined function.
static char *volatile kept;

static inline __attribute__((always_inline)) char *make(unsigned size)
{
    return new char[size];
}

extern "C" __attribute__((noinline)) void idle()
{
    kept = make(4096);
    delete[] kept;
}

extern "C" __attribute__((noinline)) void busy()
{
    kept = make(8);
    for (int i = 0; i < 777; i++)
        kept[i % 8] = static_cast<char>(i);
    delete[] kept;
}

int main()
{
    idle();
    busy();
    return 0;
}
