#include "counters/model/front_end.h"

/* The kinds of statement in a hash that spells them out, six bits each. */
enum {
    KIND_BITS = 6,
    WHILE = 2,
    OBJC_FOR = 6, /* the loops lie between these two */
    IF = 10,
    CATCH = 12, /* and `try` between these */
    LAST_WITH_COUNTER = 16,
    END_OF_SCOPE = 17,
    THEN_BRANCH = 18,
    LAST_KIND = 32
};

enum {
    /* A digest is smaller once in 2^28; hashes that people make up are, nearly always. */
    LEAST_DIGEST_BITS = 32,
    MOST_CUT_HASHES = 4096
};

/* A digest passes for such a hash less than once in 20,000. */
static bool spells_statements(uint64_t hash, uint64_t counter_count)
{
    int open_scopes = 0, open_ifs = 0;
    uint64_t counters = 1;
    for (; hash; hash >>= KIND_BITS) {
        const uint64_t kind = hash % (1 << KIND_BITS);
        if (kind == 0 || kind > LAST_KIND)
            return false;
        open_scopes += (kind >= WHILE && kind <= OBJC_FOR) + (kind >= IF && kind <= CATCH) -
                       (kind == END_OF_SCOPE);
        open_ifs += (kind == IF) - (kind == THEN_BRANCH);
        counters += kind <= LAST_WITH_COUNTER;
    }
    return open_scopes == 0 && open_ifs == 0 && counters <= counter_count;
}

bool hdx_pgo_looks_cut(uint64_t hash, uint64_t counter_count)
{
    return !hdx_pgo_is_long_hash(hash) && hash >> LEAST_DIGEST_BITS &&
           !spells_statements(hash, counter_count);
}

bool hdx_pgo_has_hash(const hdx_pgo_function *function, uint64_t hash)
{
    const hdx_pgo_sum *sums = function->sums.items;
    const size_t count = hdx_count_up_to(sums, function->sum_count, sizeof *sums, hash);
    return count && sums[count - 1].shape.hash == hash;
}

hdx_status hdx_pgo_evidence_add(const hdx_env *env, hdx_pgo_evidence *evidence,
                                const hdx_pgo_function *function, hdx_error *err)
{
    for (size_t i = 0; i < function->sum_count; i++) {
        const hdx_pgo_sum *sum = &function->sums.items[i];
        const uint64_t hash = sum->shape.hash, cut = hdx_pgo_cut_hash(hash);
        if (hash != cut) {
            evidence->long_count++;
            evidence->has_both_forms |= cut >> LEAST_DIGEST_BITS && hdx_pgo_has_hash(function, cut);
        } else if (sum->flags & HDX_PGO_MAY_BE_CUT &&
                   hdx_pgo_looks_cut(hash, sum->shape.counter_count)) {
            evidence->cut_count++;
            if (hdx_set_count(&evidence->cut_hashes) < MOST_CUT_HASHES)
                HDX_TRY(hdx_set_add(env, &evidence->cut_hashes, &hash, sizeof hash, NULL, err));
        }
    }
    return HDX_OK;
}

bool hdx_pgo_evidence_proves_cutting(const hdx_pgo_evidence *evidence)
{
    const uint64_t distinct = hdx_set_count(&evidence->cut_hashes);
    return evidence->has_both_forms ||
           hdx_pgo_proves_cutting(distinct < MOST_CUT_HASHES ? distinct : evidence->cut_count,
                                  evidence->long_count);
}
