#include "cli/manifest/targets.h"

#include "accounts/account_list.h"
#include "cli/options/request.h"
#include "cli/provenance/sources.h"
#include "model/targets.h"
#include "support/bounds.h"
#include "support/text.h"

#include <string.h>

#define TARGET_KEYS "regions", "ou", "accounts", "accounts_file", "filter", "tags", "exclude_tags"
#define RESTRICTION_KEYS "reason", "from", "until", "for", "time_zone", TARGET_KEYS

static bool add_accounts_file(const YamlNode *node, json_t *targets, GError **error)
{
    g_autoptr(json_t) named = json_object();
    if (!part_text(node, "accounts_file", named, "file", error))
        return false;
    if (!json_text(named, "file"))
        return true;
    g_autofree char *path = part_path(node, json_text(named, "file"));
    g_autofree char *text = text_read_file(path, MAX_ACCOUNTS_FILE_BYTES, error);
    g_autoptr(json_t) list = text ? account_list_parse(text, path, error) : NULL;
    if (!list)
        return part_blame(yaml_get(node, "accounts_file"), error);
    sources_note(path, SOURCE_ONLY_COUNTS);
    account_list_add_to_targets(list, targets);
    return part_count_file(node, strlen(text), json_object_size(list), error);
}

static json_t *read_target_keys(const YamlNode *node, GError **error)
{
    g_autoptr(json_t) targets = part_new(node);
    if (!part_texts(node, "regions", targets, "regions", error) ||
        !part_texts(node, "ou", targets, "organizational_unit_ids", error) ||
        !part_texts(node, "accounts", targets, "domain_ids", error) ||
        !add_accounts_file(node, targets, error) ||
        !part_choice(node, "filter", FILTER_NAMES, targets, "domain_id_filter_type", error) ||
        !part_tags(node, "tags", targets, "tags", error) ||
        !part_tags(node, "exclude_tags", targets, "excluded_tags", error))
        return NULL;
    request_settle_filter(targets);
    return g_steal_pointer(&targets);
}

json_t *manifest_read_targets(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {TARGET_KEYS, NULL};
    return part_check_map(node, "a target", keys, error) ? read_target_keys(node, error) : NULL;
}

static bool add_length(const YamlNode *node, json_t *restriction, GError **error)
{
    const char *text = NULL;
    int seconds = 0;
    if (!yaml_get_text(node, "for", &text, error))
        return false;
    if (text && !text_parse_days(text, MAX_RESTRICTION_DAYS, &seconds, error))
        return part_blame(yaml_get(node, "for"), error);
    if (text)
        json_put_int(restriction, "duration_seconds", seconds);
    return true;
}

static json_t *read_restriction(const YamlNode *node, const char *what, const char *const *keys,
                                GError **error)
{
    static const char *const texts[] = {"reason", "from", "until", "cron", "time_zone"};
    g_autoptr(json_t) restriction = part_new(node);
    if (!part_check_map(node, what, keys, error) ||
        (!yaml_get(node, "reason") && !yaml_fail(node, error, "%s needs 'reason'", what)) ||
        (!yaml_get(node, "for") && !yaml_get(node, "until") &&
         !yaml_fail(node, error, "%s needs 'until' or 'for'", what)))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (!part_text(node, texts[i], restriction, texts[i], error))
            return NULL;
    g_autoptr(json_t) targets =
        add_length(node, restriction, error) ? read_target_keys(node, error) : NULL;
    /* It always has its origin. */
    if (json_object_size(targets) > 1)
        json_object_set(restriction, "deployment_targets", targets);
    return targets ? g_steal_pointer(&restriction) : NULL;
}

json_t *manifest_read_freeze(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {RESTRICTION_KEYS, "cron", NULL};
    return read_restriction(node, "a freeze", keys, error);
}

json_t *manifest_read_exemption(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {RESTRICTION_KEYS, NULL};
    return read_restriction(node, "an exemption", keys, error);
}
