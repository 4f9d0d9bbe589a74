#include "heap/raw/known.h"

/* It has a place of all ones, which is never stored. */
#define FREE UINT64_MAX

static uint64_t no_place(const hdx_known_addresses *known)
{
    return (UINT64_C(1) << known->bits) - 1;
}

static hdx_status make_slots(const hdx_env *env, hdx_known_addresses *known, unsigned bits,
                             hdx_error *err)
{
    *known = (hdx_known_addresses){
        .slots = hdx_new_table(env, (size_t)2 << bits, sizeof *known->slots), .bits = bits};
    if (!known->slots)
        return hdx_fail_memory(err);
    memset(known->slots, (uint8_t)FREE, ((size_t)2 << bits) * sizeof *known->slots);
    return HDX_OK;
}

hdx_status hdx_known_open(const hdx_env *env, hdx_known_addresses *known, hdx_error *err)
{
    return make_slots(env, known, HDX_KNOWN_FIRST_BITS, err);
}

void hdx_known_free(const hdx_env *env, hdx_known_addresses *known)
{
    hdx_free(env, known->slots);
    hdx_set_free(env, &known->others);
    hdx_vec_free(env, &known->other_places);
}

uint32_t hdx_known_find(const hdx_known_addresses *known, uint64_t address)
{
    const uint64_t guess = hdx_known_guess(known->slots, known->bits, false, address);
    if (guess < no_place(known))
        return (uint32_t)guess;
    const uint64_t hash = hdx_known_hash(address);
    if (hdx_known_bucket(known->slots, known->bits, hash)[1] == FREE)
        return HDX_NO_ID;
    const uint32_t other = hdx_set_find(&known->others, &hash, sizeof hash);
    return other == HDX_NO_ID ? other : known->other_places.items[other];
}

static hdx_status store(const hdx_env *env, hdx_known_addresses *known, uint64_t hash,
                        uint32_t place, hdx_error *err)
{
    uint64_t *bucket = hdx_known_bucket(known->slots, known->bits, hash);
    known->count++;
    if (bucket[1] == FREE) {
        bucket[bucket[0] != FREE] = hash << known->bits | place;
        return HDX_OK;
    }
    HDX_TRY(hdx_set_add(env, &known->others, &hash, sizeof hash, NULL, err));
    return hdx_vec_push(env, &known->other_places, place, err);
}

static hdx_status move_all(const hdx_env *env, hdx_known_addresses *known,
                           const hdx_known_addresses *old, hdx_error *err)
{
    for (uint64_t i = 0; i < UINT64_C(2) << old->bits; i++)
        if (old->slots[i] != FREE)
            HDX_TRY(store(env, known, i / 2 << (64 - old->bits) | old->slots[i] >> old->bits,
                          (uint32_t)(old->slots[i] & no_place(old)), err));
    for (size_t i = 0; i < old->other_places.count; i++)
        HDX_TRY(store(env, known, hdx_set_array(&old->others, uint64_t)[i],
                      old->other_places.items[i], err));
    return HDX_OK;
}

hdx_status hdx_known_add(const hdx_env *env, hdx_known_addresses *known, uint64_t address,
                         uint32_t place, hdx_error *err)
{
    while (known->count >= no_place(known) / 4 * 3 || place >= no_place(known)) {
        hdx_known_addresses old = *known;
        hdx_status status = make_slots(env, known, old.bits + 1, err);
        if (status == HDX_OK)
            status = move_all(env, known, &old, err);
        hdx_known_free(env, &old);
        HDX_TRY(status);
    }
    return store(env, known, hdx_known_hash(address), place, err);
}
