/* Walks the stack of the calling thread. It takes no descriptor and no lock of the loader, and
   reads no page that the kernel has not said can be read. What it learns of a return address is
   kept, so a step is mostly one look-up and one load. */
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

/* Gives a key with the frames from the return address `caller` outwards, or with only that one if
   the walk does not get to it. It is valid until the next walk. */
hdx_context_key *hdx_unwind(hdx_unwinder *self, const void *caller);
