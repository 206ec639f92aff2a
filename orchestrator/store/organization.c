#include "store/organization.h"

#include "accounts/org_snapshot.h"
#include "store/sqlite/sql.h"

void organization_save(Store *store, const Org *org, const char *version)
{
    g_autoptr(json_t) snapshot = org_to_snapshot(org);
    sql_run(store, "INSERT OR REPLACE INTO organization VALUES (1, ?, ?, ?)",
            ARGS(TEXT(version), INT(org->read_time), JSON(snapshot)));
}

static void *read_org(Row *row)
{
    g_autoptr(json_t) snapshot = row_json(row);
    Org *org = org_from_snapshot(snapshot, NULL);
    if (org)
        org->read_time = row_int(row);
    else
        row_note_damage(row);
    return org;
}

Org *organization_load(Store *store)
{
    return sql_one(store, "SELECT snapshot, read_time FROM organization", ARGS(NO_ARGS), read_org);
}

char *organization_version(Store *store)
{
    return sql_text(store, "SELECT version FROM organization", ARGS(NO_ARGS));
}
