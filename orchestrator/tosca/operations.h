/* Conversions and operators on terms. Each is computed when compiling if possible, and is otherwise
   left to tofu. */
#pragma once

#include "tosca/term.h"

/* Converts `term` to `type`, or reports an error that calls it `what`. A null stays null. */
const Term *term_as(Compiler *compiler, const Term *term, TermType type, const char *what);
const Term *term_as_integer(Compiler *compiler, const Term *term, const char *what);
/* Returns the term's text, which must be known when compiling, or NULL after an error. */
const char *term_as_name(Compiler *compiler, const Term *term, const char *what);

/* An item of a list, or a value of a map. */
const Term *term_index(Compiler *compiler, const Term *collection, const Term *key);
const Term *term_choice(Compiler *compiler, const YamlNode *origin, const Term *condition,
                        const Term *yes, const Term *no);
/* Scalars of different types are compared as text. */
const Term *term_equals(Compiler *compiler, const YamlNode *origin, const Term *a, const Term *b);
/* Returns the logical AND of `a` and `b`. NULL stands for true, as an operand and as the result. */
const Term *term_both(Compiler *compiler, const Term *a, const Term *b);
/* Returns a test, known before the apply, of whether `term` is neither null, empty nor false. */
const Term *term_is_given(Compiler *compiler, const Term *term);
