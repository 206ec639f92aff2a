#include "store/damage.h"

#include "store/sql.h"

#define FROM_A_BACKUP "'stackfan restore' brings the home back from a backup"

static const struct {
    const char *table;
    const char *column; /* NULL for any */
    const char *what;
    const char *way_back;
} ROWS[] = {
    {"states", NULL, "state",
     "'stackfan state history' lists its earlier versions, and 'stackfan state pull "
     "--state-version N' with 'stackfan state push --yes' puts one back"},
    {"plans", NULL, "plan", "Preview it again"},
    {"template_files", NULL, "template", FROM_A_BACKUP},
};

void store_tolerate_damage(Store *store)
{
    store->tolerates_damage = true;
}

char *store_take_damage(Store *store)
{
    return g_steal_pointer(&store->damage);
}

bool store_has_damage(const Store *store)
{
    return store->damage != NULL;
}

static char *describe(const char *table, const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
        if (g_strcmp0(table, ROWS[i].table) == 0 &&
            (!ROWS[i].column || g_strcmp0(column, ROWS[i].column) == 0))
            return g_strdup_printf("The stored %s is damaged. %s.", ROWS[i].what, ROWS[i].way_back);
    return g_strdup_printf("A stored value is damaged, in %s.%s. " FROM_A_BACKUP ".",
                           table ? table : "", column ? column : "");
}

void store_note_damage(Store *store, const char *table, const char *column)
{
    if (store->damage || store->failure)
        return;
    g_autofree char *message = describe(table, column);
    if (store->tolerates_damage)
        store->damage = g_steal_pointer(&message);
    else if (g_strcmp0(table, "key_check") == 0)
        error_set(
            &store->failure, ERR_INTERNAL,
            "cannot decrypt %s: it is damaged, or key_file is not the key that it was made with",
            sqlite3_db_filename(store->db, "main"));
    else
        error_set(&store->failure, ERR_INTERNAL, "%s", message);
}
