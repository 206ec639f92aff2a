/* The constraints of an input or a property. */
#pragma once

#include "tosca/term.h"

typedef struct {
    const char *what;     /* such as "the input 'size'" */
    TermType type;        /* text, a number or a bool, unless only its length is constrained */
    const Term *known;    /* a value to check now, or NULL */
    const Term *variable; /* code for tofu to check, or NULL */
    json_t *validations;  /* receives the validation blocks for `variable` */
    double most;          /* lowered to the largest number that the constraints allow */
} Constrained;

/* `constraints` may be NULL. */
void tosca_constrain(Compiler *compiler, const YamlNode *constraints, Constrained *subject);
/* Adds the rule "<what> must <demand>". `fails` says whether the known value breaks it. */
void tosca_require(Compiler *compiler, Constrained *subject, bool fails, const Term *test,
                   const char *demand);
/* Whether any of the constraints makes sense only for a number. */
bool tosca_constraints_are_numeric(const YamlNode *constraints);
