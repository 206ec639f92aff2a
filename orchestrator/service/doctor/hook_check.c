#include "service/doctor/hook_check.h"

#include "store/catalog.h"
#include "support/checklist.h"
#include "workers/policy/opa.h"

#define TRIAL_POLICY "package policy\n\nhook_result := {\"is_passed\": true}\n"

static bool run_trial(const Opa *opa, GError **error)
{
    g_autoptr(GBytes) text = g_bytes_new_static(TRIAL_POLICY, sizeof TRIAL_POLICY - 1);
    g_autoptr(Bundle) policy = bundle_new();
    g_autoptr(json_t) verdict = bundle_add(policy, "policy.rego", text, false, error)
                                    ? opa_evaluate(opa, policy, false, "{}", error)
                                    : NULL;
    return verdict && (json_flag(verdict, "is_passed") ||
                       fail(error, ERR_INVALID, "OPA did not give the trial policy's verdict"));
}

void hook_check(const Call *call, json_t *checks)
{
    const Config *config = call->home->config;
    bool is_needed = call->org && catalog_has_active_hooks(call->store, call->org->management_id);
    g_autofree char *binary = g_find_program_in_path(config->tofu.opa.binary);
    if (!binary && !is_needed)
        return;
    Opa opa = {&config->tofu.opa, &config->tofu.sandbox, g_get_tmp_dir(), call->cancel_fd};
    bool is_confined = opa.sandbox->enabled;
    g_autoptr(GError) problem = NULL;
    if (run_trial(&opa, &problem))
        checklist_add(checks, "hooks", CHECK_OK, "a trial policy ran%s",
                      is_confined ? " in the sandbox, with no network" : ", with no sandbox");
    else
        checklist_add(checks, "hooks", is_needed ? CHECK_FAILED : CHECK_WARNING,
                      "no hook can run: %s%s", problem->message,
                      binary && is_confined
                          ? "\nA hook's sandbox needs a network namespace. Under systemd, "
                            "RestrictNamespaces= must include 'net'."
                          : "");
}
