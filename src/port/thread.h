/* Threads. Mutexes and conditions are those of POSIX, which mingw-w64 has too. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The cores that this process may use. */
unsigned hdx_core_count(void);

/* pthread_create(), with room on the stack for the library's deepest calls. It gives false if the
   system has no more threads to give. */
bool hdx_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
