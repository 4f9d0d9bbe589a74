#include "runtime/record/unwind.h"

#include "runtime/record/frame_rule.h"
#include "runtime/record/modules.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OWN_FRAMES = 16, /* at most, between the walk and its `caller` */
    FIRST_SLOTS = 1 << 8,
    MAX_SLOTS = 1 << 17,
    SLOTS_FOR_A_PLACE = 3,
    PAGE = 4096,
    KNOWN_PAGES = 64,
    MAX_GUESSED_FRAME = 16384,
    TRACE_BITS = 6,
    TRACE_LENGTH = 60
};

/* What is known of a return address. */
typedef struct place {
    uint64_t address; /* 0 in an empty slot */
    hdx_frame_rule rule;
    uint64_t frame;
    uint64_t seal;        /* of its module */
    struct place *caller; /* the one that came after it last time, or itself */
} place;

typedef struct word {
    uint64_t address, value;
} word;

/* What a walk began with, what it read, and the context that came of it. */
typedef struct trace {
    uint64_t caller, sp, fp_at;
    uint64_t label, text, correlation;
    uint32_t context;
    uint16_t length; /* 0 if the walk is not to be trusted again */
    bool recurs;     /* the one before had that context too, so the next is worth tracing */
    word words[TRACE_LENGTH];
} trace;

struct hdx_unwinder {
    hdx_session *session;
    place *slots;
    size_t slot_mask, place_count;
    place passing; /* one that is not to be kept, and where a walk begins */
    uint64_t readable[KNOWN_PAGES];
    hdx_context_key key;
    trace traces[1 << TRACE_BITS];
};

/* One walk. */
typedef struct walk {
    hdx_unwinder *unwinder;
    word *next, *end; /* of its trace; they are equal once it is not to be trusted again */
    uint64_t checked; /* the seal that it last found to hold */
} walk;

typedef struct registers {
    uint64_t pc, sp;
    uint64_t fp_at; /* where the frame pointer is stored: few frames need it */
} registers;

hdx_unwinder *hdx_unwinder_new(hdx_session *session)
{
    const hdx_env *env = session->journal.env;
    hdx_unwinder *self = hdx_new(env, hdx_unwinder);
    place *slots = self ? hdx_new_array(env, place, FIRST_SLOTS) : NULL;
    if (!slots) {
        hdx_free(env, self);
        return NULL;
    }
    self->session = session;
    self->passing.caller = &self->passing;
    self->slots = slots;
    self->slot_mask = FIRST_SLOTS - 1;
    return self;
}

void hdx_unwinder_free(hdx_unwinder *self)
{
    if (!self)
        return;
    hdx_free(self->session->journal.env, self->slots);
    hdx_free(self->session->journal.env, self);
}

static inline place *slot_for(place *slots, size_t mask, uint64_t address)
{
    size_t at = (address ^ address >> 11) & mask;
    while (__builtin_expect(slots[at].address != address, 0) && slots[at].address)
        at = (at + 1) & mask;
    return &slots[at];
}

static void fill_slot(place *slot, place content)
{
    *slot = content;
    slot->caller = slot;
}

static void forget_places(hdx_unwinder *self)
{
    memset(self->slots, 0, (self->slot_mask + 1) * sizeof *self->slots);
    self->place_count = 0;
}

static void make_room(hdx_unwinder *self)
{
    const hdx_env *env = self->session->journal.env;
    const size_t count = self->slot_mask + 1;
    hdx_session_lock(self->session);
    place *slots = count < MAX_SLOTS ? hdx_new_array(env, place, 2 * count) : NULL;
    if (slots) {
        for (const place *old = self->slots; old < self->slots + count; old++)
            if (old->address)
                fill_slot(slot_for(slots, 2 * count - 1, old->address), *old);
        hdx_free(env, self->slots);
        self->passing.caller = &self->passing;
        self->slots = slots;
        self->slot_mask = 2 * count - 1;
    } else {
        forget_places(self);
    }
    hdx_session_unlock(self->session);
}

/* A module may yet be loaded where there is none, so such an address is not kept. */
__attribute__((noinline)) static place *learn(hdx_unwinder *self, uint64_t address)
{
    const uint64_t call = address - 1;
    const hdx_module module = hdx_module_at(self->session, call);
    place *slot = &self->passing;
    if (module.number) {
        if (++self->place_count * SLOTS_FOR_A_PLACE > self->slot_mask)
            make_room(self);
        slot = slot_for(self->slots, self->slot_mask, address);
    }
    const uint64_t frame =
        module.number << HDX_FRAME_ADDRESS_BITS | ((call - module.bias) & HDX_FRAME_ADDRESS_MASK);
    fill_slot(slot, (place){module.number ? address : 0,
                            hdx_frame_rule_at(module.frame_table, call), frame, module.seal, NULL});
    return slot;
}

/* Most functions have the caller that they had last time, and trying that first lets the processor
   run ahead of its loads from the stack. Where a module may come or go, the trace ends. */
static inline place *place_after(walk *now, place *callee, uint64_t address)
{
    hdx_unwinder *self = now->unwinder;
    place *known = callee->caller;
    if (__builtin_expect(known->address != address, 0)) {
        known = slot_for(self->slots, self->slot_mask, address);
        if (!known->address) {
            now->next = now->end;
            return learn(self, address);
        }
        callee->caller = known;
    }
    if (__builtin_expect(!known->seal, 1))
        return known;
    now->next = now->end;
    if (known->seal == now->checked || hdx_module_remains(address - 1, known->seal)) {
        now->checked = known->seal;
        return known;
    }
    forget_places(self);
    return learn(self, address);
}

/* The kernel reads the set of signals before it finds that there is no such operation. */
__attribute__((noinline)) static bool can_read(uint64_t address)
{
    return address >= PAGE && address % sizeof(uint64_t) == 0 &&
           syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 && errno != EFAULT;
}

__attribute__((no_sanitize("address", "thread"))) static inline uint64_t peek(uint64_t address)
{
    return *(const volatile uint64_t *)address;
}

/* Gives 0 for what cannot be read. */
static inline uint64_t load(walk *now, uint64_t address)
{
    const uint64_t page = address | (PAGE - sizeof(uint64_t));
    uint64_t *known = &now->unwinder->readable[address / PAGE % KNOWN_PAGES];
    if (__builtin_expect(*known != page, 0)) {
        if (!can_read(address)) {
            now->next = now->end;
            return 0;
        }
        *known = page;
    }
    const uint64_t value = peek(address);
    if (now->next != now->end)
        *now->next++ = (word){address, value};
    return value;
}

static uint64_t offset_by(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

__attribute__((noinline)) static registers step_unusually(walk *now, registers at,
                                                          const hdx_frame_rule *rule)
{
    uint64_t bases[] = {[HDX_BASE_SP] = at.sp, [HDX_BASE_FP] = load(now, at.fp_at)};
    uint64_t cfa = offset_by(bases[rule->cfa_base], rule->cfa_offset);
    if (!rule->cfa_base || rule->pc_base < HDX_BASE_CFA)
        return (registers){0};
    bases[HDX_BASE_CFA] = cfa = rule->flags & HDX_RULE_INDIRECT ? load(now, cfa) : cfa;
    const bool is_signal = rule->flags & HDX_RULE_SIGNAL;
    if ((cfa <= at.sp && !is_signal) ||
        (rule->flags & HDX_RULE_GUESS && cfa - at.sp > MAX_GUESSED_FRAME))
        return (registers){0};
    const uint64_t pc = load(now, offset_by(bases[rule->pc_base], rule->pc_offset));
    if (rule->fp_base != HDX_BASE_SAME)
        at.fp_at = rule->fp_base ? offset_by(bases[rule->fp_base], rule->fp_offset) : 0;
    /* An interrupted instruction is made to look like a call that has been made. */
    return (registers){pc ? pc + is_signal : 0, cfa, at.fp_at};
}

/* Gives a `pc` of 0 at the end of the stack. */
static inline registers step(walk *now, registers at, const hdx_frame_rule *rule)
{
    if (__builtin_expect(rule->flags, 0)) {
        walk copy = *now; /* so that `now` can stay in registers */
        at = step_unusually(&copy, at, rule);
        *now = copy;
    } else {
        const uint64_t cfa = offset_by(rule->cfa_base == HDX_BASE_SP ? at.sp : load(now, at.fp_at),
                                       rule->cfa_offset);
        if (__builtin_expect(cfa <= at.sp, 0))
            return (registers){0};
        at =
            (registers){load(now, offset_by(cfa, rule->pc_offset)), cfa,
                        rule->fp_base == HDX_BASE_CFA ? offset_by(cfa, rule->fp_offset) : at.fp_at};
    }
#ifdef __aarch64__
    at.pc &= HDX_FRAME_ADDRESS_MASK; /* the rest may be a signature */
#endif
    return at;
}

static inline void list_frames(walk *now, registers at, uint64_t caller, hdx_context_key *key)
{
    place *here = &now->unwinder->passing;
    for (unsigned own = 0; at.pc && at.pc != caller && own < OWN_FRAMES; own++) {
        here = place_after(now, here, at.pc);
        at = step(now, at, &here->rule);
    }

    const size_t max_depth = now->unwinder->session->options.max_depth;
    size_t depth = 0;
    if (at.pc != caller) {
        key->frames[depth++] = place_after(now, here, caller)->frame;
        at.pc = 0;
    }
    while (at.pc && depth < max_depth) {
        here = place_after(now, here, at.pc);
        key->frames[depth++] = here->frame;
        at = step(now, at, &here->rule);
    }
    key->depth = depth;
    key->identity.is_cut = at.pc != 0;
}

/* The words are read in the order of the walk, and so only as far as that would go. */
static inline bool repeats(const trace *last, registers at, uint64_t caller,
                           const hdx_context_identity *identity)
{
    if (!last->length || last->caller != caller || last->sp != at.sp || last->fp_at != at.fp_at ||
        last->label != identity->label || last->text != identity->text ||
        last->correlation != identity->correlation)
        return false;
    for (const word *each = last->words; each < last->words + last->length; each++)
        if (peek(each->address) != each->value)
            return false;
    return true;
}

uint32_t hdx_context_here(hdx_unwinder *self, const void *caller,
                          const hdx_context_identity *identity)
{
    uint64_t pc = 0, sp = 0, fp = 0;
#if defined __x86_64__
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                     : "=a"(pc), "=c"(sp), "=d"(fp));
#elif defined __aarch64__
    __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ." : "=r"(pc), "=r"(sp), "=r"(fp));
#endif
    const registers at = {pc, sp, (uintptr_t)&fp};
    trace *last =
        &self->traces[((uintptr_t)caller + sp) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TRACE_BITS)];
    if (repeats(last, at, (uintptr_t)caller, identity))
        return last->context;

    walk now = {self, last->words, last->words + (last->recurs ? TRACE_LENGTH : 0), 0};
    self->key.identity = *identity;
    list_frames(&now, at, (uintptr_t)caller, &self->key);
    const uint32_t context = hdx_context_number(self->session, &self->key);
    last->caller = (uintptr_t)caller;
    last->sp = sp;
    last->fp_at = at.fp_at;
    last->label = identity->label;
    last->text = identity->text;
    last->correlation = identity->correlation;
    last->recurs = last->context == context;
    last->context = context;
    last->length = now.next == now.end || !context ? 0 : (uint16_t)(now.next - last->words);
    return context;
}
