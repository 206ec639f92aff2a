/* One request's context: who calls, and its own view of the store and the organization. */
#pragma once

#include "home/home.h"
#include "model/limits.h"
#include "model/receipt.h"
#include "service/request.h"
#include "workers/executor.h"

typedef struct Ledger Ledger;
typedef struct RestrictionIndex RestrictionIndex;
typedef struct StoreLedger StoreLedger;

/* What a request names, for service/access/confinement.h. Any of it may be missing. */
typedef struct {
    const char *set_name;
    const char *account_id;
    bool is_whole_set; /* the request acts on all of the set */
} Subject;

struct Call {
    Home *home;
    Store *store;
    gint64 start_time;
    Org *org;                   /* NULL only under ORG_OPTIONAL, for the home's owner */
    GError *org_error;          /* why `org` is NULL */
    Caller caller;              /* empty on a public route */
    const Principal *principal; /* NULL for the home's owner, and on a public route */
    Limits *limits;             /* where it may take the call's action; NULL likewise */
    Subject subject;
    Receipt receipt;
    const char *base_url; /* the URL by which the client reaches the server; NULL on the socket */
    bool is_from_cli;     /* by its own account, so it may only take rights away */
    bool makes_review;    /* it only plans; see call_check_action */
    /* It catches up the caller's own operation, whose limits held when that was accepted. The check
       before each job skips an account that has moved out since. */
    bool resumes_own_work;
    bool is_guest;     /* it makes a review and may not deploy, so its code gets no pass_env */
    Id breaks_freezes; /* as in an Operation; see service/restrictions/freeze_breaks.h */
    int cancel_fd;     /* readable once the client has given up; may be -1 */
    char *region;      /* of the project that the route names, if it names one */
    char *lock_key;
    StoreLedger *ledger; /* see call_ledger */
    Schedule *schedule;  /* the calling schedule, whose run is saved with the operation it starts */
    const json_t *coming_sets; /* names, as keys, of sets that a manifest is about to create */
    json_t *kept;              /* see call_keep */
};

typedef struct {
    const char *account_id; /* NULL for the management account */
    CallIdentity identity;
    bool anonymous;
    const Principal *principal;
    const char *action; /* whose grants set the limits; NULL for all grants */
    AuditEntry *entry;
    OrgNeed org_need;
    int cancel_fd;
} CallOptions;

/* Checks the caller's identity, on every call. */
Call *call_begin(Home *home, CallOptions options, GError **error);
void call_end(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_end)

/* Keeps other requests from changing the caller's set of this name, until the call ends. Fails
   if the client gives up while it waits. */
bool call_lock_set(Call *call, const char *set_name, GError **error);
bool call_set_is_locked(const Home *home, const StackSet *set);
/* Releases the lock, if any, and ends the snapshot. */
void call_release(Call *call);
/* Commits, with the audit entry and `answer` (may be NULL). Fails if the client has given up. */
bool call_commit(Call *call, const json_t *answer, GError **error);

/* Writes the audit entry of a read, with a note that says what is read. A secret must not be given
   out if this fails. */
G_GNUC_PRINTF(3, 4) bool call_record_read(Call *call, GError **error, const char *format, ...);

/* The answer that an earlier request with this hash got, or NULL. */
json_t *call_earlier_answer(Call *call, const char *repeat_hash);
/* Fails if the store has failed during the call. */
bool call_check_store(const Call *call, GError **error);

/* Takes ownership of `value` (may be NULL), so that a request can borrow it until the call ends. */
json_t *call_keep(Call *call, json_t *value);

/* The ledger through which a service asks the lifecycle, on the call's own connection and
 * organization. Borrowed. */
Ledger *call_ledger(Call *call);

/* Begins a write transaction, in which the ledger looks at the restrictions again. */
void call_begin_write(Call *call);
/* The restrictions that have not ended, of all owners. Borrowed until call_begin_write. */
const RestrictionIndex *call_restrictions(Call *call);

/* "person:NAME" if the caller stands for a person, and else "PRINCIPAL@ACCOUNT". */
char *call_person(const Call *call);
/* Names the caller's key or user, and no later one of the same name. NULL for the home's owner, and
   for Stackfan's own commands, which neither send RFS's values nor print secrets. */
char *call_sender(const Call *call);
/* The reason that the caller gave, or NULL. */
const char *call_reason(const Call *call);
/* Whether the caller is limited to SERVICE_MANAGED sets. */
bool call_is_delegated(const Call *call);
/* The set that `ref` names, if the caller may see it. Starts a read snapshot. */
StackSet *call_find_set(Call *call, const SetRef *ref, GError **error);
/* Returns the set called `name` if the caller may see it, or else NULL. */
StackSet *call_visible_set(Call *call, const char *name);
/* Returns the set that `ref` names or, if it names none, every visible set, oldest first. */
GPtrArray *call_find_sets(Call *call, const SetRef *ref, GError **error);
/* Checks only that the named set is visible, and ends the snapshot. Call it before downloading on
 * the caller's behalf. */
bool call_check_visible(Call *call, const SetRef *ref, GError **error);
/* Writes what is left of a large operation's acceptance, if the set has one; see
   lifecycle/acceptance.h. That ends the snapshot. */
bool call_complete_acceptance(Call *call, Id set_id, GError **error);
/* Locks and returns the set, if the caller may also deploy it. Its snapshot has no operation half
   accepted. */
StackSet *call_find_set_to_change(Call *call, const SetRef *ref, GError **error);
/* The checks of call_find_set_to_change, for a set that has been found. */
bool call_check_may_change(const Call *call, const StackSet *set, GError **error);
/* Checks a permission that a route needs besides its own action. The home's owner may do anything.
   A review carries out nothing, so it passes every check but that of a read which the caller is
   expressly denied. service/reviews/permission.h decides who may make one. */
bool call_check_action(const Call *call, const char *action, GError **error);
/* Checks that the caller may own sets, stacks or stored items at all. */
bool call_check_may_own(const Call *call, GError **error);
/* A caller must not borrow the server's rights. So a member's key or user reaches only the
   accounts that have granted that member the set's managed agency, and any plan agency. Nor does
   any caller reach past its limits. */
bool call_check_reach(const Call *call, const StackSet *set, const char *account_id,
                      GError **error);
Executor *call_executor(const Call *call, const StackSet *set);
