/* Values for a template's variables.

   Stored values are {NAME: {"value": HCL source, "sensitive": bool}}. Source text keeps what JSON
   would change (heredocs, long numbers), and tofu evaluates it. A value that KMS must decrypt also
   has "encrypted", as in accounts/huawei/kms.h.

   A patch is {"set": [{"name", "text" or "expression", "sensitive", "origin"}], "unset": [NAME]}. A
   "text" is read as tofu reads -var, or is ciphertext if the entry has RFS's "encryption". Later
   entries win. A patch with "replace": true discards all earlier values, and its "texts" holds what
   an RFS client sent, as in sent_texts.h. With "ignore_undeclared": true, it drops the names that
   the template lacks. */
#pragma once

#include "accounts/org.h"
#include "template/template.h"

/* Appends the assignments of a .tfvars or .tfvars.json text to a patch's "set" list. */
bool variables_read_file(const char *text, const char *file, json_t *entries, GError **error);

/* The values that a patch sets. Refuses a name that the template does not declare. */
json_t *variables_from_patch(const json_t *patch, const Template *template, GError **error);
/* Returns a copy of `base` without the `unset` list, plus `changes`. The first two may be NULL. */
json_t *variables_merge(const json_t *base, const json_t *unset, const json_t *changes);

/* The first name in `values` that the template does not declare, or NULL. */
const char *variables_first_undeclared(const json_t *values, const Template *template);
/* Fails naming every required variable that has no value. */
bool variables_check_complete(const json_t *values, const Template *template, GError **error);
bool variables_fail_unknown(const char *name, const Template *template, GError **error);

/* What the stackfan_* values are made from. */
typedef struct {
    const Account *account;
    const char *region;
    const char *set_name;
    const char *home_region; /* NULL if the set has none */
} BuiltinFacts;

/* The stackfan_* values that the template declares. */
json_t *variables_builtins(const Template *template, BuiltinFacts facts);
/* Whether `values` equals what variables_builtins would return, without building that object. */
bool variables_builtins_equal(const json_t *values, const Template *template, BuiltinFacts facts);
/* The first of the home region's variables that the template declares, or NULL. */
const Declaration *variables_home_declaration(const Template *template);
/* NULL if the template does not declare stackfan_set_name. */
const Declaration *variables_set_name_declaration(const Template *template);
/* Refuses any declared stackfan_* variable that Stackfan does not provide. */
bool variables_check_builtins(const Template *template, GError **error);
bool variables_is_builtin(const char *name);

/* Formats the values that are not encrypted as a .tfvars file. */
char *variables_to_tfvars(const json_t *values);
/* Returns {NAME: its "encrypted" field} for the encrypted values. */
json_t *variables_encrypted(const json_t *values);
/* For display: {NAME: value}, with sensitive values masked and other expressions as source. */
json_t *variables_masked(const json_t *values, const Template *template);
/* Whether a stored value is a secret. */
bool variables_is_sensitive(const char *name, const json_t *entry, const Template *template);
/* Returns the texts of sensitive values and sensitive defaults, to keep out of logs. */
GPtrArray *variables_secrets(const json_t *values, const Template *template);
/* Whether the template declares a stackfan_* variable that changes when an account does. */
bool variables_follow_account(const Template *template);
