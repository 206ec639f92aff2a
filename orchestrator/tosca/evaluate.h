/* Turns the template's YAML into terms, calling its functions. */
#pragma once

#include "tosca/term.h"

/* Each place also allows the functions of the places listed before it. */
typedef enum {
    PLACE_CONSTANT,
    PLACE_MAPPING,
    PLACE_CONDITION,
    PLACE_ELEMENT,
} TemplatePart;

typedef struct {
    Compiler *compiler;
    TemplatePart place;
    bool in_test;               /* a condition is being read, so the cond_* functions may appear */
    const char *receiver;       /* the key that the value is for */
    const YamlNode *properties; /* the table's rules for the map being read, if any */
    const char *referent;       /* the attribute that those rules want get_reference to give */
    const GPtrArray *fillings;  /* in a copy of a batch, the values of its {{ }} */
} EvalScope;

/* `node` may not be NULL. */
const Term *tosca_evaluate(EvalScope scope, const YamlNode *node);
/* Evaluates a value in which no function may appear. */
const Term *tosca_constant(Compiler *compiler, const YamlNode *node);
/* Evaluates a condition: its name, true or false, or a function that gives a name or a bool. */
const Term *tosca_test(EvalScope scope, const YamlNode *node);
