#include "targeting/skips.h"

const char *account_skip_cause(const Account *account)
{
    if (!account)
        return CAUSE_DEPARTED;
    if (account->missing)
        return CAUSE_MISSING;
    return account->suspended ? CAUSE_SUSPENDED : NULL;
}
