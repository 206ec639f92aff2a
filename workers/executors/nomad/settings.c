#include "workers/executors/nomad/settings.h"

#include "support/list.h"

NomadSettings nomad_settings_defaults(void)
{
    return (NomadSettings){.job = g_strdup("stackfan-worker"),
                           .datacenters = strings_new(),
                           .max_jobs = 100,
                           .lease = 120,
                           .env = json_object()};
}

void nomad_settings_clear(NomadSettings *settings)
{
    char *texts[] = {settings->address,   settings->token_env,        settings->token_file,
                     settings->ca_file,   settings->certificate_file, settings->key_file,
                     settings->region,    settings->namespace,        settings->job,
                     settings->node_pool, settings->server_url,       settings->server_ca_file,
                     settings->command,   settings->directory,        settings->user};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(settings->datacenters);
    json_decref(settings->env);
}
