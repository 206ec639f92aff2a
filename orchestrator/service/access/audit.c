#include "service/access/audit.h"

#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/receipts.h"
#include "support/list.h"

static json_t *view_audit_entry(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                                const void *record)
{
    const AuditEntry *entry = record;
    const char *const fields[][2] = {{"principal", entry->principal},
                                     {"account_id", entry->account_id},
                                     {"call_identity", entry->call_identity},
                                     {"action", entry->action},
                                     {"resource", entry->resource},
                                     {"request_id", entry->request_id},
                                     {"source", entry->source},
                                     {"result", entry->result},
                                     {"detail", entry->detail},
                                     {"note", entry->note}};
    json_t *view = json_object();
    view_put_time(view, "time", entry->time);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_put_text(view, fields[i][0], fields[i][1]);
    return view;
}

json_t *audit_service_list(Call *call, const AuditRequest *request, GError **error)
{
    g_autoptr(GDateTime) since =
        request->since ? g_date_time_new_from_iso8601(request->since, NULL) : NULL;
    if (request->since && !since)
        return fail_null(error, ERR_INVALID, "since must be a time such as 2026-01-02T03:04:05Z");
    /* Only the management account sees other accounts' entries. */
    const char *own = call->caller.account_id;
    const char *account_id = request->account_id;
    bool sees_all = g_str_equal(own, call->org->management_id);
    if (!sees_all && account_id && !g_str_equal(account_id, own))
        return fail_null(error, ERR_DENIED,
                         "only the management account may list another account's audit entries");
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    AuditEntry like = {.time = since ? g_date_time_to_unix(since) * 1000 : 0,
                       .account_id = (char *)(sees_all ? account_id : own),
                       .principal = (char *)request->principal,
                       .action = (char *)request->action,
                       .resource = (char *)request->resource,
                       .result = (char *)request->result};
    return listing_view(&listing, "entries", audit_list(call->store, &like, listing.page),
                        view_audit_entry, call, NULL);
}

void audit_service_log_failure(const Home *home, AuditEntry *entry, ErrorKind kind,
                               const char *error_code, bool writes)
{
    const char *result = audit_result_for(kind);
    g_autoptr(Store) store =
        writes || g_str_equal(result, "denied") ? home_open_store(home, NULL) : NULL;
    if (!store)
        return;
    string_replace(&entry->result, result);
    string_replace(&entry->detail, error_code);
    store_begin_write(store);
    audit_append(store, entry);
    store_commit(store, NULL);
}
