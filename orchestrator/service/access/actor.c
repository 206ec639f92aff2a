#include "service/access/actor.h"

#include "store/audit.h"
#include "store/credentials.h"
#include "support/list.h"
#include "support/process.h"

json_t *actor_of(const Call *call)
{
    const Credential *credential = call->credential;
    return json_pack("{ss ss ss so*}", "principal", call->receipt.entry->principal, "account_id",
                     call->caller.account_id, "call_identity",
                     CALL_IDENTITY_NAMES[call->caller.identity], "credential",
                     credential ? json_pack("{sI ss ss}", "id", (json_int_t)credential->id, "kind",
                                            CREDENTIAL_KIND_NAMES[credential->kind], "name",
                                            credential->name)
                                : NULL);
}

/* A new user of the same name is someone else. */
static Credential *find_credential(Store *store, const json_t *actor, GError **error)
{
    const json_t *named = json_field(actor, "credential");
    g_autoptr(Credential) credential = credentials_find(
        store, enum_from_name(CREDENTIAL_KIND_NAMES, json_text(named, "kind"), CREDENTIAL_KEY),
        json_text(named, "name"), json_text(actor, "account_id"));
    if (!store_check(store, error))
        return NULL;
    return credential && credential->id == json_int(named, "id")
               ? g_steal_pointer(&credential)
               : fail_null(error, ERR_DENIED, "%s, who set this up, has been revoked",
                           json_text(actor, "principal"));
}

bool actor_is_revoked(Store *store, const json_t *actor)
{
    g_autoptr(Credential) credential =
        json_field(actor, "credential") ? find_credential(store, actor, NULL) : NULL;
    return json_field(actor, "credential") && !credential;
}

static json_t *run_as(Home *home, Store *store, const ActorRequest *request, AuditEntry *entry,
                      GError **error)
{
    const json_t *actor = request->actor;
    bool is_owner = !json_field(actor, "credential");
    g_autoptr(Credential) credential = is_owner ? NULL : find_credential(store, actor, error);
    CallOptions options = {
        .account_id = json_text(actor, "account_id"),
        .identity = enum_from_name(CALL_IDENTITY_NAMES, entry->call_identity, IDENTITY_SELF),
        .credential = credential,
        .entry = entry,
        .org_need = request->org_need,
        .cancel_fd = request->cancel_fd};
    g_autoptr(Call) call = is_owner || credential ? call_begin(home, options, error) : NULL;
    if (!call)
        return NULL;
    call->schedule = request->schedule;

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
