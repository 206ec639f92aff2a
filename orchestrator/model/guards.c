#include "model/guards.h"

#include "model/settings.h"
#include "model/status.h"

static Wave read_wave(const json_t *wave)
{
    return (Wave){.count = (int)json_int(wave, "count"),
                  .percentage = (int)json_int(wave, "percentage"),
                  .tolerance = (int)json_int(wave, "tolerance"),
                  .bake_seconds = (int)json_int(wave, "bake_seconds"),
                  .health = json_text(wave, "health") != NULL,
                  .gate = json_flag(wave, "gate"),
                  .is_stage = json_object_size(wave) > 0};
}

Guards guards_read(const json_t *policy, const json_t *preferences, const json_t *waves)
{
    const char *const *approvals = setting_named("approval")->choices;
    /* An unknown value of "approval" counts as the strictest. */
    Guards guards = {
        .preferences = preferences_read(preferences),
        .approval = enum_from_name(approvals, setting_text(policy, "approval"), APPROVAL_ALWAYS),
        .separate_approver = setting_is_on(policy, "separate_approver"),
        .promotes_within_tolerance = g_strcmp0(setting_text(policy, "promote"), "tolerance") == 0,
        .auto_deploys = json_field(policy, "auto_deploy") != NULL,
        .wave_count = (int)MIN(json_array_size(waves), MAX_WAVES),
        .skips_disabled_regions = setting_is_on(policy, "skip_disabled_regions"),
        .retries = setting_number(policy, "retries"),
        .retry_delay = setting_number(policy, "retry_delay"),
        .retry_joiners_for = setting_number(policy, "retry_joiners_for"),
    };
    const char *home_region = setting_home_region(policy);
    g_strlcpy(guards.home_region, home_region ? home_region : "", sizeof guards.home_region);
    for (int i = 0; i < guards.wave_count; i++)
        guards.waves[i] = read_wave(json_array_get(waves, (size_t)i));
    return guards;
}

bool guards_protect_themselves(const Guards *guards)
{
    bool has_gate = false;
    for (int i = 0; i < guards->wave_count; i++)
        has_gate |= guards->waves[i].gate;
    return guards->approval != APPROVAL_NEVER || (guards->separate_approver && has_gate);
}
