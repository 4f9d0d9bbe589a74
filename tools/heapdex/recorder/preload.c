#include "preload.h"

#include "common/console.h"
#include "record-shim/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the recording, which takes memory only as it is written. */
#define RECORDING_CAPACITY (UINT64_C(1) << 40)
#define LEAST_CAPACITY (UINT64_C(128) << 10)

/* A path by which other processes can open a descriptor of this one. */
static void name_descriptor(int fd, char path[DESCRIPTOR_PATH_SIZE])
{
    (void)snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/%ld/fd/%d", (long)getpid(), fd);
}

static bool find_shim(char path[PATH_MAX])
{
    char program[PATH_MAX], beside[PATH_MAX + sizeof SHIM_PATH];
    if (!realpath("/proc/self/exe", program))
        return console_cannot("/proc/self/exe", "follow");
    (void)snprintf(beside, sizeof beside, "%s/%s", dirname(program), SHIM_PATH);
    if (!realpath(beside, path))
        return console_cannot(beside, "open");
    if (!strpbrk(path, " :$"))
        return true;

    /* LD_PRELOAD cannot hold such a name. The descriptor stays open until this process ends. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return console_cannot(path, "open");
    name_descriptor(fd, path);
    return true;
}

static bool preload_shim(void)
{
    char shim[PATH_MAX], *list;
    const char *others = getenv("LD_PRELOAD");
    if (!find_shim(shim))
        return false;
    if (asprintf(&list, "%s%s%s", shim, others ? ":" : "", others ? others : "") < 0)
        return console_cannot("LD_PRELOAD", "set");
    const bool is_set =
        setenv("LD_PRELOAD", list, true) == 0 || console_cannot("LD_PRELOAD", "set");
    free(list);
    return is_set;
}

/* A limit on the size of files holds for this memory too, but only while it is sized. */
static bool make_room(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return console_cannot("the recording", "create");
    if (limit.rlim_max < LEAST_CAPACITY) {
        console_say("the limit on the size of files (ulimit -f) leaves no room for a recording");
        return false;
    }
    const rlim_t capacity =
        limit.rlim_max < RECORDING_CAPACITY ? limit.rlim_max : RECORDING_CAPACITY;
    return (setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0 &&
            ftruncate(fd, (off_t)capacity) == 0 && setrlimit(RLIMIT_FSIZE, &limit) == 0) ||
           console_cannot("the recording", "create");
}

/* The recording has no name and lives as long as this process, so nothing can leave it behind. */
static bool create_recording(const preload_options *asked, char path[DESCRIPTOR_PATH_SIZE])
{
    struct stat about;
    const int fd = memfd_create("heapdex-recording", MFD_CLOEXEC);
    if (fd < 0 || fstat(fd, &about) != 0)
        return console_cannot("the recording", "create");
    if (!make_room(fd))
        return false;
    name_descriptor(fd, path);

    const uint64_t settings[SETTING_COUNT] = {[SETTING_DEVICE] = about.st_dev,
                                              [SETTING_INODE] = about.st_ino,
                                              [SETTING_SAMPLE_BYTES] = asked->sample_bytes,
                                              [SETTING_MAX_DEPTH] = asked->max_depth,
                                              [SETTING_MAX_CONTEXTS] = asked->max_contexts};
    char text[SETTING_COUNT * sizeof "18446744073709551615:" + DESCRIPTOR_PATH_SIZE], *end = text;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        end += snprintf(end, sizeof text - (size_t)(end - text), "%" PRIu64 ":", settings[i]);
    (void)stpcpy(end, path);
    return setenv(SHIM_VARIABLE, text, true) == 0 || console_cannot(SHIM_VARIABLE, "set");
}

bool preload_recorder(const preload_options *options, char recording[DESCRIPTOR_PATH_SIZE])
{
    return preload_shim() && create_recording(options, recording);
}
