#include "accounts/aws/key_search.h"

#include "accounts/aws/machine_keys.h"
#include "accounts/aws/protocol.h"
#include "accounts/source_command.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/text.h"

#define WEB_TOKEN_FILE "AWS_WEB_IDENTITY_TOKEN_FILE"

void found_keys_clear(FoundKeys *found)
{
    json_decref(found->env);
    json_decref(found->web_identity);
}

bool aws_take_keys(const json_t *document, const char *token_field, FoundKeys *found,
                   GError **error)
{
    if (!json_text(document, "AccessKeyId") || !json_text(document, "SecretAccessKey"))
        return fail(error, ERR_INVALID, "it gave no AccessKeyId and SecretAccessKey");
    found->expire_time = clock_parse(json_text(document, "Expiration"));
    if (json_field(document, "Expiration") && !found->expire_time)
        return fail(error, ERR_INVALID,
                    "its Expiration is not a time such as 2026-01-02T03:04:05Z");
    found->env = aws_keys_environment(document, token_field, false);
    return true;
}

static bool from_process(const SourceCommand *process, int cancel_fd, FoundKeys *found,
                         GError **error)
{
    found->origin = "aws.credential_process";
    g_autofree char *program = g_find_program_in_path(process->argv->pdata[0]);
    if (!program)
        return fail(error, ERR_INVALID, "'%s' is missing or not executable",
                    (char *)process->argv->pdata[0]);
    g_autofree char *text =
        source_command_run(process, NULL, MAX_CREDENTIALS_BYTES, cancel_fd, error);
    /* Its exit codes do not mean what a credentials command's do. */
    if (!text)
        return fail_as(error, ERR_INVALID);
    g_autoptr(json_t) document = json_decode(text, 0, "stdout", error);
    if (document && json_int(document, "Version") != 1)
        return fail(
            error, ERR_INVALID,
            "it must print {\"Version\": 1, \"AccessKeyId\": ..., \"SecretAccessKey\": ...}");
    return document && aws_take_keys(document, "SessionToken", found, error);
}

static bool from_environment(FoundKeys *found, GError **error)
{
    static const char *const names[] = {AWS_KEY_ID_VARIABLE, AWS_SECRET_VARIABLE,
                                        AWS_TOKEN_VARIABLE};
    found->origin = "the environment";
    if (!aws_variable(AWS_KEY_ID_VARIABLE) || !aws_variable(AWS_SECRET_VARIABLE))
        return fail(error, ERR_INVALID,
                    "set both " AWS_KEY_ID_VARIABLE " and " AWS_SECRET_VARIABLE ", or neither");
    found->env = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_put_text(found->env, names[i], aws_variable(names[i]));
    return true;
}

static bool from_web_identity(FoundKeys *found, GError **error)
{
    found->origin = "the web identity file";
    if (!aws_variable("AWS_ROLE_ARN"))
        return fail(error, ERR_INVALID, WEB_TOKEN_FILE " needs AWS_ROLE_ARN too");
    g_autofree char *token =
        text_read_file(aws_variable(WEB_TOKEN_FILE), MAX_CREDENTIALS_BYTES, error);
    if (!token)
        return false;
    if (!*g_strstrip(token))
        return fail(error, ERR_INVALID, "%s is empty", aws_variable(WEB_TOKEN_FILE));
    found->web_identity = json_object();
    json_put_text(found->web_identity, "RoleArn", aws_variable("AWS_ROLE_ARN"));
    json_put_text(found->web_identity, "RoleSessionName",
                  text_or(aws_variable("AWS_ROLE_SESSION_NAME"), "stackfan"));
    json_put_text(found->web_identity, "WebIdentityToken", token);
    return true;
}

static bool fail_for_profile(const char *profile, GError **error)
{
    g_autofree char *quoted = json_quote(profile);
    return fail(
        error, ERR_INVALID,
        "Stackfan does not read AWS's profiles itself. To use the profile '%s', with SSO or "
        "without, add this to config.yaml; it needs version 2 of the AWS CLI:\n"
        "aws: {credential_process: [aws, configure, export-credentials, --profile, %s]}",
        profile, quoted);
}

static char *shared_file(const char *variable, const char *name)
{
    return aws_variable(variable) ? g_canonicalize_filename(aws_variable(variable), NULL)
                                  : path_join(g_get_home_dir(), ".aws", name);
}

static bool has_profiles(void)
{
    g_autofree char *config = shared_file("AWS_CONFIG_FILE", "config");
    g_autofree char *credentials = shared_file("AWS_SHARED_CREDENTIALS_FILE", "credentials");
    return g_file_test(config, G_FILE_TEST_IS_REGULAR) ||
           g_file_test(credentials, G_FILE_TEST_IS_REGULAR);
}

static bool from_instance(FoundKeys *found, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) document = aws_instance_keys(&problem);
    if (document) {
        found->origin = "the instance's role";
        return aws_take_keys(document, "Token", found, error);
    }
    if (has_profiles() && error_kind(problem) != ERR_THROTTLED) {
        fail_for_profile("default", error);
        g_prefix_error(error, "there is no instance role (%s), and ", problem->message);
        return false;
    }
    return fail(error, error_kind(problem),
                "Stackfan has no keys for AWS; set " AWS_KEY_ID_VARIABLE " and " AWS_SECRET_VARIABLE
                ", or aws.credential_process in config.yaml. It found no web identity file, no "
                "container role, and no instance role (%s)",
                problem->message);
}

static const char *named_profile(void)
{
    return text_or(aws_variable("AWS_PROFILE"), aws_variable("AWS_DEFAULT_PROFILE"));
}

static bool environment_has_keys(void)
{
    return aws_variable(AWS_KEY_ID_VARIABLE) || aws_variable(AWS_SECRET_VARIABLE);
}

bool aws_keys_are_instances(const AwsSettings *settings)
{
    return settings->process.argv->len == 0 && !environment_has_keys() && !named_profile() &&
           !aws_variable(WEB_TOKEN_FILE) && !aws_container_is_named();
}

bool aws_search_keys(const AwsSettings *settings, int cancel_fd, FoundKeys *found, GError **error)
{
    if (aws_keys_are_instances(settings))
        return from_instance(found, error);
    if (settings->process.argv->len > 0)
        return from_process(&settings->process, cancel_fd, found, error);
    if (environment_has_keys())
        return from_environment(found, error);
    if (named_profile())
        return fail_for_profile(named_profile(), error);
    if (aws_variable(WEB_TOKEN_FILE))
        return from_web_identity(found, error);
    found->origin = "the container's role";
    g_autoptr(json_t) document = aws_container_keys(error);
    return document && aws_take_keys(document, "Token", found, error);
}

void aws_add_key_paths(GPtrArray *paths)
{
    static const char *const names[] = {WEB_TOKEN_FILE, AWS_CONTAINER_TOKEN_FILE_VARIABLE,
                                        "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"};
    g_ptr_array_add(paths, path_join(g_get_home_dir(), ".aws"));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (aws_variable(names[i]) && g_file_test(aws_variable(names[i]), G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_canonicalize_filename(aws_variable(names[i]), NULL));
}
