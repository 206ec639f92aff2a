#include "workers/executors/tofu/settings.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/process.h"
#include "workers/sandbox/sandbox.h"

bool tofu_choose_engine(TofuSettings *settings, const char *name, GError **error)
{
    if (!name)
        return true;
    const char *binary = json_text(settings->engines, name);
    if (binary) {
        settings->binary = (char *)binary;
        return true;
    }
    g_autoptr(GString) known = g_string_new(DEFAULT_ENGINE);
    JSON_EACH_FIELD (other, path, settings->engines)
        g_string_append_printf(known, ", %s", other);
    return fail(error, ERR_INVALID,
                "unknown engine '%s'; add it to tofu.engines in config.yaml, or choose one of: %s",
                name, known->str);
}

char *tofu_find_binary(const TofuSettings *settings, GError **error)
{
    g_autofree char *path = g_find_program_in_path(settings->binary);
    if (!path)
        return fail_null(
            error, ERR_INVALID,
            "cannot find the program '%s'; install OpenTofu, or name it in "
            "STACKFAN_TOFU or as tofu.binary in config.yaml (a named engine is in tofu.engines)",
            settings->binary);
    return g_canonicalize_filename(path, NULL);
}

char *tofu_version(const TofuSettings *settings, int cancel_fd, GError **error)
{
    enum {
        TIMEOUT_SECONDS = 60
    };
    g_autofree char *binary = tofu_find_binary(settings, error);
    if (!binary)
        return NULL;
    static const char *const nothing[] = {NULL};
    SandboxRun run = {nothing, nothing, "/", .offline = true};
    g_auto(GStrv) argv = sandbox_command(&settings->sandbox, &run,
                                         (const char *const[]){binary, "version", NULL}, error);
    if (!argv)
        return NULL;
    g_auto(GStrv) env = tofu_environment(settings, "/nonexistent", "/dev/null", "/nonexistent");
    int status = 0;
    g_autofree char *text =
        process_run(&(Command){argv[0], (const char *const *)argv, env, "/"},
                    (ProcessLimits){TIMEOUT_SECONDS, MIB(1), cancel_fd}, &status, NULL, error);
    if (text && status != 0)
        return fail_null(error, ERR_INVALID, "'%s version' failed: %.1000s", binary,
                         g_strstrip(text));
    return g_steal_pointer(&text);
}

static char **pass(char **env, const char *name)
{
    const char *value = g_getenv(name);
    return value ? g_environ_setenv(env, name, value, TRUE) : env;
}

char *tofu_settings_digest(const TofuSettings *settings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s", settings->binary,
                    settings->provider_mirror ? settings->provider_mirror : "");
    JSON_EACH_FIELD (name, binary, settings->engines)
        g_string_append_printf(text, "\nengine %s %s", name, json_string_value(binary));
    FOR_EACH (const char, name, settings->pass_env)
        if (g_getenv(name))
            g_string_append_printf(text, "\n%s=%s", name, g_getenv(name));
    FOR_EACH (const char, path, settings->sandbox.writable)
        g_string_append_printf(text, "\nwritable %s", path);
    FOR_EACH (const char, path, settings->sandbox.readable)
        g_string_append_printf(text, "\nreadable %s", path);
    if (settings->sandbox.isolated) {
        g_autofree char *deny = strings_join(settings->sandbox.deny, " ");
        g_autofree char *allow = strings_join(settings->sandbox.allow, " ");
        g_string_append_printf(text, "\nisolated\ndeny %s\nallow %s", deny, allow);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

char **tofu_environment(const TofuSettings *settings, const char *home, const char *cli_config,
                        const char *data_dir)
{
    static const char *const allowed[] = {"PATH", "LANG",          "LC_ALL",
                                          "TZ",   "SSL_CERT_FILE", "SSL_CERT_DIR"};
    const char *const fixed[][2] = {
        {"HOME", home},
        {"TF_CLI_CONFIG_FILE", cli_config},
        {"TF_DATA_DIR", data_dir},
        {"TF_IN_AUTOMATION", "1"},
        {"CHECKPOINT_DISABLE", "1"},
        /* Making TLS certificates takes half a small job's time. The sockets are in a private
           TMPDIR. */
        {"TF_DISABLE_PLUGIN_TLS", "1"},
    };
    /* Short-lived Go programs spend much of their time collecting garbage. */
    char **env = g_environ_setenv(NULL, "GOGC", "400", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
        env = pass(env, allowed[i]);
    FOR_EACH (const char, name, settings->pass_env)
        env = pass(env, name);
    /* Providers otherwise write hundreds of trace lines, which tofu parses only to drop them. */
    if (!g_environ_getenv(env, "TF_LOG") && !g_environ_getenv(env, "TF_LOG_PROVIDER"))
        env = g_environ_setenv(env, "TF_LOG_SDK", "off", FALSE);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        env = g_environ_setenv(env, fixed[i][0], fixed[i][1], TRUE);
    return env;
}

GPtrArray *tofu_member_pass_env(const TofuSettings *settings)
{
    GPtrArray *names = strings_new();
    FOR_EACH (const char, name, settings->pass_env)
        if (g_regex_match_simple("^(https?|no)_proxy$", name, G_REGEX_CASELESS, 0))
            strings_add(names, name);
    return names;
}
