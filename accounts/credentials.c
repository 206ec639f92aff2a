#include "accounts/credentials.h"

#include "support/clock.h"
#include "support/list.h"

#include <string.h>

KeyRequest *key_request_copy(const KeyRequest *request)
{
    KeyRequest copy = {g_strdup(request->account_id),
                       g_strdup(request->region),
                       g_strdup(request->agency),
                       g_strdup(request->administration_account_id),
                       g_strdup(request->administration_agency),
                       g_strdup(request->operation_id),
                       g_strdup(request->requester),
                       request->min_seconds,
                       request->not_before,
                       request->use};
    return g_memdup2(&copy, sizeof copy);
}

void key_request_free(KeyRequest *request)
{
    g_free(request->account_id);
    g_free(request->region);
    g_free(request->agency);
    g_free(request->administration_account_id);
    g_free(request->administration_agency);
    g_free(request->operation_id);
    g_free(request->requester);
    g_free(request);
}

/* Whether a value is not secret. Masking it would hide ordinary words, and outputs with them. */
static bool is_plain(const char *name, const char *value, const KeyRequest *request)
{
    bool is_url = g_str_has_prefix(value, "http://") || g_str_has_prefix(value, "https://");
    return g_strcmp0(value, request->account_id) == 0 || g_strcmp0(value, request->region) == 0 ||
           g_ascii_strcasecmp(value, "true") == 0 || g_ascii_strcasecmp(value, "false") == 0 ||
           (is_url && !strpbrk(value, "@?")) || g_str_has_suffix(name, "REGION") ||
           g_str_has_suffix(name, "_NAME") || g_str_has_suffix(name, "_FILE") ||
           g_str_equal(name, "OS_CACERT") || g_str_equal(name, "AWS_CA_BUNDLE") ||
           (g_str_has_suffix(name, "_ID") && !g_str_has_suffix(name, "KEY_ID") &&
            !g_str_has_suffix(name, "SECRET_ID"));
}

Credentials *credentials_new(json_t *env, gint64 expire_time, const KeyRequest *request,
                             GError **error)
{
    g_autoptr(Credentials) credentials = g_atomic_rc_box_new(Credentials);
    *credentials = (Credentials){env, strings_new(), now_ms(), .expire_time = expire_time};
    if (json_object_size(env) == 0)
        return fail_null(error, ERR_INVALID, "the keys are empty");
    JSON_EACH_FIELD (name, value, env) {
        const char *text = json_string_value(value);
        if (!text || !text[strspn(text, " \t\r\n")])
            return fail_null(error, ERR_INVALID, "%s is %s", name, text ? "empty" : "not text");
        if (!is_plain(name, text, request))
            strings_add(credentials->secrets, text);
    }
    if (!credentials_last(credentials, 0))
        return fail_null(error, ERR_INVALID,
                         "the keys have already expired; check this machine's clock");
    return g_steal_pointer(&credentials);
}

Credentials *credentials_ref(Credentials *credentials)
{
    return g_atomic_rc_box_acquire(credentials);
}

static void credentials_clear(Credentials *credentials)
{
    json_decref(credentials->env);
    g_ptr_array_unref(credentials->secrets);
}

void credentials_unref(Credentials *credentials)
{
    g_atomic_rc_box_release_full(credentials, (GDestroyNotify)credentials_clear);
}

bool credentials_last(const Credentials *credentials, int seconds)
{
    return !credentials->refused && (!credentials->expire_time ||
                                     credentials->expire_time > now_ms() + (gint64)seconds * 1000);
}

bool credentials_check_account(const KeyRequest *request, const char *actual_id, GError **error)
{
    return g_strcmp0(actual_id, request->account_id) == 0 ||
           fail(error, ERR_INVALID,
                "the keys are for the wrong account: %.80s, not %s. They were not used",
                actual_id ? actual_id : "none that is named", request->account_id);
}
