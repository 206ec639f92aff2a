#include "service/doctor/sign_on_check.h"

#include "home/sso/flows.h"
#include "support/checklist.h"
#include "support/list.h"

#define NAME "sign-on"

static void check_issuer(Issuer *issuer, json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) document = issuer_document(issuer, &problem);
    if (document)
        checklist_add(checks, NAME, CHECK_OK, "%s publishes its keys", issuer_url(issuer));
    else
        checklist_add(checks, NAME, CHECK_FAILED, "%s", problem->message);
}

static void check_provider(const SsoSettings *settings, json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    if (!flow_check_secret(settings, &problem))
        checklist_add(checks, NAME, CHECK_FAILED, "%s", problem->message);
    if (!settings->recheck)
        checklist_add(
            checks, NAME, CHECK_WARNING,
            "without sso.recheck in config.yaml, the schedules and auto-deploy of someone "
            "who leaves a group go on until 'stackfan user revoke'");
}

void sign_on_check(const Call *call, json_t *checks)
{
    const SsoSettings *settings = call->home->config->sso;
    if (!settings)
        return;
    FOR_EACH (Issuer, issuer, settings->issuers)
        check_issuer(issuer, checks);
    if (settings->provider)
        check_provider(settings, checks);
    g_autoptr(GPtrArray) unknown =
        call->org ? sso_unknown_places(settings, call->org) : strings_new();
    FOR_EACH (const char, warning, unknown)
        checklist_add(checks, NAME, CHECK_WARNING, "%s", warning);
}
