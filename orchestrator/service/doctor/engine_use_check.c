#include "service/doctor/engine_use_check.h"

#include "service/sets/preparation.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "support/checklist.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/tofu/engine.h"

static void check_use(const Call *call, const EngineUse *use, json_t *checks)
{
    TofuSettings settings = call->home->config->tofu;
    settings.sandbox.enabled = false; /* the sandbox has a check of its own */
    const char *name = text_or(use->engine, DEFAULT_ENGINE);
    g_autofree char *users = use->count == 1
                                 ? g_strdup(use->example)
                                 : g_strdup_printf("%s and %d more", use->example, use->count - 1);
    EngineVersion now = {0};
    if (!tofu_choose_engine(&settings, use->engine, NULL))
        checklist_add(checks, "tofu", CHECK_FAILED,
                      "the engine '%s' is in use by %s; put it back into tofu.engines in "
                      "config.yaml until every instance has left it",
                      name, users);
    /* A binary that does not run has been reported with the configured engines. */
    else if (!engine_identify(&settings, NULL, call->cancel_fd, &now, NULL) || !*now.text)
        return;
    else if (!engine_matches(&now, use->version, MATCH_PROGRAM))
        checklist_add(checks, "tofu", CHECK_FAILED,
                      "the engine '%s' is %s, and cannot apply %s, made with %s; put that binary "
                      "back, or deploy a new revision",
                      name, now.text, users, use->version);
    else if (!engine_matches(&now, use->version, MATCH_VERSION))
        checklist_add(checks, "tofu", CHECK_WARNING,
                      "the engine '%s' is %s, and was %s for %s. A rollout of a revision that is "
                      "not promoted cannot go on; 'stackfan deploy' makes a new one",
                      name, now.text, use->version, users);
}

static void check_settings(const Call *call, json_t *checks)
{
    g_autoptr(GPtrArray) sets = sets_all(call->store);
    FOR_EACH (const StackSet, set, sets) {
        TofuSettings settings = call->home->config->tofu;
        g_autoptr(GError) problem = NULL;
        if (!set->damage && !tofu_choose_engine(&settings, set_engine(set), &problem))
            checklist_add(checks, "tofu", CHECK_FAILED, "the set '%s' has an %s", set->name,
                          problem->message);
    }
}

void engine_use_check(const Call *call, const StackSet *set, json_t *checks)
{
    if (!set)
        check_settings(call, checks);
    g_autoptr(GPtrArray) uses = revisions_engines_in_use(call->store, set ? set->id : 0);
    FOR_EACH (const EngineUse, use, uses)
        check_use(call, use, checks);
}
