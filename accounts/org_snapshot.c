#include "accounts/org_snapshot.h"

#include "support/list.h"

json_t *org_to_snapshot(const Org *org)
{
    json_t *units = json_array();
    json_t *accounts = json_array();
    FOR_EACH (const Unit, unit, org->units)
        if (unit != org->root)
            json_array_append_new(units, json_pack("{ss ss ss}", "id", unit->id, "name", unit->name,
                                                   "parent", unit->parent->id));
    FOR_EACH (const Account, account, org->accounts)
        json_array_append_new(
            accounts,
            json_pack("{ss ss ss ss sb so so*}", "id", account->id, "name", account->name, "parent",
                      account->unit->id, "status", account_status(account), "delegated_admin",
                      account->delegated_admin, "tags", json_deep_copy(account->tags), "agencies",
                      json_deep_copy(account->agencies)));
    json_t *snapshot = json_pack("{ss sb ss so so}", "management_account", org->management_id,
                                 "trusted_service", org->trusted_service, "root", org->root->id,
                                 "units", units, "accounts", accounts);
    json_put_text(snapshot, "source", org->source);
    json_object_set_new(snapshot, "tags_unread", json_boolean(org->tags_unread));
    return snapshot;
}

static bool restore_account(Org *org, const json_t *stored, GError **error)
{
    bool missing = g_strcmp0(json_text(stored, "status"), "missing") == 0;
    Account *account = org_add_account(org, json_text(stored, "id"), json_text(stored, "name"),
                                       json_text(stored, "parent"),
                                       missing ? NULL : json_text(stored, "status"), 0, error);
    if (!account)
        return false;
    account->missing = missing;
    account->delegated_admin = json_flag(stored, "delegated_admin");
    account->agencies = json_incref(json_field(stored, "agencies"));
    json_object_update(account->tags, json_field(stored, "tags"));
    return true;
}

Org *org_from_snapshot(const json_t *snapshot, GError **error)
{
    g_autoptr(Org) org =
        org_new(json_text_or(snapshot, "source", ""), json_text_or(snapshot, "root", ""));
    org->management_id = g_strdup(json_text_or(snapshot, "management_account", ""));
    org->trusted_service = json_flag(snapshot, "trusted_service");
    org->tags_unread = json_flag(snapshot, "tags_unread");
    JSON_EACH (unit, json_field(snapshot, "units"))
        if (!org_add_unit(org, json_text(unit, "id"), json_text(unit, "name"),
                          json_text(unit, "parent"), 0, error))
            return NULL;
    JSON_EACH (account, json_field(snapshot, "accounts"))
        if (!restore_account(org, account, error))
            return NULL;
    return org_link(org, error) ? g_steal_pointer(&org) : NULL;
}

/* The organization, OU or account that a change is recorded for. */
typedef struct {
    json_t *changes;
    const char *kind;
    const char *id;
    const char *name;
} Subject;

static void note(const Subject *subject, const char *change, const char *from, const char *to)
{
    if (g_strcmp0(from, to) != 0)
        json_array_append_new(subject->changes,
                              json_pack("{ss ss ss ss ss* ss*}", "kind", subject->kind, "id",
                                        subject->id, "name", subject->name, "change", change,
                                        "from", from, "to", to));
}

static const char *yes_or_no(bool value)
{
    return value ? "yes" : "no";
}

static void compare_units(json_t *changes, const Unit *before, const Unit *after)
{
    const Unit *either = after ? after : before;
    Subject subject = {changes, "ou", either->id, either->name};
    if (!before || !after) {
        note(&subject, after ? "added" : "removed", before ? before->path : NULL,
             after ? after->path : NULL);
        return;
    }
    note(&subject, "renamed", before->name, after->name);
    if (g_strcmp0(before->parent_id, after->parent_id) != 0)
        note(&subject, "moved", before->path, after->path);
}

static void compare_accounts(json_t *changes, const Account *before, const Account *after)
{
    const Account *either = after ? after : before;
    Subject subject = {changes, "account", either->id, either->name};
    if (!before || !after) {
        note(&subject, after ? "added" : "removed", before ? before->unit->path : NULL,
             after ? after->unit->path : NULL);
        return;
    }
    g_autofree char *tags_before = json_encode(before->tags, JSON_SORT_KEYS);
    g_autofree char *tags_after = json_encode(after->tags, JSON_SORT_KEYS);
    note(&subject, "renamed", before->name, after->name);
    if (!g_str_equal(before->unit->id, after->unit->id))
        note(&subject, "moved", before->unit->path, after->unit->path);
    note(&subject, "status", account_status(before), account_status(after));
    note(&subject, "tags", tags_before, tags_after);
    note(&subject, "delegated_admin", yes_or_no(before->delegated_admin),
         yes_or_no(after->delegated_admin));
}

json_t *org_changes(const Org *before, const Org *after)
{
    json_t *changes = json_array();
    Subject whole = {changes, "organization", after->root->id, "/"};
    note(&whole, "management_account", before->management_id, after->management_id);
    note(&whole, "trusted_service", yes_or_no(before->trusted_service),
         yes_or_no(after->trusted_service));
    FOR_EACH (const Unit, unit, after->units)
        compare_units(changes, org_unit(before, unit->id), unit);
    FOR_EACH (const Unit, unit, before->units)
        if (!org_unit(after, unit->id))
            compare_units(changes, unit, NULL);
    FOR_EACH (const Account, account, after->accounts)
        compare_accounts(changes, org_account(before, account->id), account);
    FOR_EACH (const Account, account, before->accounts)
        if (!org_account(after, account->id))
            compare_accounts(changes, account, NULL);
    return changes;
}
