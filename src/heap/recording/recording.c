#include "heap/recording/recording.h"

hdx_status hdx_ledger_add(const hdx_env *env, hdx_ledger *ledger, hdx_bytes key,
                          const hdx_account *account, uint32_t *id, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, &ledger->accounts, ledger->accounts.count + 1, err));
    HDX_TRY(hdx_set_add(env, &ledger->keys, key.data, key.size, id, err));
    if (*id == ledger->accounts.count)
        ledger->accounts.items[ledger->accounts.count++] = (hdx_account){0};
    hdx_account *sum = &ledger->accounts.items[*id];
    for (size_t i = 0; i < HDX_QUANTITY_COUNT; i++)
        hdx_spread_add(&sum->totals.spreads[i], account->totals.spreads[i], sum->totals.count == 0);
    sum->totals.count = hdx_saturating_add(sum->totals.count, account->totals.count);
    sum->peak_bytes = hdx_saturating_add(sum->peak_bytes, account->peak_bytes);
    sum->leaked_bytes = hdx_saturating_add(sum->leaked_bytes, account->leaked_bytes);
    sum->temporaries = hdx_saturating_add(sum->temporaries, account->temporaries);
    return HDX_OK;
}

void hdx_ledger_free(const hdx_env *env, hdx_ledger *ledger)
{
    hdx_set_free(env, &ledger->keys);
    hdx_vec_free(env, &ledger->accounts);
}

void hdx_recording_free(hdx_recording *recording)
{
    hdx_set *const sets[] = {&recording->modules, &recording->places, &recording->stacks,
                             &recording->texts, &recording->labels};
    for (size_t i = 0; i < HDX_COUNT_OF(sets); i++)
        hdx_set_free(recording->env, sets[i]);
    hdx_ledger_free(recording->env, &recording->contexts);
    for (size_t i = 0; i < HDX_COUNT_OF(recording->timelines); i++)
        hdx_vec_free(recording->env, &recording->timelines[i].samples);
}

uint32_t hdx_label_depth(const hdx_recording *recording, uint32_t label)
{
    return label == HDX_NO_ID ? 0
                              : hdx_set_array(&recording->labels, hdx_recorded_label)[label].depth;
}

hdx_status hdx_add_label(hdx_recording *recording, uint32_t text, uint32_t *label, hdx_error *err)
{
    const hdx_recorded_label below = {*label, text, hdx_label_depth(recording, *label) + 1};
    return hdx_set_add(recording->env, &recording->labels, &below, sizeof below, label, err);
}
