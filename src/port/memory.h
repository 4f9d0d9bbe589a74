/* What the system says about memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The resident size of this process. Linux without /proc tells only its peak so far. */
uint64_t hdx_resident_size(void);

/* What `ulimit -v`, `ulimit -d` and the width of a pointer still allow for, or UINT64_MAX. */
uint64_t hdx_address_space_left(void);

/* The least of that, the machine's memory and the limit of this process's cgroup or job object. */
uint64_t hdx_available_memory(void);

/* On Linux, that limit for the cgroup files below `root`, and a process whose /proc/self/cgroup is
   `membership`; UINT64_MAX if nothing limits it. */
uint64_t hdx_cgroup_limit(const char *root, const char *membership);

/* Has malloc() hand freed pages back. One thread's arena cannot reuse what another's holds, so
   without this the resident size would be the sum of their peaks. */
void hdx_release_memory(void);

/* Asks for huge pages within a block that has not been touched yet, where the system has them. */
void hdx_prefer_huge_pages(void *block, size_t size);
