#include "service/stacks/projects.h"

#include "model/targets.h"
#include "store/projects.h"
#include "support/list.h"

char *derived_id(const char *account_id, const char *part)
{
    g_autofree char *text = g_strconcat(account_id, "/", part, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, 32);
}

char *project_hand_out(Call *call, Place place)
{
    g_autoptr(GPtrArray) noted = projects_noted(call->store, place.account_id);
    if (!strings_contain(noted, place.region) && region_check_name(place.region, NULL)) {
        store_begin_write(call->store);
        projects_note(call->store, place);
        store_commit(call->store, NULL);
    }
    return derived_id(place.account_id, place.region);
}

static bool choose_region(Call *call, const char *project_id, GPtrArray *candidates)
{
    g_autoptr(GPtrArray) regions = candidates;
    FOR_EACH (const char, region, regions) {
        g_autofree char *id = derived_id(call->caller.account_id, region);
        if (g_str_equal(id, project_id))
            call->region = g_strdup(region);
    }
    return call->region != NULL;
}

bool project_enter(Call *call, const char *project_id, GError **error)
{
    const char *account_id = call->caller.account_id;
    if (!g_regex_match_simple("^[0-9a-f]+$", project_id, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ERR_BAD_PROJECT, "project_id must be in lower-case hex");
    return choose_region(call, project_id, projects_noted(call->store, account_id)) ||
           choose_region(call, project_id, projects_in_use(call->store, account_id)) ||
           fail(error, ERR_DENIED,
                "%s is not a project of account %s; GET /v3/projects?name=REGION gives a region's "
                "id",
                project_id, account_id);
}

Place project_place(const Call *call)
{
    return (Place){call->caller.account_id, call->region};
}
