/* Walks the stack of the calling thread. It takes no descriptor and no lock of the loader, and
   reads no page that the kernel has not said can be read. What it learns of a return address is
   kept, so a step is mostly one look-up and one load. A walk that would read the same words as a
   recent one is not made again. */
#pragma once

#include "runtime/record/contexts.h"

#if defined __x86_64__ || defined __aarch64__
#define HDX_CAN_UNWIND true
#else
#define HDX_CAN_UNWIND false
#endif

/* For one session, and for one thread at a time. */
typedef struct hdx_unwinder hdx_unwinder;

/* These two want the session's lock. The first gives NULL if memory runs out. */
hdx_unwinder *hdx_unwinder_new(hdx_session *session);
void hdx_unwinder_free(hdx_unwinder *self);

/* Gives the number of the context with the annotations of `identity`, and with the frames from the
   return address `caller` outwards, or only that one if the walk does not get to it. 0 is as for
   hdx_context_number(). */
uint32_t hdx_context_here(hdx_unwinder *self, const void *caller,
                          const hdx_context_identity *identity);
