#include "workers/job_wire.h"

#include "support/bounds.h"
#include "support/list.h"

static const char *const KIND_NAMES[] = {[JOB_APPLY] = "apply", [JOB_DESTROY] = "destroy", NULL};
static const char *const MODE_NAMES[] = {
    [MODE_RUN] = "run", [MODE_PREVIEW] = "preview", [MODE_DRIFT] = "drift", NULL};
static const char *const OUTCOME_NAMES[] = {
    [JOB_SUCCEEDED] = "succeeded", [JOB_FAILED] = "failed",
    [JOB_TIMED_OUT] = "timed_out", [JOB_STOPPED] = "stopped",
    [JOB_LOST] = "lost",           [JOB_NOT_STARTED] = "not_started",
    [JOB_LAPSED] = "lapsed",       NULL};

json_t *job_wire_decode(const char *text, const char *name, GError **error)
{
    const JsonLimits limits = {MAX_STATE_VALUES + MAX_JSON_VALUES, MAX_STATE_NESTING + MAX_NESTING};
    return json_decode_exactly(text, JSON_ALLOW_NUL, limits, name, error);
}

/* Returns the index in `names` of the text at `key`, or -1 if it is not among them. */
static int read_choice(const json_t *wire, const char *key, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (g_strcmp0(names[i], json_text(wire, key)) == 0)
            return i;
    return -1;
}

static void put_bytes(json_t *wire, const char *key, GBytes *bytes)
{
    g_autofree char *text =
        bytes ? g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    json_put_text(wire, key, text);
}

static GBytes *read_bytes(const json_t *wire, const char *key)
{
    gsize size = 0;
    guchar *data = json_text(wire, key) ? g_base64_decode(json_text(wire, key), &size) : NULL;
    return data ? g_bytes_new_take(data, size) : NULL;
}

static json_t *read_as(const json_t *wire, const char *key, json_type type)
{
    json_t *value = json_field(wire, key);
    return value && json_typeof(value) == type ? json_incref(value) : NULL;
}

json_t *job_to_wire(const Job *job, Bundle *template)
{
    json_t *wire =
        json_pack("{ss ss ss sO* sb sb sb ss so si}", "attempt_id", job->attempt_id, "kind",
                  KIND_NAMES[job->kind], "mode", MODE_NAMES[job->mode], "hooks", job->hooks,
                  "itemized", job->itemized, "member_owned", job_is_restricted(job), "encrypted",
                  job->encrypted != NULL, "template", bundle_digest(template), "secrets",
                  json_from_strings(job->secrets), "timeout", job->timeout);
    json_put_int(wire, "memory_limit_mib", job->memory_limit_mib);
    json_object_set(wire, "only", job->only);
    json_object_set(wire, "replace", job->replace);
    put_bytes(wire, "plan", job->plan);
    json_put_text(wire, "provider_lock", job->provider_lock);
    json_put_text(wire, "engine", job->engine);
    json_put_text(wire, "engine_version",
                  job->engine_match == MATCH_NOTHING ? NULL : job->engine_version);
    json_object_set_new(wire, "needs_version", json_boolean(job->engine_match == MATCH_VERSION));
    json_put_text(wire, "place", job->place);
    json_put_text(wire, "variables", job->variables);
    json_put_text(wire, "state", job->state);
    json_put_text(wire, "state_lock", job->state_lock);
    return wire;
}

Job *job_from_wire(const json_t *wire, GError **error)
{
    int kind = read_choice(wire, "kind", KIND_NAMES);
    int mode = read_choice(wire, "mode", MODE_NAMES);
    /* The attempt id and the digest become file names, so their form is checked. */
    bool named = g_uuid_string_is_valid(json_text_or(wire, "attempt_id", "")) &&
                 g_regex_match_simple("^[0-9a-f]{64}$", json_text_or(wire, "template", ""),
                                      G_REGEX_DOLLAR_ENDONLY, 0);
    if (kind < 0 || mode < 0 || !named || !json_text(wire, "variables"))
        return fail_null(error, ERR_INVALID, "the job is malformed");
    Job job = {
        .attempt_id = g_strdup(json_text(wire, "attempt_id")),
        .kind = kind,
        .mode = mode,
        .plan = read_bytes(wire, "plan"),
        .only = read_as(wire, "only", JSON_ARRAY),
        .replace = read_as(wire, "replace", JSON_ARRAY),
        .hooks = read_as(wire, "hooks", JSON_OBJECT),
        .itemized = json_flag(wire, "itemized"),
        .member_owned = json_flag(wire, "member_owned"),
        .provider_lock = g_strdup(json_text(wire, "provider_lock")),
        .engine = g_strdup(json_text(wire, "engine")),
        .engine_version = g_strdup(json_text(wire, "engine_version")),
        .engine_match = json_flag(wire, "needs_version") ? MATCH_VERSION : MATCH_PROGRAM,
        .place = g_strdup(json_text(wire, "place")),
        .variables = g_strdup(json_text(wire, "variables")),
        .encrypted = json_flag(wire, "encrypted") ? json_array() : NULL,
        .secrets = json_to_strings(json_field(wire, "secrets")),
        .state = g_strdup(json_text(wire, "state")),
        .state_lock = g_strdup(json_text(wire, "state_lock")),
        .timeout = (int)json_int(wire, "timeout"),
        .memory_limit_mib = (int)json_int(wire, "memory_limit_mib"),
    };
    return g_memdup2(&job, sizeof job);
}

json_t *tofu_settings_to_wire(const TofuSettings *settings)
{
    const SandboxSettings *sandbox = &settings->sandbox;
    json_t *wire =
        json_pack("{so si si sb so so so si}", "pass_env", json_from_strings(settings->pass_env),
                  "timeout", settings->timeout, "stop_grace", settings->stop_grace, "sandbox",
                  sandbox->enabled, "writable", json_from_strings(sandbox->writable), "readable",
                  json_from_strings(sandbox->readable), "hidden",
                  json_from_strings(sandbox->hidden), "opa_timeout", settings->opa.timeout);
    if (sandbox->isolated)
        json_object_set_new(wire, "isolation",
                            json_pack("{so so}", "deny", json_from_strings(sandbox->deny), "allow",
                                      json_from_strings(sandbox->allow)));
    json_object_set(wire, "engines", settings->engines);
    json_object_set_new(wire, "schema_cache", json_boolean(settings->schema_cache));
    json_put_text(wire, "binary", settings->binary);
    json_put_text(wire, "provider_mirror", settings->provider_mirror);
    json_put_text(wire, "opa_binary", settings->opa.binary);
    return wire;
}

TofuSettings *tofu_settings_from_wire(const json_t *wire)
{
    const json_t *isolation = json_field(wire, "isolation");
    TofuSettings settings = {
        .binary = g_strdup(json_text_or(wire, "binary", "tofu")),
        .provider_mirror = g_strdup(json_text(wire, "provider_mirror")),
        .pass_env = json_to_strings(json_field(wire, "pass_env")),
        .timeout = (int)json_int(wire, "timeout"),
        .stop_grace = (int)json_int(wire, "stop_grace"),
        .schema_cache = json_flag(wire, "schema_cache"),
        .sandbox = {!json_is_false(json_field(wire, "sandbox")),
                    json_to_strings(json_field(wire, "writable")),
                    json_to_strings(json_field(wire, "readable")),
                    json_to_strings(json_field(wire, "hidden")), isolation != NULL,
                    json_to_strings(json_field(isolation, "deny")),
                    json_to_strings(json_field(isolation, "allow"))},
        .opa = {g_strdup(json_text_or(wire, "opa_binary", "opa")),
                (int)json_int(wire, "opa_timeout")},
        .engines = read_as(wire, "engines", JSON_OBJECT),
    };
    return g_memdup2(&settings, sizeof settings);
}

void tofu_settings_free(TofuSettings *settings)
{
    g_free(settings->binary);
    json_decref(settings->engines);
    g_free(settings->provider_mirror);
    g_free(settings->opa.binary);
    g_ptr_array_unref(settings->pass_env);
    g_ptr_array_unref(settings->sandbox.writable);
    g_ptr_array_unref(settings->sandbox.readable);
    g_ptr_array_unref(settings->sandbox.hidden);
    g_ptr_array_unref(settings->sandbox.deny);
    g_ptr_array_unref(settings->sandbox.allow);
    g_free(settings);
}

json_t *job_keys_to_wire(const JobKeys *keys)
{
    /* A worker that knows nothing of "renew" finds the keys in "env", and keeps them. */
    return json_pack("{sO so sI ss*}", "env", keys->env, "secrets",
                     json_from_strings(keys->secrets), "expire_time", (json_int_t)keys->expire_time,
                     "renew", keys->renewable ? "aws" : NULL);
}

JobKeys *job_keys_from_wire(const json_t *wire)
{
    JobKeys keys = {json_object(), json_to_strings(json_field(wire, "secrets")),
                    json_int(wire, "expire_time"), g_strcmp0(json_text(wire, "renew"), "aws") == 0};
    JSON_EACH_FIELD (name, value, json_field(wire, "env"))
        json_put_text(keys.env, name, json_string_value(value));
    return g_memdup2(&keys, sizeof keys);
}

json_t *job_result_to_wire(const JobResult *result)
{
    const TfState *state = result->state;
    json_t *wire = json_pack("{ss sb sb sb si sO* sO* sO* sO* sO* sO*}", "outcome",
                             OUTCOME_NAMES[result->outcome], "touched", result->touched, "reshaped",
                             result->reshaped, "blocked", result->blocked, "patience",
                             result->patience, "events", result->events, "changes", result->changes,
                             "items", result->items, "warnings", result->warnings, "outputs",
                             state ? state->outputs : NULL, "hidden", state ? state->hidden : NULL);
    json_put_text(wire, "message", result->message);
    json_put_text(wire, "log", result->log);
    json_put_text(wire, "state", state ? state->text : NULL);
    put_bytes(wire, "plan", result->plan);
    return wire;
}

/* Keeps the outputs as the worker masked them, since only the worker knew every secret. */
static TfState *read_state(const json_t *wire, GError **error)
{
    if (!json_is_object(json_field(wire, "outputs")))
        return fail_null(error, ERR_INVALID, "the result has a state but no outputs");
    TfState *state = tfstate_parse(json_text(wire, "state"), error);
    if (!state)
        return NULL;
    json_decref(state->outputs);
    state->outputs = json_incref(json_field(wire, "outputs"));
    state->hidden = json_incref(json_field(wire, "hidden"));
    return state;
}

JobResult *job_result_from_wire(const json_t *wire, const char *attempt_id, GError **error)
{
    int outcome = read_choice(wire, "outcome", OUTCOME_NAMES);
    if (outcome < 0 || (outcome != JOB_NOT_STARTED && !json_text(wire, "message")))
        return fail_null(error, ERR_INVALID, "the result lacks a known outcome or a message");
    g_autoptr(JobResult) result = job_result_new(attempt_id, outcome, json_text(wire, "message"));
    result->touched = json_flag(wire, "touched");
    result->reshaped = json_flag(wire, "reshaped");
    result->blocked = json_flag(wire, "blocked");
    result->patience = (int)CLAMP(json_int(wire, "patience"), 0, MAX_DURATION_SECONDS);
    result->log = g_strdup(json_text(wire, "log"));
    result->events = read_as(wire, "events", JSON_ARRAY);
    result->changes = read_as(wire, "changes", JSON_ARRAY);
    result->items = read_as(wire, "items", JSON_ARRAY);
    result->warnings = read_as(wire, "warnings", JSON_ARRAY);
    result->plan = read_bytes(wire, "plan");
    if (json_text(wire, "state") && !(result->state = read_state(wire, error)))
        return NULL;
    return g_steal_pointer(&result);
}
