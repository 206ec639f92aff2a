/* An organization: a tree of units (OUs) that hold accounts. Immutable once built. */
#pragma once

#include "support/error.h"
#include "support/json.h"

typedef struct Unit {
    char *id;
    char *name;
    char *path;       /* "/" for the root, else such as "/prod/eu" */
    GPtrArray *chain; /* ids from the root down to this unit */
    struct Unit *parent;
    char *parent_id;
    int line; /* the line in the source, for errors; 0 if the source has no lines */
} Unit;

typedef struct {
    char *id; /* text: never parse it as a number */
    char *name;
    json_t *tags;
    json_t *agencies; /* {name: [ids of the accounts that may assume it]} */
    bool suspended;
    bool missing; /* no longer listed, and nobody has yet accepted that it has left */
    bool delegated_admin;
    Unit *unit;
    char *parent_id;
    int line;
} Account;

typedef struct {
    char *source; /* such as the file's name, for messages */
    gint64 read_time;
    char *management_id;
    bool trusted_service;
    bool tags_unread;   /* tags were not read, so accounts may have tags that are absent here */
    GPtrArray *ignored; /* the names of columns that were not read */
    Unit *root;
    GPtrArray *units;    /* in source order, the root first */
    GPtrArray *accounts; /* in source order */
    GHashTable *units_by_id;
    GHashTable *units_by_path;
    GHashTable *accounts_by_id;
} Org;

/* A source builds an organization with org_new, org_add_* and finally org_link. */
Org *org_new(const char *source, const char *root_id);
bool org_add_unit(Org *org, const char *id, const char *name, const char *parent_id, int line,
                  GError **error);
/* `name` and `status` may be NULL or empty. The result is borrowed. */
Account *org_add_account(Org *org, const char *id, const char *name, const char *parent_id,
                         const char *status, int line, GError **error);
bool org_add_tag(const Org *org, Account *account, const char *key, const char *value,
                 GError **error);
bool org_grant_agency(const Org *org, Account *account, const char *agency, const char *trusted_id,
                      GError **error);
/* Joins the tree, refusing unknown parents, cycles and ambiguous paths. */
bool org_link(Org *org, GError **error);

/* Adds the accounts that only `earlier` has, marked as missing. With `only_new`, skips those that
   were already missing in `earlier`. Call it before `org` is shared. */
bool org_keep_missing(Org *org, const Org *earlier, bool only_new, GError **error);

Org *org_ref(Org *org);
void org_unref(Org *org);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Org, org_unref)

Account *org_account(const Org *org, const char *id);
/* "active", "suspended" or "missing". */
const char *account_status(const Account *account);
bool org_agency_trusts(const Org *org, const char *account_id, const char *agency,
                       const char *trusted_id);
/* Finds a unit by id, or by a path that starts with '/'. Returns NULL if there is none. */
Unit *org_unit(const Org *org, const char *id_or_path);

/* These fail with a message that suggests what may have been meant. */
bool org_fail_unknown_account(const Org *org, const char *id, GError **error);
bool org_fail_unknown_unit(const Org *org, const char *id_or_path, GError **error);

/* Fails if the accounts' tags were not read. Call it before anything that depends on tags. */
bool org_check_tags_known(const Org *org, GError **error);
/* Checks the form of an id. `what` is "account" or "OU". */
bool org_check_id(const char *id, const char *what, GError **error);
