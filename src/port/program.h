/* What the programs need beyond the library: interrupts, the terminal and other programs.
   It has global state, so the library itself calls none of it. */
#pragma once

#include "port/clock.h"
#include "port/file.h"

/* Call first. From here on no file takes the place of a closed standard stream, the streams pass
   bytes unchanged, and a closed pipe and a file-size limit are write errors. An interrupt (SIGINT,
   SIGTERM, SIGHUP or Ctrl-C) is noted, and ends the process two seconds later. */
void hdx_program_start(void);

bool hdx_is_interrupted(void);

/* From here on, SIGINT, SIGTERM and Ctrl-C do nothing. */
void hdx_ignore_interrupts(void);

/* Ends the process as the interrupt would have. */
void hdx_die_of_interrupt(void);

/* The allocator for a program's hdx_env. */
void *hdx_program_reallocate(void *context, void *block, size_t size);

/* Sets glibc's heap up for a merge. Under a memory limit, large blocks are mapped, so that they
   grow without a copy. Otherwise the heap gets huge pages, without which page faults take a tenth
   of the time. */
void hdx_prepare_heap(bool has_memory_limit);

bool hdx_is_terminal(int fd);

/* 0 if it does not tell. */
unsigned hdx_terminal_width(int fd);

/* Creates a directory in `parent` that is this user's alone. These give 0 or an errno value. */
int hdx_make_private_directory(const char *parent, char path[HDX_MAX_PATH]);
int hdx_remove_directory(const char *path);

/* Starts `argv[0]`, found as a shell would, with this process's streams and environment, in which
   it sets `name` to `value`. One child may run at a time. While it does, an interrupt goes to it,
   and means nothing to this process. It gives 0 or an errno value. */
int hdx_start_child(char *const *argv, const char *name, const char *value);

/* Whether the child has ended within the time. Its status is as a shell gives it: 128 and the
   number for a signal. */
bool hdx_wait_for_child(unsigned milliseconds, int *exit_status);

/* Gives EBUSY while some process has the file open to write a profile, 0 if none has, and another
   errno value if that cannot be told. */
int hdx_check_for_writer(const char *path);

void hdx_sleep_ms(unsigned milliseconds);
