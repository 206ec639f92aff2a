#include "cli/checkout_dir.h"

#include "cli/output/print.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/private_paths.h"
#include "support/process.h"
#include "support/template_layout.h"
#include "support/text.h"
#include "workers/executors/tofu/workspace.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

#define OWN_DIR ".stackfan-checkout"
#define RECORD_FILE OWN_DIR "/checkout.json"
#define STATE_FILE "terraform.tfstate"
#define VALUES_FILE "terraform.tfvars"

enum {
    INIT_SECONDS = 30 * 60
};

bool checkout_dir_claim(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    if (names ? names->len > 0 : g_file_test(directory, G_FILE_TEST_EXISTS))
        return fail(error, ERR_INVALID, "%s is not an empty directory; name a new one", directory);
    /* Tofu lets anyone read the states that it writes. */
    return files_make_dir(directory, error) &&
           (g_chmod(directory, 0700) == 0 ||
            fail(error, ERR_INVALID, "cannot make %s private: %s", directory, g_strerror(errno)));
}

static bool write_record(const char *directory, const json_t *record, GError **error)
{
    g_autofree char *text = json_encode(record, JSON_INDENT(2));
    return files_write(directory, RECORD_FILE, text, error);
}

static bool write_keys(const char *directory, const json_t *keys, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    JSON_EACH_FIELD (name, value, keys) {
        g_autofree char *assignment = g_strconcat(name, "=", json_string_value(value), NULL);
        g_autofree char *word = g_shell_quote(assignment);
        g_string_append_printf(lines, "export %s\n", word);
    }
    return !keys || files_write(directory, CHECKOUT_KEYS_FILE, lines->str, error);
}

static bool write_if_given(const char *directory, const char *name, const char *text,
                           GError **error)
{
    g_autofree char *path = path_join(directory, name);
    files_remove_tree(path);
    return !text || files_write(directory, name, text, error);
}

/* The values and the state hold secrets, and must not reach a repository by accident. */
static bool write_ignore_file(const char *work, GError **error)
{
    g_autofree char *path = path_join(work, ".gitignore");
    g_autofree char *own = text_read_file(path, MAX_CONFIG_BYTES, NULL);
    g_autofree char *text =
        g_strconcat(text_or(own, ""), own ? "\n" : "",
                    "*.tfstate*\n" VALUES_FILE "\n.terraform/providers/\n", NULL);
    return write_if_given(work, ".gitignore", text, error);
}

char *checkout_dir_write(const char *directory, const json_t *checkout, const json_t *instance,
                         GError **error)
{
    g_autoptr(Bundle) files = bundle_from_json(json_field(checkout, "template_files"), error);
    if (!files || !bundle_write(files, directory, error))
        return NULL;
    g_autofree char *root = template_root(files);
    g_autofree char *work =
        g_str_equal(root, ".") ? g_strdup(directory) : path_join(directory, root);
    g_autofree char *own = path_join(directory, OWN_DIR);
    files_remove_tree(own);
    g_autoptr(json_t) record = json_copy((json_t *)instance);
    json_put_text(record, "root", root);
    json_put_text(record, "lock_id", json_text(json_field(checkout, "lock"), "lock_id"));
    json_object_set_new(record, "had_state", json_boolean(json_text(checkout, "state")));
    return files_make_dir(own, error) && files_write(own, ".gitignore", "*\n", error) &&
                   write_ignore_file(work, error) &&
                   write_if_given(work, TOFU_LOCK_FILE, json_text(checkout, "provider_lock"),
                                  error) &&
                   write_if_given(work, VALUES_FILE, json_text(checkout, "variables"), error) &&
                   write_if_given(work, STATE_FILE, json_text(checkout, "state"), error) &&
                   write_keys(directory, json_field(checkout, "keys"), error) &&
                   write_record(directory, record, error)
               ? g_steal_pointer(&work)
               : NULL;
}

static void append_mirror(GString *text, const char *directory)
{
    g_autofree char *path = json_quote(directory);
    g_string_append_printf(text, "  filesystem_mirror {\n    path = %s\n  }\n", path);
}

/* Without a mirror or private providers, the user's own configuration of tofu applies. */
static char **use_mirrors(char **env, const char *top, const json_t *checkout)
{
    const char *mirror =
        json_text_or(checkout, "provider_mirror", g_getenv("STACKFAN_PROVIDER_MIRROR"));
    g_autofree char *own = path_join(top, PRIVATE_MIRROR);
    bool has_own = g_file_test(own, G_FILE_TEST_IS_DIR);
    if (!mirror && !has_own)
        return env;
    g_autoptr(GString) text = g_string_new("provider_installation {\n");
    if (has_own)
        append_mirror(text, own);
    if (mirror)
        append_mirror(text, mirror);
    else
        g_string_append(text, "  direct {\n    exclude = [\"" PRIVATE_PROVIDERS "/*\"]\n  }\n");
    files_write(top, OWN_DIR "/tofurc", g_string_append(text, "}\n")->str, NULL);
    g_autofree char *path = path_join(top, OWN_DIR "/tofurc");
    return g_environ_setenv(env, "TF_CLI_CONFIG_FILE", path, TRUE);
}

static char *run_init(const char *top, const char *work, const char *data, const json_t *checkout,
                      GError **error)
{
    bool is_terraform = g_str_has_prefix(json_text_or(checkout, "engine_version", ""), "Terraform");
    const char *name =
        json_text_or(checkout, "binary",
                     is_terraform ? "terraform" : text_or(g_getenv("STACKFAN_TOFU"), "tofu"));
    g_autofree char *binary = g_find_program_in_path(name);
    if (!binary)
        return fail_null(error, ERR_INVALID, "%s is not installed here", name);
    g_auto(GStrv) env =
        use_mirrors(g_environ_setenv(g_get_environ(), "TF_DATA_DIR", data, TRUE), top, checkout);
    const char *const argv[] = {binary, "init", "-input=false", "-no-color", NULL};
    int status = 0;
    g_autofree char *output =
        process_run(&(Command){binary, argv, env, work},
                    (ProcessLimits){INIT_SECONDS, MAX_LOG_HEAD_BYTES, -1}, &status, NULL, error);
    if (output && (!WIFEXITED(status) || WEXITSTATUS(status) != 0))
        return fail_null(error, ERR_INVALID, "'%s init' failed:\n%s", name, output);
    return g_steal_pointer(&output);
}

static void move_into(const char *from, const char *to, const char *name)
{
    g_autofree char *source = path_join(from, name);
    g_autofree char *target = path_join(to, name);
    g_autofree char *parent = g_path_get_dirname(target);
    if (g_file_test(source, G_FILE_TEST_EXISTS) && files_make_dir(parent, NULL))
        (void)g_rename(source, target);
}

/* Fetched modules lie in .terraform/modules, and a first init would delete them as remnants. So it
   runs with another data directory, whose content then moves there. */
bool checkout_dir_init(const char *directory, const char *work, const json_t *checkout,
                       GError **error)
{
    g_autofree char *top = g_canonicalize_filename(directory, NULL);
    g_autofree char *data = path_join(top, OWN_DIR "/data");
    g_autofree char *usual = path_join(work, ".terraform");
    g_autoptr(GError) problem = NULL;
    g_autofree char *output = run_init(top, work, data, checkout, &problem);
    move_into(data, usual, "providers");
    move_into(data, usual, "modules/modules.json");
    files_remove_tree(data);
    g_autofree char *place = shell_word(work);
    return output ||
           fail(error, ERR_INVALID,
                "%s\nInitialize it yourself, in this way, which keeps the modules:\n  cd %s && "
                "TF_DATA_DIR=.init tofu init && mkdir -p .terraform && cp -a .init/. .terraform && "
                "rm -rf .init",
                problem->message, place);
}

json_t *checkout_dir_find(const char *directory, GError **error)
{
    g_autofree char *top = g_canonicalize_filename(directory, NULL);
    while (!files_exist(top, RECORD_FILE)) {
        if (g_str_equal(top, "/") || !g_file_test(top, G_FILE_TEST_IS_DIR))
            return fail_null(error, ERR_INVALID,
                             "%s is no directory that 'stackfan checkout' wrote", directory);
        g_autofree char *inner = top;
        top = g_path_get_dirname(inner);
    }
    g_autofree char *path = path_join(top, RECORD_FILE);
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(json_t) record = text ? json_loads(text, 0, NULL) : NULL;
    if (!text)
        return NULL;
    if (!json_text(record, "root") || !json_text(record, "stack_set_name"))
        return fail_null(error, ERR_INVALID,
                         "%s is damaged; use 'stackfan lock remove' and 'stackfan state push'",
                         path);
    json_put_text(record, "directory", top);
    return g_steal_pointer(&record);
}

char *checkout_dir_state(const json_t *record, GError **error)
{
    g_autofree char *work = path_join(json_text(record, "directory"), json_text(record, "root"));
    g_autofree char *path = path_join(work, STATE_FILE);
    if (files_exist(work, "." STATE_FILE ".lock.info"))
        return fail_null(error, ERR_CONFLICT,
                         "tofu is still running in %s; wait for it, or remove ." STATE_FILE
                         ".lock.info if it has crashed",
                         work);
    if (files_exist(work, "errored.tfstate"))
        return fail_null(error, ERR_CONFLICT,
                         "tofu could not save its state in %s; run 'tofu state push "
                         "errored.tfstate' there, and remove that file",
                         work);
    if (!json_flag(record, "had_state") && !files_exist(work, STATE_FILE))
        return NULL;
    g_autofree char *text = text_read_file(path, MAX_STATE_BYTES, error);
    if (text && !*text && json_flag(record, "had_state"))
        return fail_null(error, ERR_INVALID,
                         "%s is empty; --discard unlocks the instance without it", path);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

bool checkout_dir_close(json_t *record, GError **error)
{
    g_autofree char *directory = g_strdup(json_text(record, "directory"));
    json_object_del(record, "directory");
    json_object_del(record, "lock_id");
    json_object_set_new(record, "checked_in", json_true());
    return write_if_given(directory, CHECKOUT_KEYS_FILE, NULL, error) &&
           write_record(directory, record, error);
}
