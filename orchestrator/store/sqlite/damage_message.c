#include "store/sqlite/damage_message.h"

#include <glib.h>

#define FROM_A_BACKUP "'stackfan restore' brings the home back from a backup"
#define DEPLOY_AGAIN "'stackfan deploy' writes a new one"
#define REVOKE "'stackfan key revoke' or 'stackfan user revoke' ends it. Then create another"
#define STORE_AGAIN                                                                                \
    "Storing the same files again repairs it, as by 'stackfan deploy --template' or 'add-version'"

/* SQL that names an owner. The damaged row is x. */
#define SET(id)                                                                                    \
    "(SELECT printf('%s %Q', iif(stack_region IS NULL, 'set', 'stack'), name) FROM stack_sets "    \
    "WHERE id = " id ")"
#define PLACE(row) "printf('account %s, region %s of ', " row ".account_id, " row ".region)"
#define INSTANCE(row) "'the instance in ' || " PLACE(row) " || " SET(row ".set_id")
#define HOLDER(table, id) "(SELECT " INSTANCE("i") " FROM " table " i WHERE stack_id = " id ")"
#define STACK(id) "ifnull(" HOLDER("instances", id) ", " HOLDER("retained_stacks", id) ")"
#define REVISION(row) "printf('revision %d of ', " row ".number) || " SET(row ".set_id")
#define OPERATION(row) "printf('operation %.8s of ', " row ".uuid) || " SET(row ".set_id")
#define TASK(id)                                                                                   \
    "(SELECT " PLACE("t") " || " OPERATION("o") " FROM tasks t JOIN operations o"                  \
                                                " ON o.id = t.operation_id WHERE t.id = " id ")"
#define PRINCIPAL(id) "(SELECT printf('%s %Q', kind, name) FROM principals WHERE id = " id ")"
#define ITEM(id) "(SELECT printf('%s %Q', kind, name) FROM catalog_items WHERE id = " id ")"
#define VERSION(row) "printf('version %s of ', " row ".name) || " ITEM(row ".item_id")
#define LAST_REVISION(where)                                                                       \
    "(SELECT " REVISION("r") " FROM revisions r WHERE " where " ORDER BY number > 0 DESC, id "     \
                             "DESC)"
#define USER_OF(file)                                                                              \
    "ifnull((SELECT " VERSION("v") " FROM catalog_versions v WHERE digest = " file                 \
                                   ".digest), " LAST_REVISION("template_digest = " file            \
                                                              ".digest") ")"

typedef struct {
    const char *table;
    const char *column; /* NULL for any */
    const char *what;
    const char *owner;
    const char *way_back;
} Kind;

static const Kind KINDS[] = {
    {"states", NULL, "state", "'version ' || version || ' of ' || " STACK("x.stack_id"),
     "'stackfan state history' lists its earlier versions, and 'stackfan state pull "
     "--state-version N' with 'stackfan state push --yes' puts one back"},
    {"stacks", NULL, "summary of the state", STACK("x.id"),
     "'stackfan state pull' with 'stackfan state push' makes it again"},
    {"instances", "status", "status", INSTANCE("x"),
     "It counts as INOPERABLE: check its state, then 'stackfan deploy' and 'stackfan op retry "
     "--force'"},
    {"instances", NULL, "list of overrides", INSTANCE("x"),
     "'stackfan instances update' of that instance alone replaces it, and 'stackfan instances "
     "delete --retain' forgets the instance"},
    {"inputs", NULL, "copy of an instance's values", LAST_REVISION("id = x.revision_id"),
     DEPLOY_AGAIN},
    {"revisions", "status", "status", REVISION("x"), FROM_A_BACKUP},
    {"revisions", NULL, "list of values or rules", REVISION("x"),
     "'stackfan deploy --template' with all the values and rules makes a new revision, and "
     "'stackfan rollback --to' returns to another"},
    {"template_files", NULL, "content", USER_OF("x"), STORE_AGAIN},
    {"file_contents", NULL, "content",
     "(SELECT " USER_OF("f") " FROM template_files f WHERE f.hash = x.hash ORDER BY f.rowid DESC)"
                             " || ', and in any other template with that file'",
     STORE_AGAIN},
    {"plans", NULL, "plan", TASK("x.task_id"), "'stackfan preview' makes a new one"},
    {"reviews", NULL, "record", "printf('review %.8s', uuid)",
     "'stackfan apply --preview' makes a new one"},
    {"job_logs", NULL, "log", TASK("x.task_id"), "It is lost, and " DEPLOY_AGAIN},
    {"tasks", NULL, "task", TASK("x.id"),
     "If the operation is unfinished, 'stackfan op stop' ends it. Then ask for it again"},
    {"operations", NULL, "record", OPERATION("x"),
     "If it is unfinished, 'stackfan op stop' ends it. Then ask for it again"},
    {"changes", NULL, "progress through the waves", SET("x.set_id"), FROM_A_BACKUP},
    {"change_members", NULL, "progress through the waves",
     PLACE("x") " || " SET("(SELECT set_id FROM changes WHERE id = x.change_id)"), FROM_A_BACKUP},
    {"stack_sets", NULL, "record", SET("x.id"), FROM_A_BACKUP},
    {"schedules", NULL, "record", "printf('schedule %Q of ', name) || " SET("x.set_id"),
     "'stackfan schedule remove' and 'stackfan schedule add' replace it"},
    {"restrictions", NULL, "record", "printf('%s %.8s', kind, uuid)",
     "Remove it, as with 'stackfan freeze remove' or 'stackfan exempt remove', and add it again"},
    {"principals", NULL, "record", PRINCIPAL("x.id"), REVOKE},
    {"credentials", NULL, "record", PRINCIPAL("x.principal_id"), REVOKE},
    {"grants", NULL, "list of rights", PRINCIPAL("x.principal_id"), REVOKE},
    {"catalog_items", "kind", "kind", "printf('catalog item %Q', name)", FROM_A_BACKUP},
    {"catalog_items", NULL, "record", ITEM("x.id"), "Delete it, and create it again"},
    {"catalog_versions", NULL, "record", VERSION("x"), "Delete it, and create it again"},
    {"organization", NULL, "snapshot", "'the organization'",
     "'stackfan org sync --yes' reads the directory again, and accepts what it says"},
    {"audit", NULL, "list of changes", "'this entry'", "A backup may have it"},
    {"outbox", NULL, "body", "'notification ' || id", "It is not sent"},
    {"answers", NULL, "answer", "'this request'",
     "The request was carried out. To have it done again, give it a new Client-Request-Id"},
};

/* Only names from the schema are spliced. */
static char *find_owner(sqlite3 *db, const Kind *kind, const char *column,
                        const sqlite3_value *value)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM %s x WHERE x.\"%s\" = ?", kind->owner, kind->table, column);
    sqlite3_stmt *statement = NULL;
    const char *name = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
                               sqlite3_bind_value(statement, 1, value) == SQLITE_OK &&
                               sqlite3_step(statement) == SQLITE_ROW
                           ? (const char *)sqlite3_column_text(statement, 0)
                           : NULL;
    char *owner = g_utf8_make_valid(name ? name : "an unknown owner", -1);
    sqlite3_finalize(statement);
    return owner;
}

char *damage_message(sqlite3 *db, const char *table, const char *column, const sqlite3_value *value)
{
    for (const Kind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++) {
        if (g_strcmp0(table, kind->table) != 0 ||
            (kind->column && g_strcmp0(column, kind->column) != 0))
            continue;
        g_autofree char *owner = find_owner(db, kind, column, value);
        return g_strdup_printf("The stored %s is damaged, in %s. %s.", kind->what, owner,
                               kind->way_back);
    }
    return g_strdup_printf("A stored value is damaged, in %s.%s. " FROM_A_BACKUP ".",
                           table ? table : "", column ? column : "");
}
