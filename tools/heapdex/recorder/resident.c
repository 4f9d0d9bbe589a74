#include "resident.h"

#include "common/console.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_UNSEEN = 32 << 20, /* stacks, static data and a child's code take less in most programs */
    STAT_BLOCK_SIZE = 512
};

void resident_look_at(resident_memory *memory, pid_t process)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/%ld/statm", (long)process);
    FILE *file = fopen(text, "r");
    if (!file)
        return;
    uint64_t pages = 0;
    char *at = fgets(text, sizeof text, file);
    for (int field = 0; at && field < 3; field++)
        pages = strtoull(at, &at, 10);
    (void)fclose(file);
    const uint64_t bytes = pages * (uint64_t)sysconf(_SC_PAGESIZE);
    memory->files = bytes > memory->files ? bytes : memory->files;
}

/* The recording has an entry for each live block, which is larger than what the recorder's index
   and the allocator add to the block together. */
void resident_compare(const resident_memory *memory, uint64_t heap, const char *recording,
                      const char *program)
{
    struct stat about;
    if (stat(recording, &about) != 0)
        return;
    const uint64_t explained =
        memory->files + heap + 2 * (uint64_t)about.st_blocks * STAT_BLOCK_SIZE;
    const uint64_t unseen = memory->peak > explained ? memory->peak - explained : 0;
    if (unseen < LEAST_UNSEEN || unseen < heap)
        return;
    console_say("warning: %s had %.0f MB resident at its peak, and the profile lacks about %.0f MB "
                "of that",
                program, (double)memory->peak / 1e6, (double)unseen / 1e6);
    (void)fputs("  such memory comes from mmap, or from an allocator that is linked in, such as "
                "mimalloc or jemalloc\n"
                "  record a build that uses the system's malloc, or report the allocator's blocks "
                "to the library heapdex-record\n",
                stderr);
}
