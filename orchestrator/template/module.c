#include "template/module.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"

#include <string.h>

/* Tofu ignores x.tf when x.tofu lies beside it. */
static bool is_shadowed(const Bundle *files, const char *path)
{
    const char *extension = g_strrstr(path, ".tf");
    if (!extension || (extension[3] && !g_str_equal(extension, ".tf.json")))
        return false;
    g_autofree char *twin =
        g_strdup_printf("%.*s.tofu%s", (int)(extension - path), path, extension + 3);
    return bundle_find(files, twin) != NULL;
}

bool module_exists(const Bundle *files, const char *directory)
{
    g_autoptr(GPtrArray) listed = bundle_files_in(files, directory);
    FOR_EACH (const BundleFile, file, listed)
        if (template_is_source_file(file->path))
            return true;
    return false;
}

static void call_free(ModuleCall *call)
{
    g_array_unref(call->blocks);
    g_free(call);
}

void module_free(Module *module)
{
    g_free(module->directory);
    g_ptr_array_unref(module->calls);
    g_ptr_array_unref(module->files);
    json_decref(module->record);
    g_free(module);
}

static void find_calls(Module *module)
{
    g_autoptr(GHashTable) by_name = index_new();
    FOR_EACH (SourceFile, file, module->files)
        FOR_EACH (const HclNode, node, file->top->children) {
            if (node->expression || !g_str_equal(node->name, "module") || node->labels->len != 1)
                continue;
            char *name = node->labels->pdata[0];
            ModuleCall *call = g_hash_table_lookup(by_name, name);
            if (!call) {
                call = g_new(ModuleCall, 1);
                *call = (ModuleCall){name, g_array_new(FALSE, FALSE, sizeof(Located))};
                g_ptr_array_add(module->calls, call);
                g_hash_table_insert(by_name, name, call);
            }
            g_array_append_vals(call->blocks, &(Located){file, node}, 1);
        }
}

static bool add_file(Module *module, const BundleFile *given, size_t *items, GError **error)
{
    SourceFile *file = source_file_parse(given, error);
    if (!file)
        return false;
    g_ptr_array_add(module->files, file);
    *items += file->json ? json_count(file->json) : hcl_count(file->top);
    return *items <= MAX_HCL_ITEMS ||
           fail(error, ERR_TEMPLATE,
                "at %s the template passes the limit of %d blocks, labels and attributes",
                file->path, MAX_HCL_ITEMS);
}

Module *module_read(const Bundle *files, const char *directory, size_t *items, GError **error)
{
    g_autofree char *record = bundle_path(directory, MODULE_RECORD);
    g_autoptr(Module) module = g_new(Module, 1);
    *module = (Module){g_strdup(directory), list_new(source_file_free), list_new(call_free),
                       bundle_read_json(files, record)};
    g_autoptr(GPtrArray) listed = bundle_files_in(files, directory);
    /* Override files come after all the others, as in tofu. */
    for (int overrides = 0; overrides <= 1; overrides++)
        FOR_EACH (const BundleFile, file, listed)
            if (template_is_source_file(file->path) && !is_shadowed(files, file->path) &&
                source_file_is_override(file->path) == overrides &&
                !add_file(module, file, items, error))
                return NULL;
    find_calls(module);
    return g_steal_pointer(&module);
}

Located module_call_attribute(const ModuleCall *call, const char *name)
{
    Located found = {0};
    for (guint i = 0; i < call->blocks->len; i++) {
        Located block = g_array_index(call->blocks, Located, i);
        FOR_EACH (const HclNode, child, block.node->children)
            if (child->expression && g_str_equal(child->name, name))
                found = (Located){block.file, child};
    }
    return found;
}

static bool is_as_recorded(const ModuleCall *call, const char *name, const char *recorded)
{
    const HclNode *attribute = module_call_attribute(call, name).node;
    return g_strcmp0(attribute ? attribute->expression : NULL, recorded) == 0;
}

char *module_recorded_target(const Bundle *files, const Module *module, const ModuleCall *call)
{
    const json_t *entry = json_field(json_field(module->record, "calls"), call->name);
    if (!json_text(entry, "directory") ||
        !is_as_recorded(call, "source", json_text(entry, "expression")) ||
        !is_as_recorded(call, "version", json_text(entry, "constraint")))
        return NULL;
    g_autofree char *target = module_follow_path(module->directory, json_text(entry, "directory"));
    return module_exists(files, target) ? g_steal_pointer(&target) : NULL;
}

bool module_source_is_path(const char *source)
{
    return g_regex_match_simple("^\\.\\.?[/\\\\]", source, G_REGEX_RAW, 0);
}

char *module_follow_path(const char *directory, const char *path)
{
    g_autofree char *joined = g_strconcat(directory, "/", path, NULL);
    /* Tofu takes a backslash in a source for a slash. */
    g_strdelimit(joined + strlen(directory), "\\", '/');
    g_auto(GStrv) segments = g_strsplit(joined, "/", -1);
    g_autoptr(GPtrArray) kept = strings_new();
    for (char **segment = segments; *segment; segment++) {
        if (g_str_equal(*segment, "..") && kept->len &&
            !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (**segment && !g_str_equal(*segment, "."))
            strings_add(kept, *segment);
    }
    return kept->len ? strings_join(kept, "/") : g_strdup(".");
}

bool module_path_leaves_top(const char *path)
{
    return path_is_within(path, "..");
}

bool module_path_is_within(const char *path, const char *directory)
{
    return g_str_equal(directory, ".") ? !module_path_leaves_top(path)
                                       : path_is_within(path, directory);
}

char *module_path_between(const char *from, const char *to)
{
    g_auto(GStrv) up = g_strsplit(g_str_equal(from, ".") ? "" : from, "/", -1);
    g_auto(GStrv) down = g_strsplit(g_str_equal(to, ".") ? "" : to, "/", -1);
    size_t shared = 0;
    while (up[shared] && g_strcmp0(up[shared], down[shared]) == 0)
        shared++;
    GString *path = g_string_new(up[shared] ? "" : "./");
    for (size_t i = shared; up[i]; i++)
        g_string_append(path, "../");
    g_autofree char *rest = g_strjoinv("/", down + shared);
    return g_string_free(g_string_append(path, rest), FALSE);
}
