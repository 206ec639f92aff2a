#include "store/set_names.h"

#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"
#include "support/list.h"

/* One revision's rules and dependencies. */
typedef struct {
    Id revision_id;
    char *set_name; /* NULL if the set only holds a review's plans */
    json_t *wiring;
} Wiring;

static void wiring_free(Wiring *wiring)
{
    g_free(wiring->set_name);
    json_decref(wiring->wiring);
    g_free(wiring);
}

/* A damaged one reads as empty, and so is left as it is. */
static void *read_wiring(Row *row)
{
    OVERLOOK_DAMAGE(row->store);
    Wiring *wiring = g_new(Wiring, 1);
    wiring->revision_id = row_int(row);
    wiring->set_name = row_text(row);
    wiring->wiring = row_sealed_json(row);
    return wiring;
}

/* The dependencies are sealed, so SQL cannot search them. */
static GPtrArray *wirings_of_others(Store *store, const StackSet *set)
{
    return sql_all(store,
                   "SELECT r.id, iif(s.delete_time IS NULL, s.name, NULL), r.wiring"
                   " FROM stack_sets s JOIN revisions r ON r.set_id = s.id"
                   " WHERE s.owner_id = ? AND s.id != ? AND r.wiring NOT NULL",
                   ARGS(TEXT(set->owner_id), ID(set->id)), read_wiring,
                   (GDestroyNotify)wiring_free);
}

GPtrArray *set_names_dependents(Store *store, const StackSet *set)
{
    GPtrArray *names = strings_new();
    g_autoptr(GPtrArray) wirings = wirings_of_others(store, set);
    FOR_EACH (const Wiring, each, wirings)
        JSON_EACH (dependency, json_field(each->wiring, "dependencies"))
            if (each->set_name && g_str_equal(json_text(dependency, "set"), set->name))
                strings_add_once(names, each->set_name);
    return names;
}

static void rename_in_revisions(Store *store, const StackSet *set, const char *name)
{
    g_autoptr(GPtrArray) wirings = wirings_of_others(store, set);
    FOR_EACH (const Wiring, each, wirings) {
        bool changed = false;
        JSON_EACH (dependency, json_field(each->wiring, "dependencies")) {
            if (!g_str_equal(json_text(dependency, "set"), set->name))
                continue;
            json_put_text(dependency, "set", name);
            changed = true;
        }
        if (changed)
            sql_run(store, "UPDATE revisions SET wiring = ? WHERE id = ?",
                    ARGS(SEALED_JSON(each->wiring), ID(each->revision_id)));
    }
}

void set_names_rename(Store *store, const StackSet *set, const char *name)
{
    rename_in_revisions(store, set, name);
    /* The lists are JSON, and a set's name needs no escapes. */
    sql_run(store,
            "UPDATE operations SET upstream = replace(upstream, json_quote(?1), json_quote(?2))"
            " WHERE set_id IN (SELECT id FROM stack_sets WHERE owner_id = ?3)"
            " AND instr(upstream, json_quote(?1))",
            ARGS(TEXT(set->name), TEXT(name), TEXT(set->owner_id)));
    sql_run(store,
            "UPDATE stack_sets SET first_name = nullif(ifnull(first_name, name), ?1), name = ?1,"
            " update_time = ? WHERE id = ?",
            ARGS(TEXT(name), INT(now_ms()), ID(set->id)));
}

GPtrArray *set_names_created_as(Store *store, const char *owner_id, const char *name)
{
    return sql_strings(store,
                       "SELECT name FROM stack_sets WHERE delete_time IS NULL AND owner_id = ?"
                       " AND stack_region IS NULL AND ifnull(first_name, name) = ?",
                       ARGS(TEXT(owner_id), TEXT(name)));
}

#define SELECT_OF_PREDECESSORS(column)                                                             \
    "WITH h (owner_id, name, permission_model, executor, policy) AS (VALUES (?, ?, ?, ?, ?))"      \
    " SELECT " column " FROM h, stack_sets d WHERE " LEAVES_STACKS_TO_HEIR                         \
    " AND d.id IN (SELECT set_id FROM retained_stacks WHERE left_scope)"                           \
    " ORDER BY d.id DESC"
#define HEIR_ARGS(heir)                                                                            \
    ARGS(TEXT((heir)->owner_id), TEXT((heir)->name),                                               \
         TEXT(PERMISSION_MODEL_NAMES[(heir)->permission_model]), TEXT((heir)->executor),           \
         JSON((heir)->policy))

char *set_names_inherited(Store *store, const StackSet *heir)
{
    return sql_text(store, SELECT_OF_PREDECESSORS("ifnull(d.first_name, d.name)") " LIMIT 1",
                    HEIR_ARGS(heir));
}

static void *read_policy(Row *row)
{
    return row_json(row);
}

GPtrArray *set_names_inherited_policies(Store *store, const StackSet *heir)
{
    return sql_all(store, SELECT_OF_PREDECESSORS("d.policy"), HEIR_ARGS(heir), read_policy,
                   (GDestroyNotify)json_decref);
}

#define IS_INHERITED                                                                               \
    "left_scope AND set_id IN (SELECT d.id FROM stack_sets h, stack_sets d WHERE h.id = ?1"        \
    " AND " LEAVES_STACKS_TO_STORED_HEIR ")"

void set_names_inherit_stacks(Store *store, const StackSet *heir)
{
    /* These speak of the deleted set's revisions and operations. */
    sql_run(store,
            "UPDATE stacks SET changed_revision = 0, reshaped = 0, drifted = 0, finding_id = 0,"
            " drift_check_time = 0, failed_check_id = 0, failed_check_time = 0"
            " WHERE id IN (SELECT stack_id FROM retained_stacks WHERE " IS_INHERITED ")",
            ARGS(ID(heir->id)));
    sql_run(store, "UPDATE retained_stacks SET set_id = ?1 WHERE " IS_INHERITED,
            ARGS(ID(heir->id)));
}
