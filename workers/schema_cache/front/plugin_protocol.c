#include "workers/schema_cache/front/plugin_protocol.h"

#include <string.h>

#define VERSIONS_VARIABLE "PLUGIN_PROTOCOL_VERSIONS"

static const struct {
    const char *name;
    Method method;
} PROVIDER_METHODS[] = {
    {"GetSchema", METHOD_SCHEMA},
    {"GetProviderSchema", METHOD_SCHEMA},
    {"GetResourceIdentitySchemas", METHOD_IDENTITIES},
    {"GetMetadata", METHOD_STATELESS},
    {"GetFunctions", METHOD_STATELESS},
    {"CallFunction", METHOD_STATELESS},
    {"PrepareProviderConfig", METHOD_STATELESS},
    {"ValidateProviderConfig", METHOD_STATELESS},
    {"ValidateResourceTypeConfig", METHOD_STATELESS},
    {"ValidateResourceConfig", METHOD_STATELESS},
    {"ValidateDataSourceConfig", METHOD_STATELESS},
    {"ValidateDataResourceConfig", METHOD_STATELESS},
    {"ValidateEphemeralResourceConfig", METHOD_STATELESS},
};

bool handshake_parse(const char *line, Handshake *handshake)
{
    g_autoptr(GRegex) form =
        g_regex_new("\\A1\\|([56])\\|unix\\|(/[^|\\n]*)\\|grpc\\|?\\n?\\z", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, line, 0, &match))
        return false;
    *handshake = (Handshake){line[2] - '0', g_match_info_fetch(match, 2)};
    return true;
}

char *handshake_format(const Handshake *handshake)
{
    return g_strdup_printf("1|%d|unix|%s|grpc|\n", handshake->protocol, handshake->socket);
}

bool plugin_environment_is_known(char **env)
{
    const char *versions = g_environ_getenv(env, VERSIONS_VARIABLE);
    return (g_strcmp0(versions, "5,6") == 0 || g_strcmp0(versions, "6,5") == 0) &&
           !g_environ_getenv(env, "PLUGIN_CLIENT_CERT") &&
           !g_environ_getenv(env, "PLUGIN_MULTIPLEX_GRPC");
}

char **plugin_environment(char **env)
{
    env = g_environ_setenv(env, VERSIONS_VARIABLE, "5,6", TRUE);
    return g_environ_setenv(env, "TF_PLUGIN_MAGIC_COOKIE",
                            "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
                            TRUE);
}

Method plugin_method(const char *path)
{
    if (!path)
        return METHOD_OTHER;
    if (g_str_equal(path, PLUGIN_SHUTDOWN_PATH))
        return METHOD_SHUTDOWN;
    if (g_str_equal(path, "/plugin.GRPCBroker/StartStream") ||
        g_str_equal(path, "/plugin.GRPCStdio/StreamStdio"))
        return METHOD_PLUMBING;
    if (!g_str_has_prefix(path, "/tfplugin5.Provider/") &&
        !g_str_has_prefix(path, "/tfplugin6.Provider/"))
        return METHOD_OTHER;
    for (size_t i = 0; i < G_N_ELEMENTS(PROVIDER_METHODS); i++)
        if (g_str_equal(strchr(path + 1, '/') + 1, PROVIDER_METHODS[i].name))
            return PROVIDER_METHODS[i].method;
    return METHOD_OTHER;
}

char *plugin_method_path(Method method, int protocol)
{
    const char *schema = protocol == 5 ? "GetSchema" : "GetProviderSchema";
    return g_strdup_printf("/tfplugin%d.Provider/%s", protocol,
                           method == METHOD_SCHEMA ? schema : "GetResourceIdentitySchemas");
}
