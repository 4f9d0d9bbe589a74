#include "port/memory.h"

#include <mach/mach.h>
#include <malloc/malloc.h>
#include <stdbool.h>
#include <sys/sysctl.h>

/* The footprint leaves out what malloc() has handed back but the system has not yet taken. */
uint64_t hdx_resident_size(void)
{
    task_vm_info_data_t info;
    mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
    const bool is_known =
        task_info(mach_task_self(), TASK_VM_INFO, (task_info_t)&info, &count) == KERN_SUCCESS;
    return is_known ? info.phys_footprint : 0;
}

uint64_t hdx_address_space_left(void)
{
    return UINT64_MAX;
}

uint64_t hdx_available_memory(void)
{
    uint64_t bytes;
    size_t size = sizeof bytes;
    return sysctlbyname("hw.memsize", &bytes, &size, NULL, 0) == 0 ? bytes : UINT64_MAX;
}

void hdx_release_memory(void)
{
    (void)malloc_zone_pressure_relief(NULL, 0);
}

void hdx_prefer_huge_pages(void *block, size_t size)
{
    (void)block;
    (void)size;
}
