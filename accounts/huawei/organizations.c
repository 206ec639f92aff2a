#include "accounts/huawei/organizations.h"

#include "accounts/huawei/batch.h"
#include "support/bounds.h"
#include "support/list.h"

enum {
    MAX_READINGS = 3
};

typedef struct {
    Cloud *cloud;
    int cancel_fd;
    Org *org;
    bool moved; /* the failure may come from a change during the reading */
} Reading;

static json_t *question(const char *path, const char *list, const char *name, const char *value)
{
    return json_pack("{ss ss* so*}", "path", path, "list", list, "query",
                     name ? json_pack("{ss}", name, value) : NULL);
}

/* Takes ownership of `questions`. */
static json_t *get(Reading *reading, json_t *questions, GError **error)
{
    json_t *answers = batch_get(reading->cloud, questions, reading->cancel_fd, error);
    json_decref(questions);
    reading->moved = !answers && reading->org && error_kind(*error) == ERR_NOT_FOUND;
    return answers;
}

static bool fail_moved(Reading *reading, const char *id, GError **error)
{
    reading->moved = true;
    return fail(
        error, ERR_UNAVAILABLE,
        "the listings disagree about %.80s, so one is partial or the organization is changing", id);
}

/* Paths need names that are unique among siblings, and hold no '/'. */
static char *path_name(const json_t *unit)
{
    const char *name = json_text_or(unit, "name", "");
    return g_strdelimit(g_utf8_normalize(name, -1, G_NORMALIZE_NFC), "/", '_');
}

static bool add_units(Reading *reading, const char *parent_id, const json_t *units, GError **error)
{
    g_autoptr(json_t) uses = json_object();
    JSON_EACH (unit, units) {
        g_autofree char *name = path_name(unit);
        json_put_int(uses, name, json_int(uses, name) + 1);
    }
    JSON_EACH (unit, units) {
        const char *id = json_text_or(unit, "id", "");
        g_autofree char *name = path_name(unit);
        g_autofree char *unique = g_strjoin("~", name, json_int(uses, name) > 1 ? id : NULL, NULL);
        if (g_hash_table_contains(reading->org->units_by_id, id))
            return fail_moved(reading, id, error);
        if (!org_add_unit(reading->org, id, unique, parent_id, 0, error))
            return false;
    }
    return true;
}

static bool add_accounts(Reading *reading, const char *parent_id, const json_t *accounts,
                         GError **error)
{
    JSON_EACH (account, accounts) {
        const char *id = json_text_or(account, "id", "");
        bool active = g_ascii_strcasecmp(json_text_or(account, "status", ""), "active") == 0;
        if (org_account(reading->org, id))
            return fail_moved(reading, id, error);
        if (!org_add_account(reading->org, id, json_text(account, "name"), parent_id,
                             active ? "active" : "suspended", 0, error))
            return false;
    }
    return true;
}

/* No record names its parent, so the tree is read a level at a time. */
static bool walk_tree(Reading *reading, GError **error)
{
    const GPtrArray *units = reading->org->units;
    for (guint first = 0, end = units->len; first < end; first = end, end = units->len) {
        json_t *questions = json_array();
        for (guint i = first; i < end; i++) {
            const char *id = ((Unit *)units->pdata[i])->id;
            json_array_append_new(questions, question("/organizational-units",
                                                      "organizational_units", "parent_id", id));
            json_array_append_new(questions, question("/accounts", "accounts", "parent_id", id));
        }
        g_autoptr(json_t) answers = get(reading, questions, error);
        for (size_t i = 0; i < end - first; i++) {
            const char *id = ((Unit *)units->pdata[first + i])->id;
            if (!answers || !add_units(reading, id, json_array_get(answers, 2 * i), error) ||
                !add_accounts(reading, id, json_array_get(answers, 2 * i + 1), error))
                return false;
        }
    }
    return true;
}

/* An account that moves during the walk can be missed, and would look as if it had left. */
static bool check_against(Reading *reading, const json_t *all_accounts, GError **error)
{
    g_autoptr(GHashTable) listed = index_new();
    JSON_EACH (account, all_accounts) {
        const char *id = json_text_or(account, "id", "");
        if (!org_account(reading->org, id))
            return fail_moved(reading, id, error);
        g_hash_table_add(listed, (char *)id);
    }
    FOR_EACH (const Account, account, reading->org->accounts)
        if (!g_hash_table_contains(listed, account->id))
            return fail_moved(reading, account->id, error);
    return true;
}

static bool read_tags(Reading *reading, GError **error)
{
    json_t *questions = json_array();
    FOR_EACH (const Account, account, reading->org->accounts) {
        g_autofree char *path = g_strconcat("/resources/", account->id, "/tags", NULL);
        json_array_append_new(questions, question(path, "tags", NULL, NULL));
    }
    g_autoptr(json_t) answers = get(reading, questions, error);
    FOR_EACH (Account, account, reading->org->accounts)
        JSON_EACH (tag, json_array_get(answers, account_index))
            if (!org_add_tag(reading->org, account, json_text_or(tag, "key", ""),
                             json_text_or(tag, "value", ""), error))
                return false;
    return answers != NULL;
}

static bool read_trust(Reading *reading, const json_t *services, GError **error)
{
    const char *principal = reading->cloud->settings->directory.service_principal;
    reading->org->trusted_service = false;
    JSON_EACH (service, services)
        reading->org->trusted_service |=
            g_strcmp0(json_text(service, "service_principal"), principal) == 0;
    if (!reading->org->trusted_service)
        return true;
    g_autoptr(json_t) answers =
        get(reading,
            json_pack("[o]", question("/delegated-administrators", "delegated_administrators",
                                      "service_principal", principal)),
            error);
    JSON_EACH (admin, json_array_get(answers, 0)) {
        Account *account = org_account(reading->org, json_text_or(admin, "account_id", ""));
        if (account)
            account->delegated_admin = true;
    }
    return answers != NULL;
}

static bool read_once(Reading *reading, GError **error)
{
    g_autoptr(json_t) answers =
        get(reading,
            json_pack("[o o o o]", question("", NULL, NULL, NULL),
                      question("/roots", "roots", NULL, NULL),
                      question("/trusted-services", "trusted_services", NULL, NULL),
                      question("/accounts", "accounts", NULL, NULL)),
            error);
    if (!answers)
        return false;
    const char *management_id =
        json_text(json_field(json_array_get(answers, 0), "organization"), "management_account_id");
    const char *root_id = json_text(json_array_get(json_array_get(answers, 1), 0), "id");
    if (!management_id || !root_id)
        return fail(error, ERR_UNAVAILABLE, "Organizations names no management account or root");
    reading->org = org_new("Huawei Cloud Organizations", root_id);
    reading->org->management_id = g_strdup(management_id);
    reading->org->tags_unread = !reading->cloud->settings->directory.tags;
    return org_check_id(root_id, "OU", error) && walk_tree(reading, error) &&
           check_against(reading, json_array_get(answers, 3), error) &&
           read_trust(reading, json_array_get(answers, 2), error) &&
           (reading->org->tags_unread || read_tags(reading, error)) &&
           org_link(reading->org, error);
}

Org *organizations_read(Cloud *cloud, int cancel_fd, GError **error)
{
    for (int count = 1;; count++) {
        Reading reading = {cloud, .cancel_fd = cancel_fd};
        g_autoptr(GError) problem = NULL;
        if (read_once(&reading, &problem))
            return reading.org;
        g_clear_pointer(&reading.org, org_unref);
        if (!reading.moved || count == MAX_READINGS)
            return fail_null(error, error_kind(problem), "%s%s", problem->message,
                             error_kind(problem) == ERR_DENIED
                                 ? ". Stackfan's keys must be those of the management account or a "
                                   "delegated administrator, and be allowed to read Organizations"
                                 : "");
    }
}

GPtrArray *organizations_services(Cloud *cloud, int cancel_fd, GError **error)
{
    g_autoptr(json_t) questions = json_pack("[o]", question("/services", NULL, NULL, NULL));
    g_autoptr(json_t) answers = batch_get(cloud, questions, cancel_fd, error);
    return answers ? json_to_strings(json_field(json_array_get(answers, 0), "services")) : NULL;
}
