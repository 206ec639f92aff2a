#include "service/access/actor.h"

#include "model/policy.h"
#include "service/access/callers.h"
#include "store/audit.h"
#include "store/principals.h"
#include "support/list.h"
#include "support/process.h"

json_t *actor_of(const Call *call)
{
    const Principal *principal = call->principal;
    json_t *actor = json_pack("{ss ss ss}", "principal", call->receipt.entry->principal,
                              "account_id", call->caller.account_id, "call_identity",
                              CALL_IDENTITY_NAMES[call->caller.identity]);
    if (!principal)
        return actor;
    json_object_set_new(actor, "credential",
                        json_pack("{sI ss ss}", "id", (json_int_t)principal->id, "kind",
                                  PRINCIPAL_KIND_NAMES[principal->kind], "name", principal->name));
    json_put_text(actor, "action", limits_action(call->limits));
    /* The grants of a key or user never change. */
    if (principal->issuer || limits_bind(call->limits))
        json_object_set_new(actor, "may_be_limited", json_true());
    return actor;
}

static Id principal_id_of(const json_t *actor)
{
    return json_int(json_field(actor, "credential"), "id");
}

bool actor_is_caller(const json_t *actor, const Call *call)
{
    return call->principal && call->principal->id == principal_id_of(actor);
}

/* It goes by the id, since a new user of the same name is someone else. */
Principal *actor_find(const Home *home, Store *store, const json_t *actor, GError **error)
{
    g_autoptr(Principal) principal = principals_get(store, principal_id_of(actor));
    const char *name = json_text(json_field(actor, "credential"), "name");
    const char *action = json_text(actor, "action");
    if (!store_check(store, error))
        return NULL;
    if (!principal || g_strcmp0(principal->name, name) != 0)
        return fail_null(error, ERR_DENIED, "%s has been revoked", json_text(actor, "principal"));
    if (!callers_admit(home, principal, error))
        return NULL;
    return !action || policy_check(principal, action, NULL)
               ? g_steal_pointer(&principal)
               : fail_null(error, ERR_DENIED, "%s is no longer allowed %s",
                           json_text(actor, "principal"), action);
}

bool actor_has_lost_set(const Call *call, const StackSet *set, const json_t *actor)
{
    if (!json_field(actor, "credential"))
        return false;
    g_autoptr(Principal) principal = actor_find(call->home, call->store, actor, NULL);
    g_autoptr(Limits) limits = limits_new(principal, call->org, json_text(actor, "action"));
    return !principal || !limits_take_set(limits, set->name);
}

static Principal *find_to_run(const Home *home, Store *store, const json_t *actor, GError **error)
{
    g_autoptr(Principal) known = principals_get(store, principal_id_of(actor));
    return store_check(store, NULL) && (!known || known->revoke_time)
               ? fail_null(error, ERR_DENIED, "%s, who set this up, has been revoked",
                           json_text(actor, "principal"))
               : actor_find(home, store, actor, error);
}

static json_t *run_as(Home *home, Store *store, const ActorRequest *request, AuditEntry *entry,
                      GError **error)
{
    const json_t *actor = request->actor;
    bool is_owner = !json_field(actor, "credential");
    g_autoptr(Principal) principal = is_owner ? NULL : find_to_run(home, store, actor, error);
    CallOptions options = {
        .account_id = json_text(actor, "account_id"),
        .identity = enum_from_name(CALL_IDENTITY_NAMES, entry->call_identity, IDENTITY_SELF),
        .principal = principal,
        .action = json_text(actor, "action"),
        .entry = entry,
        .org_need = request->org_need,
        .cancel_fd = request->cancel_fd};
    g_autoptr(Call) call = is_owner || principal ? call_begin(home, options, error) : NULL;
    if (!call)
        return NULL;
    call->schedule = request->schedule;
    call->subject.set_name = request->set_name;

    g_autoptr(json_t) answer = request->run(call, request->input, error);
    return answer && store_check(call->store, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *actor_run(Home *home, const ActorRequest *request, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return NULL;
    g_autoptr(AuditEntry) entry = g_new(AuditEntry, 1);
    *entry = (AuditEntry){.principal = g_strdup(json_text(request->actor, "principal")),
                          .account_id = g_strdup(json_text(request->actor, "account_id")),
                          .call_identity = g_strdup(json_text(request->actor, "call_identity")),
                          .action = g_strdup(request->action),
                          .resource = g_strdup(request->set_name),
                          .source = g_strdup(request->source)};
    json_t *answer = run_as(home, store, request, entry, error);
    if (answer || process_cancelled(request->cancel_fd))
        return answer;
    string_replace(&entry->result, audit_result_for(error_kind(*error)));
    store_begin_write(store);
    audit_append(store, entry);
    store_commit(store, NULL);
    return NULL;
}
