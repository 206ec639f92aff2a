#include "home/config/cloud_fields.h"

#include "accounts/cloud_protocol.h"
#include "accounts/config_paths.h"
#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

bool config_check_section(const YamlNode *map, const char *what, const char *const *keys,
                          GError **error)
{
    return !map || yaml_check_map(map, what, keys, error);
}

bool config_read_text(const YamlNode *map, const char *key, char **field, GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (text && !*text)
        return yaml_fail(yaml_get(map, key), error, "'%s' is empty; give a value, or drop the key",
                         key);
    if (text)
        string_replace(field, text);
    return true;
}

bool config_read_connection(const YamlNode *map, const char *home, ConnectionSettings *connection,
                            GError **error)
{
    return config_read_path(map, "ca_file", home, &connection->ca_file, error) &&
           config_read_text(map, "proxy", &connection->proxy, error) &&
           yaml_get_count(map, "rate_limit", MAX_RATE_LIMIT, &connection->rate_limit, error) &&
           yaml_get_count(map, "concurrency", MAX_CLOUD_CONCURRENCY, &connection->concurrency,
                          error) &&
           yaml_get_count(map, "attempts", MAX_CLOUD_ATTEMPTS, &connection->attempts, error) &&
           yaml_get_duration(map, "timeout", &connection->timeout, error);
}

char *config_endpoint_fault(const char *pattern, const char *service)
{
    g_autofree char *example = protocol_fill_endpoint(pattern, "region-1");
    g_autoptr(HttpUrl) url = http_url_parse(example);
    if (!url || !strstr(example, "://") || strpbrk(example, "?#{} "))
        return g_strdup_printf("must be a URL such as \"https://%s.{region}.example.com\"",
                               service);
    return g_str_equal(url->scheme, "https") || http_url_is_loopback(url)
               ? NULL
               : g_strdup("must use https, since keys pass through it; http is only for loopback");
}

bool config_read_endpoint(const YamlNode *map, const char *service, char **field, GError **error)
{
    if (!config_read_text(map, service, field, error))
        return false;
    g_autofree char *fault = *field ? config_endpoint_fault(*field, service) : NULL;
    return !fault ||
           yaml_fail(yaml_get(map, service), error, "the endpoint '%s' %s", service, fault);
}
