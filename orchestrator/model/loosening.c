#include "model/loosening.h"

#include "model/guards.h"
#include "model/settings.h"

static bool is_no_larger(const Wave *wave, const Wave *other)
{
    if (other->count)
        return wave->count && wave->count <= other->count;
    if (other->percentage)
        return wave->count == 1 || (wave->percentage && wave->percentage <= other->percentage);
    /* The other takes all that match. Any that this one left out would miss its pauses. */
    return !wave->count && !wave->percentage;
}

static bool has_same(const json_t *one, const json_t *other, const char *key)
{
    return json_field(one, key) == json_field(other, key) ||
           json_equal(json_field(one, key), json_field(other, key));
}

/* Each present stage must have a stage in its place that is as strict in every way. */
static bool waves_are_weaker(const json_t *present, const json_t *wanted)
{
    Guards had = guards_read(NULL, NULL, present);
    Guards has = guards_read(NULL, NULL, wanted);
    for (int i = 0; i < had.wave_count; i++) {
        const Wave *before = &had.waves[i];
        const Wave *after = &has.waves[i];
        const json_t *old_text = json_array_get(present, (size_t)i);
        const json_t *new_text = json_array_get(wanted, (size_t)i);
        bool holds = after->is_stage && has_same(old_text, new_text, "when") &&
                     is_no_larger(after, before) && after->tolerance <= before->tolerance &&
                     after->bake_seconds >= before->bake_seconds && after->gate >= before->gate &&
                     (!before->health || has_same(old_text, new_text, "health"));
        if (before->is_stage && !holds)
            return true;
    }
    return false;
}

static bool destroys_leavers(const json_t *auto_deploy)
{
    return g_strcmp0(json_text(auto_deploy, "leavers"), "destroy") == 0;
}

static void withhold_destruction(const json_t *present, json_t *auto_deploy)
{
    if (!destroys_leavers(auto_deploy))
        return;
    if (!destroys_leavers(present))
        json_put_text(auto_deploy, "leavers", "retain");
    else if (json_int(auto_deploy, "max_destroy") > json_int(present, "max_destroy"))
        json_put_int(auto_deploy, "max_destroy", json_int(present, "max_destroy"));
}

static void keep_if(json_t *policy, const json_t *present, const char *key, bool is_weaker)
{
    if (is_weaker)
        json_object_set(policy, key, json_field(present, key));
}

json_t *loosening_withhold(const json_t *present, const json_t *wanted)
{
    json_t *policy = json_deep_copy(wanted);
    Guards had = guards_read(present, NULL, NULL);
    Guards has = guards_read(wanted, NULL, NULL);
    keep_if(policy, present, "approval", has.approval < had.approval);
    keep_if(policy, present, "separate_approver", had.separate_approver && !has.separate_approver);
    keep_if(policy, present, "waves",
            waves_are_weaker(json_field(present, "waves"), json_field(wanted, "waves")));
    keep_if(policy, present, "on_removal",
            g_str_equal(setting_text(present, "on_removal"), "retain"));
    withhold_destruction(json_field(present, "auto_deploy"), json_field(policy, "auto_deploy"));
    return policy;
}
