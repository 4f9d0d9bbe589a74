#include "port/memory.h"

#include "port/windows/win32.h"

#include <malloc.h>
#include <psapi.h>

uint64_t hdx_resident_size(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    return K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters)
               ? counters.WorkingSetSize
               : 0;
}

uint64_t hdx_address_space_left(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullAvailVirtual : UINT64_MAX;
}

static uint64_t job_limit(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job;
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return UINT64_MAX;
    const DWORD flags = job.BasicLimitInformation.LimitFlags;
    return min(flags & JOB_OBJECT_LIMIT_JOB_MEMORY ? job.JobMemoryLimit : UINT64_MAX,
               flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? job.ProcessMemoryLimit : UINT64_MAX);
}

uint64_t hdx_available_memory(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    const uint64_t job = job_limit();
    if (!GlobalMemoryStatusEx(&status))
        return job;
    return min(min(status.ullTotalPhys, status.ullAvailVirtual), job);
}

void hdx_release_memory(void)
{
    (void)_heapmin();
}

/* Large pages take a privilege, and an allocation of their own. */
void hdx_prefer_huge_pages(void *block, size_t size)
{
    (void)block;
    (void)size;
}
