#include "service/access/sieve.h"

#include "model/review.h"
#include "service/access/confinement.h"
#include "service/access/masking.h"
#include "store/confined.h"
#include "store/operations.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"

enum {
    LATER_BATCH = 1000
};

Sieve sieve_new(Call *call, const StackSet *set, Page page, SieveTest shows)
{
    return (Sieve){call, set, shows, page.limit, page, NULL};
}

bool sieve_pour(Sieve *sieve, GPtrArray *batch)
{
    if (!limits_bind(sieve->call->limits)) {
        sieve->kept = batch;
        return false;
    }
    bool may_have_more = (int)batch->len == sieve->page.limit;
    if (may_have_more)
        sieve->page =
            (Page){*(const Id *)batch->pdata[batch->len - 1], LATER_BATCH, sieve->page.reversed};
    int room = sieve->wanted - (sieve->kept ? (int)sieve->kept->len : 0);
    int count = 0;
    FOR_EACH (void, record, batch) {
        if (count == room || !sieve->shows(sieve->call, sieve->set, record))
            continue;
        batch->pdata[record_index] = batch->pdata[count];
        batch->pdata[count++] = record;
    }
    g_ptr_array_set_size(batch, count);
    if (sieve->kept)
        g_ptr_array_extend_and_steal(sieve->kept, batch);
    else
        sieve->kept = batch;
    return may_have_more && count < room;
}

bool sieve_shows_set(Call *call, const StackSet *unused G_GNUC_UNUSED, const void *set)
{
    return limits_take_set(call->limits, ((const StackSet *)set)->name);
}

bool sieve_shows_instance(Call *call, const StackSet *set, const void *instance)
{
    return limits_take_account(call->limits, set->name, ((const Instance *)instance)->account_id);
}

bool sieve_shows_task(Call *call, const StackSet *set, const void *task)
{
    return limits_take_account(call->limits, set->name, ((const Task *)task)->account_id);
}

bool sieve_shows_operation(Call *call, const StackSet *set, const void *operation)
{
    const json_t *accounts = limits_accounts(call->limits, set->name);
    Id id = ((const Operation *)operation)->id;
    return !accounts || confined_has_task(call->store, id, accounts) ||
           !confined_has_task(call->store, id, NULL);
}

static bool shows_previews(Call *call, const Review *review, const char *set_name)
{
    g_autoptr(GPtrArray) previews = operations_of_review(call->store, review->uuid, true);
    FOR_EACH (const Operation, preview, previews) {
        const char *name = json_text(json_field(preview->proposal, "set"), "name");
        g_autoptr(GPtrArray) ids =
            name && !g_str_equal(name, set_name)
                ? strings_new()
                : confined_accounts_of_tasks(call->store, preview->id, false);
        FOR_EACH (const char, id, ids)
            if (!limits_take_account(call->limits, set_name, id))
                return false;
    }
    return true;
}

static bool shows_part(Call *call, const Review *review, const char *name)
{
    if (!name || !limits_take_set(call->limits, name))
        return false;
    if (!limits_units(call->limits, name))
        return true;
    g_autoptr(StackSet) set = sets_find(call->store, review->owner_id, name);
    if ((set && !confinement_check_whole_set(call, set, NULL)) ||
        !shows_previews(call, review, name))
        return false;
    JSON_EACH (step, json_field(review->plan, "steps"))
        if (g_strcmp0(json_text(step, "stack_set_name"), name) == 0 &&
            masking_finds_place(call, name, json_text(step, "description")))
            return false;
    return true;
}

bool sieve_shows_review(Call *call, const StackSet *unused G_GNUC_UNUSED, const void *record)
{
    const Review *review = record;
    if (!limits_bind(call->limits))
        return true;
    OVERLOOK_DAMAGE(call->store);
    const json_t *sets = json_field(review->plan, "sets");
    JSON_EACH (set, sets)
        if (!shows_part(call, review, json_text(set, "stack_set_name")))
            return false;
    return sets != NULL;
}
