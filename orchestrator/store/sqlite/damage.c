#include "store/sqlite/damage.h"

#include "store/sqlite/damage_message.h"
#include "store/sqlite/sql.h"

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

DamageCatch damage_catch(Store *store)
{
    DamageCatch catch = {store, store->tolerates_damage, store_take_damage(store)};
    store->tolerates_damage = true;
    return catch;
}

char *damage_caught(DamageCatch *catch)
{
    char *found = store_take_damage(catch->store);
    catch->store->tolerates_damage = catch->was_tolerated;
    catch->store->damage = g_steal_pointer(&catch->earlier);
    return found;
}

void damage_drop(DamageCatch *catch)
{
    g_free(damage_caught(catch));
}

void store_note_damage(Store *store, const char *table, const char *column,
                       const sqlite3_value *value)
{
    if (store->damage || store->failure)
        return;
    g_autofree char *message = damage_message(store->db, table, column, value);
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
