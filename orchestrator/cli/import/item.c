#include "cli/import/item.h"

#include "support/bounds.h"
#include "support/text.h"
#include "workers/plan/tfstate.h"

#include <string.h>

enum {
    ARN_SERVICE = 2,
    ARN_REGION,
    ARN_ACCOUNT,
    ARN_PARTS = 6
};

ImportItem *item_new(const char *label)
{
    ImportItem *item = g_new0(ImportItem, 1);
    item->label = g_utf8_make_valid(label, -1);
    item->notes = strings_new();
    return item;
}

void item_free(ImportItem *item)
{
    g_free(item->label);
    g_free(item->set);
    g_free(item->region);
    g_free(item->state_path);
    g_free(item->lineage);
    json_decref(item->overrides);
    g_free(item->reason);
    g_ptr_array_unref(item->notes);
    json_decref(item->changes);
    g_free(item->preview_id);
    g_free(item);
}

void item_refuse(ImportItem *item, const char *reason)
{
    if (item->result != IMPORT_READY)
        return;
    item->result = IMPORT_NOT_IMPORTED;
    item->reason = g_strdup(reason);
}

void item_note(ImportItem *item, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    strings_add_once(item->notes, note);
}

char *item_place(const ImportItem *item)
{
    return g_strconcat(item->account->id, "/", item->region, NULL);
}

Org *item_org_from_view(const json_t *view, GError **error)
{
    g_autoptr(Org) org =
        org_new(json_text_or(view, "source_name", "the organization"), json_text(view, "root"));
    org->management_id = g_strdup(json_text(view, "management_account"));
    JSON_EACH (unit, json_field(view, "units"))
        if (!org_add_unit(org, json_text(unit, "id"), json_text(unit, "name"),
                          json_text(unit, "parent"), 0, error))
            return NULL;
    JSON_EACH (given, json_field(view, "accounts")) {
        Account *account = org_add_account(org, json_text(given, "id"), json_text(given, "name"),
                                           json_text(given, "parent"), NULL, 0, error);
        if (!account)
            return NULL;
        account->suspended = g_strcmp0(json_text(given, "status"), "active") != 0;
    }
    /* A caller who is limited to OUs is shown only the id of the management account. */
    if (!org_account(org, org->management_id) &&
        !org_add_account(org, org->management_id, org->management_id, org->root->id, NULL, 0,
                         error))
        return NULL;
    return org_link(org, error) ? g_steal_pointer(&org) : NULL;
}

const Account *item_find_account(const Org *org, const char *text, GError **error)
{
    const Account *found = org_account(org, text);
    for (guint i = 0, by_name = !found; by_name && i < org->accounts->len; i++) {
        const Account *account = org->accounts->pdata[i];
        if (g_ascii_strcasecmp(account->name, text) != 0)
            continue;
        if (found && !found->suspended && !account->suspended)
            return fail_null(error, ERR_NOT_FOUND,
                             "the accounts %s and %s are both named '%s'; use the id", found->id,
                             account->id, text);
        found = found && account->suspended ? found : account;
    }
    if (!found) {
        org_fail_unknown_account(org, text, error);
        fail_as(error, ERR_NOT_FOUND);
        return NULL;
    }
    return found->suspended
               ? fail_null(error, ERR_INVALID, "the account %s is not active", found->id)
               : found;
}

static void add_sign(json_t *signs, const char *text)
{
    if (text && *text)
        json_object_set_new(signs, text, json_true());
}

static void collect_signs(const json_t *resource, json_t *accounts, json_t *regions)
{
    const char *type = json_text_or(resource, "type", "");
    bool is_managed = g_strcmp0(json_text(resource, "mode"), "managed") == 0;
    /* An alias may work anywhere. */
    if (!g_str_has_suffix(json_text_or(resource, "provider", ""), "\"]") ||
        !(g_str_has_prefix(type, "aws_") || g_str_has_prefix(type, "huaweicloud_")))
        return;
    JSON_EACH (instance, json_field(resource, "instances")) {
        const json_t *attributes = json_field(instance, "attributes");
        if (g_str_equal(type, "aws_caller_identity"))
            add_sign(accounts, json_text(attributes, "account_id"));
        if (!is_managed)
            continue;
        add_sign(regions, json_text(attributes, "region"));
        g_auto(GStrv) arn = g_strsplit(json_text_or(attributes, "arn", ""), ":", ARN_PARTS);
        /* These name the management account, whoever made them. */
        if (g_strv_length(arn) < ARN_PARTS || g_str_equal(arn[ARN_SERVICE], "organizations"))
            continue;
        add_sign(regions, arn[ARN_REGION]);
        if (g_ascii_isdigit(*arn[ARN_ACCOUNT]))
            add_sign(accounts, arn[ARN_ACCOUNT]);
    }
}

/* A resource can name another place than its own, so one that agrees is enough. */
static bool check_signs(json_t *signs, const char *what, const char *own, GError **error)
{
    return json_object_size(signs) == 0 || json_object_get(signs, own) ||
           fail(error, ERR_INVALID,
                "the state's resources are in the %s %.64s, and not in %s; if that is as it should "
                "be, adopt it with 'stackfan state push'",
                what, json_object_iter_key(json_object_iter(signs)), own);
}

bool item_read_state(ImportItem *item, GError **error)
{
    g_autofree char *text = text_read_file(item->state_path, MAX_STATE_BYTES, error);
    g_autoptr(TfState) state = text ? tfstate_parse(text, error) : NULL;
    g_autoptr(json_t) whole = state ? tfstate_decode(text, error) : NULL;
    if (!whole)
        return false;
    string_replace(&item->lineage, state->lineage);
    item->serial = state->serial;
    item->is_empty = state->resource_count == 0 && json_object_size(state->outputs) == 0;
    g_autoptr(json_t) accounts = json_object();
    g_autoptr(json_t) regions = json_object();
    JSON_EACH (resource, json_field(whole, "resources"))
        collect_signs(resource, accounts, regions);
    return check_signs(accounts, "account", item->account->id, error) &&
           check_signs(regions, "region", item->region, error);
}
