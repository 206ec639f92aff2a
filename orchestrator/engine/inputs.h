/* What one stack gets from a revision. */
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

/* For the account as it stands, without other sets' outputs. They are not stored. */
Inputs *inputs_compose(InputsBasis basis, const Account *account, const char *region,
                       json_t *overrides);
