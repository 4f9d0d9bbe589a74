/* Functions and a file with long names, which a test overwrites in the binary with worse ones. */
#include <stdlib.h>

static void *volatile escaped;

#define NAME(number) placeholder_##number##_that_is_long_enough_for_any_name_of_the_test
#define DEFINE(number)                                                                             \
    __attribute__((noinline)) void NAME(number)(void)                                              \
    {                                                                                              \
        escaped = malloc(1000 + (number));                                                         \
    }
#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
#define CALL(number) NAME(number)();

#line 1 "placeholder_file_that_is_long_enough_for_any_name_of_the_test"
EACH(DEFINE)

int main(void)
{
    EACH(CALL)
}
