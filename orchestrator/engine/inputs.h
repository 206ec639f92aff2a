/* Composes the inputs that one stack gets from a revision. */
#pragma once

#include "model/records.h"
#include "support/vault.h"
#include "template/template.h"

typedef struct {
    const Vault *vault;
    const char *set_name;
    const Revision *revision;
    const Template *template;
} InputsBasis;

/* Uses the account as it is now, and leaves out other sets' outputs. The result is not stored. */
Inputs *inputs_compose(InputsBasis basis, const Account *account, const char *region,
                       json_t *overrides);
