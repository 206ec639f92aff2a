#include "cli/project.h"

#include "model/targets.h"
#include "support/bundle.h"
#include "support/list.h"
#include "support/text.h"

char *project_path(Cli *cli, const char *collection, GError **error)
{
    g_autoptr(GPtrArray) regions = arguments_list(cli->arguments, FLAG_REGION, error);
    if (!regions)
        return NULL;
    if (regions->len != 1)
        return fail_null(error, ERR_INVALID, "name one region, with --region");
    if (cli->identity)
        return fail_null(error, ERR_INVALID,
                         "this works in the caller's own account; drop --call-identity");
    if (!region_check_name(regions->pdata[0], error))
        return NULL;
    g_autoptr(json_t) query = json_pack("{ss}", "name", regions->pdata[0]);
    g_autoptr(json_t) answer = cli_call(cli, "GET", "/v3/projects", query, error);
    return answer ? g_strconcat("/v1/",
                                json_text(json_array_get(json_field(answer, "projects"), 0), "id"),
                                "/", collection, NULL)
                  : NULL;
}

char *path_below(const char *path, const char *name, const char *rest)
{
    g_autofree char *escaped = name ? g_uri_escape_string(name, NULL, FALSE) : NULL;
    return g_strconcat(path, name ? "/" : "", name ? escaped : "", rest, NULL);
}

char *stackfan_path_for(const char *path)
{
    return g_strconcat("/stackfan", path, NULL);
}

bool project_pull_files(Cli *cli, const char *rfs_path, GError **error)
{
    const char *directory = arguments_value(cli->arguments, FLAG_OUTPUT);
    if (directory && g_file_test(directory, G_FILE_TEST_EXISTS))
        return fail(error, ERR_INVALID, "%s exists already; name a new directory", directory);
    g_autofree char *path = stackfan_path_for(rfs_path);
    g_autoptr(json_t) answer = cli_call(cli, "GET", path, NULL, error);
    g_autoptr(Bundle) bundle = answer ? bundle_from_json(json_field(answer, "files"), error) : NULL;
    if (!bundle || (directory && !bundle_write(bundle, directory, error)))
        return false;
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    if (cli_print_json(cli, NULL, answer))
        return true;
    if (directory) {
        print(stdout, "Wrote %u file%s to %s.\n", files->len, text_plural(files->len), directory);
        return true;
    }
    if (files->len != 1)
        return fail(error, ERR_INVALID, "it has %u files; name a directory for them, with --output",
                    files->len);
    const BundleFile *only = files->pdata[0];
    g_autofree char *text = text_decode(only->content, only->path, error);
    /* Write the file unchanged, except to a terminal, where control characters are unsafe. */
    if (text && print_is_terminal(stdout))
        print(stdout, "%s", text);
    else if (text)
        (void)fputs(text, stdout);
    return text != NULL;
}
