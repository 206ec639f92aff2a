#include "service/automation/auto_deploy.h"

#include "engine/upstream.h"
#include "lifecycle/arrivals.h"
#include "lifecycle/restrictions.h"
#include "service/access/actor.h"
#include "service/access/confinement.h"
#include "service/access/permissions.h"
#include "service/automation/pending_accounts.h"
#include "service/automation/waiting.h"
#include "service/operations/deletions.h"
#include "service/sets/provider_checks.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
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
    ResolvedTargets *resolved;
    Reconciliation *found;
    GHashTable *drafts; /* revision number -> Draft */
} Reconciler;

static GHashTable *drafts_new(void)
{
    return g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)draft_free);
}

static Reconciler reconciler_new(Call *call, const StackSet *set)
{
    ResolvedTargets *resolved = NULL;
    Reconciliation *found = pending_accounts_reconcile(call, set, &resolved);
    return (Reconciler){call, set, resolved, found, drafts_new()};
}

static void reconciler_clear(Reconciler *reconciler)
{
    g_hash_table_unref(reconciler->drafts);
    reconciliation_free(reconciler->found);
    resolved_targets_free(reconciler->resolved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reconciler, reconciler_clear)

static const Draft *draft_for(Reconciler *reconciler, const Selected *item, GError **error)
{
    int number = arrival_revision(call_ledger(reconciler->call), reconciler->set, item->instance);
    Draft *draft = g_hash_table_lookup(reconciler->drafts, &number);
    if (!draft && (draft = draft_at(reconciler->call, reconciler->set, number, error)))
        g_hash_table_insert(reconciler->drafts, &draft->revision->number, draft);
    return draft;
}

static json_t *accounts_of(const GPtrArray *items)
{
    json_t *accounts = json_object();
    FOR_EACH (const Selected, item, items)
        json_object_set_new(accounts, item->place.account_id, json_true());
    return accounts;
}

/* With tags unread, every account would seem to have lost them all. */
static bool check_tags_known(Call *call, const StackSet *set, GError **error)
{
    if (!call->org->tags_unread)
        return true;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(Revision) revision = revisions_find(call->store, set->id, set->promoted_revision);
    bool used = scope_uses_tags(scope) ||
                conditions_use_tags(
                    json_field(revision ? revision->rules_and_dependencies : NULL, "rules"));
    return !used || org_check_tags_known(call->org, error);
}

static bool depends_on(Store *store, const StackSet *set, const char *name)
{
    g_autoptr(Revision) revision = revisions_find(store, set->id, set->latest_revision);
    JSON_EACH (dependency,
               json_field(revision ? revision->rules_and_dependencies : NULL, "dependencies"))
        if (g_str_equal(json_text(dependency, "set"), name))
            return true;
    return false;
}

/* A damaged set counts as far as it can be read. */
static StackSet *read_other_set(Store *store, Id set_id)
{
    OVERLOOK_DAMAGE(store);
    return sets_get(store, set_id);
}

/* Accounts in which some set of this owner has yet to remove an instance. With `upstream`, only the
   sets that depend on that one count. */
static json_t *contested_accounts(Call *call, const char *owner_id, const char *upstream)
{
    json_t *accounts = json_object();
    bool may_be_deleting = !upstream;
    g_autoptr(GPtrArray) marks = census_placement_marks(call->store, owner_id);
    FOR_EACH (const PlacementMark, mark, marks) {
        if (!upstream && pending_accounts_rule_out_leavers(call, mark))
            continue;
        g_autoptr(StackSet) set = read_other_set(call->store, mark->set_id);
        if (!set || !check_tags_known(call, set, NULL) ||
            (upstream && !depends_on(call->store, set, upstream)))
            continue;
        g_auto(Reconciler) reconciler = reconciler_new(call, set);
        /* An exemption may last for months, and must not keep other sets from the account. */
        FOR_EACH (const Selected, item, reconciler.found->leavers)
            if (upstream || !restriction_exempts(call_ledger(call), set, item->place))
                json_object_set_new(accounts, item->place.account_id, json_true());
        may_be_deleting |= set->busy;
    }
    g_autoptr(GPtrArray) deleting = tasks_accounts_being_deleted(call->store, owner_id);
    FOR_EACH (const char, id, deleting)
        if (may_be_deleting)
            json_object_set_new(accounts, id, json_true());
    return accounts;
}

/* Drops the arrivals that the lifecycle does not let through. `waiting` may be NULL. */
static void drop_unready_arrivals(Reconciler *reconciler, bool consent, json_t *waiting)
{
    static const char *const waits[][2] = {
        [ARRIVAL_AWAITS_RELEASE] = {"release", WAITS_FOR_RELEASE},
        [ARRIVAL_AWAITS_STAGES] =
            {"stages", "A change that these accounts would get has not passed its waves."},
        [ARRIVAL_AWAITS_CONSENT] =
            {"consent", "The home was restored from a backup, and these accounts may have got "
                        "their resources since. If so, push their states first. Check too that the "
                        "organization is up to date."},
        [ARRIVAL_AWAITS_PREVIEW] =
            {"preview", "States were pushed in these accounts, and no preview has yet found "
                        "them without changes."},
        [ARRIVAL_AWAITS_HOME] =
            {"home", "These accounts' instances in the home region must be deployed first."},
    };
    json_t *accounts[G_N_ELEMENTS(waits)] = {0};
    g_autoptr(GPtrArray) all = reconciler->found->arrivals;
    reconciler->found->arrivals = list_new(g_free);
    FOR_EACH (const Selected, item, all) {
        ArrivalState state = arrival_examine(call_ledger(reconciler->call), reconciler->set,
                                             item->instance, item->place, consent);
        if (state == ARRIVAL_READY)
            g_ptr_array_add(reconciler->found->arrivals, g_memdup2(item, sizeof *item));
        if (!waits[state][0])
            continue;
        accounts[state] = accounts[state] ? accounts[state] : json_object();
        json_object_set_new(accounts[state], item->place.account_id, json_true());
    }
    for (size_t state = 0; state < G_N_ELEMENTS(waits); state++) {
        if (accounts[state])
            waiting_add(waiting, reconciler->set, waits[state][0], accounts[state],
                        g_strdup(waits[state][1]));
        json_decref(accounts[state]);
    }
}

/* Accounts that a set which this one depends on has yet to follow. Its outputs may be about to
   change there, and each change is acted on only once. */
static json_t *unready_accounts(Call *call, const StackSet *set)
{
    json_t *accounts = json_object();
    Ledger *ledger = call_ledger(call);
    g_autoptr(GPtrArray) names = ledger->dependencies(ledger, set->id, set->latest_revision);
    g_autoptr(GPtrArray) sets = names->len ? sets_with_auto_deploy(call->store) : g_ptr_array_new();
    FOR_EACH (StackSet, other, sets) {
        if (!g_str_equal(other->owner_id, set->owner_id) || !strings_contain(names, other->name))
            continue;
        /* What waits only for consent after a restore is still to come. */
        other->restored = false;
        g_auto(Reconciler) reconciler = reconciler_new(call, other);
        drop_unready_arrivals(&reconciler, false, NULL);
        json_object_update_new(accounts, accounts_of(reconciler.found->arrivals));
    }
    return accounts;
}

/* Drops the arrivals that would only be skipped again, or must wait for another set. */
static bool hold_back_arrivals(Reconciler *reconciler, json_t *waiting, GError **error)
{
    GPtrArray *arrivals = reconciler->found->arrivals;
    g_autoptr(json_t) contested =
        arrivals->len ? contested_accounts(reconciler->call, reconciler->set->owner_id, NULL)
                      : NULL;
    g_autoptr(json_t) unready =
        arrivals->len ? unready_accounts(reconciler->call, reconciler->set) : NULL;
    g_autoptr(json_t) held = json_object();
    g_autoptr(json_t) early = json_object();
    g_autoptr(GPtrArray) ready = list_new(g_free);
    FOR_EACH (const Selected, item, arrivals) {
        const Draft *draft = draft_for(reconciler, item, error);
        /* An earlier release may have promoted what is refused today. */
        if (!draft || !provider_check_login(reconciler->call, draft->template, error) ||
            !provider_check_region(reconciler->call, draft->template, item->place.region, error))
            return false;
        g_autofree char *reason = NULL;
        if (item->instance && item->instance->dormant)
            json_decref(upstream_values(reconciler->call->store, reconciler->set, draft->revision,
                                        item->place, &reason));
        if (json_object_get(contested, item->place.account_id))
            json_object_set_new(held, item->place.account_id, json_true());
        else if (!reason && json_object_get(unready, item->place.account_id))
            json_object_set_new(early, item->place.account_id, json_true());
        else if (!reason)
            g_ptr_array_add(ready, g_memdup2(item, sizeof *item));
    }
    if (json_object_size(held) > 0)
        waiting_add(waiting, reconciler->set, "removal", held,
                    g_strdup("A removal from these accounts comes first."));
    if (json_object_size(early) > 0)
        waiting_add(waiting, reconciler->set, "busy", early,
                    g_strdup("A set that this one depends on goes to these accounts first."));
    reconciler->found->arrivals = g_steal_pointer(&ready);
    g_ptr_array_unref(arrivals);
    return true;
}

/* Moves the item to the end of the first `*kept`, so that the list can then be cut to those. */
static void keep_item(GPtrArray *items, guint index, guint *kept)
{
    void *item = items->pdata[index];
    items->pdata[index] = items->pdata[*kept];
    items->pdata[(*kept)++] = item;
}

/* Drops the places that may not be changed now. Adds to `waiting` those that are not exempt. */
static void drop_restricted(const Reconciler *reconciler, GPtrArray *items, json_t *waiting)
{
    g_autoptr(json_t) accounts = json_object();
    guint kept = 0;
    FOR_EACH (Selected, item, items) {
        const Restriction *restriction =
            restriction_on_change(call_ledger(reconciler->call), reconciler->set, item->place, 0);
        if (restriction && restriction->kind != RESTRICTION_EXEMPTION)
            json_object_set_new(accounts, item->place.account_id, json_true());
        if (!restriction)
            keep_item(items, item_index, &kept);
    }
    g_ptr_array_set_size(items, (int)kept);
    if (json_object_size(accounts) > 0)
        waiting_add(waiting, reconciler->set, "release", accounts, g_strdup(WAITS_FOR_RELEASE));
}

static bool destroys_leavers(const StackSet *set)
{
    return g_strcmp0(json_text(json_field(set->policy, "auto_deploy"), "leavers"), "destroy") == 0;
}

/* The cap counts a day's accounts, so that a large move cannot slip through in small steps. */
static bool leavers_may_go(const Reconciler *reconciler, bool consent, json_t *waiting)
{
    const StackSet *set = reconciler->set;
    if (consent || !destroys_leavers(set))
        return true;
    g_autoptr(json_t) leaving = accounts_of(reconciler->found->leavers);
    g_autoptr(GPtrArray) earlier = tasks_accounts_destroyed_since(
        reconciler->call->store, set->id, now_ms() - CAP_PERIOD_MILLISECONDS);
    gint64 total = (gint64)json_object_size(leaving);
    FOR_EACH (const char, id, earlier)
        total += !json_object_get(leaving, id);
    gint64 cap = json_int(json_field(set->policy, "auto_deploy"), "max_destroy");
    if (total > cap)
        waiting_add(waiting, set, "consent", leaving,
                    g_strdup_printf("Destroying the instances of these leavers makes %d account%s "
                                    "in a day, past the cap of %d.",
                                    (int)total, text_plural(total), (int)cap));
    return total <= cap;
}

static void drop_removals(const Reconciler *reconciler, json_t *waiting)
{
    const Reconciliation *found = reconciler->found;
    g_autoptr(json_t) accounts = accounts_of(found->leavers);
    json_object_update_new(accounts, accounts_of(found->departed));
    bool destroys = found->leavers->len > 0 && destroys_leavers(reconciler->set);
    if (json_object_size(accounts) > 0)
        waiting_add(
            waiting, reconciler->set, "consent", accounts,
            g_strdup_printf("The home was restored from a backup, and these accounts would "
                            "lose their instances. %s Check that the organization is up to date.",
                            destroys ? "The leavers' resources would be destroyed."
                                     : "Their resources would stay."));
    /* The same consent lifts the cap, so that is told too. */
    if (destroys)
        leavers_may_go(reconciler, false, waiting);
    g_ptr_array_set_size(found->leavers, 0);
    g_ptr_array_set_size(found->departed, 0);
}

/* What was built on a set's resources is destroyed before them. An exemption can hold that up for
   months, so the other accounts go on. Returns whether any leavers are left. */
static bool drop_needed_leavers(const Reconciler *reconciler, json_t *waiting)
{
    const StackSet *set = reconciler->set;
    if (!destroys_leavers(set))
        return true;
    g_autoptr(json_t) contested = contested_accounts(reconciler->call, set->owner_id, set->name);
    g_autoptr(json_t) held = json_object();
    GPtrArray *leavers = reconciler->found->leavers;
    guint kept = 0;
    FOR_EACH (Selected, item, leavers)
        if (json_object_get(contested, item->place.account_id))
            json_object_set_new(held, item->place.account_id, json_true());
        else
            keep_item(leavers, item_index, &kept);
    g_ptr_array_set_size(leavers, (int)kept);
    if (json_object_size(held) > 0)
        waiting_add(waiting, set, "removal", held,
                    g_strdup("A set that depends on this one leaves these accounts first."));
    return kept > 0;
}

static Proposal *propose(Reconciler *reconciler, OperationKind kind, const GPtrArray *items,
                         GError **error)
{
    g_autoptr(Proposal) proposal =
        proposal_new(reconciler->call, reconciler->set, (Intent){.kind = kind}, error);
    if (!proposal)
        return NULL;
    reconciler->resolved->selection = selection_of(items);
    return resolved_targets_propose(reconciler->resolved, proposal, NULL, error)
               ? g_steal_pointer(&proposal)
               : NULL;
}

static json_t *remove_instances(Reconciler *reconciler, const GPtrArray *items, bool retain,
                                GError **error)
{
    g_autoptr(Proposal) proposal =
        propose(reconciler, retain ? KIND_AUTO_FORGET : KIND_AUTO_DELETE, items, error);
    return proposal ? deletion_commit(proposal, reconciler->resolved, error) : NULL;
}

/* An account that returns gets its retained stack back, with the overrides that it had. */
static void write_arrival(Reconciler *reconciler, Proposal *proposal, const Selected *item)
{
    const Draft *draft = draft_for(reconciler, item, NULL);
    g_autoptr(json_t) kept = item->instance
                                 ? json_incref(item->instance->overrides)
                                 : selected_kept_overrides(reconciler->call, reconciler->set, item);
    g_autoptr(json_t) overrides = variables_merge(kept, NULL, NULL);
    g_autoptr(Inputs) inputs =
        selected_inputs(reconciler->call, reconciler->set, draft, item, overrides);
    selected_add_task(proposal, item, selected_save_inputs(proposal, draft, item, inputs));
}

/* `original` is the operation that this one catches up, or NULL. */
static json_t *add_instances(Reconciler *reconciler, const Operation *original, GError **error)
{
    g_autoptr(Proposal) proposal =
        propose(reconciler, KIND_AUTO_DEPLOY, reconciler->found->arrivals, error);
    if (!proposal)
        return NULL;
    proposal->operation->revision = reconciler->set->promoted_revision;
    proposal->operation->skip_unchanged = true;
    if (original)
        catch_up_mark(call_ledger(reconciler->call), original, reconciler->resolved->instances,
                      proposal->operation);
    g_autoptr(GList) drafts = g_hash_table_get_values(reconciler->drafts);
    for (const GList *each = drafts; each; each = each->next) {
        const Draft *draft = each->data;
        proposal_depend(proposal, draft->revision);
        /* Else a slow init would be waited for in every worker. */
        g_autofree char *lock = call_executor(reconciler->call, reconciler->set)->prepare
                                    ? template_prepare(reconciler->call, reconciler->set,
                                                       draft->template, draft->revision, error)
                                    : g_strdup("");
        if (!lock)
            return NULL;
    }
    proposal_write(proposal);
    FOR_EACH (const Selected, item, reconciler->resolved->selection->selected)
        write_arrival(reconciler, proposal, item);
    return proposal_commit(proposal, error);
}

json_t *auto_deploy_catch_up(Call *call, const StackSet *set, const CatchUp *catch_up,
                             GError **error)
{
    g_autoptr(GPtrArray) instances = list_new(instance_free);
    FOR_EACH (const Instance, brief, catch_up->instances)
        g_ptr_array_add(instances, instances_find(call->store, set->id, PLACE_OF(brief)));
    if (!check_tags_known(call, set, error) || !call_check_store(call, error))
        return NULL;
    Reconciliation found = {strings_new(), list_new(g_free), list_new(g_free), list_new(g_free)};
    g_auto(Reconciler) reconciler = {call, set,
                                     resolved_targets_of(set, g_steal_pointer(&instances)),
                                     g_memdup2(&found, sizeof found), drafts_new()};
    FOR_EACH (const Instance, instance, reconciler.resolved->instances) {
        const Account *account = org_account(call->org, instance->account_id);
        /* A leaver keeps the OUs that it had, by which it is known as one. */
        bool is_covered =
            account && scope_covers(reconciler.resolved->scope, account, instance->region);
        Selected item = {PLACE_OF(instance), account, instance,
                         .chain = is_covered ? account->unit->chain : NULL};
        const Draft *draft = draft_for(&reconciler, &item, error);
        if (!draft || !provider_check_login(call, draft->template, error))
            return NULL;
        g_ptr_array_add(found.arrivals, g_memdup2(&item, sizeof item));
    }
    return add_instances(&reconciler, catch_up->original, error);
}

json_t *auto_deploy_advance(Call *call, const StackSet *set, bool consent, json_t *waiting,
                            GError **error)
{
    if (!check_tags_known(call, set, error))
        return NULL;
    g_auto(Reconciler) reconciler = reconciler_new(call, set);
    const Reconciliation *found = reconciler.found;
    bool has_more = confinement_narrow(call, set, found->arrivals);
    has_more |= confinement_narrow(call, set, found->leavers);
    has_more |= confinement_narrow(call, set, found->departed);
    /* The caller's own part comes first. The rest must not be left undone in silence. */
    if (has_more && !set->busy &&
        (call->subject.set_name || actor_is_caller(set->auto_deployer, call)) &&
        found->arrivals->len + found->leavers->len + found->departed->len == 0)
        return fail_null(error, ERR_DENIED,
                         "the set has accounts to add or remove outside the OUs of %s; someone who "
                         "has those must run 'stackfan reconcile %s'",
                         call->receipt.entry->principal, set->name);
    if (set->busy) {
        g_autoptr(json_t) accounts = accounts_of(found->arrivals);
        json_object_update_new(accounts, accounts_of(found->leavers));
        json_object_update_new(accounts, accounts_of(found->departed));
        if (json_object_size(accounts) > 0)
            waiting_add(waiting, set, "busy", accounts,
                        g_strdup("The set has an unfinished operation."));
        return NULL;
    }
    drop_restricted(&reconciler, found->departed, waiting);
    drop_restricted(&reconciler, found->leavers, waiting);
    if (arrival_awaits_consent(set, consent))
        drop_removals(&reconciler, waiting);
    /* Nothing can be destroyed in an account that has left the organization. */
    if (found->departed->len > 0)
        return remove_instances(&reconciler, found->departed, true, error);
    if (found->leavers->len > 0 && leavers_may_go(&reconciler, consent, waiting) &&
        drop_needed_leavers(&reconciler, waiting))
        return remove_instances(&reconciler, found->leavers, !destroys_leavers(set), error);
    drop_unready_arrivals(&reconciler, consent, waiting);
    return hold_back_arrivals(&reconciler, waiting, error) && found->arrivals->len > 0
               ? add_instances(&reconciler, NULL, error)
               : NULL;
}
