/* A structural scanner for HCL: blocks, attributes and the source text of expressions. It
   evaluates nothing, and its errors never quote a value. */
#pragma once

#include "support/json.h"

typedef struct {
    char *name;          /* a block's type, or an attribute's name */
    char *expression;    /* an attribute's source text; NULL for a block */
    GPtrArray *labels;   /* a block's labels */
    GPtrArray *children; /* a block's attributes and blocks, in order */
    int line;
    size_t start; /* the node's byte range in the text */
    size_t end;
    json_t *container; /* in a JSON file, the object that holds an attribute; borrowed */
} HclNode;

/* Returns a nameless block that holds the file's top level. */
HclNode *hcl_parse(const char *text, const char *file, GError **error);
/* Checks that `text` is one expression, and returns it without surrounding space or comments. */
char *hcl_parse_expression(const char *text, const char *origin, GError **error);

HclNode *hcl_block_new(const char *name, int line);
HclNode *hcl_attribute_new(const char *name, const char *expression, int line);
void hcl_node_free(HclNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HclNode, hcl_node_free)

/* The source text of a block's attribute, or NULL. */
const char *hcl_attribute(const HclNode *block, const char *name);
/* Counts the blocks, labels and attributes in a block, at any depth. */
size_t hcl_count(const HclNode *block);

bool hcl_is_name_start(char c);
bool hcl_is_name_part(char c);
