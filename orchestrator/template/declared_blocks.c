#include "template/declared_blocks.h"

#include "support/list.h"
#include "template/module.h"

static bool has_block(const Module *module, const char *kind, const char *type, const char *name)
{
    FOR_EACH (const SourceFile, file, module->files)
        FOR_EACH (const HclNode, node, file->top->children)
            if (!node->expression && g_str_equal(node->name, kind) && node->labels->len == 2 &&
                g_strcmp0(node->labels->pdata[0], type) == 0 &&
                g_strcmp0(node->labels->pdata[1], name) == 0)
                return true;
    return false;
}

/* Returns the directory of the module that is called by that name, or NULL. */
static char *called_directory(const Module *module, const char *name)
{
    FOR_EACH (const ModuleCall, call, module->calls) {
        if (g_strcmp0(call->name, name) != 0)
            continue;
        Located source = module_call_attribute(call, "source");
        g_autofree char *path = source.node ? source_file_literal(source.file, source.node) : NULL;
        return path ? module_follow_path(module->directory, path) : NULL;
    }
    return NULL;
}

bool template_declares_block(const Template *template, const char *address)
{
    g_auto(GStrv) words = g_strsplit(address, ".", -1);
    g_autofree char *directory = g_strdup(template->root);
    for (char **word = words; *word; word += 2) {
        size_t items = 0;
        g_autoptr(Module) module = module_read(template->files, directory, &items, NULL);
        if (!module || !word[1])
            return false;
        if (g_str_equal(*word, "data"))
            return has_block(module, "data", word[1], word[2]);
        if (!g_str_equal(*word, "module"))
            return has_block(module, "resource", word[0], word[1]);
        g_free(directory);
        directory = called_directory(module, word[1]);
        if (!directory)
            return false;
    }
    return true;
}
