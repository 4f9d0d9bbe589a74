/* The forms of operator new that clang calls with a hint. What is not cold, and what finds no room
   among the cold blocks, goes to the same form without a hint, which also handles a failure. */
#include "runtime/hints/cold.h"
#include "runtime/hints/operators.h"
#include "runtime/hints/tally.h"

enum {
    LEAST_WARM_HINT = 128 /* clang's for not cold; its hint for cold is 1 */
};

/* What __size_returning_new() gives. */
typedef struct sized_block {
    void *block;
    size_t size;
} sized_block;

static inline void *new_if_cold(size_t size, size_t alignment, uint8_t hint)
{
    void *block = hint < LEAST_WARM_HINT ? hdx_cold_new(size, alignment) : NULL;
    if (__builtin_expect(hdx_is_tallying, 0))
        hdx_tally_hint(hint, size, hint < LEAST_WARM_HINT && !block);
    return block;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define WITH_HINT(...) (__VA_ARGS__, uint8_t hint)

#define DEFINE(symbol, parameters, arguments, alignment)                                           \
    HDX_OPERATOR void *symbol parameters;                                                          \
    HDX_OPERATOR void *symbol##12__hot_cold_t WITH_HINT parameters;                                \
    void *symbol##12__hot_cold_t WITH_HINT parameters                                              \
    {                                                                                              \
        void *block = new_if_cold(size, alignment, hint);                                          \
        return block ? block : symbol arguments;                                                   \
    }

HDX_EVERY_NEW(DEFINE)

/* NOLINTEND(bugprone-macro-parentheses) */

HDX_OPERATOR sized_block __size_returning_new_hot_cold(size_t size, uint8_t hint);
HDX_OPERATOR sized_block __size_returning_new_aligned_hot_cold(size_t size, size_t align,
                                                               uint8_t hint);

sized_block __size_returning_new_hot_cold(size_t size, uint8_t hint)
{
    return (sized_block){_Znwm12__hot_cold_t(size, hint), size};
}

sized_block __size_returning_new_aligned_hot_cold(size_t size, size_t align, uint8_t hint)
{
    return (sized_block){_ZnwmSt11align_val_t12__hot_cold_t(size, align, hint), size};
}
