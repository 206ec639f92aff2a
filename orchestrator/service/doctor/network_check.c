#include "service/doctor/network_check.h"

#include "accounts/aws/key_search.h"
#include "accounts/aws/machine_keys.h"
#include "support/checklist.h"
#include "support/http_client.h"
#include "support/list.h"

static bool keys_are_machines(const CloudSettings *cloud)
{
    return cloud_settings_use_aws(cloud) &&
           (aws_keys_are_instances(&cloud->aws) || aws_container_is_named());
}

static void check_proxy(const SandboxSettings *sandbox, const char *name, json_t *checks)
{
    const char *value =
        g_regex_match_simple("^https?_proxy$", name, G_REGEX_CASELESS, 0) ? g_getenv(name) : NULL;
    g_autoptr(HttpUrl) url = value ? http_url_parse(value) : NULL;
    if (!url || !http_url_is_loopback(url))
        return;
    g_autofree char *entry =
        g_strdup_printf("%s:%s", g_ascii_isdigit(*url->host) ? url->host : "127.0.0.1", url->port);
    if (!strings_contain(sandbox->allow, entry))
        checklist_add(
            checks, "network", CHECK_WARNING,
            "%s names a proxy on loopback, which jobs cannot reach; add %s to sandbox.allow", name,
            entry);
}

void network_check(const Call *call, json_t *checks)
{
    const Config *config = call->home->config;
    const SandboxSettings *sandbox = &config->tofu.sandbox;
    if (!sandbox->isolated) {
        if (keys_are_machines(&config->cloud))
            checklist_add(checks, "network", CHECK_WARNING,
                          "Stackfan's own keys come from the machine's role, and a template can "
                          "ask for them too; set "
                          "'sandbox: {network: isolated}' in config.yaml");
        return;
    }
    checklist_add(checks, "network", CHECK_OK,
                  "isolated, with %u denied and %u allowed in config.yaml", sandbox->deny->len,
                  sandbox->allow->len);
    FOR_EACH (const char, name, config->tofu.pass_env)
        check_proxy(sandbox, name, checks);
}
