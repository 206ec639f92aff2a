#include "store/projects.h"

#include "store/sqlite/sql.h"
#include "support/bounds.h"

void projects_note(Store *store, Place place)
{
    sql_run(store, "INSERT OR IGNORE INTO project_regions (account_id, region) VALUES (?, ?)",
            ARGS(TEXT(place.account_id), TEXT(place.region)));
    sql_run(store,
            "DELETE FROM project_regions WHERE id IN (SELECT id FROM project_regions WHERE "
            "account_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            ARGS(TEXT(place.account_id), INT(MAX_PROJECT_REGIONS)));
}

GPtrArray *projects_in_use(Store *store, const char *account_id)
{
    return sql_strings(store,
                       "SELECT region FROM instances WHERE account_id = ?1"
                       " UNION SELECT region FROM catalog_items WHERE kind = 'template' AND "
                       "account_id = ?1 ORDER BY region",
                       ARGS(TEXT(account_id)));
}

GPtrArray *projects_noted(Store *store, const char *account_id)
{
    return sql_strings(store, "SELECT region FROM project_regions WHERE account_id = ?",
                       ARGS(TEXT(account_id)));
}
