#include "template/twins.h"

#include "support/list.h"
#include "template/huawei_provider.h"

#include <string.h>

static void describe(GString *text, const HclNode *node)
{
    g_string_append(text, node->name);
    if (node->expression) {
        g_string_append_printf(text, " = %s\n", node->expression);
        return;
    }
    FOR_EACH (const char, label, node->labels)
        g_string_append_printf(text, " \"%s\"", label);
    g_string_append(text, " {\n");
    FOR_EACH (const HclNode, child, node->children)
        describe(text, child);
    g_string_append(text, "}\n");
}

static bool matters(const HclNode *block)
{
    static const char *const read[] = {"variable", "module", "import", NULL};
    static const char *const about_state[] = {"backend", "cloud", "encryption", NULL};
    bool literal = false;
    if (g_str_equal(block->name, "provider")) {
        g_autofree char *region = huawei_provider_region(block);
        return region || huawei_provider_login(block, &literal);
    }
    if (g_str_equal(block->name, "terraform"))
        FOR_EACH (const HclNode, child, block->children)
            if (g_strv_contains(about_state, child->name))
                return true;
    return g_strv_contains(read, block->name);
}

/* Returns the blocks that Stackfan acts on, without their layout. */
static char *outline(const SourceFile *file)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const HclNode, node, file->top->children)
        if (!node->expression && matters(node))
            describe(text, node);
    return g_string_free(text, FALSE);
}

bool twin_is_lacking(const Bundle *files, const SourceFile *file)
{
    if (!g_str_has_suffix(file->path, ".tofu") && !g_str_has_suffix(file->path, ".tofu.json"))
        return false;
    const char *extension = g_strrstr(file->path, ".tofu");
    g_autofree char *path = g_strdup_printf("%.*s.tf%s", (int)(extension - file->path), file->path,
                                            extension + strlen(".tofu"));
    const BundleFile *found = bundle_find(files, path);
    g_autoptr(SourceFile) twin = found ? source_file_parse(found, NULL) : NULL;
    if (!twin || file->edits)
        return true;
    g_autofree char *own = outline(file);
    g_autofree char *other = outline(twin);
    return !g_str_equal(own, other);
}
