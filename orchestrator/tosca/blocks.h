/* An element, and the Terraform blocks that it becomes. */
#pragma once

#include "tosca/term.h"

#define MAIN_BLOCK "main"

typedef struct {
    const char *name; /* the block's name in the table */
    char *label;
    char *address;
    const Term *arguments;
    const Term *count; /* NULL for a single resource */
    const Term *guard; /* NULL if the block is unconditional */
    bool creates;      /* a resource or a module, which others can wait for */
} Block;

struct Element {
    char *name;
    char *label;
    const YamlNode *origin;
    const YamlNode *type; /* its row in the table; NULL if it has none */
    char *type_name;
    const Term *guard;
    const Term *target; /* for a policy: the target's attribute that its row asks for, as a list */
    GPtrArray *waits;   /* the addresses for depends_on */
    GPtrArray *blocks;
    GPtrArray *copies; /* for a batch: the elements that it expands to */
    bool flawed;       /* has errors, so its missing parts are not reported again */
};

Element *tosca_element_new(const char *name, const char *label, const YamlNode *origin);
void tosca_element_free(Element *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Element, tosca_element_free)

/* Checks the properties, and adds the element's blocks to the output. */
void tosca_element_emit(Compiler *compiler, Element *element, const Term *properties);
/* Makes `element` wait for everything that `other` creates. */
void tosca_element_wait(Compiler *compiler, Element *element, const Element *other);
const Block *tosca_block_named(const Element *element, const char *name);

/* Adds a resource type's provider to the output's required_providers, if the table knows it. */
void tosca_require_provider(Compiler *compiler, const char *type);
