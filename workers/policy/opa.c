#include "workers/policy/opa.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/lock.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/sandbox/sandbox.h"

#define POLICY_DIR "policy"
#define CAPABILITIES_FILE "capabilities.json"
#define INPUT_FILE "input.json"

typedef struct {
    const Opa *opa;
    char *binary;
    TempDir *directory;
    bool is_legacy;
} Session;

static void session_clear(Session *session)
{
    g_free(session->binary);
    g_clear_pointer(&session->directory, temp_dir_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Runs OPA and returns its stdout. Fails as ERR_TEMPLATE if OPA exits with an error. */
static char *run(const Session *session, const char *const *arguments, GError **error)
{
    g_autofree char *memory = g_strdup_printf("--data=%zu", MAX_HOOK_MEMORY_BYTES);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/usr/bin/prlimit", memory, "--", session->binary, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    if (session->is_legacy)
        g_strv_builder_add(builder, "--v0-compatible");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const char *const readable[] = {session->directory, session->binary, NULL};
    const char *const nothing[] = {NULL};
    SandboxRun confined = {readable, nothing, session->directory, .only_offline = true};
    g_auto(GStrv) argv =
        sandbox_command(session->opa->sandbox, &confined, (const char *const *)words, error);
    if (!argv)
        return NULL;
    Command command = {argv[0], (const char *const *)argv, (char **)nothing, session->directory};
    ProcessLimits limits = {session->opa->settings->timeout, MAX_HOOK_OUTPUT_BYTES,
                            session->opa->cancel_fd};
    int status = 0;
    g_autofree char *errors = NULL;
    g_autofree char *text = process_run(&command, limits, &status, &errors, error);
    if (!text || status == 0)
        return g_steal_pointer(&text);
    g_autoptr(json_t) report = json_loads(text, 0, NULL);
    const char *message = json_text(json_array_get(json_field(report, "errors"), 0), "message");
    return fail_null(error, ERR_TEMPLATE, "%.2000s",
                     message ? message : g_strstrip(*errors ? errors : text));
}

static char *confined_capabilities(const Session *session, GError **error)
{
    static const char *const asking[] = {"capabilities", "--current", NULL};
    /* The two schema built-ins are forbidden because they can follow a schema's references. */
    static const char *const forbidden[] = {"http.send",          "net.lookup_ip_addr",
                                            "opa.runtime",        "json.match_schema",
                                            "json.verify_schema", NULL};
    g_autofree char *text = run(session, asking, error);
    g_autoptr(json_t) capabilities =
        text ? json_decode(text, 0, "OPA's capabilities", error) : NULL;
    if (!capabilities)
        return NULL;
    json_t *allowed = json_array();
    JSON_EACH (builtin, json_field(capabilities, "builtins"))
        if (!g_strv_contains(forbidden, json_text_or(builtin, "name", "")))
            json_array_append(allowed, builtin);
    json_object_update_new(capabilities, json_pack("{so s[]}", "builtins", allowed, "allow_net"));
    return json_encode(capabilities, JSON_COMPACT);
}

/* The capabilities are cached for each Rego syntax, since a process uses only one OPA binary. */
static bool write_capabilities(const Session *session, GError **error)
{
    static GMutex lock;
    static char *known[2];
    LOCK_BLOCK(&lock);
    char **text = &known[session->is_legacy];
    if (!*text)
        *text = confined_capabilities(session, error);
    return *text && files_write(session->directory, CAPABILITIES_FILE, *text, error);
}

static bool session_open(Session *session, const Bundle *policy, GError **error)
{
    const char *name = session->opa->settings->binary;
    g_autofree char *found = g_find_program_in_path(name);
    if (!found)
        return fail(error, ERR_INVALID,
                    "cannot find the program '%s'; install Open Policy Agent, or name it in "
                    "STACKFAN_OPA or as opa.binary in config.yaml",
                    name);
    session->binary = g_canonicalize_filename(found, NULL);
    session->directory = temp_dir_new(session->opa->parent, "stackfan-hook", error);
    g_autofree char *path = session->directory ? path_join(session->directory, POLICY_DIR) : NULL;
    return path && bundle_write(policy, path, error) && write_capabilities(session, error);
}

static bool compiles(const Opa *opa, const Bundle *policy, bool is_legacy, GError **error)
{
    static const char *const checking[] = {"check", "--capabilities", CAPABILITIES_FILE, POLICY_DIR,
                                           NULL};
    g_auto(Session) session = {opa, .is_legacy = is_legacy};
    g_autofree char *text =
        session_open(&session, policy, error) ? run(&session, checking, error) : NULL;
    return text != NULL;
}

bool opa_check(const Opa *opa, const Bundle *policy, bool *is_legacy, GError **error)
{
    g_autoptr(GError) problem = NULL;
    *is_legacy = !compiles(opa, policy, false, &problem);
    bool objects = problem && error_kind(problem) == ERR_TEMPLATE;
    if (!problem || (objects && compiles(opa, policy, true, NULL)))
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&problem), "%s",
                               objects ? "the policy does not compile: " : "");
    return false;
}

json_t *opa_evaluate(const Opa *opa, const Bundle *policy, bool is_legacy, const char *input,
                     GError **error)
{
    static const char *const evaluating[] = {"eval",
                                             "--capabilities",
                                             CAPABILITIES_FILE,
                                             "--data",
                                             POLICY_DIR,
                                             "--input",
                                             INPUT_FILE,
                                             "--strict-builtin-errors",
                                             "--format",
                                             "json",
                                             "data.policy.hook_result",
                                             NULL};
    g_auto(Session) session = {opa, .is_legacy = is_legacy};
    g_autofree char *text = session_open(&session, policy, error) &&
                                    files_write(session.directory, INPUT_FILE, input, error)
                                ? run(&session, evaluating, error)
                                : NULL;
    g_autoptr(json_t) answer =
        text ? json_decode(text, JSON_DECODE_INT_AS_REAL, "OPA's answer", error) : NULL;
    const json_t *expressions =
        json_field(json_array_get(json_field(answer, "result"), 0), "expressions");
    if (!answer || !expressions)
        return answer ? json_null() : NULL;
    json_t *value = json_field(json_array_get(expressions, 0), "value");
    return value ? json_incref(value) : json_object();
}
