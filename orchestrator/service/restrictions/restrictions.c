#include "service/restrictions/restrictions.h"

#include "engine/engine.h"
#include "lifecycle/catch_up.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/repair/addresses.h"
#include "service/restrictions/limits.h"
#include "service/views/restriction_views.h"
#include "store/instances.h"
#include "store/restrictions.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "targeting/restrictions.h"

static const struct {
    const char *noun;
    const char *list_key;
    const char *list_command;
} WORDS[] = {{"freeze", "freezes", "freeze list"},
             {"exemption", "exemptions", "exempt list"},
             {"lock", "locks", "lock list"},
             {"known drift", "known_drift", "drift ignored NAME"}};

static json_t *audited_fields(const json_t *view)
{
    static const char *const passing[] = {"in_force",    "period_start_time", "period_end_time",
                                          "has_targets", "unused_tags",       "create_time"};
    json_t *fields = json_copy((json_t *)view);
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++)
        json_object_del(fields, passing[i]);
    return fields;
}

static bool check_room(Call *call, const Restriction *added, GError **error)
{
    int count = 0;
    FOR_EACH (const Restriction, other, restriction_index_all(call_restrictions(call)))
        count += other->kind == added->kind && other->set_id == added->set_id &&
                 g_strcmp0(other->owner_id, added->owner_id) == 0;
    return count < MAX_RESTRICTIONS ||
           fail(error, ERR_INVALID,
                "there are %d of this kind already, which is the limit; remove some",
                MAX_RESTRICTIONS);
}

json_t *restriction_service_store(Call *call, const StackSet *set, Restriction *restriction,
                                  GError **error)
{
    if (!check_room(call, restriction, error))
        return NULL;
    restrictions_insert(call->store, restriction);
    json_t *view = view_restriction(call, set, restriction);
    audit_fields(call, NULL, audited_fields(view));
    return view;
}

static int count_covered(Call *call, const StackSet *set, const Restriction *restriction)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Targets) targets =
        targets_from_json(json_field(restriction->definition, "deployment_targets"));
    int count = 0;
    /* A manifest may add a thousand that each name one account. */
    if (targets->account_ids->len > 0 && targets->unit_ids->len == 0) {
        g_autoptr(GPtrArray) named =
            instances_in_accounts(call->store, set->id, targets->account_ids);
        FOR_EACH (const Instance, instance, named)
            count += restriction_targets_select(targets, call->org, PLACE_OF(instance));
        return count;
    }
    EACH_RECORD (const Instance, instance, call_ledger(call), instances, set->id)
        count += restriction_targets_select(targets, call->org, PLACE_OF(instance));
    return count;
}

/* Takes no lock on the set: a freeze must not wait behind another request's checks. */
static json_t *add(Call *call, RestrictionKind kind, const RestrictionRequest *request,
                   GError **error)
{
    g_autoptr(StackSet) set = request->set.name ? call_find_set(call, &request->set, error) : NULL;
    if (*error || !call_check_may_own(call, error))
        return NULL;
    g_autoptr(Restriction) restriction = restriction_from_request(call, set, kind, request, error);
    if (!restriction ||
        (request->address && !addresses_check_known_drift(call, set, restriction, error)))
        return NULL;
    int covered = set ? count_covered(call, set, restriction) : 0;
    call_begin_write(call);
    g_autoptr(StackSet) still = set ? call_visible_set(call, set->name) : NULL;
    if (set && (!still || still->id != set->id))
        return fail_null(error, ERR_CONFLICT, "the set has just been renamed or deleted");
    g_autoptr(json_t) view = restriction_service_store(call, set, restriction, error);
    if (!view)
        return NULL;
    if (set)
        json_put_int(view, "instance_count", covered);
    if (!call_reason(call))
        call->receipt.entry->reason = g_strdup(restriction->reason);
    call->receipt.entry->of_organization |= restriction->of_organization;
    if (!call_commit(call, view, error))
        return NULL;
    /* The engine takes back the jobs that are queued there. */
    engine_command(call->home->engine, &(LifecycleEvent){.kind = LIFECYCLE_ADVANCE}, NULL, NULL);
    return g_steal_pointer(&view);
}

/* Maps the id of each of the sets to it. */
static GHashTable *by_id(const GPtrArray *sets)
{
    GHashTable *index = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (StackSet, set, sets)
        g_hash_table_insert(index, &set->id, set);
    return index;
}

/* A damaged one covers all of its sets. */
static const json_t *targets_of(const Restriction *restriction)
{
    return restriction->damage ? NULL : json_field(restriction->definition, "deployment_targets");
}

static bool is_visible(const Call *call, GHashTable *sets, const Restriction *restriction)
{
    const StackSet *set = g_hash_table_lookup(sets, &restriction->set_id);
    bool is_own =
        restriction->set_id
            ? set != NULL
            : !restriction->owner_id || g_str_equal(restriction->owner_id, call->caller.owner_id);
    return is_own && restriction_limits_show(call, set, targets_of(restriction));
}

static json_t *list(Call *call, RestrictionKind kind, const SetRef *ref, GError **error)
{
    g_autoptr(GPtrArray) sets = call_find_sets(call, ref, error);
    if (!sets)
        return NULL;
    g_autoptr(GHashTable) index = by_id(sets);
    json_t *views = json_array();
    FOR_EACH (const Restriction, each, restriction_index_all(call_restrictions(call)))
        if (each->kind == kind && is_visible(call, index, each) &&
            (!ref->name || restriction_covers_set(each, sets->pdata[0])))
            json_array_append_new(
                views, view_restriction(call, g_hash_table_lookup(index, &each->set_id), each));
    return json_pack("{so}", WORDS[kind].list_key, views);
}

static const Restriction *find_among(Call *call, const GPtrArray *all, RestrictionKind kind,
                                     const char *id, StackSet **set, GError **error)
{
    g_autoptr(GPtrArray) sets = call_find_sets(call, &(SetRef){0}, NULL);
    g_autoptr(GHashTable) index = by_id(sets);
    const Restriction *found = NULL;
    int count = 0;
    FOR_EACH (const Restriction, each, all)
        if (each->kind == kind && g_str_has_prefix(each->uuid, id) &&
            is_visible(call, index, each)) {
            found = each;
            count++;
        }
    if (count != 1)
        return fail_null(error, count ? ERR_INVALID : ERR_NOT_FOUND,
                         "%s %s has an id starting '%s'%s; 'stackfan %s' shows them",
                         count ? "more than one" : "no", WORDS[kind].noun, id,
                         count ? "" : ", or it has ended", WORDS[kind].list_command);
    guint position = 0;
    if (g_ptr_array_find(sets, g_hash_table_lookup(index, &found->set_id), &position))
        *set = g_ptr_array_steal_index(sets, position);
    AuditEntry *entry = call->receipt.entry;
    if (*set)
        string_replace(&entry->resource, (*set)->name);
    entry->of_organization =
        *set ? (*set)->permission_model == SERVICE_MANAGED : found->of_organization;
    return found;
}

const Restriction *restriction_service_find(Call *call, RestrictionKind kind, const char *id,
                                            StackSet **set, GError **error)
{
    return find_among(call, restriction_index_all(call_restrictions(call)), kind, id, set, error);
}

/* In the same transaction, or a server could first catch up what the manifest is about to undo. */
static bool hand_over(Call *call, const StackSet *set, GError **error)
{
    if (!call_check_action(call, "rf:stackSet:deploy", error) ||
        !confinement_check_whole_set(call, set, error))
        return false;
    OVERLOOK_DAMAGE(call->store);
    catch_up_hand_over(call_ledger(call), set);
    return true;
}

static json_t *remove_one(Call *call, RestrictionKind kind, const RestrictionRemoval *request,
                          GError **error)
{
    call_begin_write(call);
    g_autoptr(StackSet) set = NULL;
    g_autoptr(GPtrArray) declared =
        request->by_manifest ? restrictions_declared(call->store, request->id) : NULL;
    const Restriction *restriction =
        declared ? find_among(call, declared, kind, request->id, &set, error)
                 : restriction_service_find(call, kind, request->id, &set, error);
    if (!restriction || !restriction_limits_check(call, set, targets_of(restriction), error))
        return NULL;
    g_autoptr(Restriction) own = restriction_new(call, NULL, kind);
    if (!set && !restriction->owner_id && own->owner_id)
        return fail_null(
            error, ERR_DENIED,
            "that freeze is the whole home's, so only the management account can end it");
    if (declared && set && !restriction_has_ended(restriction, now_ms()) &&
        !hand_over(call, set, error))
        return NULL;
    g_autoptr(json_t) view = view_restriction(call, set, restriction);
    audit_fields(call, audited_fields(view), NULL);
    restrictions_remove(call->store, restriction->id);
    json_object_set_new(view, "in_force", json_false());
    return call_commit(call, view, error) ? g_steal_pointer(&view) : NULL;
}

json_t *freeze_service_add(Call *call, const RestrictionRequest *request, GError **error)
{
    return add(call, RESTRICTION_FREEZE, request, error);
}

json_t *exemption_service_add(Call *call, const RestrictionRequest *request, GError **error)
{
    return add(call, RESTRICTION_EXEMPTION, request, error);
}

json_t *known_drift_service_add(Call *call, const RestrictionRequest *request, GError **error)
{
    return add(call, RESTRICTION_KNOWN_DRIFT, request, error);
}

json_t *freeze_service_list(Call *call, const SetRef *ref, GError **error)
{
    return list(call, RESTRICTION_FREEZE, ref, error);
}

json_t *freeze_service_remove(Call *call, const FreezeRemoval *request, GError **error)
{
    return remove_one(call, RESTRICTION_FREEZE, request, error);
}

json_t *exemption_service_list(Call *call, const SetRef *ref, GError **error)
{
    return list(call, RESTRICTION_EXEMPTION, ref, error);
}

json_t *exemption_service_remove(Call *call, const ExemptionRemoval *request, GError **error)
{
    return remove_one(call, RESTRICTION_EXEMPTION, request, error);
}

json_t *known_drift_service_list(Call *call, const SetRef *ref, GError **error)
{
    return list(call, RESTRICTION_KNOWN_DRIFT, ref, error);
}

json_t *known_drift_service_remove(Call *call, const char *id, GError **error)
{
    return remove_one(call, RESTRICTION_KNOWN_DRIFT, &(RestrictionRemoval){.id = id}, error);
}

json_t *lock_service_list(Call *call, const SetRef *ref, GError **error)
{
    return list(call, RESTRICTION_CHECKOUT, ref, error);
}

json_t *lock_service_remove(Call *call, const char *id, GError **error)
{
    return remove_one(call, RESTRICTION_CHECKOUT, &(RestrictionRemoval){.id = id}, error);
}
