#include "template/template.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "template/hcl_json.h"
#include "template/hcl_value.h"
#include "template/huawei_provider.h"
#include "template/private_sources.h"

#include <string.h>

typedef struct {
    Template *template;
    GHashTable *modules; /* directory -> its source files' paths */
    GHashTable *seen;
    GQueue pending;    /* module directories still to scan */
    json_t *rewritten; /* {path: text with the registry's source} */
    json_t *linked;    /* {path: text with the paths of private modules} */
    json_t *links;     /* for the current file: {source expression: its replacement} */
    size_t items;
    bool root_only;
} Loader;

static void source_file_free(SourceFile *file)
{
    g_free(file->path);
    g_free(file->text);
    json_decref(file->json);
    g_clear_pointer(&file->top, hcl_node_free);
    g_free(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

static void declaration_free(Declaration *declaration)
{
    g_free(declaration->name);
    g_free(declaration->origin);
    g_free(declaration->default_value);
    g_free(declaration);
}

void template_free(Template *template)
{
    bundle_unref(template->stored);
    bundle_unref(template->files);
    json_decref(template->missing_modules);
    json_decref(template->private_providers);
    g_hash_table_unref(template->declarations_by_name);
    g_ptr_array_unref(template->declarations);
    g_ptr_array_unref(template->root_files);
    g_free(template->import_origin);
    g_free(template->fixed_region);
    g_clear_pointer(&template->registry_files, bundle_unref);
    g_free(template->own_login_origin);
    g_free(template);
}

const Declaration *template_declaration(const Template *template, const char *name)
{
    return g_hash_table_lookup(template->declarations_by_name, name);
}

bool template_is_source_file(const char *name)
{
    return g_regex_match_simple("(^|/)[^./][^/]*\\.(tf|tofu)(\\.json)?$", name, G_REGEX_RAW, 0);
}

static bool is_override_file(const char *path)
{
    return g_regex_match_simple("(^|/|_)override\\.(tf|tofu)(\\.json)?$", path, 0, 0);
}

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

static bool check_file_name(const char *path, GError **error)
{
    if (g_str_has_suffix(path, ".tfstate") || g_str_has_suffix(path, ".tfstate.backup"))
        return fail(error, ERR_TEMPLATE,
                    "%s is a state file, and Stackfan keeps each instance's state itself; move it "
                    "out of the template ('stackfan state push' adopts a state)",
                    path);
    if (g_regex_match_simple("^(terraform|[^/]*\\.auto)\\.tfvars(\\.json)?$", path, 0, 0))
        return fail(error, ERR_TEMPLATE,
                    "%s would set variables that Stackfan cannot see; move it out of the template "
                    "and pass it with --var-file",
                    path);
    return true;
}

static bool index_files(Loader *loader, GError **error)
{
    g_autoptr(GPtrArray) files = bundle_files(loader->template->files);
    FOR_EACH (const BundleFile, file, files) {
        if (!loader->root_only && !check_file_name(file->path, error))
            return false;
        if (!template_is_source_file(file->path) ||
            is_shadowed(loader->template->files, file->path))
            continue;
        g_autofree char *directory = g_path_get_dirname(file->path);
        GPtrArray *paths = g_hash_table_lookup(loader->modules, directory);
        if (!paths) {
            paths = g_ptr_array_new();
            g_hash_table_insert(loader->modules, g_steal_pointer(&directory), paths);
        }
        g_ptr_array_add(paths, file->path);
    }
    return g_hash_table_contains(loader->modules, ".") ||
           fail(error, ERR_NO_ROOT_MODULE,
                "the template has no .tf or .tf.json file at its top level");
}

static SourceFile *parse_file(const Bundle *files, const char *path, GError **error)
{
    g_autoptr(SourceFile) file = g_new0(SourceFile, 1);
    file->path = g_strdup(path);
    file->text = text_decode(bundle_find(files, path)->content, path, error);
    if (!file->text)
        return NULL;
    if (g_str_has_suffix(path, ".json")) {
        file->json = json_decode(file->text, JSON_DECODE_INT_AS_REAL, path, error);
        file->top = file->json ? hcl_from_json(file->json) : NULL;
    } else {
        file->top = hcl_parse(file->text, path, error);
    }
    return file->top ? g_steal_pointer(&file) : NULL;
}

static char *origin_of(const SourceFile *file, const HclNode *node)
{
    return node->line ? g_strdup_printf("%s:%d", file->path, node->line) : g_strdup(file->path);
}

static bool declare(Template *template, const SourceFile *file, const HclNode *block,
                    GError **error)
{
    g_autofree char *origin = origin_of(file, block);
    const char *name = block->labels->len == 1 ? block->labels->pdata[0] : "";
    if (strlen(name) > MAX_LABEL_BYTES)
        return fail(error, ERR_TEMPLATE,
                    "%s: a variable's name is longer than the limit of %d bytes", origin,
                    MAX_LABEL_BYTES);
    if (!g_regex_match_simple("^[\\w][\\w-]*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ERR_TEMPLATE,
                    "%s: a variable block needs one plain name, as in variable \"x\" {}", origin);
    Declaration *declaration = g_hash_table_lookup(template->declarations_by_name, name);
    if (declaration && !is_override_file(file->path))
        return fail(error, ERR_TEMPLATE, "%s: the variable '%s' is already declared at %s", origin,
                    name, declaration->origin);
    if (!declaration) {
        declaration = g_new(Declaration, 1);
        *declaration = (Declaration){g_strdup(name), g_steal_pointer(&origin), .takes_text = true};
        g_ptr_array_add(template->declarations, declaration);
        g_hash_table_insert(template->declarations_by_name, declaration->name, declaration);
    }
    const char *type = hcl_attribute(block, "type");
    const char *sensitive = hcl_attribute(block, "sensitive");
    if (type)
        declaration->takes_text =
            g_str_equal(type, "string") || g_str_equal(type, "number") || g_str_equal(type, "bool");
    if (sensitive)
        declaration->marked_sensitive = !g_str_equal(sensitive, "false");
    if (hcl_attribute(block, "ephemeral"))
        declaration->ephemeral = !g_str_equal(hcl_attribute(block, "ephemeral"), "false");
    declaration->sensitive = declaration->marked_sensitive || declaration->ephemeral;
    if (hcl_attribute(block, "default"))
        string_replace(&declaration->default_value, hcl_attribute(block, "default"));
    return true;
}

static bool check_settings(const SourceFile *file, const HclNode *block, GError **error)
{
    static const char *const refused[] = {"backend", "cloud", "encryption", NULL};
    FOR_EACH (const HclNode, child, block->children) {
        if (child->expression || !g_strv_contains(refused, child->name))
            continue;
        g_autofree char *origin = origin_of(file, child);
        return fail(error, ERR_TEMPLATE,
                    "%s: remove the %s block; Stackfan keeps each instance's state itself", origin,
                    child->name);
    }
    return true;
}

/* Returns `source` relative to the template's root, or NULL if the path ever leaves the root. */
static char *resolve_inside(const char *file_path, const char *source)
{
    g_autofree char *directory = g_path_get_dirname(file_path);
    g_autofree char *joined = g_strconcat(directory, "/", source, NULL);
    g_auto(GStrv) segments = g_strsplit(joined, "/", -1);
    g_autoptr(GPtrArray) kept = strings_new();
    for (char **segment = segments; *segment; segment++) {
        if (g_str_equal(*segment, "..") && kept->len == 0)
            return NULL;
        if (g_str_equal(*segment, ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (**segment && !g_str_equal(*segment, "."))
            strings_add(kept, *segment);
    }
    return kept->len ? strings_join(kept, "/") : g_strdup(".");
}

static void queue_module(Loader *loader, const char *directory)
{
    gpointer key = NULL;
    g_hash_table_lookup_extended(loader->modules, directory, &key, NULL);
    if (g_hash_table_add(loader->seen, key))
        g_queue_push_tail(&loader->pending, key);
}

static void link_module(Loader *loader, const SourceFile *file, const char *expression,
                        json_t *module)
{
    const char *directory = json_text(module, "directory");
    if (!g_hash_table_contains(loader->modules, directory)) {
        json_object_set(loader->template->missing_modules, directory, module);
        return;
    }
    g_autoptr(GString) path = g_string_new(strchr(file->path, '/') ? "\"" : "\"./");
    for (const char *at = file->path; (at = strchr(at, '/')); at++)
        g_string_append(path, "../");
    g_string_append_printf(path, "%s\"", directory);
    json_put_text(loader->links, expression, path->str);
    queue_module(loader, directory);
}

static bool follow_module(Loader *loader, const SourceFile *file, const HclNode *block,
                          GError **error)
{
    const char *expression = hcl_attribute(block, "source");
    if (!expression)
        return true; /* an override, or a mistake that tofu reports */
    g_autofree char *origin = origin_of(file, block);
    g_autoptr(json_t) literal = hcl_literal(expression);
    const char *source = json_string_value(literal);
    if (source && strlen(source) > MAX_TEMPLATE_PATH)
        return fail(error, ERR_TEMPLATE,
                    "%s: the module source is longer than the limit of %d bytes", origin,
                    MAX_TEMPLATE_PATH);
    g_autoptr(json_t) module = source ? private_module_named(source, origin) : NULL;
    if (module) {
        link_module(loader, file, expression, module);
        return true;
    }
    bool local = source && (g_str_has_prefix(source, "./") || g_str_has_prefix(source, "../"));
    g_autofree char *directory = local ? resolve_inside(file->path, source) : NULL;
    if (!directory)
        return fail(error, ERR_TEMPLATE,
                    "%s: the module source %s is outside the template; copy the module into the "
                    "template's directory and name it as \"./modules/NAME\", or store it with "
                    "'stackfan module create'",
                    origin, expression);
    if (!g_hash_table_contains(loader->modules, directory))
        return fail(error, ERR_TEMPLATE,
                    "%s: the template holds no module at %s; correct the path, or pass the whole "
                    "directory to --template",
                    origin, expression);
    queue_module(loader, directory);
    return true;
}

static void note_own_login(Template *template, const SourceFile *file, const HclNode *block)
{
    if (!template->fixed_region)
        template->fixed_region = huawei_provider_region(block);
    bool literal = false;
    const HclNode *setting = huawei_provider_login(block, &literal);
    if (!setting || template->own_login_is_literal)
        return;
    g_free(template->own_login_origin);
    template->own_login_origin = origin_of(file, setting);
    template->own_login_is_literal = literal;
}

static void put_linked(const Loader *loader, json_t *texts, const char *path, const char *text)
{
    g_autoptr(GString) linked = g_string_new(text);
    JSON_EACH_FIELD (expression, replacement, loader->links)
        g_string_replace(linked, expression, json_string_value(replacement), 0);
    json_put_text(texts, path, linked->str);
}

static bool scan_file(Loader *loader, const char *path, bool is_root, GError **error)
{
    Template *template = loader->template;
    g_autoptr(SourceFile) file = parse_file(template->files, path, error);
    if (!file)
        return false;
    loader->items += file->json ? json_count(file->json) : hcl_count(file->top);
    if (loader->items > MAX_HCL_ITEMS)
        return fail(error, ERR_TEMPLATE,
                    "at %s the template passes the limit of %d blocks, labels and attributes", path,
                    MAX_HCL_ITEMS);
    FOR_EACH (const HclNode, node, file->top->children) {
        bool ok = true;
        if (loader->root_only && !g_str_equal(node->name, "variable"))
            continue;
        if (g_str_equal(node->name, "terraform"))
            private_providers_collect(node, path, template->private_providers);
        if (g_str_equal(node->name, "module"))
            ok = follow_module(loader, file, node, error);
        else if (g_str_equal(node->name, "import") && !template->import_origin)
            template->import_origin = origin_of(file, node);
        else if (is_root && g_str_equal(node->name, "terraform"))
            ok = check_settings(file, node, error);
        else if (is_root && g_str_equal(node->name, "variable"))
            ok = declare(template, file, node, error);
        else if (g_str_equal(node->name, "provider"))
            note_own_login(template, file, node);
        if (!ok)
            return false;
    }
    g_autofree char *rewritten = huawei_provider_rewrite(file->text, file->json ? NULL : file->top);
    if (rewritten)
        put_linked(loader, loader->rewritten, path, rewritten);
    if (json_object_size(loader->links))
        put_linked(loader, loader->linked, path, file->text);
    json_object_clear(loader->links);
    if (is_root)
        g_ptr_array_add(template->root_files, g_steal_pointer(&file));
    return true;
}

static bool scan_modules(Loader *loader, GError **error)
{
    queue_module(loader, ".");
    for (const char *directory = NULL; (directory = g_queue_pop_head(&loader->pending));) {
        const GPtrArray *paths = g_hash_table_lookup(loader->modules, directory);
        /* Override files come after all the others, as in tofu. */
        for (int overrides = 0; overrides <= 1; overrides++)
            FOR_EACH (const char, path, paths)
                if (is_override_file(path) == overrides &&
                    !scan_file(loader, path, g_str_equal(directory, "."), error))
                    return false;
    }
    return true;
}

static Template *load(Bundle *files, bool root_only, GError **error)
{
    g_autoptr(Template) template = g_new(Template, 1);
    *template = (Template){bundle_ref(files),
                           bundle_ref(files),
                           list_new(declaration_free),
                           index_new(),
                           list_new(source_file_free),
                           json_object(),
                           .private_providers = json_object()};
    g_autoptr(GHashTable) modules =
        g_hash_table_new_full(string_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = index_new();
    g_autoptr(json_t) rewritten = json_object();
    g_autoptr(json_t) linked = json_object();
    g_autoptr(json_t) links = json_object();
    Loader loader = {template, modules, seen, G_QUEUE_INIT, rewritten, linked, links, 0, root_only};
    bool loaded = index_files(&loader, error) && scan_modules(&loader, error);
    g_queue_clear(&loader.pending);
    Bundle *runnable =
        loaded && json_object_size(linked) ? bundle_with_texts(files, linked, error) : NULL;
    if (!loaded || (json_object_size(linked) && !runnable))
        return NULL;
    if (runnable) {
        bundle_unref(template->files);
        template->files = runnable;
    }
    if (json_object_size(rewritten) == 0)
        return g_steal_pointer(&template);
    template->registry_files = bundle_with_texts(template->files, rewritten, error);
    return template->registry_files ? g_steal_pointer(&template) : NULL;
}

Template *template_load(Bundle *files, GError **error)
{
    return load(files, false, error);
}

Template *template_load_root(Bundle *files, GError **error)
{
    return load(files, true, error);
}
