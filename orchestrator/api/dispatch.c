#include "api/dispatch.h"

#include "api/closing.h"
#include "api/errors.h"
#include "api/openapi.h"
#include "home/replica/replica.h"
#include "model/policy.h"
#include "model/provenance.h"
#include "model/reason.h"
#include "model/restriction.h"
#include "service/access/audit.h"
#include "service/access/confinement.h"
#include "service/access/masking.h"
#include "service/restrictions/freeze_breaks.h"
#include "service/stacks/projects.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

const Handler *const HANDLER_TABLES[] = {
    SET_HANDLERS,        OPERATION_HANDLERS,   STACK_HANDLERS,  CATALOG_HANDLERS,
    AUTOMATION_HANDLERS, RESTRICTION_HANDLERS, REPORT_HANDLERS, ACCESS_HANDLERS,
    ORG_HANDLERS,        SERVER_HANDLERS,      WORKER_HANDLERS, NULL};

const Handler *api_find_handler(const char *operation_id)
{
    for (size_t i = 0; HANDLER_TABLES[i]; i++)
        for (const Handler *handler = HANDLER_TABLES[i]; handler->operation_id; handler++)
            if (g_str_equal(handler->operation_id, operation_id))
                return handler;
    return NULL;
}

bool api_method_writes(const char *method)
{
    return g_strcmp0(method, "GET") != 0;
}

typedef struct {
    Home *home;
    const json_t *request;
    const Origin *origin;
    Route route;
    AuditEntry *entry;
    int cancel_fd;
} Exchange;

static bool has_access(const Exchange *exchange, const char *access)
{
    return g_str_equal(exchange->route.access, access);
}

static bool changes_something(const Exchange *exchange)
{
    return api_method_writes(json_text(exchange->request, "method")) &&
           !json_flag(exchange->route.operation, "x-read-only");
}

/* Anyone can get a line into the log, so its texts are kept short. */
static char *bounded(const char *text)
{
    char *copy = g_strdup(text);
    if (copy)
        text_truncate(copy, MAX_LABEL_BYTES / 2);
    return copy;
}

/* The request's body or query: whichever the route reads its fields from. */
static const json_t *fields_of(const Exchange *exchange)
{
    return json_field(exchange->request,
                      json_field(exchange->route.operation, "requestBody") ? "body" : "query");
}

static char *resource_of(const Exchange *exchange)
{
    const char *set = json_text_or(exchange->route.args, "stack_set_name",
                                   json_text(fields_of(exchange), "stack_set_name"));
    /* A download's path is its secret. */
    if (set || json_field(exchange->route.args, "token"))
        return bounded(set ? set : "download");
    const char *field = json_text(exchange->route.operation, "x-creates");
    g_autofree char *path = g_strjoin("/", json_text(exchange->request, "path"),
                                      field ? json_text(fields_of(exchange), field) : NULL, NULL);
    return bounded(path);
}

static char *principal_of(const Origin *origin)
{
    if (origin->is_owner)
        return g_strconcat("owner:", g_get_user_name(), NULL);
    if (origin->principal)
        return principal_label(origin->principal);
    return origin->named ? g_strconcat("unproved:", origin->named->name, NULL)
                         : g_strdup("anonymous");
}

static char *reason_of(const Exchange *exchange, GError **error)
{
    return reason_from_header(
        json_text(json_field(exchange->request, "headers"), REASON_HEADER_KEY), error);
}

static json_t *provenance_of(const Exchange *exchange, GError **error)
{
    return provenance_from_header(
        json_text(json_field(exchange->request, "headers"), PROVENANCE_HEADER_KEY), error);
}

/* A service that finds the operation replaces this with its whole id. */
static char *operation_of(const Exchange *exchange)
{
    const char *id = json_text(exchange->route.args, "stack_set_operation_id");
    return id && g_regex_match_simple("^[0-9a-f-]{8,36}$", id, G_REGEX_DOLLAR_ENDONLY, 0)
               ? g_strdup(id)
               : NULL;
}

/* It reads the raw request, since a denial comes before validation. */
static AuditEntry *describe(const Exchange *exchange)
{
    const Origin *origin = exchange->origin;
    const json_t *request = exchange->request;
    const char *identity = json_text(fields_of(exchange), "call_identity");
    const Principal *named = origin->principal ? origin->principal : origin->named;
    g_autofree char *reason = reason_of(exchange, NULL);
    AuditEntry *entry = g_new(AuditEntry, 1);
    *entry = (AuditEntry){
        .principal = principal_of(origin),
        .account_id = bounded(named ? named->account_id : json_text(request, "account")),
        .call_identity = g_strdup(
            CALL_IDENTITY_NAMES[enum_from_name(CALL_IDENTITY_NAMES, identity, IDENTITY_SELF)]),
        .action = g_strdup(exchange->route.action),
        .resource = resource_of(exchange),
        .request_id = bounded(json_text(json_field(request, "headers"), "client-request-id")),
        .source = g_strdup(origin->source),
        .reason = origin->is_owner || origin->principal ? g_strdup(reason) : bounded(reason),
        .provenance = origin->is_owner || origin->principal ? provenance_of(exchange, NULL) : NULL,
        .operation = operation_of(exchange),
    };
    return entry;
}

static bool authorize(const Exchange *exchange, GError **error)
{
    const Origin *origin = exchange->origin;
    if (origin->is_owner || has_access(exchange, "public"))
        return true;
    if (!origin->principal) {
        g_propagate_error(error, g_error_copy(origin->unproved));
        return false;
    }
    /* Otherwise a key could create a stronger key. */
    if (has_access(exchange, "owner"))
        return fail(error, ERR_DENIED,
                    "only the home's owner manages keys, users and the encryption key, on the "
                    "server's machine");
    return has_access(exchange, "authenticated") ||
           policy_check(origin->principal, exchange->route.action, error);
}

/* The entry carries the reason and the provenance to the services, so they are no arguments of
 * theirs. */
static bool read_args(Exchange *exchange, GError **error)
{
    GError *problem = NULL;
    g_free(reason_of(exchange, &problem));
    if (!problem)
        json_decref(provenance_of(exchange, &problem));
    if (problem) {
        g_propagate_error(error, problem);
        return false;
    }
    bool is_valid = openapi_read_args(exchange->request, &exchange->route, error);
    json_object_del(exchange->route.args, REASON_HEADER);
    json_object_del(exchange->route.args, PROVENANCE_HEADER);
    return is_valid;
}

/* NULL if the request is not one whose answer is kept. */
static char *repeat_hash(const Exchange *exchange)
{
    const AuditEntry *entry = exchange->entry;
    if (!entry->request_id || !changes_something(exchange) ||
        json_flag(exchange->route.operation, "x-secret-answer"))
        return NULL;
    g_autoptr(json_t) whole =
        json_pack("[s s? s s O]", entry->principal, entry->account_id, entry->request_id,
                  exchange->route.operation_id, exchange->route.args);
    g_autofree char *text = json_encode(whole, JSON_COMPACT | JSON_SORT_KEYS);
    return vault_hash(exchange->home->vault, text);
}

static json_t *run_handler(const Handler *handler, Call *call, const json_t *args, GError **error)
{
    if (json_text(args, BREAK_FREEZE_HEADER) && !freeze_break_allow(call, error))
        return NULL;
    if (handler->handle_bare)
        return handler->handle_bare(call, error);
    if (handler->key)
        return handler->handle(call, json_text(args, handler->key), error);
    if (!handler->request_type)
        return handler->handle(call, args, error);
    const RequestType *type = handler->request_type();
    void *request = fields_parse(type, args);
    json_t *answer = handler->handle(call, request, error);
    fields_free(type, request);
    return answer;
}

/* A repeat that arrives while the first is still being handled waits for its answer. */
static json_t *handle_once(const Exchange *exchange, const Handler *handler, Call *call,
                           GError **error)
{
    g_autofree char *hash = repeat_hash(exchange);
    if (!hash)
        return run_handler(handler, call, exchange->route.args, error);
    if (!named_locks_take(exchange->home->locks, hash, call->cancel_fd, error))
        return NULL;
    call->receipt.repeat_hash = hash;
    json_t *answer = call_earlier_answer(call, hash);
    if (!answer)
        answer = run_handler(handler, call, exchange->route.args, error);
    call->receipt.repeat_hash = NULL;
    named_locks_release(exchange->home->locks, hash);
    return answer;
}

/* Limits cannot be applied without the organization. */
static OrgNeed org_need_of(const Exchange *exchange, const Handler *handler)
{
    return handler->org_need == ORG_NONE && has_access(exchange, "action") ? ORG_LAST
                                                                           : handler->org_need;
}

static bool confine(const Exchange *exchange, Call *call, GError **error)
{
    const json_t *args = exchange->route.args;
    Subject subject = {json_text(args, "stack_set_name"),
                       .account_id = json_text(args, "stack_domain_id")};
    return confinement_admit(call, json_text(exchange->route.operation, "x-limits"), subject,
                             error);
}

static void mask_refusal(const Exchange *exchange, Call *call, GError *refusal)
{
    g_autofree char *sent = json_encode(exchange->route.args, JSON_COMPACT);
    g_autofree char *message = refusal->message;
    refusal->message = masking_apply(call, call->subject.set_name, message, sent);
}

/* Once a caller has the answer, it may throw its own copy of a state away. */
static void await_replica(const Exchange *exchange, Call *call, json_t *body)
{
    if (!exchange->home->replica || !json_flag(exchange->route.operation, "x-awaits-replica") ||
        json_flag(exchange->route.args, "read_only"))
        return;
    call_release(call);
    g_autofree char *warning = replica_await(exchange->home->replica, call->cancel_fd);
    json_put_text(body, "replica_warning", warning);
}

static json_t *handle(Exchange *exchange, GError **error)
{
    const Origin *origin = exchange->origin;
    if (!authorize(exchange, error))
        return NULL;
    if (origin->unreadable)
        return fail_null(error, error_kind(origin->unreadable), "%s", origin->unreadable->message);
    if (!read_args(exchange, error))
        return NULL;
    if (api_method_writes(json_text(exchange->request, "method")) && !exchange->home->engine)
        return fail_null(error, ERR_CONFLICT,
                         "the process that holds this home only reads; try again");
    const Handler *handler = api_find_handler(exchange->route.operation_id);
    CallOptions options = {
        .account_id = origin->principal ? origin->principal->account_id
                                        : json_text(exchange->request, "account"),
        .identity = enum_from_name(CALL_IDENTITY_NAMES,
                                   json_text(exchange->route.args, "call_identity"), IDENTITY_SELF),
        .anonymous = has_access(exchange, "public"),
        .action = has_access(exchange, "action") ? exchange->route.action : NULL,
        .principal = has_access(exchange, "public") ? NULL : origin->principal,
        .entry = exchange->entry,
        .org_need = org_need_of(exchange, handler),
        .cancel_fd = exchange->cancel_fd,
    };
    g_autoptr(Call) call = call_begin(exchange->home, options, error);
    if (!call)
        return NULL;
    call->base_url = origin->base_url;
    call->is_from_cli = g_str_has_prefix(
        json_text_or(json_field(exchange->request, "headers"), "user-agent", ""), "stackfan/");
    g_autoptr(GError) refusal = NULL;
    const char *project_id = json_text(exchange->route.args, "project_id");
    g_autoptr(json_t) body = confine(exchange, call, &refusal) &&
                                     (!project_id || project_enter(call, project_id, &refusal))
                                 ? handle_once(exchange, handler, call, &refusal)
                                 : NULL;
    /* After a store failure every lookup comes back empty, so neither answer can be trusted. */
    if (!call_check_store(call, error))
        return NULL;
    if (refusal && limits_bind(call->limits))
        mask_refusal(exchange, call, refusal);
    if (refusal)
        g_propagate_error(error, g_steal_pointer(&refusal));
    else if (!body)
        return fail_null(error, ERR_INTERNAL, "cannot encode the answer");
    else
        await_replica(exchange, call, body);
    return g_steal_pointer(&body);
}

static void audit_failure(const Exchange *exchange, const GError *error)
{
    g_autoptr(json_t) body = api_error_to_json(error);
    audit_service_log_failure(exchange->home, exchange->entry, error_kind(error),
                              json_text(body, "error_code"), changes_something(exchange));
}

json_t *api_refusal(const GError *error)
{
    return json_pack("{si so}", "status", api_error_status(error), "body",
                     api_error_to_json(error));
}

json_t *api_dispatch(Home *home, const json_t *request, const Origin *origin)
{
    g_autoptr(GError) error = NULL;
    Exchange exchange = {.home = home, .request = request, .origin = origin};
    if (!openapi_find_route(request, &exchange.route, &error))
        return api_refusal(error);
    exchange.entry = describe(&exchange);
    Watch watch = {origin->cancel_fd, .own = -1};
    if (origin->is_owner && home->mode == HOME_SERVER)
        watch = closing_watch(origin->cancel_fd, api_method_writes(json_text(request, "method")));
    exchange.cancel_fd = watch.cancel_fd;
    json_t *body = handle(&exchange, &error);
    closing_unwatch(&watch);
    if (!body)
        audit_failure(&exchange, error);
    audit_entry_free(exchange.entry);
    json_decref(exchange.route.args);
    return body ? json_pack("{si so}", "status", exchange.route.success_status, "body", body)
                : api_refusal(error);
}
