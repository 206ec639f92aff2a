#include "store/instances.h"

#include "store/set_names.h"
#include "store/sqlite/sql.h"

#define STACK_COLUMNS                                                                              \
    " s.id, s.uuid, s.resource_count, s.attempted_inputs_id, s.good_inputs_id, s.state_inputs_id," \
    " s.last_attempt_ok, s.reshaped, n.hash, r.number, ifnull(n.own_hash, n.hash), s.drifted,"     \
    " s.drift_check_time, s.deleting, s.changed_revision, s.failed_check_id, "                     \
    "s.failed_check_time, s.finding_id, s.adopted, s.known_drift_id, s.hand_edit"
#define WITH_GOOD_INPUTS                                                                           \
    " LEFT JOIN inputs n ON n.id = s.good_inputs_id LEFT JOIN revisions r ON r.id = n.revision_id"
#define SELECT_FROM(details, joins)                                                                \
    "SELECT i.id, i.account_id, i.region, i.account_name, i.units, i.status, i.status_message,"    \
    " i.latest_operation_id, i.changed_by, i.create_time, i.update_time, i.placement, i.dormant,"  \
    " i.unsettled, i.last_job, i.last_job_operation_id, i.failed_operation_id,"                    \
    " i.deployed_operation_id, i.failed_to_reapply, i.region_disabled, i.catch_up_id,"             \
    " i.status_before, i.operation_before, " details "," STACK_COLUMNS                             \
    " FROM instances i JOIN stacks s ON s.id = i.stack_id" joins WITH_GOOD_INPUTS
#define SELECT_WHOLE                                                                               \
    SELECT_FROM("i.overrides, i.override_texts, o.uuid",                                           \
                " LEFT JOIN operations o ON o.id = i.latest_operation_id")
#define SELECT_INSTANCES SELECT_WHOLE " WHERE i.set_id = ?"
#define SELECT_BRIEFLY SELECT_FROM("NULL, NULL, NULL", "") " WHERE i.set_id = ?"

/* The table `regions` has the regions of set ?1, at one step in the index for each, and a NULL. */
#define WITH_REGIONS                                                                               \
    "WITH RECURSIVE regions (name) AS (SELECT min(region) FROM instances WHERE set_id = ?1"        \
    " UNION ALL SELECT (SELECT min(region) FROM instances WHERE set_id = ?1 AND region > name)"    \
    " FROM regions WHERE name NOT NULL) "

/* Follows WITH_REGIONS. The instances of set ?1 in the accounts that ?2 lists, as JSON. */
#define SELECT_IN_ACCOUNTS                                                                         \
    SELECT_WHOLE " WHERE i.id IN (SELECT p.id FROM regions CROSS JOIN json_each(?2) a"             \
                 " CROSS JOIN instances p ON p.set_id = ?1 AND p.region = regions.name"            \
                 " AND p.account_id = a.value)"

static void read_stack(Row *row, Stack *stack)
{
    stack->id = row_int(row);
    stack->uuid = row_text(row);
    stack->resource_count = (int)row_int(row);
    stack->attempted_inputs_id = row_int(row);
    stack->good_inputs_id = row_int(row);
    stack->state_inputs_id = row_int(row);
    stack->last_attempt_ok = row_int(row);
    stack->reshaped = row_int(row);
    stack->good_hash = row_text(row);
    stack->good_revision = (int)row_int(row);
    stack->good_own_hash = row_text(row);
    stack->drifted = row_int(row);
    stack->drift_check_time = row_int(row);
    stack->deleting = row_int(row);
    stack->changed_revision = (int)row_int(row);
    stack->failed_check_id = row_int(row);
    stack->failed_check_time = row_int(row);
    stack->finding_id = row_int(row);
    stack->adopted = row_int(row);
    stack->known_drift_id = row_int(row);
    stack->hand_edit = row_enum(row, HAND_EDIT_NAMES);
}

static void *read_instance(Row *row)
{
    Instance *instance = g_new0(Instance, 1);
    instance->id = row_int(row);
    instance->account_id = row_text(row);
    instance->region = row_text(row);
    instance->account_name = row_text(row);
    instance->units = row_text(row);
    char *damage = NULL;
    instance->status = row_instance_status(row, &damage);
    instance->status_message = row_text(row);
    if (damage)
        string_replace(&instance->status_message, damage);
    g_free(damage);
    instance->latest_operation_id = row_int(row);
    instance->changed_by = row_int(row);
    instance->create_time = row_int(row);
    instance->update_time = row_int(row);
    instance->placement = row_text(row);
    instance->dormant = row_int(row);
    instance->unsettled = row_int(row);
    instance->last_job = row_enum(row, LAST_JOB_NAMES);
    instance->last_job_operation_id = row_int(row);
    instance->failed_operation_id = row_int(row);
    instance->deployed_operation_id = row_int(row);
    instance->failed_to_reapply = row_int(row);
    instance->region_disabled = row_int(row);
    instance->catch_up_id = row_int(row);
    instance->status_before = row_instance_status(row, NULL);
    instance->operation_before = row_int(row);
    instance->overrides = row_sealed_json(row);
    instance->override_texts = row_sealed_json(row);
    instance->latest_operation_uuid = row_text(row);
    read_stack(row, &instance->stack);
    return instance;
}

void instances_add(Store *store, Id set_id, const InstanceSpec *spec, Id operation_id)
{
    g_autofree char *uuid = g_uuid_string_random();
    Id stack_id = spec->retained_stack_id;
    if (stack_id)
        sql_run(store, "DELETE FROM retained_stacks WHERE stack_id = ?", ARGS(ID(stack_id)));
    else
        stack_id = sql_insert(store, "INSERT INTO stacks (uuid) VALUES (?)", ARGS(TEXT(uuid)));
    sql_run(store,
            "INSERT INTO instances (set_id, account_id, region, stack_id, account_name, units,"
            " overrides, status, latest_operation_id, changed_by, create_time, update_time,"
            " override_texts, placement, unsettled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?9, ?13, ?10, "
            "?10, ?11, ?12, 1)",
            ARGS(ID(set_id), TEXT(spec->place.account_id), TEXT(spec->place.region), ID(stack_id),
                 TEXT(spec->account_name), TEXT(spec->units), SEALED_JSON(spec->overrides),
                 TEXT(INSTANCE_STATUS_NAMES[INSTANCE_WAITING]), INT(operation_id), INT(now_ms()),
                 SEALED_JSON(spec->override_texts), TEXT(spec->placement),
                 INT(spec->as_of ? spec->as_of : operation_id)));
}

/* OR FAIL spares its trigger a journal of its own, as in tasks.c. Two columns are written apart,
   since SQLite rewrites the index of any column that a statement names. */
void instances_save(Store *store, const Instance *instance)
{
    sql_run(store,
            "UPDATE OR FAIL instances SET update_time = iif(latest_operation_id = ?1"
            " AND status = ?2 AND changed_by = ?3, update_time, ?), latest_operation_id = ?1,"
            " status = ?2, changed_by = ?3, status_message = ?, dormant = ?, unsettled = ?,"
            " account_name = ?, placement = ?, last_job = ?, last_job_operation_id = ?,"
            " failed_operation_id = ?, deployed_operation_id = ?, failed_to_reapply = ?,"
            " region_disabled = ?, status_before = ?, operation_before = ? WHERE id = ?",
            ARGS(INT(instance->latest_operation_id), TEXT(INSTANCE_STATUS_NAMES[instance->status]),
                 INT(instance->changed_by), INT(now_ms()), TEXT(instance->status_message),
                 INT(instance->dormant), INT(instance->unsettled), TEXT(instance->account_name),
                 TEXT(instance->placement), TEXT(LAST_JOB_NAMES[instance->last_job]),
                 INT(instance->last_job_operation_id), INT(instance->failed_operation_id),
                 INT(instance->deployed_operation_id), INT(instance->failed_to_reapply),
                 INT(instance->region_disabled),
                 TEXT(INSTANCE_STATUS_NAMES[instance->status_before]),
                 INT(instance->operation_before), ID(instance->id)));
    sql_run(store,
            "UPDATE OR FAIL instances SET units = ?1, catch_up_id = ?2"
            " WHERE id = ?3 AND (units != ?1 OR catch_up_id != ?2)",
            ARGS(TEXT(instance->units), INT(instance->catch_up_id), ID(instance->id)));
}

void instances_set_status(Store *store, Instance *instance, InstanceStatus status,
                          const char *message)
{
    instance->status = status;
    instance->dormant = false;
    instance->unsettled = true;
    if (status != INSTANCE_INOPERABLE)
        instance->failed_operation_id = 0;
    string_replace(&instance->status_message, message);
    instances_save(store, instance);
}

void instances_set_overrides(Store *store, Id instance_id, const json_t *overrides,
                             const json_t *texts)
{
    sql_run(store, "UPDATE instances SET overrides = ?, override_texts = ? WHERE id = ?",
            ARGS(SEALED_JSON(overrides), SEALED_JSON(texts), ID(instance_id)));
}

void instances_remove(Store *store, Id set_id, const Instance *instance, bool retain)
{
    sql_run(store, "DELETE FROM instances WHERE id = ?", ARGS(ID(instance->id)));
    if (retain &&
        sql_int(store, "SELECT 1 FROM states WHERE stack_id = ?", ARGS(ID(instance->stack.id))))
        sql_run(store,
                "INSERT INTO retained_stacks (set_id, account_id, region, stack_id, create_time)"
                " VALUES (?, ?, ?, ?, ?)",
                ARGS(ID(set_id), TEXT(instance->account_id), TEXT(instance->region),
                     ID(instance->stack.id), INT(now_ms())));
    else
        sql_run(store, "DELETE FROM stacks WHERE id = ?", ARGS(ID(instance->stack.id)));
}

Instance *instances_find(Store *store, Id set_id, Place place)
{
    return sql_one(store, SELECT_INSTANCES " AND i.region = ? AND i.account_id = ?",
                   ARGS(ID(set_id), TEXT(place.region), TEXT(place.account_id)), read_instance);
}

Instance *instances_find_briefly(Store *store, Id set_id, Place place)
{
    return sql_one(store, SELECT_BRIEFLY " AND i.region = ? AND i.account_id = ?",
                   ARGS(ID(set_id), TEXT(place.region), TEXT(place.account_id)), read_instance);
}

GPtrArray *instances_list_briefly(Store *store, Id set_id, Page page)
{
    return sql_all(store, SELECT_BRIEFLY " AND i.id > ? ORDER BY i.id LIMIT ?",
                   ARGS(ID(set_id), INT(page.after), INT(page.limit)), read_instance,
                   (GDestroyNotify)instance_free);
}

GPtrArray *instances_passed_over(Store *store, Id operation_id, Page page)
{
    return sql_all(
        store,
        SELECT_FROM("NULL, NULL, NULL", "") " WHERE i.catch_up_id = ? AND i.catch_up_id != 0"
                                            " AND i.id > ? ORDER BY i.id LIMIT ?",
        ARGS(INT(operation_id), INT(page.after), INT(page.limit)), read_instance,
        (GDestroyNotify)instance_free);
}

int instances_count_passed_over(Store *store, Id operation_id)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM instances WHERE catch_up_id = ? AND catch_up_id != 0",
                        ARGS(INT(operation_id)));
}

static void *read_left_behind(Row *row)
{
    Instance *instance = g_new0(Instance, 1);
    instance->account_id = row_text(row);
    instance->region = row_text(row);
    instance->status = INSTANCE_CANCELLED;
    read_stack(row, &instance->stack);
    return instance;
}

/* A set that only holds a review's plans sees the stacks that it would inherit. */
Instance *instances_find_left_behind(Store *store, Id set_id, Place place)
{
    return sql_one(store,
                   "SELECT k.account_id, k.region," STACK_COLUMNS
                   " FROM retained_stacks k JOIN stacks s ON s.id = k.stack_id" WITH_GOOD_INPUTS
                   " WHERE k.account_id = ?2 AND k.region = ?3 AND k.left_scope AND (k.set_id = ?1"
                   " OR EXISTS (SELECT 1 FROM stack_sets h, stack_sets d WHERE h.id = ?1"
                   " AND h.review NOT NULL AND d.id = k.set_id AND " LEAVES_STACKS_TO_STORED_HEIR
                   "))"
                   " ORDER BY k.id DESC LIMIT 1",
                   ARGS(ID(set_id), TEXT(place.account_id), TEXT(place.region)), read_left_behind);
}

GPtrArray *instances_all(Store *store, Id set_id)
{
    return sql_marked(store, SELECT_INSTANCES " ORDER BY i.id", ARGS(ID(set_id)), read_instance,
                      (GDestroyNotify)instance_free, offsetof(Instance, damage));
}

GPtrArray *instances_list(Store *store, Id set_id, ListFilter filter, Page page)
{
    g_auto(GStrv) accounts = g_strsplit(filter.account_id ? filter.account_id : "", "|", -1);
    g_autoptr(json_t) ids = json_array();
    for (char **id = accounts; *id; id++)
        json_array_append_new(ids, json_string(*id));
    const char *sql =
        filter.account_id
            ? PAGED(page,
                    WITH_REGIONS SELECT_IN_ACCOUNTS MATCHES(3, "i.status") MATCHES(4, "i.region"),
                    "i.id")
            : PAGED(page, SELECT_INSTANCES MATCHES(3, "i.status") MATCHES(4, "i.region"), "i.id");
    return sql_marked(
        store, sql,
        ARGS(ID(set_id), JSON(ids), TEXT(filter.status), TEXT(filter.region), PAGE_ARGS(page)),
        read_instance, (GDestroyNotify)instance_free, offsetof(Instance, damage));
}

int instances_count(Store *store, Id set_id)
{
    return (int)sql_int(store, "SELECT count(*) FROM instances WHERE set_id = ?", ARGS(ID(set_id)));
}

int instances_count_up_to(Store *store, Id set_id, int most)
{
    return (int)sql_int(store,
                        "SELECT count(*) FROM (SELECT 1 FROM instances WHERE set_id = ? LIMIT ?)",
                        ARGS(ID(set_id), INT(most)));
}

int instances_count_in_account(Store *store, Id set_id, const char *account_id)
{
    return (int)sql_int(store,
                        WITH_REGIONS "SELECT count(*) FROM regions CROSS JOIN instances"
                                     " ON set_id = ?1 AND region = name AND account_id = ?2",
                        ARGS(ID(set_id), TEXT(account_id)));
}

void instances_each(Store *store, Id set_id, const GPtrArray *account_ids,
                    void (*take)(void *instance, void *data), void *data)
{
    g_autoptr(json_t) ids = account_ids ? json_from_strings(account_ids) : NULL;
    if (!ids)
        sql_each(store, SELECT_INSTANCES " ORDER BY i.id", ARGS(ID(set_id)), read_instance,
                 offsetof(Instance, damage), take, data);
    else
        sql_each(store, WITH_REGIONS SELECT_IN_ACCOUNTS " ORDER BY i.id",
                 ARGS(ID(set_id), JSON(ids)), read_instance, offsetof(Instance, damage), take,
                 data);
}

static void append(void *instance, void *list)
{
    g_ptr_array_add(list, instance);
}

GPtrArray *instances_in_accounts(Store *store, Id set_id, const GPtrArray *account_ids)
{
    GPtrArray *instances = list_new(instance_free);
    if (!account_ids || account_ids->len > 0)
        instances_each(store, set_id, account_ids, append, instances);
    return instances;
}

GPtrArray *instances_other_regions(Store *store, Id set_id, const GPtrArray *known)
{
    g_autoptr(json_t) names = json_from_strings(known);
    return sql_strings(store,
                       WITH_REGIONS
                       "SELECT name FROM regions WHERE name NOT NULL"
                       " AND name NOT IN (SELECT value FROM json_each(?2)) ORDER BY"
                       " (SELECT min(+id) FROM instances WHERE set_id = ?1 AND region = name)",
                       ARGS(ID(set_id), JSON(names)));
}

GPtrArray *instances_accounts_recorded_under(Store *store, Id set_id, const GPtrArray *unit_ids)
{
    g_autoptr(json_t) ids = json_from_strings(unit_ids);
    return sql_strings(
        store,
        "WITH RECURSIVE chains (chain) AS (SELECT min(units) FROM instances WHERE set_id = ?1"
        " UNION ALL SELECT (SELECT min(units) FROM instances WHERE set_id = ?1 AND units > chain)"
        " FROM chains WHERE chain NOT NULL)"
        " SELECT DISTINCT account_id FROM chains CROSS JOIN instances INDEXED BY instances_by_units"
        " ON set_id = ?1 AND units = chain WHERE EXISTS (SELECT 1 FROM json_each(?2)"
        " WHERE instr('/' || chain || '/', '/' || value || '/'))",
        ARGS(ID(set_id), JSON(ids)));
}

GPtrArray *instances_accounts_after(Store *store, Id set_id, const char *after, int limit)
{
    return sql_strings(
        store,
        WITH_REGIONS "SELECT DISTINCT i.account_id FROM regions CROSS JOIN instances i"
                     " WHERE i.id IN (SELECT id FROM instances WHERE set_id = ?1 AND region = name"
                     " AND account_id > ?2 ORDER BY account_id LIMIT ?3) ORDER BY 1 LIMIT ?3",
        ARGS(ID(set_id), TEXT(after), INT(limit)));
}
