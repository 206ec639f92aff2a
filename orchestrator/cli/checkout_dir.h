/* The directory that `checkout` writes, in which plain tofu works. */
#pragma once

#include "support/json.h"

/* Below the directory: */
#define CHECKOUT_KEYS_FILE ".stackfan-checkout/keys.env"

/* Refuses a directory that has anything in it, and else creates it. */
bool checkout_dir_claim(const char *directory, GError **error);
/* Writes the schema's Checkout, and a record that also has what `instance` says. Returns the
   directory in which tofu is to run. */
char *checkout_dir_write(const char *directory, const json_t *checkout, const json_t *instance,
                         GError **error);
/* Installs the providers and lists the modules. On failure, the error says how to do it by hand. */
bool checkout_dir_init(const char *directory, const char *work, const json_t *checkout,
                       GError **error);

/* Finds the checkout that `directory` is, or lies in. Returns its record, with its "directory". */
json_t *checkout_dir_find(const char *directory, GError **error);
/* Returns its state. NULL with no error if it has none, and had none. */
char *checkout_dir_state(const json_t *record, GError **error);
/* Notes that the lock is gone, and removes the keys. */
bool checkout_dir_close(json_t *record, GError **error);
