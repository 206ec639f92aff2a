#include "workers/decryption.h"

#include "accounts/huawei/kms.h"
#include "support/secrets.h"

json_t *decryption_open_values(const Job *job, const Cloud *cloud, Credentials *credentials,
                               bool (*gave_up)(void *data), void *data, GError **error)
{
    g_autoptr(json_t) env = json_object();
    JSON_EACH (envelope, job->encrypted) {
        const char *name = json_text(envelope, "name");
        g_autoptr(Promise) promise =
            credentials ? kms_decrypt(cloud, credentials, job->target->region, envelope) : NULL;
        g_autofree char *clear =
            promise ? promise_wait(promise, gave_up, data, error)
                    : fail_null(error, ERR_INVALID,
                                "KMS needs the account's keys; add 'credentials' to config.yaml");
        if (!clear) {
            bool plans =
                credentials && job->mode != MODE_RUN && cloud->settings->credentials.plan_agency;
            g_prefix_error(error, "cannot decrypt the value of '%s'%s: ", name,
                           plans ? " with the keys of credentials.plan_agency" : "");
            return NULL;
        }
        secrets_add_text(job->secrets, clear);
        g_autofree char *variable = g_strconcat("TF_VAR_", name, NULL);
        json_put_text(env, variable, clear);
    }
    return g_steal_pointer(&env);
}
