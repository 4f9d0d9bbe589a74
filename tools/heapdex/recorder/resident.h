/* How much memory a recorded program held, to tell how much of it the recorder saw. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* In bytes. All zeros is a fresh one. */
typedef struct resident_memory {
    uint64_t peak;  /* of its largest process that has ended */
    uint64_t files; /* the most that it was seen to hold of code and mapped files */
} resident_memory;

/* The kernel keeps no peak of what is not a file's, so this is called now and then. */
void resident_look_at(resident_memory *memory, pid_t process);

/* Warns if most of the memory is neither `heap` bytes nor what it took to record them. */
void resident_compare(const resident_memory *memory, uint64_t heap, const char *recording,
                      const char *program);
