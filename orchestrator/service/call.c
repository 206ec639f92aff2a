#include "service/call.h"

#include "accounts/aws/names.h"
#include "engine/ledger/ledger.h"
#include "lifecycle/acceptance.h"
#include "model/policy.h"
#include "service/access/confinement.h"
#include "service/access/sieve.h"
#include "store/audit.h"
#include "store/operations.h"
#include "store/receipts.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"

static bool find_org(Call *call, const CallOptions *options, GError **error)
{
    call->org = org_cache_get(call->home->org_cache, call->store, options->org_need,
                              call->cancel_fd, &call->org_error);
    if (call->org)
        return true;
    if (options->principal || options->anonymous)
        return fail(error, ERR_UNAVAILABLE,
                    "the organization cannot be read; on the server, 'stackfan org sync' says why");
    if (options->org_need != ORG_OPTIONAL)
        g_propagate_error(error, g_steal_pointer(&call->org_error));
    return options->org_need == ORG_OPTIONAL;
}

Call *call_begin(Home *home, CallOptions options, GError **error)
{
    g_autoptr(Call) call = g_new(Call, 1);
    *call = (Call){.home = home,
                   .store = home_open_store(home, error),
                   .start_time = now_ms(),
                   .principal = options.principal,
                   .receipt.entry = options.entry,
                   .kept = json_array(),
                   .cancel_fd = options.cancel_fd};
    if (!call->store || (options.org_need != ORG_NONE && !find_org(call, &options, error)))
        return NULL;
    if (options.anonymous || !call->org)
        return g_steal_pointer(&call);
    call->limits = limits_new(call->principal, call->org, options.action);
    string_replace(&options.entry->account_id,
                   options.account_id ? options.account_id : call->org->management_id);
    return identity_resolve(call->org, options.account_id, options.identity, &call->caller, error)
               ? g_steal_pointer(&call)
               : NULL;
}

void call_end(Call *call)
{
    g_clear_pointer(&call->ledger, store_ledger_free);
    limits_free(call->limits);
    g_clear_pointer(&call->store, store_close);
    g_clear_pointer(&call->org, org_unref);
    g_clear_error(&call->org_error);
    call_release(call);
    json_decref(call->kept);
    g_free(call->region);
    g_free(call);
}

void call_release(Call *call)
{
    if (call->store)
        store_end(call->store);
    if (call->lock_key)
        named_locks_release(call->home->locks, call->lock_key);
    g_clear_pointer(&call->lock_key, g_free);
}

static char *set_lock_key(const char *owner_id, const char *set_name)
{
    return g_strconcat(owner_id, "/", set_name, NULL);
}

bool call_lock_set(Call *call, const char *set_name, GError **error)
{
    g_assert(!call->lock_key);
    g_autofree char *key = set_lock_key(call->caller.owner_id, set_name);
    if (!named_locks_take(call->home->locks, key, call->cancel_fd, error))
        return false;
    call->lock_key = g_steal_pointer(&key);
    return true;
}

bool call_set_is_locked(const Home *home, const StackSet *set)
{
    g_autofree char *key = set_lock_key(set->owner_id, set->name);
    return named_locks_is_taken(home->locks, key);
}

bool call_commit(Call *call, const json_t *answer, GError **error)
{
    if (process_cancelled(call->cancel_fd))
        return fail(error, ERR_INVALID, "interrupted; nothing was changed");
    Receipt receipt = {call->receipt.entry, call->receipt.repeat_hash, answer};
    receipts_write(call->store, &receipt);
    return store_commit(call->store, error);
}

bool call_record_read(Call *call, GError **error, const char *format, ...)
{
    /* The read itself may have met damage. */
    if (!store_check(call->store, error))
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    AuditEntry entry = *call->receipt.entry;
    entry.result = "success";
    entry.note = note;
    store_begin_write(call->store);
    audit_append(call->store, &entry);
    /* The home's owner could read the database itself, and needs its states most when the disk is
     * full. */
    bool is_owner = !call->principal && call->caller.account_id;
    bool is_recorded = store_commit(call->store, is_owner ? NULL : error);
    if (is_owner)
        store_forget_failure(call->store);
    return is_recorded || is_owner;
}

json_t *call_earlier_answer(Call *call, const char *repeat_hash)
{
    return receipts_answer(call->store, repeat_hash);
}

bool call_check_store(const Call *call, GError **error)
{
    return store_check(call->store, error);
}

json_t *call_keep(Call *call, json_t *value)
{
    json_array_append_new(call->kept, value);
    return value;
}

Ledger *call_ledger(Call *call)
{
    if (!call->ledger)
        call->ledger = store_ledger_new(call->store, call->home->engine_settings, call->org);
    return &call->ledger->base;
}

void call_begin_write(Call *call)
{
    store_begin_write(call->store);
    store_ledger_begin((StoreLedger *)call_ledger(call), call->org);
}

const RestrictionIndex *call_restrictions(Call *call)
{
    return store_ledger_restrictions((StoreLedger *)call_ledger(call));
}

char *call_person(const Call *call)
{
    if (call->principal && call->principal->person)
        return g_strconcat("person:", call->principal->person, NULL);
    return g_strconcat(call->receipt.entry->principal, "@", call->caller.account_id, NULL);
}

char *call_sender(const Call *call)
{
    const Principal *principal = call->principal;
    return principal && !call->is_from_cli
               ? g_strdup_printf("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, principal->id,
                                 principal->create_time)
               : NULL;
}

const char *call_reason(const Call *call)
{
    return call->receipt.entry->reason;
}

bool call_is_delegated(const Call *call)
{
    return call->caller.identity == IDENTITY_DELEGATED_ADMIN;
}

static bool is_denied_read(const Principal *principal, const char *action)
{
    if (!g_regex_match_simple(":(show|list|get|pull)[^:]*$", action, 0, 0))
        return false;
    JSON_EACH (grant, principal->grants)
        if (grant_denies(grant, action))
            return true;
    return false;
}

bool call_check_action(const Call *call, const char *action, GError **error)
{
    return !call->principal || (call->makes_review && !is_denied_read(call->principal, action)) ||
           confinement_check_action(call, action, error);
}

static bool fail_unknown_set(Call *call, const char *name, GError **error)
{
    g_autoptr(StackSet) own =
        call_is_delegated(call) ? sets_find(call->store, call->caller.account_id, name) : NULL;
    if (own)
        return fail(
            error, ERR_INVALID,
            "'%s' is a SELF_MANAGED set, which DELEGATED_ADMIN does not apply to; call as SELF",
            name);
    g_autoptr(GPtrArray) sets = sets_list(call->store, call->caller.owner_id,
                                          call_is_delegated(call), (ListFilter){0}, PAGE_ALL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const StackSet, set, sets)
        if (call_check_action(call, "rf:stackSet:list", NULL) &&
            limits_take_set(call->limits, set->name))
            g_ptr_array_add(names, set->name);
    g_autofree char *hint = text_suggest(name, names);
    bool could_delegate = !call_is_delegated(call) &&
                          org_account(call->org, call->caller.account_id)->delegated_admin;
    return fail(error, ERR_NOT_FOUND, "there is no stack set named '%s'.%s %s", name, hint,
                could_delegate ? "The organization's sets need --call-identity DELEGATED_ADMIN"
                               : "'stackfan set list' shows the sets");
}

StackSet *call_visible_set(Call *call, const char *name)
{
    g_autoptr(StackSet) set = sets_find(call->store, call->caller.owner_id, name);
    return set && !(call_is_delegated(call) && set->permission_model == SELF_MANAGED) &&
                   limits_take_set(call->limits, name)
               ? g_steal_pointer(&set)
               : NULL;
}

StackSet *call_find_set(Call *call, const SetRef *ref, GError **error)
{
    const char *name = ref->name;
    const char *id = ref->id;
    if (!confinement_check_set_name(call, name, error))
        return NULL;
    store_begin_read(call->store);
    g_autoptr(StackSet) set = call_visible_set(call, name);
    if (!set) {
        fail_unknown_set(call, name, error);
        return NULL;
    }
    if (id && !g_str_equal(id, set->uuid))
        return fail_null(error, ERR_ID_MISMATCH, "stack_set_id %s is not the id of the set '%s'",
                         id, name);
    call->receipt.entry->of_organization = set->permission_model == SERVICE_MANAGED;
    return !call->subject.is_whole_set || confinement_check_whole_set(call, set, error)
               ? g_steal_pointer(&set)
               : NULL;
}

GPtrArray *call_find_sets(Call *call, const SetRef *ref, GError **error)
{
    if (!ref->name) {
        Sieve sieve =
            sieve_new(call, NULL, (Page){.limit = G_MAXINT, .reversed = true}, sieve_shows_set);
        sieve_pour(&sieve, sets_list(call->store, call->caller.owner_id, call_is_delegated(call),
                                     (ListFilter){0}, sieve.page));
        return sieve.kept;
    }
    StackSet *set = call_find_set(call, ref, error);
    GPtrArray *sets = set ? list_new(stack_set_free) : NULL;
    if (set)
        g_ptr_array_add(sets, set);
    return sets;
}

bool call_check_visible(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, ref, error);
    store_end(call->store);
    return set != NULL;
}

static bool is_being_accepted(Store *store, Id set_id)
{
    OVERLOOK_DAMAGE(store);
    Id accepted_up_to = 0;
    g_autoptr(Operation) operation = operations_being_accepted(store, set_id, &accepted_up_to);
    return operation != NULL;
}

bool call_complete_acceptance(Call *call, Id set_id, GError **error)
{
    Store *store = call->store;
    if (!is_being_accepted(store, set_id))
        return true;
    /* The engine fails just the tasks that need what is damaged. */
    OVERLOOK_DAMAGE(store);
    g_autoptr(StoreLedger) ledger = store_ledger_new(store, call->home->engine_settings, call->org);
    ledger->base.page_size = STORE_PAGE_RECORDS;
    store_begin_write(store);
    while (!process_cancelled(call->cancel_fd) && acceptance_continue(&ledger->base, set_id))
        if (store_end_page(store))
            store_give_way(store);
    return store_commit(store, error) &&
           (!process_cancelled(call->cancel_fd) ||
            fail(error, ERR_INVALID, "interrupted; nothing was changed"));
}

StackSet *call_find_set_to_change(Call *call, const SetRef *ref, GError **error)
{
    if (!call_lock_set(call, ref->name, error))
        return NULL;
    for (;;) {
        g_autoptr(StackSet) set = call_find_set(call, ref, error);
        if (!set || !call_check_may_change(call, set, error))
            return NULL;
        if (!is_being_accepted(call->store, set->id))
            return g_steal_pointer(&set);
        if (!call_complete_acceptance(call, set->id, error))
            return NULL;
    }
}

bool call_check_may_change(const Call *call, const StackSet *set, GError **error)
{
    return (set->permission_model != SERVICE_MANAGED ||
            identity_require_service(call->org, &call->caller, error)) &&
           call_check_may_own(call, error);
}

/* The home's owner is the operator, whichever account it acts as. */
static bool is_remote_member(const Call *call)
{
    return call->principal && !g_str_equal(call->caller.owner_id, call->org->management_id);
}

bool call_check_may_own(const Call *call, GError **error)
{
    return !is_remote_member(call) || call->home->config->member_sets ||
           fail(error, ERR_DENIED,
                "sets owned by member accounts are off, and so are their stacks and stored items; "
                "the operator turns them on with member_sets in config.yaml");
}

static bool is_all_on(const CloudSettings *cloud, SourceKind source)
{
    return cloud->directory.kind == source && cloud->credentials.kind == source;
}

/* Stackfan's own keys assume the first role, so AWS cannot tell that a member asked for it. The
   organization's roles may do anything, and service control policies often exempt them. */
static bool check_first_role(const CloudSettings *cloud, const char *role, GError **error)
{
    return !aws_role_is_organizations(role, cloud->credentials.agency) ||
           fail(error, ERR_DENIED,
                "the role '%s' is the organization's; a member must name a role of its own", role);
}

/* A stack's keys are not fetched through an agency of the member's, so the cloud would not refuse
 * them. Stackfan checks instead. */
static bool check_stack_agency(const Call *call, const StackSet *set, const char *agency,
                               GError **error)
{
    const CloudSettings *cloud = &call->home->config->cloud;
    if (cloud->credentials.kind == SOURCE_NONE ||
        org_agency_trusts(call->org, set->owner_id, agency, set->owner_id))
        return true;
    if (is_all_on(cloud, SOURCE_AWS))
        return check_first_role(cloud, agency, error);
    if (cloud->directory.kind != SOURCE_HUAWEI)
        return fail(
            error, ERR_DENIED,
            "the organization does not grant account %s its agency '%s'; name one that it does",
            set->owner_id, agency);
    return g_ascii_strcasecmp(agency, cloud->credentials.agency) != 0 ||
           fail(error, ERR_DENIED,
                "the agency '%s' is the organization's; a member's stack must name an agency of "
                "its own",
                agency);
}

static bool check_grant(const Call *call, const StackSet *set, const char *account_id,
                        const char *agency, GError **error)
{
    return org_agency_trusts(call->org, account_id, agency, set->owner_id) ||
           fail(error, ERR_DENIED, "account %s has not granted account %s the agency '%s'",
                account_id, set->owner_id, agency);
}

/* The plan agency needs a grant of its own, since it may read more than the managed one. */
bool call_check_reach(const Call *call, const StackSet *set, const char *account_id, GError **error)
{
    if (!confinement_check_account(call, set->name, account_id, error))
        return false;
    if (!is_remote_member(call))
        return true;
    const CloudSettings *cloud = &call->home->config->cloud;
    const char *managed = json_text(set->agencies, "managed_agency_name");
    const char *planning = cloud->credentials.plan_agency;
    if (set->kind == SET_OF_ONE_STACK)
        return check_stack_agency(call, set, text_or(managed, cloud->credentials.agency), error) &&
               (!planning || check_stack_agency(call, set, planning, error));
    /* There the job's keys come by way of the member's own agency, which the target must trust. */
    if (is_all_on(cloud, SOURCE_AWS)) {
        const char *first = stack_set_target(set, (Place){0}).administration_agency;
        return check_first_role(cloud, text_or(first, cloud->credentials.agency), error);
    }
    return is_all_on(cloud, SOURCE_HUAWEI) ||
           (check_grant(call, set, account_id, text_or(managed, ""), error) &&
            (!planning || check_grant(call, set, account_id, planning, error)));
}

Executor *call_executor(const Call *call, const StackSet *set)
{
    return executor_find(call->home->executors, set->executor);
}
