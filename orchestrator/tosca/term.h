/* A term is a value in the template: data where it is known when compiling, and HCL otherwise.
   Terms belong to the compiler, and do not change once they are shared. */
#pragma once

#include "tosca/compiler.h"

typedef enum {
    FORM_BROKEN, /* its problem has been reported, so nothing that uses it reports another */
    FORM_NULL,
    FORM_SCALAR,
    FORM_LIST,
    FORM_MAP,
    FORM_JOIN, /* text in two or more parts, of which some are code */
    FORM_CODE,
} TermForm;

typedef enum {
    TYPE_ANY,
    TYPE_TEXT,
    TYPE_NUMBER,
    TYPE_BOOL,
    TYPE_LIST,
    TYPE_MAP,
} TermType;

struct Term {
    TermForm form;
    TermType type;
    const YamlNode *origin;
    char *text;       /* a scalar as it was typed, or HCL */
    GPtrArray *items; /* a list's items, a join's parts, or a map's values in key order */
    GPtrArray *keys;  /* a map's keys, as sorted scalar terms */

    Entry *input;        /* set if the term is exactly this input */
    const Term *as_list; /* for an element's attribute: the list over all its resources */
    const Term *exists;  /* for optional code: a test for presence, known before the apply */
    double most;         /* a number's upper bound; infinite if unknown */
    size_t weight;       /* the approximate size in bytes when written out */
    int depth;
    bool secret;
    bool late;     /* known only once a resource exists */
    bool optional; /* code that may be null */
    bool compound; /* code that needs parentheses as an operand */
};

extern const Term TERM_BROKEN;

const Term *term_null(Compiler *compiler, const YamlNode *origin);
const Term *term_text(Compiler *compiler, const YamlNode *origin, const char *text);
const Term *term_integer(Compiler *compiler, const YamlNode *origin, gint64 number);
const Term *term_bool(Compiler *compiler, const YamlNode *origin, bool value);
/* An unquoted scalar. It is a number only if it would print as typed: 007 and 1.10 stay text. */
const Term *term_plain(Compiler *compiler, const YamlNode *origin, const char *text);

/* These copy the arrays that they are given. A repeated key is an error. */
const Term *term_list(Compiler *compiler, const YamlNode *origin, const GPtrArray *items);
const Term *term_map(Compiler *compiler, const YamlNode *origin, const GPtrArray *keys,
                     const GPtrArray *values);
/* Concatenates scalars and code as text. A null adds nothing. */
const Term *term_join(Compiler *compiler, const YamlNode *origin, const GPtrArray *parts);

/* Builds HCL from `format`, in which each '@' is the next of `operands`, and "@@" is an '@'. */
const Term *term_code_of(Compiler *compiler, const YamlNode *origin, TermType type,
                         const char *format, const Term *const *operands, size_t count);
#define term_code(compiler, origin, type, format, ...)                                             \
    term_code_of(compiler, origin, type, format, (const Term *[]){__VA_ARGS__},                    \
                 G_N_ELEMENTS(((const Term *[]){__VA_ARGS__})))
/* Code with no operands, such as an address. The caller may still change it. */
Term *term_name(Compiler *compiler, const YamlNode *origin, TermType type, const char *code);
/* Code such as "before @ between @ after", for any number of operands. */
const Term *term_code_between(Compiler *compiler, const YamlNode *origin, TermType type,
                              const char *const around[3], const GPtrArray *operands);

/* Returns a copy that the caller may change. The copy of a broken term stays broken. */
Term *term_copy(Compiler *compiler, const Term *term, const YamlNode *origin);

void term_free(Term *term);
void terms_add(GPtrArray *terms, const Term *term);
/* The value of a map's key, or NULL. */
const Term *term_member(const Term *map, const char *key);
bool term_is_true(const Term *term);
/* Returns false unless `term` is a scalar that holds a whole number. */
bool term_to_integer(const Term *term, gint64 *number);
