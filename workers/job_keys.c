#include "workers/job_keys.h"

#include "accounts/huawei/protocol.h"
#include "support/clock.h"
#include "support/list.h"
#include "workers/decryption.h"

/* Errs towards yes, which costs the provider only two calls to IAM. */
static bool has_provider_block(const Bundle *template)
{
    g_autoptr(GRegex) hcl =
        g_regex_new("\\bprovider\\s*\"?[\\w-]+\"?\\s*\\{", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) json = g_regex_new("\"provider\"\\s*:\\s*[\\[{]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) files = bundle_files(template);
    FOR_EACH (const BundleFile, file, files) {
        bool is_hcl = g_str_has_suffix(file->path, ".tf") || g_str_has_suffix(file->path, ".tofu");
        bool is_json =
            g_str_has_suffix(file->path, ".tf.json") || g_str_has_suffix(file->path, ".tofu.json");
        gsize size = 0;
        const char *text = g_bytes_get_data(file->content, &size);
        if (size > 0 && (is_hcl || is_json) &&
            g_regex_match_full(is_hcl ? hcl : json, text, (gssize)size, 0, 0, NULL, NULL))
            return true;
    }
    return false;
}

/* Huawei's provider gives these ids to every block, even one for another region or account. Without
   them it looks up each block's own. What a credentials command prints is the operator's choice. */
static void drop_default_ids(json_t *env, const Cloud *cloud, const Job *job)
{
    if (cloud->settings->credentials.kind != SOURCE_HUAWEI || !job->template ||
        !has_provider_block(job->template))
        return;
    json_object_del(env, HW_PROJECT_ID);
    json_object_del(env, HW_DOMAIN_ID);
}

/* A guest's job has no pass_env, but for what the operator has found harmless. */
static void add_plan_env(json_t *env, const Cloud *cloud, const Job *job)
{
    if (!job_is_guests(job) || job->member_owned)
        return;
    FOR_EACH (const char, name, cloud->settings->credentials.plan_env)
        if (!json_field(env, name))
            json_put_text(env, name, g_getenv(name));
}

JobKeys *job_keys_fetch(Cloud *cloud, const Job *job, bool (*gave_up)(void *data), void *data,
                        GError **error)
{
    /* The settings may have changed since the review was asked for. */
    if (job_is_guests(job) && !cloud_check_guests(cloud, error)) {
        g_prefix_error(error, "The review's requester may not deploy, and now ");
        return NULL;
    }
    g_autoptr(Credentials) credentials = NULL;
    if (cloud->keys && job->target) {
        KeyRequest request = cloud_complete_request(cloud, job->target);
        g_autoptr(Promise) promise = keyring_ask(cloud->keys, &request);
        credentials = promise_wait(promise, gave_up, data, error);
        if (!credentials)
            return NULL;
    }
    g_autoptr(JobKeys) keys = g_new(JobKeys, 1);
    *keys = (JobKeys){.secrets = credentials ? strings_copy(credentials->secrets) : strings_new(),
                      .expire_time = credentials ? credentials->expire_time : 0};
    keys->renewable = keys->expire_time && credentials && credentials->renewable;
    /* Other threads may be reading the job, so the clear values go to the keys' own list. */
    Job opened = *job;
    opened.secrets = keys->secrets;
    keys->env = decryption_open_values(&opened, cloud, credentials, gave_up, data, error);
    if (!keys->env)
        return NULL;
    json_object_update(keys->env, credentials ? credentials->env : NULL);
    if (credentials)
        drop_default_ids(keys->env, cloud, job);
    add_plan_env(keys->env, cloud, job);
    return g_steal_pointer(&keys);
}

JobKeys *job_keys_renew(Cloud *cloud, const Job *job, bool (*gave_up)(void *data), void *data,
                        GError **error)
{
    KeyRequest target = job->target ? *job->target : (KeyRequest){0};
    target.not_before = now_ms();
    Job again = *job;
    again.target = job->target ? &target : NULL;
    return job_keys_fetch(cloud, &again, gave_up, data, error);
}

void job_keys_free(JobKeys *keys)
{
    json_decref(keys->env);
    g_ptr_array_unref(keys->secrets);
    g_free(keys);
}
