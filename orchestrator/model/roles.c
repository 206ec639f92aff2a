#include "model/roles.h"

#include "model/policy.h"
#include "support/list.h"

/* A new action that ends in ":show" joins every role, and one of rf:stackSet joins the deployer.
   Any other must be added here. No role reads states, which hold unmasked secrets, and none lifts
   the freezes that are meant to stop it. */
#define VIEWING                                                                                    \
    "rf:*:list*", "rf:*:show*", "rf:*:get*", "rf:*:estimate*", "stackfan:*:show",                  \
        "stackfan:schedule:list", "stackfan:freeze:list", "stackfan:exemption:list",               \
        "stackfan:knownDrift:list", "stackfan:lock:list", "stackfan:state:list"
#define PREVIEWING                                                                                 \
    "stackfan:review:create", "stackfan:preview:create", "stackfan:drift:check",                   \
        "rf:template:parse*"
#define DEPLOYING                                                                                  \
    "rf:stackSet:*", "rf:stack:*", "stackfan:stack:stop", "stackfan:manifest:plan",                \
        "stackfan:schedule:*", "stackfan:autoDeploy:*", "stackfan:set:rename",                     \
        "stackfan:revision:promote", "stackfan:doctor:check"
/* A rejection is a stop. */
#define APPROVING "stackfan:approval:approve", "rf:stackSet:stopOperation"
#define AUDITING "stackfan:audit:list"

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    const char *const *patterns;
} ROLES[] = {
    {"viewer", PATTERNS(VIEWING)},
    {"previewer", PATTERNS(VIEWING, PREVIEWING)},
    {"deployer", PATTERNS(VIEWING, PREVIEWING, DEPLOYING)},
    {"approver", PATTERNS(VIEWING, APPROVING)},
    {"auditor", PATTERNS(VIEWING, AUDITING)},
};

const char *const *role_patterns(const char *role)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        if (g_strcmp0(ROLES[i].name, role) == 0)
            return ROLES[i].patterns;
    return NULL;
}

bool role_allows(const char *role, const char *action)
{
    for (const char *const *pattern = role_patterns(role); pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, action))
            return true;
    return false;
}

bool role_check_name(const char *role, GError **error)
{
    if (role_patterns(role))
        return true;
    g_autoptr(GPtrArray) names = strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        strings_add(names, ROLES[i].name);
    g_autofree char *known = strings_join(names, ", ");
    return fail(error, ERR_INVALID, "there is no role named '%.80s'; the roles are %s", role,
                known);
}
