#include "workers/executors/tofu/provider_source.h"

#include "support/files.h"

#include <string.h>

#define RFS_SOURCE "huawei.com/provider/huaweicloud"

Bundle *provider_source_choose(const TofuSettings *settings, const Preparation *preparation)
{
    const char *mirror = settings->provider_mirror;
    bool as_written =
        !preparation->registry_template ||
        (preparation->lock ? strstr(preparation->lock, "provider \"" RFS_SOURCE "\"") != NULL
                           : mirror && files_exist(mirror, RFS_SOURCE));
    return as_written ? preparation->template : preparation->registry_template;
}

char *provider_source_align_state(const char *state, const char *lock)
{
    if (!lock || !strstr(state, RFS_SOURCE) || strstr(lock, RFS_SOURCE))
        return g_strdup(state);
    g_autoptr(GRegex) locked =
        g_regex_new("provider \"([\\w.-]+/huaweicloud/huaweicloud)\"", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(locked, lock, 0, &match))
        return g_strdup(state);
    g_autofree char *address = g_match_info_fetch(match, 1);
    g_autofree char *reference = g_strdup_printf("provider[\\\"%s\\\"]", address);
    g_auto(GStrv) parts = g_strsplit(state, "provider[\\\"" RFS_SOURCE "\\\"]", -1);
    return g_strjoinv(reference, parts);
}
