#include "expect.h"
#include "support/bounds.h"
#include "support/files.h"
#include "template/source.h"
#include "template/variables.h"
#include "template/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

/* `files` holds paths and texts in turn, and ends with NULL. */
static Template *load(const char *const *files, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_new();
    for (; *files; files += 2) {
        g_autoptr(GBytes) content = g_bytes_new(files[1], strlen(files[1]));
        if (!bundle_add(bundle, files[0], content, false, error))
            return NULL;
    }
    return template_load(bundle, error);
}

Test(template, refuses_what_it_cannot_run_by_name)
{
    static const struct {
        const char *files[5];
        const char *message;
    } rows[] = {
        {{"README.md", ""}, "no .tf or .tf.json file"},
        {{"a.tf", "", "sub/terraform.tfstate", ""}, "sub/terraform.tfstate is a state file"},
        {{"a.tf", "", "terraform.tfvars", "\nv {}"},
         "terraform.tfvars:2: a variable file holds assignments"},
        {{"a.tofu", "terraform {\n encryption {}\n}"}, "a.tofu:2: remove the encryption block"},
        {{"a.tf.json", "{\"terraform\": {\"cloud\": {}}, \"resource\": {}, \"resource\": {}}"},
         "a.tf.json:1: "},
        {{"a.tf.json", "{\n\"a\": }"}, "a.tf.json:2: not valid JSON"},
        {{"a.tf", "module \"m\" { source = \"../x\" }"}, "holds no module at \"../x\""},
        {{"a.tf", "module \"m\" { source = \"./m\" }", "m/b.tf",
          "module \"n\" { source = \"../../m\" }"},
         "m/b.tf:1: the template holds no module"},
        {{"a.tf", "module \"m\" { source = \"./m\" }"}, "holds no module at \"./m\""},
        {{"a.tf", "variable \"v\" {}", "b.tf", "\nvariable \"v\" {}"},
         "b.tf:2: the variable 'v' is already declared at a.tf:1"},
        {{"a.tf", "variable \"../v\" {}"}, "needs one plain name"},
        {{"a.tf", "# caf\xE9"}, "a.tf:1: the file is not UTF-8"},
        {{"../a.tf", ""}, "must be relative"},
        {{"a", "", "a/b.tf", ""}, "collides"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        cr_expect_null(load(rows[i].files, &error));
        expect_error(&error, rows[i].message);
    }
}

Test(template, reads_declarations_as_tofu_does)
{
    static const char *const files[] = {
        "a_override.tf",
        "variable \"plain\" {\n default = 2\n sensitive = true\n}",
        "main.tf",
        "variable \"plain\" {}\nvariable \"any\" { type = any }\nmodule \"m\" { source = \"./\" }",
        "more.tf",
        "ignored, since more.tofu exists {",
        "more.tofu",
        "variable \"number\" { type = number }",
        "z.tf.json",
        "{\"variable\": {\"//\": \"note\", \"list\": {\"type\": \"list(string)\", \"default\": "
        "[]}}}",
        "unused/broken.tf",
        "{",
        NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(Template) template = load(files, &error);
    assert_no_error(error);
    g_autoptr(GString) found = g_string_new(NULL);
    FOR_EACH (const Declaration, each, template->declarations)
        g_string_append_printf(found, "%s:%s:%d%d ", each->name,
                               each->default_value ? each->default_value : "-", each->takes_text,
                               each->sensitive);
    expect_text(found->str, "plain:2:11 any:-:00 number:-:10 list:[]:00 ");
}

Test(template, a_variable_file_reads_the_same_however_it_is_laid_out)
{
    static const char *const files[] = {"main.tf", "variable \"n\" {}\nvariable \"m\" {}", NULL};
    static const char *const layouts[] = {
        "n = 1.50\nm = {a = [\"x\"], b = true}",
        "# title\n\nm = {\n  b = true // why\n  \"a\" : [\n\"x\",\n]\n}\n\tn=1.5  \n\n",
        " {\"m\": {\"b\": true, \"a\": [\"x\"]}, \"n\": 1.5}",
    };
    g_autoptr(Template) template = load(files, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(json_t) patch = parse("{'set': []}");
        cr_assert(variables_read_file(layouts[i], "f", json_field(patch, "set"), NULL));
        g_autoptr(json_t) values = variables_from_patch(patch, template, NULL);
        expect_text(json_text(json_field(values, "n"), "value"), "1.5");
        expect_text(json_text(json_field(values, "m"), "value"), "{\"a\" = [\"x\"], \"b\" = true}");
    }
    GError *error = NULL;
    g_autoptr(json_t) entries = json_array();
    cr_expect_not(variables_read_file("n = 1\nn = 2", "f", entries, &error));
    expect_error(&error, "f:2: 'n' is already set on line 1");
    cr_expect_not(variables_read_file("variable \"n\" {}", "f", entries, &error));
    expect_error(&error, "f:1: a variable file holds assignments");
}

Test(template, a_directory_leaves_out_tool_files_and_keeps_links_inside)
{
    g_autoptr(TempDir) root = temp_dir_new(g_get_tmp_dir(), "stackfan-test", NULL);
    cr_assert(chdir(root) == 0 && files_make_dir("t/.git", NULL) &&
              files_make_dir("t/m/.terraform", NULL));
    files_write("t", "main.tf", "\xEF\xBB\xBF# text", NULL);
    files_write("t/.git", "HEAD", "", NULL);
    files_write("t/m/.terraform", "terraform.tfstate", "", NULL);
    files_write(".", "t-secret", "", NULL);
    cr_assert(symlink("../main.tf", "t/m/copy.tf") == 0);
    GError *error = NULL;
    g_autoptr(Bundle) bundle = source_read("t", &error);
    assert_no_error(error);
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    cr_expect_eq(files->len, 2);
    cr_expect_eq(g_bytes_get_size(bundle_find(bundle, "m/copy.tf")->content), strlen("# text"));

    cr_assert(symlink("../t-secret", "t/out") == 0);
    cr_expect_null(source_read("t", &error));
    expect_error(&error, "out is a link to");
    cr_assert(symlink("..", "t/m/loop") == 0);
    cr_expect_null(source_read("t", &error));
    expect_error(&error, "m/loop is a link to a directory above it");
}

static GBytes *zip_of(const char *path, unsigned type, size_t size)
{
    size_t used = 0;
    char *buffer = g_malloc(MIB(1));
    g_autofree char *zeros = g_malloc0(size + 1);
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_set_format_zip(archive);
    archive_write_open_memory(archive, buffer, MIB(1), &used);
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, type | 0644);
    archive_entry_set_symlink(entry, type == AE_IFLNK ? "/etc/passwd" : NULL);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_write_header(archive, entry);
    archive_write_data(archive, zeros, size);
    archive_entry_free(entry);
    archive_write_free(archive);
    return g_bytes_new_take(buffer, used);
}

Test(template, a_zip_cannot_escape_link_or_inflate)
{
    static const struct {
        const char *path;
        unsigned type;
        size_t size;
        const char *message;
    } rows[] = {
        {"../up.tf", AE_IFREG, 1, "'../up.tf' must be relative"},
        {"/abs.tf", AE_IFREG, 1, "'/abs.tf' must be relative"},
        {"link.tf", AE_IFLNK, 0, "link.tf in t.zip is a link"},
        {"bomb.tf", AE_IFREG, MAX_TEMPLATE_BYTES + MIB(1), "passes the limit of 64 MiB"},
    };
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GBytes) zip = zip_of(rows[i].path, rows[i].type, rows[i].size);
        cr_expect_null(zip_read(zip, "t.zip", false, &error));
        expect_error(&error, rows[i].message);
    }
    g_autoptr(GBytes) junk = g_bytes_new_static("not a zip", 9);
    cr_expect_null(zip_read(junk, "t.zip", false, &error));
    expect_error(&error, "t.zip is not a readable zip file");
}
