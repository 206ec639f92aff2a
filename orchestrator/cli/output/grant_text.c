#include "cli/output/grant_text.h"

#include "cli/output/print.h"

char *grant_allowed_text(const json_t *grant)
{
    g_autoptr(json_t) all = json_array();
    json_array_extend(all, json_field(grant, "roles"));
    json_array_extend(all, json_field(grant, "allow"));
    return list_text(all);
}

char *grant_limits_text(const json_t *grant)
{
    g_autofree char *sets = list_text(json_field(grant, "sets"));
    g_autofree char *units = list_text(json_field(grant, "ous"));
    return g_strconcat(*sets ? "sets " : "", sets, *sets && *units ? "; " : "",
                       *units ? "OUs " : "", units, NULL);
}
