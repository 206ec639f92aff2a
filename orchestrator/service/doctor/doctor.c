#include "service/doctor/doctor.h"

#include "accounts/aws/protocol.h"
#include "accounts/huawei/organizations.h"
#include "engine/notifications.h"
#include "home/notifier.h"
#include "service/doctor/agency_check.h"
#include "service/doctor/engine_use_check.h"
#include "service/doctor/hook_check.h"
#include "service/doctor/network_check.h"
#include "service/doctor/sign_on_check.h"
#include "service/doctor/storage_checks.h"
#include "service/reviews/permission.h"
#include "service/sets/draft.h"
#include "service/sets/provider_checks.h"
#include "store/outbox.h"
#include "store/sets.h"
#include "support/checklist.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/rfs/executor.h"
#include "workers/executors/tofu/engine.h"
#include "workers/sandbox/sandbox.h"

#include <string.h>

/* A home whose sets all run elsewhere can do without tofu. */
static bool needs_tofu(Call *call)
{
    if (!call->org)
        return true;
    g_autoptr(GPtrArray) sets =
        sets_list(call->store, call->org->management_id, false, (ListFilter){0}, PAGE_ALL);
    FOR_EACH (const StackSet, set, sets)
        if (call_executor(call, set)->prepare)
            return true;
    return sets->len == 0;
}

/* Checks the engine `name`, or the default one for NULL. */
static void check_engine(Call *call, const char *name, json_t *checks)
{
    TofuSettings settings = call->home->config->tofu;
    settings.sandbox.enabled = false; /* the sandbox has a check of its own */
    const char *mirror = settings.provider_mirror;
    g_autofree char *which = name ? g_strdup_printf("the engine '%s': ", name) : g_strdup("");
    g_autoptr(GError) problem = NULL;
    EngineVersion version = {0};
    if (!tofu_choose_engine(&settings, name, &problem) ||
        !engine_identify(&settings, NULL, call->cancel_fd, &version, &problem))
        checklist_add(checks, "tofu", name || needs_tofu(call) ? CHECK_FAILED : CHECK_WARNING,
                      "%s%s", which, problem->message);
    else if (mirror && !g_file_test(mirror, G_FILE_TEST_IS_DIR))
        checklist_add(checks, "tofu", CHECK_FAILED, "the provider mirror %s is not a directory",
                      mirror);
    else if (!*version.text)
        checklist_add(checks, "tofu", CHECK_WARNING,
                      "%s'%s version' names no version of OpenTofu or Terraform", which,
                      settings.binary);
    else
        checklist_add(checks, "tofu", CHECK_OK, "%s%s v%s, with providers from %s", which,
                      version.is_terraform ? "Terraform" : "OpenTofu",
                      strchr(version.text, ' ') + 1, mirror ? mirror : "their registries");
}

static void check_tofu(Call *call, json_t *checks)
{
    check_engine(call, NULL, checks);
    JSON_EACH_FIELD (name, binary, call->home->config->tofu.engines)
        check_engine(call, name, checks);
    engine_use_check(call, NULL, checks);
}

static void check_sandbox(const Call *call, json_t *checks)
{
    SandboxSettings settings = call->home->config->tofu.sandbox;
    bool in_use = settings.enabled;
    settings.enabled = true;
    g_autoptr(GError) problem = NULL;
    if (!in_use && call->home->config->sandbox_chosen)
        checklist_add(checks, "sandbox", CHECK_WARNING,
                      "turned off in config.yaml, so templates can read this home");
    else if (!sandbox_check(&settings, &problem))
        checklist_add(checks, "sandbox", in_use ? CHECK_FAILED : CHECK_WARNING, "%s%s",
                      in_use ? "" : "not in use yet, but 'serve' will need it: ", problem->message);
    else if (!sandbox_can_be_offline(&settings))
        checklist_add(checks, "sandbox", CHECK_WARNING,
                      "starts, but cannot make a network namespace. Jobs run, but 'tofu init' "
                      "keeps the network, and no hook can run. Under systemd, add 'net' to "
                      "RestrictNamespaces=");
    else
        checklist_add(checks, "sandbox", CHECK_OK, "%s",
                      in_use ? "starts, and is in use" : "starts, and will be used under 'serve'");
}

static void check_disk(const Call *call, json_t *checks)
{
    const Config *config = call->home->config;
    g_autoptr(GError) problem = NULL;
    g_autofree char *room =
        g_format_size_full(files_free_bytes(config->disk.path), G_FORMAT_SIZE_IEC_UNITS);
    if (!disk_check(&config->disk, &problem))
        checklist_add(checks, "disk", CHECK_FAILED, "%s", problem->message);
    else
        checklist_add(checks, "disk", CHECK_OK, "%s free%s", room,
                      config->retention.operations
                          ? ""
                          : "; without 'retention' in config.yaml, history grows for good");
}

static void check_webhooks(Call *call, json_t *checks)
{
    FOR_EACH (const Webhook, webhook, call->home->config->webhooks) {
        g_autoptr(HttpUrl) url = http_url_parse(webhook->url);
        g_autoptr(GError) problem = NULL;
        g_autofree char *secret = webhook_secret(webhook, &problem);
        g_autoptr(OutboxEntry) oldest = outbox_first(call->store, webhook->url);
        if (!secret)
            checklist_add(checks, "webhook", CHECK_FAILED, "%s: %s", url->host, problem->message);
        else if (oldest && oldest->last_error)
            checklist_add(checks, "webhook", CHECK_WARNING, "%s has %d waiting, as %s", url->host,
                          outbox_count(call->store, webhook->url), oldest->last_error);
        else
            checklist_add(checks, "webhook", CHECK_OK,
                          "%s has a secret, and no delivery has failed", url->host);
    }
}

static void check_trust(const Call *call, json_t *checks)
{
    const DirectorySettings *settings = &call->home->config->cloud.directory;
    /* Stackfan assumes roles itself there, and needs no service's trust. */
    if (settings->kind == SOURCE_AWS)
        return;
    if (call->org->trusted_service) {
        checklist_add(checks, "trusted service", CHECK_OK, "%s",
                      settings->kind == SOURCE_HUAWEI ? "stack sets are trusted"
                                                      : "the directory does not turn it off");
        return;
    }
    if (settings->kind != SOURCE_HUAWEI) {
        checklist_add(checks, "trusted service", CHECK_FAILED,
                      "SERVICE_MANAGED sets need trusted_service to be true in %s",
                      call->org->source);
        return;
    }
    g_autoptr(GPtrArray) known = organizations_services(call->home->cloud, call->cancel_fd, NULL);
    g_autofree char *names = known ? strings_join(known, ", ") : NULL;
    if (known && !strings_contain(known, settings->service_principal))
        checklist_add(
            checks, "trusted service", CHECK_FAILED,
            "Organizations knows no service named %s. Set directory.huawei.service_principal "
            "in config.yaml to that of stack sets, among: %s",
            settings->service_principal, names);
    else
        checklist_add(checks, "trusted service", CHECK_FAILED,
                      "SERVICE_MANAGED sets need %s enabled as a trusted service. The management "
                      "account does that in Organizations",
                      settings->service_principal);
}

/* A failure shows in the checks that need the keys. */
static void check_own_keys(const Call *call, json_t *checks)
{
    Keyring *keyring = call->home->cloud->aws_own_keys;
    KeyRequest request = {.not_before = call->start_time};
    g_autoptr(Promise) promise = keyring ? keyring_ask(keyring, &request) : NULL;
    g_autoptr(Credentials) keys = promise ? promise_wait_fd(promise, call->cancel_fd, NULL) : NULL;
    if (keys)
        checklist_add(checks, "identity", CHECK_OK, "%s, with keys from %s and STS in %s",
                      json_text(keys->env, AWS_SIGNER_ARN), json_text(keys->env, AWS_SIGNER_ORIGIN),
                      call->home->config->cloud.aws.region);
}

static void check_planning(const Call *call, json_t *checks)
{
    const Config *config = call->home->config;
    if (!config->cloud.credentials.plan_agency)
        return;
    g_autoptr(GError) problem = NULL;
    if (!review_check_guests(call->home, &problem))
        checklist_add(checks, "plan agency", CHECK_WARNING,
                      "a key that may not deploy cannot preview a manifest: %s", problem->message);
    const RfsSettings *rfs = g_hash_table_lookup(config->executor_settings, "rfs");
    if (rfs->agency)
        checklist_add(checks, "plan agency", CHECK_WARNING,
                      "RFS plans with a stack's own agency, so previews and drift checks fail for "
                      "stacks that were created with rfs.agency");
}

/* The call gets a fresh reading of the directory. Its caller's strings point into the old
   reading, so *earlier keeps that alive. */
static void check_directory(Call *call, json_t *checks, Org **earlier)
{
    g_autoptr(GError) problem = NULL;
    OrgSync sync = {call->start_time, .cancel_fd = call->cancel_fd};
    Org *org =
        call->org ? org_cache_sync(call->home->org_cache, call->store, &sync, &problem) : NULL;
    json_decref(sync.changes);
    if (!org) {
        checklist_add(checks, "directory", CHECK_FAILED, "%s",
                      (problem ? problem : call->org_error)->message);
        return;
    }
    *earlier = call->org;
    call->org = org;
    int missing = 0;
    FOR_EACH (const Account, account, org->accounts)
        missing += account->missing;
    checklist_add(checks, "directory", CHECK_OK, "%u account%s in %u OU%s, from %s",
                  org->accounts->len, text_plural(org->accounts->len), org->units->len - 1,
                  text_plural(org->units->len - 1), org->source);
    if (missing)
        checklist_add(checks, "directory", CHECK_WARNING,
                      "it no longer lists %d account%s; see 'stackfan org sync'", missing,
                      text_plural(missing));
}

json_t *doctor_check_home(Call *call, const DoctorRequest *request, GError **error)
{
    if (call->org &&
        !identity_require_management(call->org, &call->caller, "check the home", error))
        return NULL;
    g_autoptr(json_t) checks = json_array();
    g_autoptr(Org) earlier = NULL;
    check_tofu(call, checks);
    check_sandbox(call, checks);
    network_check(call, checks);
    FOR_EACH (Executor, executor, call->home->executors)
        if (executor->configured && executor->diagnose)
            executor->diagnose(executor, checks, call->cancel_fd);
    hook_check(call, checks);
    check_disk(call, checks);
    storage_checks_add(call, checks);
    check_webhooks(call, checks);
    sign_on_check(call, checks);
    check_planning(call, checks);
    check_own_keys(call, checks);
    check_directory(call, checks, &earlier);
    if (!call->org)
        return checklist_answer(checks);
    check_trust(call, checks);
    StackSet any = {.owner_id = call->org->management_id, .permission_model = SERVICE_MANAGED};
    return agency_check(call, &any, request->deployment_targets, checks, error)
               ? checklist_answer(checks)
               : NULL;
}

static void check_template(Call *call, const StackSet *set, json_t *checks)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Draft) draft = draft_revise(call, set, NULL, &problem);
    g_autofree char *doubt = draft ? provider_warning(call, draft->template) : NULL;
    if (!draft)
        checklist_add(checks, "template", CHECK_FAILED, "%s", problem->message);
    else if (g_strcmp0(draft->revision->engine, set_engine(set)) != 0 &&
             call_executor(call, set)->prepare)
        checklist_add(checks, "template", CHECK_WARNING,
                      "revision %d is not on the set's engine; 'stackfan deploy %s' brings that in",
                      set->latest_revision, set->name);
    else if (doubt)
        checklist_add(checks, "template", CHECK_WARNING, "%s", doubt);
    else
        checklist_add(checks, "template", CHECK_OK, "revision %d suits the %s executor",
                      set->latest_revision, set->executor);
}

json_t *doctor_check_set(Call *call, const DoctorRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    store_end(call->store);
    if (!set || !call_check_may_own(call, error))
        return NULL;
    g_autoptr(json_t) checks = json_array();
    g_autoptr(Org) earlier = NULL;
    /* The machine and the organization are not a member's to see. */
    if (identity_require_management(call->org, &call->caller, "", NULL)) {
        Executor *executor = call_executor(call, set);
        if (executor->prepare) {
            check_engine(call, set_engine(set), checks);
            engine_use_check(call, set, checks);
            check_sandbox(call, checks);
            network_check(call, checks);
        }
        if (executor->diagnose)
            executor->diagnose(executor, checks, call->cancel_fd);
        check_own_keys(call, checks);
        check_directory(call, checks, &earlier);
    }
    if (set->permission_model == SERVICE_MANAGED)
        check_trust(call, checks);
    check_template(call, set, checks);
    return agency_check(call, set, request->deployment_targets, checks, error)
               ? checklist_answer(checks)
               : NULL;
}
