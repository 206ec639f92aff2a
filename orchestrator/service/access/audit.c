#include "service/access/audit.h"

#include "service/access/audit_limits.h"
#include "service/access/sieve.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/audit.h"
#include "support/list.h"

static json_t *view_audit_entry(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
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
                                     {"note", entry->note},
                                     {"reason", entry->reason},
                                     {"operation_id", entry->operation}};
    json_t *view = json_object();
    view_put_time(view, "time", entry->time);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_put_text(view, fields[i][0], fields[i][1]);
    json_object_set(view, "changes", entry->changes);
    json_object_set(view, "provenance", entry->provenance);
    audit_limits_trim(call, entry, view);
    return view;
}

static bool read_time(const char *name, const char *text, gint64 *milliseconds, GError **error)
{
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    /* The filter takes 0 for no time. */
    if (time)
        *milliseconds =
            MAX(g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000, 1);
    return !text || time ||
           fail(error, ERR_INVALID, "%s must be a time such as 2026-01-02T03:04:05Z", name);
}

json_t *audit_service_list(Call *call, const AuditRequest *request, GError **error)
{
    const char *own = call->caller.account_id;
    AuditFilter filter = {.viewer_id = g_str_equal(own, call->org->management_id) ? NULL : own,
                          .with_organization = call_is_delegated(call),
                          .account_id = request->account_id,
                          .principal = request->principal,
                          .resource = request->resource,
                          .action = request->action,
                          .result = request->result,
                          .operation = request->operation_id};
    if (!read_time("since", request->since, &filter.since, error) ||
        !read_time("until", request->until, &filter.until, error))
        return NULL;
    if (filter.viewer_id && !filter.with_organization && filter.account_id &&
        !g_str_equal(filter.account_id, own))
        return fail_null(error, ERR_DENIED,
                         "only the management account may list another account's audit entries");
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    Sieve sieve = sieve_new(call, NULL, listing.page, audit_limits_show);
    while (sieve_pour(&sieve, audit_list(call->store, &filter, sieve.page)))
        continue;
    return listing_view(&listing, "entries", sieve.kept, view_audit_entry, call, NULL);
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
