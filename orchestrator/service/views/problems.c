#include "service/views/problems.h"

#include "store/instances.h"
#include "store/sqlite/damage.h"
#include "support/text.h"

/* A state's rarer causes are shown together, as one more problem. */
enum {
    MAX_CAUSES = 100
};

typedef struct {
    InstanceState state;
    char *cause; /* NULL if it has several */
    GPtrArray *cells;
} Problem;

static void problem_free(Problem *problem)
{
    g_free(problem->cause);
    g_ptr_array_unref(problem->cells);
    g_free(problem);
}

bool problem_holds(const Facts *facts, InstanceState state)
{
    /* A place that lacks its inputs is not a problem of its own if it has failed, or if an
       operation is bringing them. */
    if (state == STATE_NOT_DEPLOYED || state == STATE_BEHIND)
        return facts_have(facts, state) && !facts->failed && facts->activity < ACTIVITY_WAITING;
    return state < STATE_RUNNING && facts_have(facts, state);
}

static int compare_sizes(gconstpointer left, gconstpointer right)
{
    return (int)(*(Problem *const *)right)->cells->len - (int)(*(Problem *const *)left)->cells->len;
}

/* Returns the problems of one state, largest first. */
static GPtrArray *find_problems(InstanceGrid *grid, InstanceState state)
{
    GPtrArray *problems = list_new(problem_free);
    g_autoptr(GHashTable) by_cause = index_new();
    FOR_EACH (Cell, cell, grid->cells) {
        if (!problem_holds(&cell->facts, state))
            continue;
        g_autofree char *cause = instance_grid_cause(grid, cell, state);
        Problem *problem = g_hash_table_lookup(by_cause, cause);
        if (!problem) {
            problem = g_new(Problem, 1);
            *problem = (Problem){state, g_steal_pointer(&cause), g_ptr_array_new()};
            g_hash_table_insert(by_cause, problem->cause, problem);
            g_ptr_array_add(problems, problem);
        }
        g_ptr_array_add(problem->cells, cell);
    }
    g_ptr_array_sort(problems, compare_sizes);
    while (problems->len > MAX_CAUSES + 1) {
        Problem *rest = problems->pdata[MAX_CAUSES];
        g_clear_pointer(&rest->cause, g_free);
        g_ptr_array_extend(rest->cells, ((Problem *)problems->pdata[problems->len - 1])->cells,
                           NULL, NULL);
        g_ptr_array_remove_index(problems, problems->len - 1);
    }
    return problems;
}

/* Counts each distinct `key`, and lists the `label` of the first few. */
static void note_name(json_t *names, GHashTable *seen, const char *key, const char *label)
{
    enum {
        SHOWN_NAMES = 5
    };
    if (!key || !g_hash_table_add(seen, (char *)key))
        return;
    json_put_int(names, "count", g_hash_table_size(seen));
    if (g_hash_table_size(seen) <= SHOWN_NAMES)
        json_array_append_new(json_field(names, "first"), json_string(label));
}

static json_t *no_names(void)
{
    return json_pack("{si s[]}", "count", 0, "first");
}

static Id operation_of(const Problem *problem, const Cell *cell)
{
    if (!cell->instance)
        return 0;
    if (problem->state == STATE_CHECK_FAILED)
        return cell->instance->stack.failed_check_id;
    return problem->state == STATE_FAILED || g_strcmp0(problem->cause, "repair_failed") == 0
               ? cell->instance->failed_operation_id
               : 0;
}

/* The reason is the first place's. The operation is given only if it is that of every place. */
static void put_reason(json_t *view, FactReader *reader, const Problem *problem)
{
    const Cell *first = problem->cells->pdata[0];
    Id operation_id = operation_of(problem, first);
    OVERLOOK_DAMAGE(reader->call->store);
    g_autoptr(Instance) whole =
        first->instance ? instances_find_briefly(reader->call->store, reader->set->id, first->place)
                        : NULL;
    g_autoptr(Task) task = fact_reader_task(reader, first->instance, operation_id);
    if (whole && problem->state == STATE_FAILED)
        json_put_text(view, "reason",
                      text_or(first->instance->damage, fact_reader_failure(reader, whole, task)));
    else if (task)
        json_put_text(view, "reason", task->reason);
    else if (whole && whole->status == INSTANCE_CANCELLED && problem->state != STATE_DRIFTED)
        json_put_text(view, "reason", whole->status_message);
    FOR_EACH (const Cell, cell, problem->cells)
        operation_id = operation_of(problem, cell) == operation_id ? operation_id : 0;
    const Operation *operation = fact_reader_operation(reader, operation_id);
    json_put_text(view, "stack_set_operation_id", operation ? operation->uuid : NULL);
}

static json_t *view_problem(FactReader *reader, const Problem *problem)
{
    const Cell *first = problem->cells->pdata[0];
    json_t *view =
        json_pack("{ss ss* si ss ss so so so}", "state", INSTANCE_STATE_NAMES[problem->state],
                  "cause", problem->cause, "count", (int)problem->cells->len, "stack_domain_id",
                  first->place.account_id, "region", first->place.region, "accounts", no_names(),
                  "ou_paths", no_names(), "regions", no_names());
    g_autoptr(GHashTable) accounts = index_new();
    g_autoptr(GHashTable) units = index_new();
    g_autoptr(GHashTable) regions = index_new();
    FOR_EACH (const Cell, cell, problem->cells) {
        note_name(json_field(view, "accounts"), accounts, cell->place.account_id,
                  cell->account_name);
        note_name(json_field(view, "ou_paths"), units, cell->ou_path, cell->ou_path);
        note_name(json_field(view, "regions"), regions, cell->place.region, cell->place.region);
    }
    if (problem->cause)
        put_reason(view, reader, problem);
    return view;
}

json_t *view_problems(InstanceGrid *grid)
{
    json_t *views = json_array();
    for (InstanceState state = 0; state < STATE_RUNNING; state++) {
        g_autoptr(GPtrArray) problems = find_problems(grid, state);
        FOR_EACH (const Problem, problem, problems)
            json_array_append_new(views, view_problem(&grid->reader, problem));
    }
    return views;
}
