#include "service/automation/auto_deploy.h"

#include "engine/upstream.h"
#include "lifecycle/arrivals.h"
#include "service/operations/deletions.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/reconciliation.h"
#include "targeting/rules.h"
#include "template/variables.h"

/* One set, as it stands. */
typedef struct {
    Call *call;
    const StackSet *set;
    Aim *aim;
    Reconciliation *found;
    GHashTable *drafts; /* revision number -> Draft */
} Survey;

static Survey survey_new(Call *call, const StackSet *set)
{
    Aim *aim = aim_at_nothing(call, set);
    Fleet fleet = aim_fleet(aim, call, set);
    return (Survey){
        call, set, aim, reconciliation_find(&fleet),
        g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)draft_free)};
}

static void survey_clear(Survey *survey)
{
    g_hash_table_unref(survey->drafts);
    reconciliation_free(survey->found);
    aim_free(survey->aim);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

bool auto_deploy_check_allowed(const Call *call, GError **error)
{
    return call_check_action(call, "rf:stackSet:createInstances", error) &&
           call_check_action(call, "rf:stackSet:deleteInstances", error);
}

static const Draft *draft_for(Survey *survey, const Selected *item, GError **error)
{
    int number = arrival_revision(call_ledger(survey->call), survey->set, item->instance);
    Draft *draft = g_hash_table_lookup(survey->drafts, &number);
    if (!draft && (draft = draft_at(survey->call, survey->set, number, error)))
        g_hash_table_insert(survey->drafts, &draft->revision->number, draft);
    return draft;
}

static json_t *accounts_of(const GPtrArray *items)
{
    json_t *accounts = json_object();
    FOR_EACH (const Selected, item, items)
        json_object_set_new(accounts, item->place.account_id, json_true());
    return accounts;
}

/* Takes the message. */
static void note_waiting(json_t *waiting, const StackSet *set, const char *reason,
                         const json_t *accounts, char *message)
{
    json_t *ids = json_array();
    JSON_EACH_FIELD (id, value, accounts)
        json_array_append_new(ids, json_string(id));
    json_array_append_new(waiting, json_pack("{ss ss ss so}", "stack_set_name", set->name, "reason",
                                             reason, "message", message, "domain_ids", ids));
    g_free(message);
}

/* With tags unread, every account would seem to have lost them all. */
static bool check_tags_known(Call *call, const StackSet *set, GError **error)
{
    if (!call->org->tags_unread)
        return true;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(Revision) revision = revisions_find(call->store, set->id, set->promoted_revision);
    bool used = scope_uses_tags(scope) ||
                conditions_use_tags(json_field(revision ? revision->wiring : NULL, "rules"));
    return !used || org_check_tags_known(call->org, error);
}

static bool depends_on(Store *store, const StackSet *set, const char *name)
{
    g_autoptr(Revision) revision = revisions_find(store, set->id, set->latest_revision);
    JSON_EACH (dependency, json_field(revision ? revision->wiring : NULL, "dependencies"))
        if (g_str_equal(json_text(dependency, "set"), name))
            return true;
    return false;
}

/* Accounts in which some set of this owner has yet to remove an instance. With `upstream`, only the
   sets that depend on that one count. */
static json_t *contested_accounts(Call *call, const char *owner_id, const char *upstream)
{
    json_t *accounts = json_object();
    bool may_be_deleting = !upstream;
    g_autoptr(GPtrArray) sets = sets_with_auto_deploy(call->store);
    FOR_EACH (const StackSet, set, sets) {
        if (!g_str_equal(set->owner_id, owner_id) || !check_tags_known(call, set, NULL) ||
            (upstream && !depends_on(call->store, set, upstream)))
            continue;
        g_auto(Survey) survey = survey_new(call, set);
        json_object_update_new(accounts, accounts_of(survey.found->leavers));
        may_be_deleting |= set->busy;
    }
    g_autoptr(GPtrArray) deleting = tasks_accounts_being_deleted(call->store, owner_id);
    FOR_EACH (const char, id, deleting)
        if (may_be_deleting)
            json_object_set_new(accounts, id, json_true());
    return accounts;
}

/* Drops the arrivals that the lifecycle does not let through. `waiting` may be NULL. */
static void drop_unready_arrivals(Survey *survey, bool consent, json_t *waiting)
{
    g_autoptr(json_t) staged = json_object();
    g_autoptr(json_t) restored = json_object();
    g_autoptr(GPtrArray) all = survey->found->arrivals;
    survey->found->arrivals = list_new(g_free);
    FOR_EACH (const Selected, item, all) {
        ArrivalState state = arrival_examine(call_ledger(survey->call), survey->set, item->instance,
                                             item->place, consent);
        if (state == ARRIVAL_READY)
            g_ptr_array_add(survey->found->arrivals, g_memdup2(item, sizeof *item));
        else if (state != ARRIVAL_DECLINED)
            json_object_set_new(state == ARRIVAL_AWAITS_STAGES ? staged : restored,
                                item->place.account_id, json_true());
    }
    if (json_object_size(staged) > 0)
        note_waiting(waiting, survey->set, "stages", staged,
                     g_strdup("A change that these accounts would get has not passed its waves."));
    if (json_object_size(restored) > 0)
        note_waiting(
            waiting, survey->set, "consent", restored,
            g_strdup("The home was restored from a backup, and these accounts may have got "
                     "their resources since. If so, push their states first."));
}

/* Accounts that a set which this one depends on has yet to follow. Its outputs may be about to
   change there, and each change is acted on only once. */
static json_t *unready_accounts(Call *call, const StackSet *set)
{
    json_t *accounts = json_object();
    g_autoptr(GPtrArray) sets = sets_with_auto_deploy(call->store);
    FOR_EACH (const StackSet, other, sets) {
        if (!g_str_equal(other->owner_id, set->owner_id) ||
            !depends_on(call->store, set, other->name))
            continue;
        g_auto(Survey) survey = survey_new(call, other);
        drop_unready_arrivals(&survey, false, NULL);
        json_object_update_new(accounts, accounts_of(survey.found->arrivals));
    }
    return accounts;
}

/* Drops the arrivals that would only be skipped again, or must wait for another set. */
static bool hold_back_arrivals(Survey *survey, json_t *waiting, GError **error)
{
    GPtrArray *arrivals = survey->found->arrivals;
    g_autoptr(json_t) contested =
        arrivals->len ? contested_accounts(survey->call, survey->set->owner_id, NULL) : NULL;
    g_autoptr(json_t) unready = arrivals->len ? unready_accounts(survey->call, survey->set) : NULL;
    g_autoptr(json_t) held = json_object();
    g_autoptr(json_t) early = json_object();
    g_autoptr(GPtrArray) ready = list_new(g_free);
    FOR_EACH (const Selected, item, arrivals) {
        const Draft *draft = draft_for(survey, item, error);
        if (!draft)
            return false;
        g_autofree char *reason = NULL;
        if (item->instance && item->instance->dormant)
            json_decref(upstream_values(survey->call->store, survey->set, draft->revision,
                                        item->place, &reason));
        if (json_object_get(contested, item->place.account_id))
            json_object_set_new(held, item->place.account_id, json_true());
        else if (!reason && json_object_get(unready, item->place.account_id))
            json_object_set_new(early, item->place.account_id, json_true());
        else if (!reason)
            g_ptr_array_add(ready, g_memdup2(item, sizeof *item));
    }
    if (json_object_size(held) > 0)
        note_waiting(waiting, survey->set, "removal", held,
                     g_strdup("A removal from these accounts comes first."));
    if (json_object_size(early) > 0)
        note_waiting(waiting, survey->set, "busy", early,
                     g_strdup("A set that this one depends on goes to these accounts first."));
    survey->found->arrivals = g_steal_pointer(&ready);
    g_ptr_array_unref(arrivals);
    return true;
}

static bool destroys_leavers(const StackSet *set)
{
    return g_strcmp0(json_text(json_field(set->policy, "auto_deploy"), "leavers"), "destroy") == 0;
}

/* The cap counts a day's accounts, so that a large move cannot slip through in small steps. */
static bool leavers_may_go(const Survey *survey, bool consent, json_t *waiting)
{
    const StackSet *set = survey->set;
    if (consent || !destroys_leavers(set))
        return true;
    g_autoptr(json_t) leaving = accounts_of(survey->found->leavers);
    g_autoptr(GPtrArray) earlier = tasks_accounts_destroyed_since(
        survey->call->store, set->id, now_ms() - CAP_PERIOD_MILLISECONDS);
    gint64 total = (gint64)json_object_size(leaving);
    FOR_EACH (const char, id, earlier)
        total += !json_object_get(leaving, id);
    gint64 cap = json_int(json_field(set->policy, "auto_deploy"), "max_destroy");
    if (total > cap)
        note_waiting(waiting, set, "consent", leaving,
                     g_strdup_printf("Destroying the instances of these leavers makes %d account%s "
                                     "in a day, past the cap of %d.",
                                     (int)total, text_plural(total), (int)cap));
    return total <= cap;
}

/* What was built on a set's resources is destroyed before them. */
static bool dependents_are_gone(const Survey *survey, json_t *waiting)
{
    const StackSet *set = survey->set;
    if (!destroys_leavers(set))
        return true;
    g_autoptr(json_t) contested = contested_accounts(survey->call, set->owner_id, set->name);
    g_autoptr(json_t) held = json_object();
    FOR_EACH (const Selected, item, survey->found->leavers)
        if (json_object_get(contested, item->place.account_id))
            json_object_set_new(held, item->place.account_id, json_true());
    if (json_object_size(held) > 0)
        note_waiting(waiting, set, "removal", held,
                     g_strdup("A set that depends on this one leaves these accounts first."));
    return json_object_size(held) == 0;
}

static Proposal *propose(Survey *survey, OperationKind kind, const GPtrArray *items, GError **error)
{
    g_autoptr(Proposal) proposal =
        proposal_new(survey->call, survey->set, (Intent){.kind = kind}, error);
    if (!proposal)
        return NULL;
    survey->aim->selection = selection_of(items);
    return aim_propose(survey->aim, proposal, NULL, error) ? g_steal_pointer(&proposal) : NULL;
}

static json_t *remove_instances(Survey *survey, const GPtrArray *items, bool retain, GError **error)
{
    g_autoptr(Proposal) proposal =
        propose(survey, retain ? KIND_AUTO_FORGET : KIND_AUTO_DELETE, items, error);
    return proposal ? deletion_commit(proposal, survey->aim, error) : NULL;
}

/* An account that returns gets its retained stack back, with the overrides that it had. */
static void write_arrival(Survey *survey, Proposal *proposal, const Selected *item)
{
    const Draft *draft = draft_for(survey, item, NULL);
    g_autoptr(json_t) kept = item->instance
                                 ? json_incref(item->instance->overrides)
                                 : selected_kept_overrides(survey->call, survey->set, item);
    g_autoptr(json_t) overrides = variables_merge(kept, NULL, NULL);
    g_autoptr(Inputs) inputs = selected_inputs(survey->call, survey->set, draft, item, overrides);
    selected_add_task(proposal, item, selected_save_inputs(proposal, draft, item, inputs));
}

static json_t *add_instances(Survey *survey, GError **error)
{
    g_autoptr(Proposal) proposal =
        propose(survey, KIND_AUTO_DEPLOY, survey->found->arrivals, error);
    if (!proposal)
        return NULL;
    proposal->operation->revision = survey->set->promoted_revision;
    proposal->operation->skip_unchanged = true;
    g_autoptr(GList) drafts = g_hash_table_get_values(survey->drafts);
    for (const GList *each = drafts; each; each = each->next) {
        const Draft *draft = each->data;
        proposal_depend(proposal, draft->revision);
        /* Else a slow init would be waited for in every worker. */
        g_autofree char *lock = call_executor(survey->call, survey->set)->prepare
                                    ? template_prepare(survey->call, survey->set, draft->template,
                                                       draft->revision->provider_lock, error)
                                    : g_strdup("");
        if (!lock)
            return NULL;
    }
    proposal_write(proposal);
    FOR_EACH (const Selected, item, survey->aim->selection->selected)
        write_arrival(survey, proposal, item);
    return proposal_commit(proposal, error);
}

static bool accept_restoration(Call *call, const StackSet *set, GError **error)
{
    AuditEntry entry = *call->receipt.entry;
    entry.resource = set->name;
    entry.result = "success";
    entry.note = "let auto-deploy create instances again, after a restore";
    store_begin_write(call->store);
    sets_mark_restored(call->store, set->id, false);
    audit_append(call->store, &entry);
    bool committed = store_commit(call->store, error);
    store_begin_read(call->store);
    return committed;
}

/* NULL with no error if there is nothing to start. */
static json_t *advance(Call *call, const StackSet *set, bool consent, json_t *waiting,
                       GError **error)
{
    if (!check_tags_known(call, set, error) ||
        (consent && set->restored && !accept_restoration(call, set, error)))
        return NULL;
    g_auto(Survey) survey = survey_new(call, set);
    const Reconciliation *found = survey.found;
    if (set->busy) {
        g_autoptr(json_t) accounts = accounts_of(found->arrivals);
        json_object_update_new(accounts, accounts_of(found->leavers));
        json_object_update_new(accounts, accounts_of(found->departed));
        if (json_object_size(accounts) > 0)
            note_waiting(waiting, set, "busy", accounts,
                         g_strdup("The set has an unfinished operation."));
        return NULL;
    }
    /* Nothing can be destroyed in an account that has left the organization. */
    if (found->departed->len > 0)
        return remove_instances(&survey, found->departed, true, error);
    if (found->leavers->len > 0 && leavers_may_go(&survey, consent, waiting) &&
        dependents_are_gone(&survey, waiting))
        return remove_instances(&survey, found->leavers, !destroys_leavers(set), error);
    drop_unready_arrivals(&survey, consent, waiting);
    return hold_back_arrivals(&survey, waiting, error) && found->arrivals->len > 0
               ? add_instances(&survey, error)
               : NULL;
}

json_t *auto_deploy_next(Call *call, const json_t *args, GError **error)
{
    g_autoptr(GPtrArray) sets =
        auto_deploy_check_allowed(call, error) ? call_find_sets(call, args, error) : NULL;
    if (!sets)
        return NULL;
    g_autoptr(json_t) waiting = json_array();
    const char *damage = NULL; /* told once the other sets are done */
    FOR_EACH (const StackSet, listed, sets) {
        damage = listed->damage && listed->auto_deployer ? listed->damage : damage;
        if (listed->damage || (!listed->auto_deployer && !json_text(args, "stack_set_name")))
            continue;
        g_autoptr(json_t) named = json_pack("{ss}", "stack_set_name", listed->name);
        g_autoptr(StackSet) set = call_find_set_to_change(call, named, error);
        json_t *answer =
            set ? advance(call, set, json_flag(args, "consent"), waiting, error) : NULL;
        json_put_text(answer, "stack_set_name", listed->name);
        if (*error && !json_text(args, "stack_set_name"))
            g_prefix_error(error, "set '%s': ", listed->name);
        if (answer || *error)
            return answer;
        call_release(call);
    }
    return damage ? fail_null(error, ERR_INTERNAL, "%s", damage)
                  : json_pack("{sO}", "waiting", waiting);
}
