#include "template/hcl_json.h"

#include "support/list.h"
#include "template/hcl_value.h"

#define COMMENT_KEY "//"

static void add_body(HclNode *block, const json_t *body)
{
    bool holds_blocks = g_str_equal(block->name, "terraform");
    JSON_EACH_FIELD (key, value, body) {
        /* A type is an expression inside a string. */
        g_autofree char *expression =
            g_str_equal(block->name, "variable") && g_str_equal(key, "type") && json_is_text(value)
                ? g_strdup(json_string_value(value))
                : hcl_render(value);
        HclNode *child =
            holds_blocks ? hcl_block_new(key, 0) : hcl_attribute_new(key, expression, 0);
        child->container = (json_t *)body;
        g_ptr_array_add(block->children, child);
        if (holds_blocks && g_str_equal(key, "required_providers"))
            add_body(child, json_is_array(value) ? json_array_get(value, 0) : value);
    }
}

/* At any level, a list of objects stands for each of them in turn. */
static void add_blocks(HclNode *top, const char *type, bool needs_label, const char *label,
                       const json_t *value)
{
    JSON_EACH (item, value)
        add_blocks(top, type, needs_label, label, item);
    if (!json_is_object(value))
        return;
    if (needs_label) {
        JSON_EACH_FIELD (key, item, value)
            if (!g_str_equal(key, COMMENT_KEY))
                add_blocks(top, type, false, key, item);
        return;
    }
    HclNode *block = hcl_block_new(type, 0);
    /* The label is borrowed, since all the items of a list share it. */
    g_ptr_array_set_free_func(block->labels, NULL);
    if (label)
        g_ptr_array_add(block->labels, (char *)label);
    add_body(block, value);
    g_ptr_array_add(top->children, block);
}

static void add_document(HclNode *top, const json_t *document)
{
    JSON_EACH (part, document)
        add_document(top, part);
    add_blocks(top, "variable", true, NULL, json_field(document, "variable"));
    add_blocks(top, "output", true, NULL, json_field(document, "output"));
    add_blocks(top, "module", true, NULL, json_field(document, "module"));
    add_blocks(top, "provider", true, NULL, json_field(document, "provider"));
    add_blocks(top, "terraform", false, NULL, json_field(document, "terraform"));
    add_blocks(top, "locals", false, NULL, json_field(document, "locals"));
    add_blocks(top, "import", false, NULL, json_field(document, "import"));
}

HclNode *hcl_from_json(const json_t *document)
{
    HclNode *top = hcl_block_new("", 0);
    add_document(top, document);
    return top;
}
