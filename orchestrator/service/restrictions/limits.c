#include "service/restrictions/limits.h"

#include "model/targets.h"
#include "service/access/confinement.h"

static bool names_places(const json_t *targets)
{
    return json_array_size(json_field(targets, "domain_ids")) > 0 ||
           json_array_size(json_field(targets, "organizational_unit_ids")) > 0;
}

bool restriction_limits_check(const Call *call, const StackSet *set, const json_t *targets,
                              GError **error)
{
    if (!set)
        return !limits_bind(call->limits) ||
               fail(error, ERR_DENIED,
                    "a freeze of all sets is only for callers who are limited to no sets or OUs");
    if (!limits_units(call->limits, set->name))
        return true;
    return names_places(targets) ? confinement_check_targets(call, set->name, targets, error)
                                 : confinement_check_whole_set(call, set, error);
}

bool restriction_limits_show(const Call *call, const StackSet *set, const json_t *targets)
{
    const char *name = set ? set->name : NULL;
    const char *filter = json_text(targets, "domain_id_filter_type");
    bool has_account = false;
    bool has_unit = false;
    if (!limits_units(call->limits, name) || !names_places(targets))
        return true;
    JSON_EACH (id, json_field(targets, "domain_ids"))
        has_account |= limits_take_account(call->limits, name, json_string_value(id));
    JSON_EACH (id, json_field(targets, "organizational_unit_ids"))
        has_unit |= limits_touch_unit(call->limits, name, json_string_value(id));
    if (g_strcmp0(filter, FILTER_NAMES[FILTER_INTERSECTION]) == 0)
        return has_account && has_unit;
    return has_unit || (has_account && g_strcmp0(filter, FILTER_NAMES[FILTER_DIFFERENCE]) != 0);
}
