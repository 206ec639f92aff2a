#include "home/config/health_checks_and_webhooks.h"

#include "accounts/config_paths.h"
#include "engine/notifications.h"
#include "support/bounds.h"
#include "support/list.h"

enum {
    HEALTH_TIMEOUT_SECONDS = 600
};

static bool read_health_checks(Config *config, const YamlNode *map, const char *home,
                               GError **error)
{
    static const char *const keys[] = {"command", "timeout", NULL};
    if (map->kind != YAML_MAP)
        return yaml_fail(map, error,
                         "'health_checks' must be a map, such as {smoke: {command: [./smoke.sh]}}");
    for (guint i = 0; i < map->items->len; i += 2) {
        const YamlNode *name = map->items->pdata[i];
        const YamlNode *check = map->items->pdata[i + 1];
        SourceCommand *command = g_new(SourceCommand, 1);
        *command = (SourceCommand){strings_new(), g_strdup(home), HEALTH_TIMEOUT_SECONDS};
        if (!g_hash_table_insert(config->health_commands, g_strdup(name->text), command))
            return yaml_fail(name, error, "the health check '%s' occurs twice; keep one",
                             name->text);
        if (!yaml_check_map(check, "a health check", keys, error) ||
            !config_read_command(check, command, error))
            return false;
        if (command->argv->len == 0)
            return yaml_fail(check, error, "the health check '%s' needs a 'command'", name->text);
    }
    return true;
}

static bool check_webhook(const Config *config, const Webhook *webhook, const YamlNode *node,
                          GError **error)
{
    g_autoptr(HttpUrl) url = webhook->url ? http_url_parse(webhook->url) : NULL;
    if (!url || !(g_str_equal(url->scheme, "https") || http_url_is_loopback(url)))
        return yaml_fail(
            node, error,
            "a webhook needs a 'url' with https and no user name; http is only for loopback");
    if (!webhook->secret_env == !webhook->secret_file)
        return yaml_fail(node, error,
                         "a webhook needs one of 'secret_env' and 'secret_file', to sign with");
    FOR_EACH (const Webhook, other, config->webhooks)
        if (other != webhook && g_str_equal(other->url, webhook->url))
            return yaml_fail(node, error, "two webhooks have this URL; keep one");
    if (yaml_has(node, "events") && webhook->events->len == 0)
        return yaml_fail(node, error, "'events' is empty; name some, or drop the key for all");
    g_autofree char *known = g_strjoinv(", ", (char **)EVENT_NAMES);
    FOR_EACH (const char, event, webhook->events)
        if (!g_strv_contains(EVENT_NAMES, event))
            return yaml_fail(yaml_get(node, "events"), error,
                             "unknown event '%s'; the events are %s", event, known);
    return config->webhooks->len <= MAX_WEBHOOKS ||
           yaml_fail(node, error, "more than the limit of %d webhooks", MAX_WEBHOOKS);
}

static bool read_webhook(Config *config, const YamlNode *node, const char *home, GError **error)
{
    static const char *const keys[] = {"url",    "secret_env", "secret_file",
                                       "events", "ca_file",    NULL};
    const char *url = NULL;
    const char *secret_env = NULL;
    if (!yaml_check_map(node, "a webhook", keys, error) ||
        !yaml_get_text(node, "url", &url, error) ||
        !yaml_get_text(node, "secret_env", &secret_env, error))
        return false;
    Webhook *webhook = g_new(Webhook, 1);
    *webhook = (Webhook){g_strdup(url), g_strdup(secret_env), .events = strings_new()};
    g_ptr_array_add(config->webhooks, webhook);
    return config_read_path(node, "secret_file", home, &webhook->secret_file, error) &&
           config_read_path(node, "ca_file", home, &webhook->ca_file, error) &&
           yaml_get_strings(node, "events", webhook->events, error) &&
           check_webhook(config, webhook, node, error);
}

bool config_read_health_checks_and_webhooks(Config *config, const YamlNode *top, const char *home,
                                            GError **error)
{
    const YamlNode *checks = yaml_get(top, "health_checks");
    const GPtrArray *webhooks = NULL;
    if ((checks && !read_health_checks(config, checks, home, error)) ||
        !yaml_get_list(top, "webhooks", &webhooks, error))
        return false;
    for (guint i = 0; webhooks && i < webhooks->len; i++)
        if (!read_webhook(config, webhooks->pdata[i], home, error))
            return false;
    return true;
}
