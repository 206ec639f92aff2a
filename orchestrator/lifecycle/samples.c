#include "lifecycle/samples.h"

void samples_add(Ledger *ledger, Samples *samples, Id inputs_id)
{
    if (samples->count == MOST_SAMPLES)
        return;
    for (int i = 0; i < samples->count; i++)
        if (ledger->same_overrides(ledger, samples->inputs[i], inputs_id))
            return;
    samples->inputs[samples->count++] = inputs_id;
}

bool samples_have_new_overrides(Ledger *ledger, const Samples *samples, Id earlier, Id later)
{
    for (int i = 0; i < samples->count; i++)
        if (ledger->shares_new_overrides(ledger, samples->inputs[i], earlier, later))
            return true;
    return false;
}
