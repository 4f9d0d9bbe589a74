#include "port/memory.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* The kernel may keep a quarter of 32 bits to itself. */
#define ADDRESS_SPACE (SIZE_MAX > UINT32_MAX ? UINT64_MAX : UINT64_C(3) << 30)

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The start of a small system file, or "". */
static const char *read_text(const char *path, char *text, size_t size)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd >= 0 ? read(fd, text, size - 1) : 0;
    if (fd >= 0)
        (void)close(fd);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static uint64_t bytes_of_pages(uint64_t pages)
{
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* The numbers of /proc/self/statm. */
enum {
    MAPPED_PAGES = 0,
    RESIDENT_PAGES = 1,
    DATA_PAGES = 5
};

static uint64_t own_size(int which)
{
    char text[128], *next = text;
    (void)read_text("/proc/self/statm", text, sizeof text);
    uint64_t pages = 0;
    for (int i = 0; i <= which; i++)
        pages = strtoull(next, &next, 10);
    return bytes_of_pages(pages);
}

uint64_t hdx_resident_size(void)
{
    const uint64_t size = own_size(RESIDENT_PAGES);
    struct rusage usage;
    return size || getrusage(RUSAGE_SELF, &usage) != 0 ? size : (uint64_t)usage.ru_maxrss * 1024;
}

static uint64_t left_of(rlim_t limit, int which)
{
    const uint64_t most = limit == RLIM_INFINITY ? ADDRESS_SPACE : lesser(limit, ADDRESS_SPACE);
    return most == UINT64_MAX ? most : most - lesser(most, own_size(which));
}

uint64_t hdx_address_space_left(void)
{
    struct rlimit mapped, data;
    if (getrlimit(RLIMIT_AS, &mapped) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return ADDRESS_SPACE;
    return lesser(left_of(mapped.rlim_cur, MAPPED_PAGES), left_of(data.rlim_cur, DATA_PAGES));
}

/* The least limit in `file` of the group whose path is the first `length` bytes of `group`, and of
   the groups above it. */
static uint64_t least_limit(const char *root, const char *controller, const char *group, int length,
                            const char *file)
{
    uint64_t least = UINT64_MAX;
    for (int end = length; end >= 0; end--) {
        if (end < length && group[end] != '/')
            continue;
        char path[PATH_MAX], text[32];
        (void)snprintf(path, sizeof path, "%s%s%.*s/%s", root, controller, end, group, file);
        if (isdigit((unsigned char)*read_text(path, text, sizeof text))) {
            const uint64_t limit = strtoull(text, NULL, 10);
            least = lesser(least, limit);
        }
    }
    return least;
}

uint64_t hdx_cgroup_limit(const char *root, const char *membership)
{
    static const struct {
        const char *marker, *controller, *file;
    } versions[] = {{"0::", "", "memory.max"}, {":memory:", "/memory", "memory.limit_in_bytes"}};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const char *group = strstr(membership, versions[i].marker);
        if (!group)
            continue;
        group += strlen(versions[i].marker);
        const uint64_t limit = least_limit(root, versions[i].controller, group,
                                           (int)strcspn(group, "\n"), versions[i].file);
        least = lesser(least, limit);
    }
    return least;
}

uint64_t hdx_available_memory(void)
{
    char membership[4096];
    read_text("/proc/self/cgroup", membership, sizeof membership);
    const uint64_t cgroup = hdx_cgroup_limit("/sys/fs/cgroup", membership);
    const uint64_t machine = bytes_of_pages((uint64_t)sysconf(_SC_PHYS_PAGES));
    const uint64_t address_space = hdx_address_space_left();
    return lesser(lesser(machine, cgroup), address_space);
}

void hdx_release_memory(void)
{
#ifdef __GLIBC__
    (void)malloc_trim(0);
#endif
}

void hdx_prefer_huge_pages(void *block, size_t size)
{
    const size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        (void)madvise((char *)block + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
