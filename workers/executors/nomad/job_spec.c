#include "workers/executors/nomad/job_spec.h"

#include "support/embedded.h"

#define DIGEST_KEY "stackfan_spec"

enum {
    DIRECTORY_ARGUMENT = 1,
    SECONDS_TO_DELIVER = 60
};

extern const EmbeddedFile NOMAD_FILES[];

static void fill_task(json_t *task, const NomadSettings *settings, int stop_grace)
{
    json_t *config = json_field(task, "Config");
    json_put_text(config, "command", settings->command);
    if (settings->directory)
        json_array_set_new(json_field(config, "args"), DIRECTORY_ARGUMENT,
                           json_string(settings->directory));
    json_put_text(task, "User", settings->user);
    json_object_update(json_field(task, "Env"), settings->env);
    if (settings->cpu)
        json_put_int(json_field(task, "Resources"), "CPU", settings->cpu);
    if (settings->memory_mib)
        json_put_int(json_field(task, "Resources"), "MemoryMB", settings->memory_mib);
    json_put_int(task, "KillTimeout",
                 (gint64)(stop_grace + SECONDS_TO_DELIVER) * G_USEC_PER_SEC * 1000);
}

json_t *job_spec_new(const NomadSettings *settings, int stop_grace)
{
    json_t *spec = json_loads(NOMAD_FILES[0].text, 0, NULL);
    json_t *job = json_field(spec, "Job");
    json_put_text(job, "ID", settings->job);
    json_put_text(job, "NodePool", settings->node_pool);
    if (settings->datacenters->len)
        json_object_set_new(job, "Datacenters", json_from_strings(settings->datacenters));
    const json_t *group = json_array_get(json_field(job, "TaskGroups"), 0);
    fill_task(json_array_get(json_field(group, "Tasks"), 0), settings, stop_grace);
    g_autofree char *text = json_encode(job, JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    json_object_set_new(job, "Meta", json_pack("{ss}", DIGEST_KEY, digest));
    return spec;
}

bool job_spec_supersedes(const json_t *spec, const json_t *registered)
{
    const char *theirs = json_text(json_field(registered, "Meta"), DIGEST_KEY);
    return theirs &&
           !g_str_equal(theirs, json_text(json_field(json_field(spec, "Job"), "Meta"), DIGEST_KEY));
}
