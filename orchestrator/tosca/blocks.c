#include "tosca/blocks.h"

#include "tosca/operations.h"
#include "tosca/recipe.h"
#include "tosca/render.h"
#include "tosca/table.h"

#include <string.h>

static void block_free(Block *block)
{
    g_free(block->label);
    g_free(block->address);
    g_free(block);
}

Element *tosca_element_new(const char *name, const char *label, const YamlNode *origin)
{
    Element *element = g_new(Element, 1);
    *element = (Element){g_strdup(name),
                         g_strdup(label),
                         origin,
                         .waits = strings_new(),
                         .blocks = list_new(block_free),
                         .copies = list_new(tosca_element_free)};
    return element;
}

void tosca_element_free(Element *element)
{
    g_free(element->name);
    g_free(element->label);
    g_free(element->type_name);
    g_ptr_array_unref(element->waits);
    g_ptr_array_unref(element->blocks);
    g_ptr_array_unref(element->copies);
    g_free(element);
}

const Block *tosca_block_named(const Element *element, const char *name)
{
    FOR_EACH (const Block, block, element->blocks)
        if (g_str_equal(block->name, name))
            return block;
    return NULL;
}

void tosca_element_wait(Compiler *compiler, Element *element, const Element *other)
{
    FOR_EACH (const Block, block, other->blocks)
        if (block->creates &&
            tosca_spend(compiler, element->origin, sizeof(Term) + strlen(block->address)))
            strings_add(element->waits, block->address);
    FOR_EACH (const Element, copy, other->copies)
        tosca_element_wait(compiler, element, copy);
}

void tosca_require_provider(Compiler *compiler, const char *type)
{
    g_autofree char *name = g_strndup(type, strcspn(type, "_"));
    YAML_EACH_FIELD (key, value, tosca_table_find(compiler->table, TABLE_PROVIDERS, name)) {
        json_t *settings = tosca_object_at(compiler->output, "terraform");
        json_put_text(tosca_object_at(tosca_object_at(settings, "required_providers"), name),
                      key->text, value->text);
    }
}

static void add_waits(Compiler *compiler, const Element *element, json_t *body)
{
    json_t *addresses = json_array();
    strings_sort(element->waits);
    FOR_EACH (const char, address, element->waits)
        if ((address_index == 0 ||
             !g_str_equal(address, element->waits->pdata[address_index - 1])) &&
            tosca_spend(compiler, element->origin, sizeof(Term) + strlen(address)))
            json_array_append_new(addresses, json_string(address));
    json_object_set_new(body, "depends_on", addresses);
}

static json_t *body_of(Compiler *compiler, const Element *element, const Block *block)
{
    const YamlNode *origin = element->origin;
    bool has_arguments = block->arguments && block->arguments->form == FORM_MAP;
    json_t *body = has_arguments ? term_to_argument(compiler, block->arguments) : json_object();
    const Term *count = block->count;
    if (block->guard)
        count = term_choice(compiler, origin, block->guard,
                            count ? count : term_integer(compiler, origin, 1),
                            term_integer(compiler, origin, 0));
    if (count)
        json_object_set_new(body, "count", term_to_argument(compiler, count));
    if (block->creates && element->waits->len)
        add_waits(compiler, element, body);
    return body;
}

/* Derives the label from the body, so that elements that need the same block share it. */
static char *shared_label(const char *name, const json_t *body)
{
    g_autofree char *text = json_encode(body, JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s_%.12s", name, digest);
}

static void declare_provider(Compiler *compiler, const char *name, const Block *block, json_t *body)
{
    json_t *providers = tosca_object_at(compiler->output, "provider");
    if (!json_object_get(providers, name))
        json_object_set_new(providers, name, json_array());
    json_t *all = json_object_get(providers, name);
    json_put_text(body, "alias", block->label);
    size_t at = 0;
    int order = -1;
    while (at < json_array_size(all) &&
           (order = g_strcmp0(json_text(json_array_get(all, at), "alias"), block->label)) < 0)
        at++;
    if (order != 0)
        json_array_insert(all, at, body);
    json_decref(body);
}

static void declare(Recipe *recipe, const YamlNode *row, Block *block, json_t *body)
{
    Compiler *compiler = recipe->compiler;
    const char *kind = yaml_get(row, "module")          ? "module"
                       : tosca_text_at(row, "provider") ? "provider"
                       : tosca_text_at(row, "data")     ? "data"
                                                        : "resource";
    const char *type = yaml_get(row, "module") ? NULL : tosca_text_at(row, kind);
    block->address = g_strconcat(g_str_equal(kind, "data") ? "data." : "", type ? type : kind, ".",
                                 block->label, NULL);
    if (type) {
        tosca_require_provider(compiler, type);
    } else {
        const Term *source = tosca_recipe_fill(recipe, yaml_get(row, "module"));
        json_put_text(body, "source", source ? source->text : NULL);
    }
    if (g_str_equal(kind, "provider"))
        declare_provider(compiler, type, block, body);
    else
        tosca_declare(compiler, recipe->element->origin, kind, type, block->label, body,
                      tosca_rule_says(row, "shared"));
}

static void emit_block(Recipe *recipe, Element *element, const char *name, const YamlNode *row,
                       const char *label)
{
    Compiler *compiler = recipe->compiler;
    const YamlNode *when = yaml_get(row, "when");
    const Setting *needed = when ? tosca_recipe_setting(recipe, when) : NULL;
    if (when && !needed)
        return;
    if (needed && needed->value->type == TYPE_BOOL)
        g_ptr_array_add(recipe->used, (Setting *)needed);
    bool shared = tosca_rule_says(row, "shared");
    Block *block = g_new(Block, 1);
    *block = (Block){.name = name,
                     .count = tosca_recipe_fill(recipe, yaml_get(row, "count")),
                     .guard = term_both(compiler, shared ? NULL : element->guard,
                                        needed ? term_is_given(compiler, needed->value) : NULL),
                     .creates = !shared && (yaml_get(row, "resource") || yaml_get(row, "module"))};
    if (block->count && block->count->form == FORM_SCALAR && block->count->most == 1)
        block->count = NULL;
    if (tosca_text_at(row, "provider"))
        block->count = block->guard = NULL;
    recipe->counted = block->count != NULL;
    block->arguments = tosca_recipe_fill(recipe, yaml_get(row, "arguments"));
    json_t *body = body_of(compiler, element, block);
    block->label = shared ? shared_label(name, body) : g_strdup(label);
    declare(recipe, row, block, body);
    g_ptr_array_add(element->blocks, block);
}

static void emit_others(Recipe *recipe, Element *element, const char *key)
{
    YAML_EACH_FIELD (name, row, yaml_get(element->type, key)) {
        g_autofree char *label = g_strconcat(element->label, "_", name->text, NULL);
        const YamlNode *each = yaml_get(row, "each");
        const Setting *list = each ? tosca_recipe_setting(recipe, each) : NULL;
        if (!each)
            emit_block(recipe, element, name->text, row, label);
        for (guint i = 0; list && list->members && i < list->members->len; i++) {
            g_autofree char *numbered = g_strdup_printf("%s_%u", label, i + 1);
            recipe->item = list->members->pdata[i];
            if (!tosca_gave_up(recipe->compiler))
                emit_block(recipe, element, name->text, row, numbered);
        }
        recipe->item = NULL;
    }
}

void tosca_element_emit(Compiler *compiler, Element *element, const Term *properties)
{
    int reports = compiler->reports;
    g_autoptr(Setting) settings = tosca_properties_read(compiler, element, properties);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    Recipe recipe = {compiler, element, settings, .used = used};
    emit_others(&recipe, element, "before");
    emit_block(&recipe, element, MAIN_BLOCK, element->type, element->label);
    emit_others(&recipe, element, "after");
    g_autoptr(GHashTable) all_used = g_hash_table_new(NULL, NULL);
    FOR_EACH (Setting, setting, used)
        g_hash_table_add(all_used, setting);
    tosca_properties_check_used(compiler, settings, all_used);
    element->flawed = compiler->reports > reports || !settings->members;
}
