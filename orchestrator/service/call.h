/* One request's context: who calls, and its own view of the store and the organization.

   Services take a request's arguments as one JSON object, in the API's field names, already
   checked against schema/openapi.json. */
#pragma once

#include "service/home.h"
#include "store/store.h"
#include "workers/executor.h"

typedef struct {
    Home *home;
    Store *store;
    Org *org;
    Caller caller;
    int cancel_fd; /* readable once the client has given up; may be -1 */
    char *claim;
} Call;

typedef struct {
    const char *account_id; /* NULL for the management account */
    CallIdentity identity;
    bool allow_stale_org; /* see directory_read_or_last */
    int cancel_fd;
} CallOptions;

/* Checks the caller's identity, on every call. */
Call *call_begin(Home *home, CallOptions options, GError **error);
void call_end(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_end)

/* Keeps other requests from changing the caller's set of this name, until the call ends. */
void call_claim(Call *call, const char *set_name);
/* Commits, unless the client has given up. */
bool call_commit(Call *call, GError **error);

/* Whether the caller is limited to SERVICE_MANAGED sets. */
bool call_is_delegated(const Call *call);
/* The set that `args` names, if the caller may see it. Starts a read snapshot. */
StackSet *call_find_set(Call *call, const json_t *args, GError **error);
/* The same, claimed, if the caller may also deploy it. */
StackSet *call_find_set_to_change(Call *call, const json_t *args, GError **error);
Executor *call_executor(const Call *call, const StackSet *set);
