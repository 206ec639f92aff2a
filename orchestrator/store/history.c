#include "store/history.h"

#include "store/sqlite/recent.h"
#include "store/sqlite/sql.h"

#define WITH_REVISIONS                                                                             \
    "earlier_inputs e JOIN inputs n ON n.id = e.inputs_id JOIN revisions r ON r.id = "             \
    "n.revision_id"

void history_push(Store *store, const Stack *stack, Id operation_id, bool incidental)
{
    sql_run(store,
            "INSERT INTO earlier_inputs (stack_id, inputs_id, replaced_by, reshaped, incidental)"
            " VALUES (?, ?, ?, ?, ?)",
            ARGS(ID(stack->id), ID(stack->good_inputs_id), ID(operation_id), INT(stack->reshaped),
                 INT(incidental)));
    if (stack->reshaped)
        sql_run(store,
                "UPDATE revisions SET outgrown = 1 WHERE NOT outgrown AND id = (SELECT revision_id "
                "FROM inputs WHERE id = ?)",
                ARGS(ID(stack->good_inputs_id)));
}

void history_pop_to(Store *store, Id stack_id, Id inputs_id)
{
    /* Deletes the history from those inputs on. If the stack never had them, it starts at the last
     * inputs of their revision, or else after the last of an earlier revision. */
    sql_run(store,
            "WITH goal AS (SELECT number FROM revisions r JOIN inputs n ON n.revision_id = r.id"
            " WHERE n.id = ?2) DELETE FROM earlier_inputs WHERE stack_id = ?1 AND id >= coalesce("
            " (SELECT max(id) FROM earlier_inputs WHERE stack_id = ?1 AND inputs_id = ?2),"
            " (SELECT e.id + (r.number < goal.number) FROM " WITH_REVISIONS ", goal"
            " WHERE e.stack_id = ?1 AND r.number <= goal.number ORDER BY e.id DESC LIMIT 1), 0)",
            ARGS(ID(stack_id), ID(inputs_id)));
}

static void *read_step(Row *row)
{
    HistoryStep *step = g_new(HistoryStep, 1);
    step->revision = (int)row_int(row);
    step->template_digest = row_text(row);
    step->reshaped = row_int(row);
    return step;
}

static void step_free(void *step)
{
    g_free(((HistoryStep *)step)->template_digest);
    g_free(step);
}

/* Whether a stack of the set was reshaped on leaving a revision from `first` to before `end`. */
static bool was_reshaped_between(Store *store, Id set_id, int first, int end)
{
    return sql_int(
        store,
        "SELECT 1 FROM revisions WHERE set_id = ? AND number >= ? AND number < ? AND outgrown",
        ARGS(ID(set_id), INT(first), INT(end)));
}

/* A template is as old as the first revision that had it. One that only a preview has is the
 * newest. */
static int age_of_template(Store *store, Id set_id, const HistoryStep *step)
{
    int first =
        (int)sql_int(store,
                     "SELECT min(number) FROM revisions WHERE set_id = ? AND template_digest = ?"
                     " AND number > 0 AND status != 'proposed'",
                     ARGS(ID(set_id), TEXT(step->template_digest)));
    return first ? first : revision_number_is_public(step->revision) ? step->revision : G_MAXINT;
}

GPtrArray *history_templates(Store *store, Id set_id, const Stack *stack, Id inputs_id)
{
    GPtrArray *steps =
        sql_all(store,
                "WITH steps (position, inputs_id, reshaped) AS (VALUES (1 << 62, ?, 0),"
                " (1 << 61, ?, 0), (1 << 60, ?, ?) UNION ALL"
                " SELECT id, inputs_id, reshaped FROM earlier_inputs WHERE stack_id = ?)"
                " SELECT number, template_digest, reshaped FROM steps"
                " JOIN inputs n ON n.id = inputs_id JOIN revisions r ON r.id = n.revision_id"
                " ORDER BY position DESC",
                ARGS(ID(inputs_id), ID(stack->reshaped ? stack->state_inputs_id : 0),
                     ID(stack->good_inputs_id), INT(stack->reshaped), ID(stack->id)),
                read_step, step_free);
    if (steps->len < 2)
        return steps;
    HistoryStep *wanted = steps->pdata[0];
    wanted->revision = age_of_template(store, set_id, wanted);
    const HistoryStep *first = steps->pdata[steps->len - 1];
    if (was_reshaped_between(store, set_id, wanted->revision, first->revision))
        g_ptr_array_add(steps, g_memdup2(&(HistoryStep){wanted->revision,
                                                        g_strdup(wanted->template_digest), true},
                                         sizeof *wanted));
    return steps;
}

bool history_has_reshaping(Store *store, Id set_id)
{
    return recent_exists(store, "SELECT 1 FROM revisions WHERE set_id = ? AND outgrown LIMIT 1",
                         ARGS(ID(set_id)));
}

Id history_replaced_by(Store *store, Id stack_id, Id operation_id)
{
    return sql_int(store,
                   "SELECT inputs_id FROM earlier_inputs WHERE stack_id = ? AND replaced_by = ?",
                   ARGS(ID(stack_id), ID(operation_id)));
}

Id history_up_to_revision(Store *store, Id stack_id, int revision)
{
    return sql_int(store,
                   "SELECT n.id FROM " WITH_REVISIONS
                   " WHERE e.stack_id = ? AND r.number <= ? ORDER BY e.id DESC LIMIT 1",
                   ARGS(ID(stack_id), INT(revision)));
}

Id history_last_change_within(Store *store, Id set_id, int revision)
{
    return sql_int(store,
                   "SELECT iif(r.number = ?2, e.replaced_by, 0) FROM " WITH_REVISIONS
                   " JOIN instances i ON i.stack_id = e.stack_id WHERE r.set_id = ?1 AND NOT "
                   "incidental ORDER BY e.id "
                   "DESC LIMIT 1",
                   ARGS(ID(set_id), INT(revision)));
}
