#include "store/sets.h"

#include "store/bundles.h"
#include "store/operations.h"
#include "store/sqlite/sql.h"

#include <string.h>

#define SELECT_ANY_SETS                                                                            \
    "SELECT id, uuid, owner_id, member_owned, name, description, stack_description, "              \
    "permission_model, agencies,"                                                                  \
    " parallel_operations, auto_rollback, executor, job_timeout, preferences, scope,"              \
    " latest_revision, promoted_revision, create_time, update_time,"                               \
    " EXISTS (SELECT 1 FROM operations WHERE set_id = s.id AND NOT finished AND mode = 'run'), "   \
    "policy, auto_deployer, stack_region, restored, (SELECT number FROM revisions WHERE set_id = " \
    "s.id"                                                                                         \
    " AND cleared AND number <= latest_revision ORDER BY number DESC LIMIT 1), first_name"         \
    " FROM stack_sets s"
#define SELECT_SETS SELECT_ANY_SETS " WHERE delete_time IS NULL"
/* With those that only hold a review's plans. */
#define SELECT_SETS_TO_RUN SELECT_ANY_SETS " WHERE (delete_time IS NULL OR review IS NOT NULL)"

static void *read_set(Row *row)
{
    StackSet *set = g_new0(StackSet, 1);
    set->id = row_int(row);
    set->uuid = row_text(row);
    set->owner_id = row_text(row);
    set->member_owned = row_int(row);
    set->name = row_text(row);
    set->description = row_text(row);
    set->stack_description = row_text(row);
    set->permission_model = row_enum(row, PERMISSION_MODEL_NAMES);
    set->agencies = row_json(row);
    set->parallel_operations = row_int(row);
    set->auto_rollback = row_int(row);
    set->executor = row_text(row);
    set->job_timeout = (int)row_int(row);
    set->preferences = row_json(row);
    set->scope = row_json(row);
    set->latest_revision = (int)row_int(row);
    set->promoted_revision = (int)row_int(row);
    set->create_time = row_int(row);
    set->update_time = row_int(row);
    set->busy = row_int(row);
    set->policy = row_json(row);
    set->auto_deployer = row_json(row);
    set->stack_region = row_text(row);
    set->kind = set->stack_region ? SET_OF_ONE_STACK : SET_OF_INSTANCES;
    set->restored = row_int(row);
    set->cleared_revision = (int)row_int(row);
    set->first_name = row_text(row);
    return set;
}

static void save_policy(Store *store, const StackSet *set)
{
    sql_run(store, "UPDATE stack_sets SET policy = ?, auto_deployer = ? WHERE id = ?",
            ARGS(JSON(set->policy), JSON(set->auto_deployer), ID(set->id)));
}

void sets_insert(Store *store, StackSet *set)
{
    set->id = sql_insert(
        store,
        "INSERT INTO stack_sets (uuid, owner_id, name, permission_model, description, agencies,"
        " parallel_operations, auto_rollback, executor, job_timeout, preferences, create_time,"
        " update_time, stack_description, member_owned, stack_region, first_name)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?12, ?, ?, ?, ?)",
        ARGS(TEXT(set->uuid), TEXT(set->owner_id), TEXT(set->name),
             TEXT(PERMISSION_MODEL_NAMES[set->permission_model]), TEXT(set->description),
             JSON(set->agencies), INT(set->parallel_operations), INT(set->auto_rollback),
             TEXT(set->executor), INT(set->job_timeout), JSON(set->preferences), INT(now_ms()),
             TEXT(set->stack_description), INT(set->member_owned), TEXT(set->stack_region),
             TEXT(set->first_name)));
    save_policy(store, set);
}

void sets_update(Store *store, const StackSet *set)
{
    sql_run(store,
            "UPDATE stack_sets SET stack_description = ?, description = ?, agencies = ?, "
            "parallel_operations = ?,"
            " auto_rollback = ?, executor = ?, job_timeout = ?, preferences = ?, update_time = ?"
            " WHERE id = ?",
            ARGS(TEXT(set->stack_description), TEXT(set->description), JSON(set->agencies),
                 INT(set->parallel_operations), INT(set->auto_rollback), TEXT(set->executor),
                 INT(set->job_timeout), JSON(set->preferences), INT(now_ms()), ID(set->id)));
    save_policy(store, set);
}

void sets_save_scope(Store *store, Id set_id, const json_t *scope)
{
    sql_run(store, "UPDATE stack_sets SET scope = ? WHERE id = ?", ARGS(JSON(scope), ID(set_id)));
}

void sets_delete(Store *store, Id set_id)
{
    sql_run(store, "DELETE FROM schedules WHERE set_id = ?", ARGS(ID(set_id)));
    sql_run(store, "DELETE FROM restrictions WHERE set_id = ?", ARGS(ID(set_id)));
    sql_run(store, "DELETE FROM changes WHERE set_id = ?", ARGS(ID(set_id)));
    /* A review goes on showing what it planned. */
    sql_run(store,
            "DELETE FROM operations WHERE set_id = ? AND NOT (mode = 'preview' AND origin IS NULL"
            " AND ifnull(review IN (SELECT uuid FROM reviews), false))",
            ARGS(ID(set_id)));
    sql_run(store,
            "UPDATE tasks SET inputs_id = NULL, asked_inputs_id = NULL"
            " WHERE operation_id IN (SELECT id FROM operations WHERE set_id = ?)",
            ARGS(ID(set_id)));
    sql_run(store, "DELETE FROM revisions WHERE set_id = ?", ARGS(ID(set_id)));
    bundles_drop_unused(store);
    sql_run(store, "UPDATE stack_sets SET delete_time = ? WHERE id = ?",
            ARGS(INT(now_ms()), ID(set_id)));
}

void sets_keep_for_review(Store *store, Id set_id, const char *review)
{
    sql_run(store, "UPDATE stack_sets SET review = ?, delete_time = create_time WHERE id = ?",
            ARGS(TEXT(review), ID(set_id)));
}

StackSet *sets_get(Store *store, Id set_id)
{
    return sql_one(store, SELECT_SETS_TO_RUN " AND id = ?", ARGS(ID(set_id)), read_set);
}

StackSet *sets_find(Store *store, const char *owner_id, const char *name)
{
    return sql_one(store, SELECT_SETS " AND owner_id = ? AND name = ? AND stack_region IS NULL",
                   ARGS(TEXT(owner_id), TEXT(name)), read_set);
}

StackSet *sets_find_for_stack(Store *store, Place place, const char *stack_name)
{
    StackSet *own =
        sql_one(store, SELECT_SETS " AND owner_id = ? AND name = ? AND stack_region = ?",
                ARGS(TEXT(place.account_id), TEXT(stack_name), TEXT(place.region)), read_set);
    if (own || !g_str_has_prefix(stack_name, INSTANCE_STACK_PREFIX))
        return own;
    return sql_one(store,
                   SELECT_SETS
                   " AND stack_region IS NULL AND EXISTS (SELECT 1 FROM instances i JOIN stacks k "
                   "ON k.id = i.stack_id"
                   " WHERE i.set_id = s.id AND i.region = ? AND i.account_id = ? AND k.uuid = ?)",
                   ARGS(TEXT(place.region), TEXT(place.account_id),
                        TEXT(stack_name + strlen(INSTANCE_STACK_PREFIX))),
                   read_set);
}

GPtrArray *sets_list_at(Store *store, Place place, Page page)
{
    return sql_marked(store,
                      PAGED(page,
                            SELECT_SETS
                            " AND (stack_region IS NULL OR owner_id = ?1)"
                            " AND EXISTS (SELECT 1 FROM instances WHERE set_id = s.id AND "
                            "account_id = ?1 AND region = ?2)",
                            "id"),
                      ARGS(TEXT(place.account_id), TEXT(place.region), PAGE_ARGS(page)), read_set,
                      (GDestroyNotify)stack_set_free, offsetof(StackSet, damage));
}

int sets_count_stacks(Store *store, Place place)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM stack_sets WHERE delete_time IS NULL AND owner_id = "
                        "? AND stack_region = ?",
                        ARGS(TEXT(place.account_id), TEXT(place.region)));
}

GPtrArray *sets_all(Store *store)
{
    return sql_marked(store, SELECT_SETS " AND stack_region IS NULL", ARGS(NO_ARGS), read_set,
                      (GDestroyNotify)stack_set_free, offsetof(StackSet, damage));
}

GPtrArray *sets_regions_of_stacks(Store *store)
{
    return sql_strings(store,
                       "SELECT DISTINCT stack_region FROM stack_sets WHERE stack_region NOT NULL"
                       " AND delete_time IS NULL",
                       ARGS(NO_ARGS));
}

GPtrArray *sets_list(Store *store, const char *owner_id, bool service_managed_only,
                     ListFilter filter, Page page)
{
    return sql_marked(
        store,
        PAGED(page,
              SELECT_SETS " AND stack_region IS NULL AND owner_id = ? AND (NOT ? OR "
                          "permission_model = 'SERVICE_MANAGED')" MATCHES(3, "permission_model"),
              "id"),
        ARGS(TEXT(owner_id), INT(service_managed_only), TEXT(filter.kind), PAGE_ARGS(page)),
        read_set, (GDestroyNotify)stack_set_free, offsetof(StackSet, damage));
}

GPtrArray *sets_with_unfinished_operations(Store *store)
{
    return sql_all(
        store, SELECT_SETS_TO_RUN " AND id IN (SELECT set_id FROM operations WHERE NOT finished)",
        ARGS(NO_ARGS), read_set, (GDestroyNotify)stack_set_free);
}

void sets_save_revisions(Store *store, const StackSet *set)
{
    sql_run(
        store,
        "UPDATE stack_sets SET update_time = iif(latest_revision = ?1, update_time, ?2),"
        " latest_revision = ?1, promoted_revision = ? WHERE id = ?",
        ARGS(INT(set->latest_revision), INT(now_ms()), INT(set->promoted_revision), ID(set->id)));
}

void sets_mark_restored(Store *store, Id set_id, bool restored)
{
    sql_run(store, "UPDATE stack_sets SET restored = ? WHERE id = ifnull(?, id)",
            ARGS(INT(restored), ID(set_id)));
}

char *sets_scope_text(Store *store, Id set_id)
{
    return sql_text(store, "SELECT scope FROM stack_sets WHERE id = ?", ARGS(ID(set_id)));
}

GPtrArray *sets_with_auto_deploy(Store *store)
{
    return sql_marked(store, SELECT_SETS " AND auto_deployer IS NOT NULL ORDER BY id",
                      ARGS(NO_ARGS), read_set, (GDestroyNotify)stack_set_free,
                      offsetof(StackSet, damage));
}

GPtrArray *sets_for_automation(Store *store)
{
    return sql_marked(
        store,
        SELECT_SETS " AND (auto_deployer IS NOT NULL OR id IN (SELECT set_id FROM operations"
                    " WHERE id IN (" OPERATIONS_TO_CATCH_UP "))) ORDER BY id",
        ARGS(NO_ARGS), read_set, (GDestroyNotify)stack_set_free, offsetof(StackSet, damage));
}
