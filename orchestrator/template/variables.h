/* Values for a template's variables.

   Stored values are {NAME: {"value": HCL source, "sensitive": bool}}. Source text keeps what JSON
   would change (heredocs, long numbers), and tofu evaluates it. One that KMS must open also has
   "encrypted", as in accounts/huawei/kms.h.

   A patch is {"set": [{"name", "text" or "expression", "sensitive", "origin"}], "unset": [NAME]}.
   A "text" is read as tofu reads -var. With RFS's "encryption", it is ciphertext. Later entries
   win. With "replace": true it starts from nothing, and "texts" holds what an RFS client sent. */
#pragma once

#include "accounts/org.h"
#include "template/template.h"

/* Appends the assignments of a .tfvars or .tfvars.json text to a patch's "set" list. */
bool variables_read_file(const char *text, const char *file, json_t *entries, GError **error);

/* The values that a patch sets. Refuses a name that the template does not declare. */
json_t *variables_from_patch(const json_t *patch, const Template *template, GError **error);
/* A new object: `base` (may be NULL) less the `unset` names (a list, or NULL), with `changes`. */
json_t *variables_merge(const json_t *base, const json_t *unset, const json_t *changes);

/* The first name in `values` that the template does not declare, or NULL. */
const char *variables_first_undeclared(const json_t *values, const Template *template);
/* Fails naming every required variable that has no value. */
bool variables_check_complete(const json_t *values, const Template *template, GError **error);
bool variables_fail_unknown(const char *name, const Template *template, GError **error);

/* The stackfan_* values that the template declares. */
json_t *variables_builtins(const Template *template, const Account *account, const char *region,
                           const char *set_name);
/* Whether `values` are those, without making them. */
bool variables_builtins_equal(const json_t *values, const Template *template,
                              const Account *account, const char *region, const char *set_name);
/* Refuses a required stackfan_* variable that Stackfan does not provide. */
bool variables_check_builtins(const Template *template, GError **error);
bool variables_is_builtin(const char *name);

/* Those that are not encrypted. */
char *variables_to_tfvars(const json_t *values);
/* And those that are: {NAME: its "encrypted"}. */
json_t *variables_encrypted(const json_t *values);
/* For display: {NAME: value}, with sensitive values masked and other expressions as source. */
json_t *variables_masked(const json_t *values, const Template *template);
/* {"vars_body", "vars_uri_content", "vars_structure"}: `texts` as they were given, except that one
   with a sensitive value is written anew. If `texts` is NULL, all values are in vars_body. */
json_t *variables_masked_texts(const json_t *values, const json_t *texts, const Template *template);
/* The texts to keep out of logs: those of sensitive values and sensitive defaults. */
GPtrArray *variables_secrets(const json_t *values, const Template *template);
