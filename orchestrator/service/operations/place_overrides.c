#include "service/operations/place_overrides.h"

#include "support/list.h"
#include "targeting/selection.h"
#include "template/variables.h"

/* The index is {account: {region: {"values", "origin"}}}, with this for every region. */
#define EVERY_REGION ""

static bool blame(const json_t *item, GError **error)
{
    if (json_text(item, "origin"))
        g_prefix_error(error, "%s: ", json_text(item, "origin"));
    return false;
}

static bool check_covered(const Scope *targets, const GPtrArray *regions, const Account *account,
                          const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) covered = strings_new();
    FOR_EACH (const char, region, regions)
        if (scope_covers(targets, account, region))
            strings_add(covered, region);
    if (covered->len == 0)
        return fail(error, ERR_INVALID,
                    "account %s has overrides, but is not among the targets; add it to them, or "
                    "drop its overrides",
                    account->id);
    g_autofree char *names = strings_join(covered, ", ");
    return !wanted || strings_contain(covered, wanted) ||
           fail(error, ERR_INVALID,
                "account %s has overrides for %s, but the targets have it only in %s", account->id,
                wanted, names);
}

bool place_overrides_check_places(const json_t *list, const Org *org, const StackSet *set,
                                  const Scope *targets, GError **error)
{
    g_autoptr(GPtrArray) regions = scope_regions(targets);
    JSON_EACH (item, list) {
        const char *id = json_text(item, "stack_domain_id");
        if (!selection_check_account(org, set->permission_model, id, error) ||
            !check_covered(targets, regions, org_account(org, id), json_text(item, "region"),
                           error))
            return blame(item, error);
    }
    return true;
}

static bool add_item(json_t *index, const json_t *item, const Template *template, GError **error)
{
    const char *id = json_text(item, "stack_domain_id");
    const char *region = json_text_or(item, "region", EVERY_REGION);
    const json_t *patch = json_field(item, "vars_patch");
    if (!json_field(index, id))
        json_object_set_new(index, id, json_object());
    const json_t *first = json_field(json_field(index, id), region);
    if (first)
        return fail(
            error, ERR_INVALID, "%s: account %s has overrides for %s already, at %s; merge the two",
            json_text_or(item, "origin", "instance_overrides"), id,
            *region ? region : "every region", json_text_or(first, "origin", "an earlier item"));
    if (json_field(patch, "unset"))
        return fail(error, ERR_INVALID,
                    "instance_overrides start from none, so they take no 'unset'");
    json_t *values = variables_from_patch(patch, template, error);
    if (values)
        json_object_set_new(
            json_field(index, id), region,
            json_pack("{so sO*}", "values", values, "origin", json_field(item, "origin")));
    return values != NULL;
}

json_t *place_overrides_read(const json_t *list, const Template *template, GError **error)
{
    g_autoptr(json_t) index = json_object();
    JSON_EACH (item, list)
        if (!add_item(index, item, template, error))
            return NULL;
    return g_steal_pointer(&index);
}

json_t *place_overrides_at(const json_t *index, Place place)
{
    const json_t *account = json_field(index, place.account_id);
    return variables_merge(json_field(json_field(account, EVERY_REGION), "values"), NULL,
                           json_field(json_field(account, place.region), "values"));
}

const char *place_overrides_origin(const json_t *index, Place place)
{
    const json_t *account = json_field(index, place.account_id);
    return json_text_or(json_field(account, place.region), "origin",
                        json_text(json_field(account, EVERY_REGION), "origin"));
}
