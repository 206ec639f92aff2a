#include "accounts/org.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

static bool blame(const Org *org, int line, GError **error)
{
    if (line)
        g_prefix_error(error, "%s:%d: ", org->source, line);
    else
        g_prefix_error(error, "%s: ", org->source);
    return false;
}

#define fail_at(org, line, error, ...)                                                             \
    (error_set(error, ERR_INVALID, __VA_ARGS__), blame(org, line, error), false)

static void unit_free(Unit *unit)
{
    g_free(unit->id);
    g_free(unit->name);
    g_free(unit->path);
    g_free(unit->parent_id);
    g_clear_pointer(&unit->chain, g_ptr_array_unref);
    g_free(unit);
}

static void account_free(Account *account)
{
    g_free(account->id);
    g_free(account->name);
    g_free(account->parent_id);
    json_decref(account->tags);
    json_decref(account->agencies);
    g_free(account);
}

static Unit *insert_unit(Org *org, const char *id, const char *name, const char *parent_id,
                         int line)
{
    Unit *unit = g_new(Unit, 1);
    *unit = (Unit){.id = g_strdup(id),
                   .name = g_utf8_normalize(name, -1, G_NORMALIZE_NFC),
                   .parent_id = g_strdup(parent_id),
                   .line = line};
    g_ptr_array_add(org->units, unit);
    g_hash_table_insert(org->units_by_id, unit->id, unit);
    return unit;
}

Org *org_new(const char *source, const char *root_id)
{
    Org *org = g_atomic_rc_box_new0(Org);
    org->source = g_strdup(source);
    org->trusted_service = true;
    org->ignored = strings_new();
    org->units = list_new(unit_free);
    org->accounts = list_new(account_free);
    org->units_by_id = index_new();
    org->units_by_path = index_new();
    org->accounts_by_id = index_new();
    org->root = insert_unit(org, root_id, "", NULL, 1);
    org->root->path = g_strdup("/");
    org->root->chain = strings_new();
    strings_add(org->root->chain, root_id);
    g_hash_table_insert(org->units_by_path, org->root->path, org->root);
    return org;
}

Org *org_ref(Org *org)
{
    return g_atomic_rc_box_acquire(org);
}

static void org_clear(Org *org)
{
    g_hash_table_unref(org->units_by_id);
    g_hash_table_unref(org->units_by_path);
    g_hash_table_unref(org->accounts_by_id);
    g_ptr_array_unref(org->units);
    g_ptr_array_unref(org->accounts);
    g_ptr_array_unref(org->ignored);
    g_free(org->source);
    g_free(org->management_id);
}

void org_unref(Org *org)
{
    g_atomic_rc_box_release_full(org, (GDestroyNotify)org_clear);
}

bool org_check_id(const char *id, const char *what, GError **error)
{
    size_t length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    if (length > 0 && length <= MAX_ID_LENGTH && !id[length])
        return true;
    if (g_regex_match_simple("^[0-9]+([.,][0-9]+)?(E\\+[0-9]+)?$", id, G_REGEX_CASELESS, 0) &&
        length <= MAX_ID_LENGTH)
        return fail(error, ERR_INVALID,
                    "'%s' is not an %s id: a spreadsheet seems to have turned it into a number. "
                    "Format the column as text and enter the id again",
                    id, what);
    return fail(error, ERR_INVALID,
                "'%.80s' is not an %s id, which is 1 to %d letters, digits, '-' or '_'", id, what,
                MAX_ID_LENGTH);
}

static bool check_entry(const Org *org, const char *id, const char *name, const char *what,
                        int line, GError **error)
{
    if (!id || !*id)
        return fail_at(org, line, error, "this %s has no id", what);
    if (!org_check_id(id, what, error))
        return blame(org, line, error);
    /* A name is kept in NFC, which can be longer. */
    g_autofree char *kept = name && strlen(name) <= MAX_LABEL_BYTES
                                ? g_utf8_normalize(name, -1, G_NORMALIZE_NFC)
                                : NULL;
    return !name || (kept && strlen(kept) <= MAX_LABEL_BYTES) ||
           fail_at(org, line, error, "the name is longer than the limit of %d bytes",
                   MAX_LABEL_BYTES);
}

bool org_add_unit(Org *org, const char *id, const char *name, const char *parent_id, int line,
                  GError **error)
{
    if (!check_entry(org, id, name, "OU", line, error))
        return false;
    const Unit *twin = g_hash_table_lookup(org->units_by_id, id);
    if (twin == org->root)
        return fail_at(org, line, error, "'%s' is the root's id; list only the OUs below it", id);
    if (twin)
        return fail_at(org, line, error, "duplicate OU id '%s', first used on line %d", id,
                       twin->line);
    if (name && strchr(name, '/'))
        return fail_at(org, line, error, "the OU name '%s' holds '/', which separates paths", name);
    if (org->units->len > MAX_UNITS)
        return fail_at(org, line, error, "more than the limit of %d OUs", MAX_UNITS);
    insert_unit(org, id, name && *name ? name : id, parent_id, line);
    return true;
}

static bool check_account(const Org *org, const char *id, const char *name, const char *status,
                          int line, GError **error)
{
    if (!check_entry(org, id, name, "account", line, error))
        return false;
    const Account *twin = org_account(org, id);
    if (twin)
        return fail_at(org, line, error, "duplicate account id '%s', first used on line %d", id,
                       twin->line);
    if (*status && g_ascii_strcasecmp(status, "active") != 0 &&
        g_ascii_strcasecmp(status, "suspended") != 0)
        return fail_at(org, line, error, "account %s has the status '%s'; use active or suspended",
                       id, status);
    return org->accounts->len < MAX_ACCOUNTS ||
           fail_at(org, line, error, "more than the limit of %d accounts", MAX_ACCOUNTS);
}

Account *org_add_account(Org *org, const char *id, const char *name, const char *parent_id,
                         const char *status, int line, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(status ? status : ""));
    if (!check_account(org, id, name, word, line, error))
        return NULL;
    Account *account = g_new(Account, 1);
    *account = (Account){.id = g_strdup(id),
                         .name = g_utf8_normalize(name && *name ? name : id, -1, G_NORMALIZE_NFC),
                         .tags = json_object(),
                         .suspended = g_ascii_strcasecmp(word, "suspended") == 0,
                         .parent_id = g_strdup(parent_id),
                         .line = line};
    g_ptr_array_add(org->accounts, account);
    g_hash_table_insert(org->accounts_by_id, account->id, account);
    return account;
}

bool org_add_tag(const Org *org, Account *account, const char *key, const char *value,
                 GError **error)
{
    if (json_object_get(account->tags, key))
        return fail_at(org, account->line, error, "account %s has the tag '%s' twice", account->id,
                       key);
    if (json_object_size(account->tags) == MAX_TAGS || strlen(key) > MAX_LABEL_BYTES ||
        strlen(value) > MAX_LABEL_BYTES)
        return fail_at(org, account->line, error,
                       "the tags of account %s pass the limit of %d tags of %d bytes", account->id,
                       MAX_TAGS, MAX_LABEL_BYTES);
    json_put_text(account->tags, key, value);
    return true;
}

bool org_grant_agency(const Org *org, Account *account, const char *agency, const char *trusted_id,
                      GError **error)
{
    if (!account->agencies)
        account->agencies = json_object();
    if (!json_field(account->agencies, agency))
        json_object_set_new(account->agencies, agency, json_array());
    json_t *trusted = json_field(account->agencies, agency);
    json_array_append_new(trusted, json_string(trusted_id));
    return (json_object_size(account->agencies) <= MAX_TAGS &&
            json_array_size(trusted) <= MAX_TAGS && strlen(agency) <= MAX_LABEL_BYTES) ||
           fail_at(org, account->line, error,
                   "account %s passes the limit of %d agencies, with %d ids and a name of %d bytes "
                   "each",
                   account->id, MAX_TAGS, MAX_TAGS, MAX_LABEL_BYTES);
}

bool org_agency_trusts(const Org *org, const char *account_id, const char *agency,
                       const char *trusted_id)
{
    const Account *account = org_account(org, account_id);
    JSON_EACH (id, json_field(account ? account->agencies : NULL, agency))
        if (g_str_equal(json_string_value(id), trusted_id))
            return true;
    return false;
}

static bool find_parent(const Org *org, const char *what, const char *id, const char *parent_id,
                        int line, Unit **parent, GError **error)
{
    /* There is no default, or organization-wide sets would reach a mistyped entry in the root. */
    if (!parent_id)
        return fail_at(org, line, error, "%s %s has no parent; name an OU's id, or the root '%s'",
                       what, id, org->root->id);
    *parent = g_hash_table_lookup(org->units_by_id, parent_id);
    return *parent ||
           fail_at(org, line, error, "%s %s has the parent '%s', which is not the id of any OU",
                   what, id, parent_id);
}

static bool check_ancestry(const Org *org, const Unit *unit, GError **error)
{
    g_autoptr(GPtrArray) above = strings_new();
    for (const Unit *step = unit; step != org->root; step = step->parent) {
        bool repeated = strings_contain(above, step->id);
        strings_add(above, step->id);
        if (repeated) {
            g_autofree char *cycle = strings_join(above, " -> ");
            return fail_at(org, step->line, error, "the OUs' parents form a cycle: %s", cycle);
        }
        if (above->len > MAX_UNIT_DEPTH)
            return fail_at(org, unit->line, error,
                           "OU %s is in a cycle, or deeper than the limit of %d levels", unit->id,
                           MAX_UNIT_DEPTH);
    }
    return true;
}

static bool assign_path(Org *org, Unit *unit, GError **error)
{
    if (unit->path)
        return true;
    if (!assign_path(org, unit->parent, error))
        return false;
    unit->path =
        g_strconcat(unit->parent == org->root ? "" : unit->parent->path, "/", unit->name, NULL);
    unit->chain = strings_copy(unit->parent->chain);
    strings_add(unit->chain, unit->id);
    const Unit *twin = g_hash_table_lookup(org->units_by_path, unit->path);
    if (twin)
        return fail_at(org, unit->line, error,
                       "duplicate OU path '%s', also on line %d; rename one of the two", unit->path,
                       twin->line);
    g_hash_table_insert(org->units_by_path, unit->path, unit);
    return true;
}

bool org_link(Org *org, GError **error)
{
    FOR_EACH (Unit, unit, org->units)
        if (unit != org->root &&
            !find_parent(org, "OU", unit->id, unit->parent_id, unit->line, &unit->parent, error))
            return false;
    FOR_EACH (Unit, unit, org->units)
        if (!check_ancestry(org, unit, error) || !assign_path(org, unit, error))
            return false;
    FOR_EACH (Account, account, org->accounts)
        if (!find_parent(org, "account", account->id, account->parent_id, account->line,
                         &account->unit, error))
            return false;
    const Account *management = org_account(org, org->management_id);
    if (!management)
        return fail(error, ERR_INVALID,
                    "%s: the management account '%s' is not among the accounts; add it or correct "
                    "the id",
                    org->source, org->management_id);
    return !management->delegated_admin ||
           fail_at(org, management->line, error,
                   "the management account %s cannot also be a delegated administrator",
                   management->id);
}

bool org_keep_missing(Org *org, const Org *earlier, bool only_new, GError **error)
{
    FOR_EACH (const Account, gone, earlier->accounts) {
        if (org_account(org, gone->id) || (only_new && gone->missing))
            continue;
        /* The account's OU may be gone too, so use the nearest ancestor that still exists. */
        Unit *unit = NULL;
        for (const Unit *above = gone->unit; above && !unit; above = above->parent)
            unit = org_unit(org, above->id);
        unit = unit ? unit : org->root;
        Account *account = org_add_account(org, gone->id, gone->name, unit->id, NULL, 0, error);
        if (!account)
            return false;
        account->unit = unit;
        account->missing = true;
        json_object_update(account->tags, gone->tags);
    }
    return true;
}

const char *account_status(const Account *account)
{
    if (account->missing)
        return "missing";
    return account->suspended ? "suspended" : "active";
}

Account *org_account(const Org *org, const char *id)
{
    return g_hash_table_lookup(org->accounts_by_id, id);
}

Unit *org_unit(const Org *org, const char *id_or_path)
{
    if (id_or_path[0] != '/')
        return g_hash_table_lookup(org->units_by_id, id_or_path);
    /* The length is checked first, since normalizing a run of combining marks is quadratic. */
    if (strlen(id_or_path) > (size_t)(MAX_UNIT_DEPTH + 1) * (MAX_LABEL_BYTES + 1))
        return NULL;
    g_autofree char *path = g_utf8_normalize(id_or_path, -1, G_NORMALIZE_NFC);
    if (!path)
        return NULL;
    /* One trailing slash is fine, but "//" is what an unset shell variable leaves. */
    size_t length = strlen(path);
    if (length > 2 && path[length - 1] == '/')
        path[length - 1] = '\0';
    return g_hash_table_lookup(org->units_by_path, path);
}

bool org_check_tags_known(const Org *org, GError **error)
{
    return !org->tags_unread ||
           fail(error, ERR_INVALID,
                "accounts' tags are not read; set directory.huawei.tags to true in config.yaml");
}

bool org_fail_unknown_account(const Org *org, const char *id, GError **error)
{
    /* Ids differ by single digits, so a merely similar id would be a dangerous suggestion. */
    FOR_EACH (const Account, account, org->accounts)
        if (g_ascii_strcasecmp(account->name, id) == 0 ||
            g_ascii_strcasecmp(account->id, id) == 0 ||
            g_str_equal(account->id + strspn(account->id, "0"), id))
            return fail(error, ERR_INVALID, "unknown account '%s'. Did you mean the id %s (%s)?",
                        id, account->id, account->name);
    return fail(
        error, ERR_INVALID,
        "unknown account '%s': it is not in the organization. 'stackfan org show' lists the "
        "accounts",
        id);
}

bool org_fail_unknown_unit(const Org *org, const char *id_or_path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (Unit, unit, org->units) {
        g_ptr_array_add(names, unit->path);
        g_ptr_array_add(names, unit->id);
    }
    g_autofree char *hint = text_suggest(id_or_path, names);
    return fail(error, ERR_INVALID, "unknown OU '%s'.%s 'stackfan org show' lists the OUs",
                id_or_path, hint);
}
