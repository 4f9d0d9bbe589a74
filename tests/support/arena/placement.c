/* Criterion maps its shared memory at 0x2000'0000'0000 + (rand_r() << 24), and gives up after a few
   tries. ThreadSanitizer reserves nearly all of that range, so this keeps the tries to the part
   that it leaves to programs, from 0x5800'0000'0000 on. */
#include <stdlib.h>

__attribute__((visibility("default"))) int rand_r(unsigned *seed)
{
    return 0x380000 + (int)(++*seed % 0x10000);
}
