/* Composes the inputs that one stack gets from a revision. */
#pragma once

#include "model/records.h"
#include "support/vault.h"
#include "template/template.h"

typedef struct {
    const Vault *vault;
    const StackSet *set;
    const Revision *revision;
    const Template *template;
} InputsBasis;

/* Uses the account as it is now, and leaves out other sets' outputs. The result is not stored. */
Inputs *inputs_compose(InputsBasis basis, const Account *account, const char *region,
                       json_t *overrides);

/* The stackfan_* values that the template declares. */
json_t *inputs_builtins(const StackSet *set, const Template *template, const Account *account,
                        const char *region);
/* Whether `values` equals what inputs_builtins would return. */
bool inputs_builtins_equal(const json_t *values, const StackSet *set, const Template *template,
                           const Account *account, const char *region);
/* The value of stackfan_set_name. A rename keeps it, since resources may be named after it. */
const char *inputs_set_name(const StackSet *set);

/* Refuses a template that declares a variable of the home region, if the set has none. */
bool inputs_check_home(const StackSet *set, const Template *template, GError **error);
