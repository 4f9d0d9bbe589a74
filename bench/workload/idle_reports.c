/* Passes N blocks through a pool, with no session running. With REPORT, the pool reports them. */
#include <heapdex/record.h>
#include <stdlib.h>

static char arena[64];
static void *volatile taken;

int main(int argc, char **argv)
{
    for (uint64_t left = argc == 2 ? strtoull(argv[1], NULL, 10) : 0; left; left--) {
        taken = arena;
#ifdef REPORT
        HDX_REPORT_ALLOC(arena, sizeof arena);
        HDX_REPORT_FREE(arena);
#endif
    }
    return 0;
}
