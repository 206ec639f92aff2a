/* The built-in functions. */
#pragma once

#include "tosca/evaluate.h"

typedef struct {
    EvalScope scope;
    const YamlNode *origin;
    const GPtrArray *arguments; /* terms, as many as the function takes */
} Call;

typedef struct {
    const char *name;
    const Term *(*call)(const Call *call);
    const char *usage;
    guint fewest;
    guint most;
    TemplatePart place; /* the first place that allows the function */
    guint tests;        /* how many of its first arguments are conditions */
    bool is_test;       /* it may appear only in a condition */
    bool takes_list;    /* a list is its single argument, not a list of arguments */
} Function;

/* Returns NULL if there is no function of that name. */
const Function *tosca_function(const char *name);
const Term *tosca_unknown_function(Compiler *compiler, const YamlNode *key);
