#include "service/automation/reconcile.h"

#include "lifecycle/restrictions.h"
#include "service/access/confinement.h"
#include "service/access/permissions.h"
#include "service/automation/auto_deploy.h"
#include "service/automation/waiting.h"
#include "service/operations/retries.h"
#include "service/restrictions/expiry.h"
#include "store/audit.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"

static bool accept_restoration(Call *call, const StackSet *set, GError **error)
{
    AuditEntry entry = *call->receipt.entry;
    entry.resource = set->name;
    entry.result = "success";
    entry.note = "let auto-deploy follow the organization again, after a restore";
    store_begin_write(call->store);
    sets_mark_restored(call->store, set->id, false);
    audit_append(call->store, &entry);
    bool committed = store_commit(call->store, error);
    store_begin_read(call->store);
    return committed;
}

static CatchUp find_catch_up(Call *call, const StackSet *set)
{
    OVERLOOK_DAMAGE(call->store);
    return set->busy ? (CatchUp){0} : catch_up_find(call_ledger(call), set, now_ms());
}

static json_t *start_catch_up(Call *call, const StackSet *set, const CatchUp *catch_up,
                              GError **error)
{
    return catch_up->as_arrival
               ? auto_deploy_catch_up(call, set, catch_up, error)
               : retry_service_catch_up(call, set, catch_up->original, catch_up->instances, error);
}

static bool is_within_limits(const Call *call, const StackSet *set, const CatchUp *catch_up)
{
    FOR_EACH (const Instance, instance, catch_up->instances)
        if (!limits_take_account(call->limits, set->name, instance->account_id))
            return false;
    return true;
}

static void note_unreleased(Call *call, const StackSet *set, json_t *waiting)
{
    OVERLOOK_DAMAGE(call->store);
    Ledger *ledger = call_ledger(call);
    g_autoptr(json_t) accounts = json_object();
    g_autoptr(GPtrArray) originals = ledger->to_catch_up(ledger, set->id);
    FOR_EACH (const Operation, original, originals)
        EACH_RECORD (const Instance, instance, ledger, passed_over, original->id) {
            const Restriction *restriction =
                restriction_on_change(ledger, set, PLACE_OF(instance), 0);
            if (restriction && restriction->kind != RESTRICTION_EXEMPTION &&
                limits_take_account(call->limits, set->name, instance->account_id))
                json_object_set_new(accounts, instance->account_id, json_true());
        }
    if (json_object_size(accounts) > 0)
        waiting_add(waiting, set, "release", accounts, g_strdup(WAITS_FOR_RELEASE));
}

/* NULL with no error if there is nothing to start. */
static json_t *advance(Call *call, const StackSet *set, const ReconcileRequest *request,
                       json_t *waiting, GError **error)
{
    bool follows_org = set->auto_deployer || request->set.name;
    if (request->consent && !confinement_check_whole_set(call, set, error))
        return NULL;
    g_auto(CatchUp) catch_up = find_catch_up(call, set);
    if (catch_up.original && is_within_limits(call, set, &catch_up))
        return start_catch_up(call, set, &catch_up, error);
    if (catch_up.awaits_consent)
        waiting_add(waiting, set, "consent", NULL,
                    g_strdup("The home was restored from a backup, and what was left to catch up "
                             "may have been done since."));
    note_unreleased(call, set, waiting);
    return follows_org ? auto_deploy_advance(call, set, request->consent, waiting, error) : NULL;
}

static bool has_work(Call *call, const StackSet *set)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(GPtrArray) originals = call_ledger(call)->to_catch_up(call_ledger(call), set->id);
    return set->auto_deployer || originals->len > 0;
}

/* All sets get the consent before any starts, so that they keep the order of their dependencies. */
static bool accept_restorations(Call *call, const GPtrArray *sets, GError **error)
{
    FOR_EACH (const StackSet, set, sets)
        if (set->restored && !set->damage && confinement_check_whole_set(call, set, NULL) &&
            !accept_restoration(call, set, error))
            return false;
    return true;
}

json_t *reconcile_next(Call *call, const ReconcileRequest *request, GError **error)
{
    if (!auto_deploy_check_allowed(call, error))
        return NULL;
    exemptions_warn(call->home, call->store, now_ms());
    g_autoptr(GPtrArray) sets = call_find_sets(call, &request->set, error);
    if (!sets || (request->consent && !accept_restorations(call, sets, error)))
        return NULL;
    g_autoptr(json_t) waiting = json_array();
    const char *damage = NULL; /* told once the other sets are done */
    FOR_EACH (const StackSet, listed, sets) {
        damage = listed->damage && listed->auto_deployer ? listed->damage : damage;
        if (listed->damage || (!request->set.name && !has_work(call, listed)))
            continue;

        g_autoptr(StackSet) set =
            call_find_set_to_change(call, &(SetRef){.name = listed->name}, error);
        json_t *answer = set ? advance(call, set, request, waiting, error) : NULL;
        json_put_text(answer, "stack_set_name", listed->name);
        if (*error && !request->set.name)
            g_prefix_error(error, "set '%s': ", listed->name);
        if (answer || *error)
            return answer;
        call_release(call);
    }
    return damage ? fail_null(error, ERR_INTERNAL, "%s", damage)
                  : json_pack("{sO}", "waiting", waiting);
}

/* Takes `started`, which may be NULL. */
static json_t *answer_for(const char *set_name, json_t *started, json_t *waiting, GError **error)
{
    json_put_text(started, "stack_set_name", set_name);
    return started || *error ? started : json_pack("{sO}", "waiting", waiting);
}

json_t *reconcile_follow_org(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(json_t) waiting = json_array();
    g_autoptr(StackSet) set =
        auto_deploy_check_allowed(call, error) ? call_find_set_to_change(call, ref, error) : NULL;
    return answer_for(ref->name, set ? auto_deploy_advance(call, set, false, waiting, error) : NULL,
                      waiting, error);
}

json_t *reconcile_catch_up(Call *call, const OperationRef *ref, GError **error)
{
    g_autoptr(json_t) waiting = json_array();
    g_autoptr(StackSet) set = call_find_set_to_change(call, &ref->set, error);
    g_auto(CatchUp) catch_up = set ? find_catch_up(call, set) : (CatchUp){0};
    bool is_next = catch_up.original && g_str_equal(catch_up.original->uuid, ref->id);
    call->resumes_own_work = true;
    return answer_for(ref->set.name, is_next ? start_catch_up(call, set, &catch_up, error) : NULL,
                      waiting, error);
}
