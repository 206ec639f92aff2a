#include "cli/commands/commands.h"

#include "cli/consent.h"
#include "cli/options/request.h"
#include "cli/output/table.h"
#include "cli/project.h"
#include "cli/templates.h"
#include "service/catalog/kinds.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/text.h"
#include "template/source.h"
#include "template/zip.h"

static const CatalogKind *kind_of(const Cli *cli)
{
    return catalog_kind(cli->arguments->words->pdata[0]);
}

static bool is_kind(const Cli *cli, const char *name)
{
    return kind_of(cli) == catalog_kind(name);
}

/* Returns the path of the item `name`, or of the whole collection if `name` is NULL. */
static char *route(Cli *cli, const char *name, const char *rest, GError **error)
{
    g_autofree char *all = kind_of(cli)->is_regional
                               ? project_path(cli, "templates", error)
                               : g_strconcat("/v1/private-", kind_of(cli)->name, "s", NULL);
    return all ? path_below(all, name, rest) : NULL;
}

static Bundle *single_file(const char *path, const char *name, size_t limit, GError **error)
{
    g_autoptr(GBytes) content = files_read(path, limit, error);
    g_autoptr(Bundle) files = bundle_new();
    return content && bundle_add(files, name, content, true, error) ? g_steal_pointer(&files)
                                                                    : NULL;
}

/* `path` is a provider's zip, or its bare program, which is zipped here. */
static bool add_archive(const Cli *cli, const char *path, json_t *body, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autofree char *name = g_strconcat("terraform-provider-", cli->set_name, NULL);
    bool is_zip = g_str_has_suffix(lower, ".zip");
    g_autoptr(Bundle) program = is_zip ? NULL : single_file(path, name, MAX_TEMPLATE_BYTES, error);
    g_autoptr(GBytes) zip = is_zip    ? files_read(path, MAX_PROVIDER_ARCHIVE_BYTES, error)
                            : program ? zip_write(program)
                                      : NULL;
    g_autofree char *encoded =
        zip ? g_base64_encode(g_bytes_get_data(zip, NULL), g_bytes_get_size(zip)) : NULL;
    json_put_text(body, "archive_base64", encoded);
    return zip != NULL;
}

static Bundle *read_module(Cli *cli, const char *path, GError **error)
{
    g_autoptr(TemplateReader) reader = template_reader_new(cli);
    return template_reader_read(reader, &(WantedTemplate){.given = path}, error);
}

static bool add_content(Cli *cli, json_t *body, GError **error)
{
    const char *path = arguments_value(cli->arguments, FLAG_FROM);
    json_put_text(body, "function_graph_urn", arguments_value(cli->arguments, FLAG_FUNCTION_URN));
    if (is_kind(cli, "template"))
        return request_add_template(cli, NULL, body, error) &&
               (json_field(body, "template_files") ||
                fail(error, ERR_INVALID, "name the template's file or directory, with --template"));
    if (!path)
        return cli_has(cli, FLAG_FUNCTION_URN) ||
               fail(error, ERR_INVALID, "name the version's content, with --from");
    if (is_kind(cli, "provider"))
        return add_archive(cli, path, body, error);
    bool is_policy = is_kind(cli, "hook") && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                     !g_str_has_suffix(path, ".zip");
    g_autoptr(Bundle) files = is_policy
                                  ? single_file(path, "policy.rego", MAX_RFS_FILE_BYTES, error)
                              : is_kind(cli, "module") ? read_module(cli, path, error)
                                                       : source_read(path, error);
    return files && json_object_set_new(body, "files", bundle_to_json(files)) == 0;
}

static bool add_settings(const Cli *cli, json_t *body, GError **error)
{
    static const char *const targets[] = {"NONE", "ALL", NULL};
    static const char *const modes[] = {"WARN", "FAIL", NULL};
    const char *target = NULL;
    const char *mode = NULL;
    json_put_text(body, kind_of(cli)->description_field,
                  arguments_value(cli->arguments, FLAG_DESCRIPTION));
    json_put_text(body, "default_version", arguments_value(cli->arguments, FLAG_DEFAULT_VERSION));
    if (!arguments_choice(cli->arguments, FLAG_TARGET_STACKS, targets, &target, error) ||
        !arguments_choice(cli->arguments, FLAG_FAILURE_MODE, modes, &mode, error))
        return false;
    if (target || mode)
        json_object_set_new(body, "configuration",
                            json_pack("{ss* ss*}", "target_stacks", target, "failure_mode", mode));
    return true;
}

static json_t *fetch_version(Cli *cli, const char *version, GError **error)
{
    g_autofree char *versions = route(cli, cli->set_name, "/versions", error);
    g_autofree char *path = versions ? path_below(versions, version, "/metadata") : NULL;
    return path ? cli_call(cli, "GET", path, NULL, error) : NULL;
}

/* Stores a version of the item `name`. Creates the item too if `name` is NULL. */
static bool store(Cli *cli, const char *name, json_t *body, GError **error)
{
    const CatalogKind *kind = kind_of(cli);
    const char *version = kind->is_regional ? NULL : cli->operand ? cli->operand : "1.0.0";
    json_put_text(body, kind->version_field, version);
    g_autofree char *path =
        add_content(cli, body, error) ? route(cli, name, name ? "/versions" : "", error) : NULL;
    g_autofree char *twin = path ? stackfan_path_for(path) : NULL;
    g_autoptr(json_t) answer = twin ? cli_call(cli, "POST", twin, body, error) : NULL;
    if (!answer)
        return false;
    cli->changed = true;
    version = json_text_or(answer, "version_id", version);
    /* A key may be allowed to store a version and not to read it. */
    g_autoptr(json_t) stored = fetch_version(cli, version, NULL);
    if (cli_print_json(cli, NULL, stored ? stored : answer))
        return true;
    print(stdout, "Stored version %s of the %s %s.\n", version, kind->name, cli->set_name);
    print_field("Source",
                json_text_or(stored, "module_source", json_text(stored, "provider_source")));
    bool is_on =
        g_strcmp0(json_text(json_field(body, "configuration"), "target_stacks"), "ALL") == 0;
    if (is_kind(cli, "hook") && !is_on)
        cli_print_next(cli, "hook update %s %s %s", cli->set_name,
                       name ? "--default-version" : "--target-stacks", name ? version : "ALL");
    return true;
}

static bool create_item(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{ss}", kind_of(cli)->name_field, cli->set_name);
    return add_settings(cli, body, error) && store(cli, NULL, body, error);
}

static bool add_version(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    json_put_text(body, kind_of(cli)->version_description_field,
                  arguments_value(cli->arguments, FLAG_DESCRIPTION));
    return store(cli, cli->set_name, body, error);
}

static bool update_item(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *path =
        add_settings(cli, body, error) ? route(cli, cli->set_name, "/metadata", error) : NULL;
    g_autoptr(json_t) answer = path ? cli_call(cli, "PATCH", path, body, error) : NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Updated the %s %s.\n", kind_of(cli)->name, cli->set_name);
    return answer != NULL;
}

static bool delete_item(Cli *cli, GError **error)
{
    g_autofree char *item = route(cli, cli->set_name, cli->operand ? "/versions" : "", error);
    g_autofree char *path = item ? path_below(item, cli->operand, "") : NULL;
    g_autofree char *what = cli->operand ? g_strdup_printf("version %s of the %s %s", cli->operand,
                                                           kind_of(cli)->name, cli->set_name)
                                         : g_strdup_printf("the %s %s, with all its versions",
                                                           kind_of(cli)->name, cli->set_name);
    g_autofree char *question = g_strdup_printf("Delete %s?", what);
    g_autoptr(json_t) answer = path && consent_confirm(cli, question, error)
                                   ? cli_call(cli, "DELETE", path, NULL, error)
                                   : NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Deleted %s.\n", what);
    return answer != NULL;
}

/* Describes a hook's configuration. Returns NULL for any other kind of item. */
static char *effect_of(const json_t *item)
{
    const json_t *configuration = json_field(item, "configuration");
    if (!configuration)
        return NULL;
    return g_str_equal(json_text(configuration, "target_stacks"), "ALL")
               ? g_strdup_printf("%s, version %s", json_text(configuration, "failure_mode"),
                                 json_text(item, "default_version"))
               : g_strdup("off");
}

static bool list_items(Cli *cli, GError **error)
{
    const CatalogKind *kind = kind_of(cli);
    g_autofree char *key = g_strconcat(kind->name, "s", NULL);
    g_autofree char *path = route(cli, NULL, "", error);
    g_autoptr(json_t) items = path ? cli_list(cli, path, NULL, key, error) : NULL;
    if (!items || cli_print_json(cli, key, items))
        return items != NULL;
    Table *table = table_new(is_kind(cli, "hook") ? "NAME\tEFFECT\tUPDATED\tDESCRIPTION"
                                                  : "NAME\tUPDATED\tDESCRIPTION");
    JSON_EACH (item, items) {
        g_autofree char *effect = effect_of(item);
        table_cell(table, PLAIN, json_text(item, kind->name_field));
        if (effect)
            table_cell(table, PLAIN, effect);
        table_time(table, json_text(item, "update_time"));
        table_cell(table, PLAIN, json_text(item, kind->description_field));
    }
    table_finish(table, stdout);
    return true;
}

static json_t *fetch_item(Cli *cli, GError **error)
{
    g_autofree char *path = route(cli, cli->set_name, "", error);
    g_autofree char *metadata = path ? path_below(path, NULL, "/metadata") : NULL;
    g_autofree char *versions = path ? path_below(path, NULL, "/versions") : NULL;
    g_autoptr(json_t) item = path ? cli_call(cli, "GET", metadata, NULL, error) : NULL;
    return item && json_object_set_new(item, "versions",
                                       cli_list(cli, versions, NULL, "versions", error)) == 0
               ? g_steal_pointer(&item)
               : NULL;
}

static bool show_item(Cli *cli, GError **error)
{
    const CatalogKind *kind = kind_of(cli);
    g_autoptr(json_t) item =
        cli->operand ? fetch_version(cli, cli->operand, error) : fetch_item(cli, error);
    if (!item || cli_print_json(cli, NULL, item))
        return item != NULL;
    g_autofree char *effect = effect_of(item);
    print_field("Name", json_text(item, kind->name_field));
    print_field("Id", json_text(item, kind->id_field));
    print_field("Description", json_text(item, kind->description_field));
    print_field("Effect", effect);
    print_field("Source", json_text(item, "provider_source"));
    g_autoptr(json_t) versions =
        cli->operand ? json_pack("[O]", item) : json_incref(json_field(item, "versions"));
    Table *table = table_new(kind->may_be_empty ? "VERSION\tCREATED\tSOURCE\tDESCRIPTION"
                                                : "VERSION\tCREATED\tDESCRIPTION");
    JSON_EACH (version, versions) {
        table_cell(table, PLAIN, json_text(version, kind->version_field));
        table_time(table, json_text(version, "create_time"));
        if (kind->may_be_empty)
            table_cell(table, PLAIN,
                       json_flag(version, "has_archive")
                           ? "archive"
                           : json_text_or(version, "module_source",
                                          json_text(version, "function_graph_urn")));
        table_cell(table, PLAIN, json_text(version, kind->version_description_field));
    }
    print(stdout, "\n");
    table_finish(table, stdout);
    return true;
}

static bool pull_version(Cli *cli, GError **error)
{
    g_autoptr(json_t) item = cli->operand ? json_object() : fetch_item(cli, error);
    const char *newest = json_text_or(json_array_get(json_field(item, "versions"), 0),
                                      kind_of(cli)->version_field, NULL);
    const char *version =
        cli->operand ? cli->operand : json_text_or(item, "default_version", newest);
    if (!version)
        return item && fail(error, ERR_NOT_FOUND, "the %s '%s' has no version yet",
                            kind_of(cli)->name, cli->set_name);
    g_autofree char *versions = route(cli, cli->set_name, "/versions", error);
    g_autofree char *path =
        versions ? path_below(versions, version, is_kind(cli, "hook") ? "/policies" : "") : NULL;
    return path && project_pull_files(cli, path, error);
}

static bool list_variables(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    if (!cli_has(cli, FLAG_TEMPLATE))
        return fail(error, ERR_INVALID, "name the template, with --template");
    g_autofree char *path = request_add_declarations(cli, body, error)
                                ? project_path(cli, "template-analyses/variables", error)
                                : NULL;
    g_autofree char *twin = path ? stackfan_path_for(path) : NULL;
    g_autoptr(json_t) answer = twin ? cli_call(cli, "POST", twin, body, error) : NULL;
    if (!answer || cli_print_json(cli, NULL, answer))
        return answer != NULL;
    Table *table = table_new("NAME\tTYPE\tDEFAULT\tDESCRIPTION");
    JSON_EACH (variable, json_field(answer, "variables")) {
        const json_t *value = json_object_get(variable, "default");
        g_autofree char *shown = value ? json_encode(value, 0) : g_strdup("(required)");
        text_truncate(shown, 40);
        table_cell(table, PLAIN, json_text(variable, "name"));
        table_cell(table, PLAIN, json_text_or(variable, "type", "any"));
        table_cell(table, PLAIN, value && json_flag(variable, "sensitive") ? TEXT_MASK : shown);
        table_cell(table, PLAIN, json_text(variable, "description"));
    }
    table_finish(table, stdout);
    return true;
}

#define CONFIGURED FLAG_TARGET_STACKS, FLAG_FAILURE_MODE

/* The commands that all kinds share. `where` is an extra option, and `tail` shows it in the
   examples. */
#define COMMON(kind, name, where, tail)                                                            \
    {kind " list",     "", FLAGS(where), list_items, "List the account's " kind "s", NULL,         \
     kind " list" tail},                                                                           \
        {kind " show",                                                                             \
         "NAME [VERSION]",                                                                         \
         FLAGS(where),                                                                             \
         show_item,                                                                                \
         "Show a " kind " and its versions",                                                       \
         NULL,                                                                                     \
         kind " show " name tail},                                                                 \
    {                                                                                              \
        kind " delete", "NAME [VERSION]", FLAGS(where, FLAG_REASON), delete_item,                  \
            "Delete a " kind ", or one version",                                                   \
            "Sets and stacks keep the copies that they have deployed.", kind " delete " name tail  \
    }
#define DESCRIBE(kind, name, where, tail)                                                          \
    {                                                                                              \
        kind " update", "NAME", FLAGS(where, FLAG_DESCRIPTION, FLAG_REASON), update_item,          \
            "Change a " kind "'s description", NULL,                                               \
            kind " update " name " --description retired" tail                                     \
    }
#define PULL(kind, name, where, tail)                                                              \
    {                                                                                              \
        kind " pull", "NAME [VERSION]", FLAGS(where, FLAG_OUTPUT), pull_version,                   \
            "Get a " kind "'s files", NULL, kind " pull " name " --output copy" tail               \
    }

const CliCommand CATALOG_COMMANDS[] = {
    {"template create", "NAME", FLAGS(FLAG_REGION, FLAG_TEMPLATE, FLAG_DESCRIPTION, FLAG_REASON),
     create_item, "Store a template, as version V1",
     "Sets and stacks deploy it with --template stored:NAME, or stored:NAME@V1.",
     "template create network --template ./network --region cn-north-4"},
    {"template add-version", "NAME",
     FLAGS(FLAG_REGION, FLAG_TEMPLATE, FLAG_DESCRIPTION, FLAG_REASON), add_version,
     "Store a template's next version", NULL,
     "template add-version network --template ./network --region cn-north-4"},
    {"template variables", "", FLAGS(FLAG_REGION, FLAG_TEMPLATE), list_variables,
     "List the variables of any template", NULL,
     "template variables --template ./network --region cn-north-4"},
    DESCRIBE("template", "network", FLAG_REGION, " --region cn-north-4"),
    PULL("template", "network", FLAG_REGION, " --region cn-north-4"),
    COMMON("template", "network", FLAG_REGION, " --region cn-north-4"),

    {"hook create", "NAME [VERSION]", FLAGS(FLAG_FROM, FLAG_DESCRIPTION, CONFIGURED, FLAG_REASON),
     create_item, "Store a Rego policy that judges every plan",
     "Once it is on, it guards the account's stacks and the instances of its sets. --from takes "
     "a\n.rego file, a directory or a .zip. The version is 1.0.0 unless one is given.",
     "hook create keep-data --from keep_data.rego --target-stacks ALL --failure-mode FAIL"},
    {"hook add-version", "NAME VERSION", FLAGS(FLAG_FROM, FLAG_DESCRIPTION, FLAG_REASON),
     add_version, "Store another version of a hook", "It runs once it is made the default.",
     "hook add-version keep-data 1.1.0 --from keep_data.rego"},
    {"hook update", "NAME", FLAGS(FLAG_DESCRIPTION, CONFIGURED, FLAG_DEFAULT_VERSION, FLAG_REASON),
     update_item, "Turn a hook on or off, or choose its version", NULL,
     "hook update keep-data --default-version 1.1.0"},
    {"hook pull", "NAME [VERSION]", FLAGS(FLAG_OUTPUT), pull_version, "Get a hook's policy", NULL,
     "hook pull keep-data"},
    COMMON("hook", "keep-data", FLAG_NONE, ""),

    {"module create", "NAME [VERSION]", FLAGS(FLAG_FROM, FLAG_DESCRIPTION, FLAG_REASON),
     create_item, "Store a module, and print its rf:// source",
     "--from takes a directory, a .zip or a .tf file. The version is 1.0.0 unless one is given.",
     "module create bucket 1.0.0 --from ./modules/bucket"},
    {"module add-version", "NAME VERSION", FLAGS(FLAG_FROM, FLAG_DESCRIPTION, FLAG_REASON),
     add_version, "Store another version of a module", NULL,
     "module add-version bucket 1.1.0 --from ./modules/bucket"},
    DESCRIBE("module", "bucket", FLAG_NONE, ""),
    PULL("module", "bucket", FLAG_NONE, ""),
    COMMON("module", "bucket", FLAG_NONE, ""),

    {"provider create", "NAME [VERSION]",
     FLAGS(FLAG_FROM, FLAG_FUNCTION_URN, FLAG_DESCRIPTION, FLAG_REASON), create_item,
     "Store a private provider",
     "--from takes its release .zip, or its program. The version is 1.0.0 unless one is given.",
     "provider create cmdb 1.2.0 --from terraform-provider-cmdb_1.2.0_linux_amd64.zip"},
    {"provider add-version", "NAME VERSION",
     FLAGS(FLAG_FROM, FLAG_FUNCTION_URN, FLAG_DESCRIPTION, FLAG_REASON), add_version,
     "Store another version of a provider", NULL,
     "provider add-version cmdb 1.3.0 --from ./terraform-provider-cmdb"},
    DESCRIBE("provider", "cmdb", FLAG_NONE, ""),
    COMMON("provider", "cmdb", FLAG_NONE, ""),
    {0},
};
