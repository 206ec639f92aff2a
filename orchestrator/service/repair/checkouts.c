#include "service/repair/checkouts.h"

#include "lifecycle/hand_edits.h"
#include "service/repair/addresses.h"
#include "service/repair/working_copy.h"
#include "service/restrictions/restrictions.h"
#include "service/sets/states.h"
#include "store/restrictions.h"
#include "store/stacks.h"
#include "workers/plan/state_resources.h"

enum {
    DEFAULT_LOCK_SECONDS = 4 * 3600
};

static bool check_allowed(const Call *call, const CheckoutRequest *request, GError **error)
{
    if (request->read_only && request->duration_seconds)
        return fail(error, ERR_INVALID, "--read-only takes no lock, so it takes no --for");
    /* What someone changes who may not check it in would be lost. */
    return call_check_action(call, "rf:stackSet:showTemplate", error) &&
           (request->read_only || (call_check_action(call, "stackfan:lock:change", error) &&
                                   call_check_action(call, "stackfan:state:push", error))) &&
           (!request->with_keys || call_check_action(call, "stackfan:checkout:keys", error));
}

/* A freeze and an exemption stop Stackfan, and leave people free to look. */
static bool check_free(Call *call, const StackSet *set, Place place, GError **error)
{
    Ledger *ledger = call_ledger(call);
    const Restriction *lock = ledger->restrictions(ledger, set, place).checkout;
    g_autofree char *words = lock ? restriction_describe(lock) : NULL;
    if (lock)
        return fail(error, ERR_CONFLICT,
                    "the instance is %s; --read-only needs no lock, and 'stackfan lock remove "
                    "%.8s' ends this one",
                    words, lock->uuid);
    return !hand_edit_meets_a_job(ledger, set, place) ||
           fail(error, ERR_CONFLICT,
                "a job is changing the instance; wait for it with 'stackfan op watch %s'",
                set->name);
}

static json_t *take_lock(Call *call, const StackSet *set, const Instance *instance, int seconds,
                         GError **error)
{
    if (!check_free(call, set, PLACE_OF(instance), error))
        return NULL;
    g_autoptr(Restriction) lock = restriction_new(call, set, RESTRICTION_CHECKOUT);
    g_autofree char *mark =
        stacks_state_mark(call->store, set->id, PLACE_OF(instance), instance->stack.id);
    lock->end_time = lock->start_time + (seconds ? seconds : DEFAULT_LOCK_SECONDS) * 1000LL;
    json_object_update_new(lock->definition, json_pack("{s{s[s] s[s]} ss}", "deployment_targets",
                                                       "regions", instance->region, "domain_ids",
                                                       instance->account_id, "state_mark", mark));
    return restriction_service_store(call, set, lock, error);
}

static void put_state(json_t *copy, Call *call, const Instance *instance)
{
    g_autofree char *state = stacks_state(call->store, instance->stack.id);
    json_put_text(copy, "state", state);
}

static char *audit_note(const CheckoutRequest *request)
{
    Place place = request->instance.place;
    return g_strdup_printf("%s account %s, region %s, with its values and state%s",
                           request->read_only ? "copied" : "checked out", place.account_id,
                           place.region, request->with_keys ? ", and with the account's keys" : "");
}

json_t *checkout_service_take(Call *call, const CheckoutRequest *request, GError **error)
{
    Place place = request->instance.place;
    const SetRef *ref = &request->instance.set;
    bool only_reads = request->read_only && !request->with_keys;
    g_autoptr(StackSet) set = !check_allowed(call, request, error) ? NULL
                              : only_reads                         ? call_find_set(call, ref, error)
                                           : call_find_set_to_change(call, ref, error);
    g_autoptr(Instance) seen =
        set && state_check_is_kept_here(call, set, error) &&
                (only_reads || call_check_reach(call, set, place.account_id, error))
            ? instance_service_find(call, set, place, error)
            : NULL;
    g_autoptr(json_t) copy = seen && (request->read_only || check_free(call, set, place, error))
                                 ? working_copy_make(call, set, seen, request, error)
                                 : NULL;
    if (!copy)
        return NULL;
    g_autofree char *note = audit_note(request);
    if (request->read_only) {
        put_state(copy, call, seen);
        return call_record_read(call, error, "%s", note) ? g_steal_pointer(&copy) : NULL;
    }
    call_begin_write(call);
    g_autoptr(Instance) instance = instance_service_find(call, set, place, error);
    if (!instance)
        return NULL;
    if (instance->stack.attempted_inputs_id != seen->stack.attempted_inputs_id ||
        instance->stack.good_inputs_id != seen->stack.good_inputs_id)
        return fail_null(error, ERR_CONFLICT, "the instance has just been deployed; ask again");
    json_t *lock = take_lock(call, set, instance, request->duration_seconds, error);
    if (!lock)
        return NULL;
    json_object_set_new(copy, "lock", lock);
    put_state(copy, call, instance);
    string_replace(&call->receipt.entry->note, note);
    return call_commit(call, NULL, error) ? g_steal_pointer(&copy) : NULL;
}

static bool check_descends(const TfState *present, const TfState *given, GError **error)
{
    if (!present)
        return true;
    if (!g_str_equal(present->lineage, given->lineage))
        return fail(error, ERR_CONFLICT,
                    "the directory's state is not the one that was checked out; 'stackfan state "
                    "push' adopts another");
    return given->serial >= present->serial ||
           fail(error, ERR_CONFLICT,
                "the directory's state is older than the one that was checked out");
}

static bool has_other_resources(const json_t *addresses, const json_t *than)
{
    JSON_EACH_FIELD (address, entry, addresses)
        if (!json_flag(entry, "is_data") && !json_object_get(than, address))
            return true;
    return false;
}

/* The last good template would make again what is gone. It would also destroy what is new, which
   may have been imported. */
static HandEdit kind_of_edit(Call *call, const Instance *instance, const TfState *given)
{
    g_autoptr(json_t) before = addresses_in_state(call, &instance->stack);
    g_autoptr(json_t) decoded = tfstate_decode(given->text, NULL);
    g_autoptr(GPtrArray) no_secrets = strings_new();
    g_autoptr(json_t) after = state_addresses(decoded, no_secrets);
    return has_other_resources(before, after) ||
                   (instance->stack.good_inputs_id && has_other_resources(after, before))
               ? HAND_EDIT_RESHAPED
               : HAND_EDIT_CHANGED;
}

/* Sets *changed if the state is another than the one that was checked out. */
static bool take_state(Call *call, const StackSet *set, Instance *instance, const Restriction *lock,
                       const char *text, bool *changed, GError **error)
{
    g_autofree char *mark =
        stacks_state_mark(call->store, set->id, PLACE_OF(instance), instance->stack.id);
    if (g_strcmp0(mark, json_text(lock->definition, "state_mark")) != 0)
        return fail(error, ERR_CONFLICT,
                    "the checkout is stale: the instance's state has changed since. Drop it with "
                    "'stackfan checkin --discard', and check the instance out again");
    g_autofree char *stored = stacks_state(call->store, instance->stack.id);
    g_autoptr(TfState) present = stored ? tfstate_parse(stored, NULL) : NULL;
    g_autoptr(TfState) given = tfstate_parse(text, error);
    if (!given || !check_descends(present, given, error))
        return false;
    *changed = g_strcmp0(stored, text) != 0;
    if (!*changed)
        return true;
    HandEdit edit = kind_of_edit(call, instance, given);
    if (!state_service_store(call, set, instance, present, given, error))
        return false;
    hand_edit_note_checkin(call_ledger(call), instance, edit);
    return true;
}

json_t *checkout_service_return(Call *call, const CheckinRequest *request, GError **error)
{
    call_begin_write(call);
    g_autoptr(StackSet) set = NULL;
    const Restriction *lock =
        restriction_service_find(call, RESTRICTION_CHECKOUT, request->lock_id, &set, NULL);
    if (!lock || !set)
        return fail_null(
            error, ERR_NOT_FOUND,
            "the checkout is stale: its lock has expired, was removed, or is another home's or "
            "caller's. If its state is still the right one, 'stackfan state push' adopts it");
    const json_t *targets = json_field(lock->definition, "deployment_targets");
    Place place = {json_string_value(json_array_get(json_field(targets, "domain_ids"), 0)),
                   json_string_value(json_array_get(json_field(targets, "regions"), 0))};
    if (lock->damage || !place.account_id || !place.region)
        return fail_null(error, ERR_CONFLICT,
                         "the lock is damaged; 'stackfan lock remove' ends it");
    g_autoptr(Instance) instance = call_check_may_change(call, set, error)
                                       ? instance_service_find(call, set, place, error)
                                       : NULL;
    bool changed = false;
    if (!instance ||
        (request->state && !take_state(call, set, instance, lock, request->state, &changed, error)))
        return NULL;
    restrictions_remove(call->store, lock->id);
    call->receipt.entry->note =
        g_strdup_printf("checked in account %s, region %s", place.account_id, place.region);
    g_autoptr(json_t) answer =
        json_pack("{ss ss ss sb si}", "stack_set_name", set->name, "stack_domain_id",
                  place.account_id, "region", place.region, "changed", changed, "resource_count",
                  instance->stack.resource_count);
    json_object_set_new(answer, "awaits_catching_up", json_boolean(instance->catch_up_id));
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}
