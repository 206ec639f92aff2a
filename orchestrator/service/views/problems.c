#include "service/views/problems.h"

#include "service/reports/instance_grid.h"
#include "store/instances.h"
#include "store/sqlite/damage.h"
#include "support/text.h"

/* A state's rarer causes are shown together, as one more problem. */
enum {
    MAX_CAUSES = 100
};

typedef struct {
    InstanceState state;
    const char *cause; /* NULL if it has several */
    GPtrArray *places;
} Problem;

static void problem_free(Problem *problem)
{
    g_ptr_array_unref(problem->places);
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
    return (int)(*(Problem *const *)right)->places->len -
           (int)(*(Problem *const *)left)->places->len;
}

/* Returns the problems of one state, largest first. */
static GPtrArray *find_problems(const SetCounts *counts, InstanceState state)
{
    GPtrArray *problems = list_new(problem_free);
    g_autoptr(GHashTable) by_cause = g_hash_table_new(NULL, NULL);
    FOR_EACH (const CountedBlock, block, counts->blocks) {
        if (!block->totals.problems || !block->totals.facts.states[state])
            continue;
        EACH_PLACE (place, block) {
            const char *cause = place->standing->causes[state];
            if (!cause || !problem_holds(&place->standing->facts, state))
                continue;
            Problem *problem = g_hash_table_lookup(by_cause, cause);
            if (!problem) {
                problem = g_new(Problem, 1);
                *problem = (Problem){state, cause, g_ptr_array_new()};
                g_hash_table_insert(by_cause, (char *)cause, problem);
                g_ptr_array_add(problems, problem);
            }
            g_ptr_array_add(problem->places, (CountedPlace *)place);
        }
    }
    g_ptr_array_sort(problems, compare_sizes);
    while (problems->len > MAX_CAUSES + 1) {
        Problem *rest = problems->pdata[MAX_CAUSES];
        rest->cause = NULL;
        g_ptr_array_extend(rest->places, ((Problem *)problems->pdata[problems->len - 1])->places,
                           NULL, NULL);
        g_ptr_array_remove_index(problems, problems->len - 1);
    }
    return problems;
}

/* Counts each distinct `key`, and lists the `label` of the first few. */
static void note_name(json_t *view, const char *field, GHashTable *seen, const char *key,
                      const char *label)
{
    enum {
        SHOWN_NAMES = 5
    };
    if (!key || !g_hash_table_add(seen, (char *)key))
        return;
    json_t *names = json_field(view, field);
    json_put_int(names, "count", g_hash_table_size(seen));
    if (g_hash_table_size(seen) <= SHOWN_NAMES)
        json_array_append_new(json_field(names, "first"), json_string(label));
}

static json_t *no_names(void)
{
    return json_pack("{si s[]}", "count", 0, "first");
}

static Id operation_of(const Problem *problem, const CountedPlace *place)
{
    if (problem->state == STATE_CHECK_FAILED)
        return place->standing->failed_check_id;
    return problem->state == STATE_FAILED || g_strcmp0(problem->cause, "repair_failed") == 0
               ? place->standing->failed_operation_id
               : 0;
}

/* The reason is the first place's. The operation is given only if it is that of every place. */
static void put_reason(json_t *view, FactReader *reader, const Problem *problem)
{
    const CountedPlace *first = problem->places->pdata[0];
    Id operation_id = operation_of(problem, first);
    OVERLOOK_DAMAGE(reader->call->store);
    g_autoptr(Instance) whole =
        first->standing->has_instance
            ? instances_find_briefly(reader->call->store, reader->set->id,
                                     (Place){first->account->id, first->region})
            : NULL;
    g_autoptr(Task) task = whole ? fact_reader_task(reader, whole, operation_id) : NULL;
    if (whole && problem->state == STATE_FAILED)
        json_put_text(view, "reason",
                      text_or(first->standing->damage, fact_reader_failure(reader, whole, task)));
    else if (task)
        json_put_text(view, "reason", task->reason);
    else if (whole && whole->status == INSTANCE_CANCELLED && problem->state != STATE_DRIFTED)
        json_put_text(view, "reason", whole->status_message);
    FOR_EACH (const CountedPlace, place, problem->places)
        operation_id = operation_of(problem, place) == operation_id ? operation_id : 0;
    const Operation *operation = fact_reader_operation(reader, operation_id);
    json_put_text(view, "stack_set_operation_id", operation ? operation->uuid : NULL);
}

static json_t *view_problem(FactReader *reader, const Problem *problem, bool shows_units)
{
    const CountedPlace *first = problem->places->pdata[0];
    json_t *view =
        json_pack("{ss ss* si ss ss so so so}", "state", INSTANCE_STATE_NAMES[problem->state],
                  "cause", problem->cause, "count", (int)problem->places->len, "stack_domain_id",
                  first->account->id, "region", first->region, "accounts", no_names(), "ou_paths",
                  no_names(), "regions", no_names());
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    FOR_EACH (const CountedPlace, place, problem->places) {
        const char *path = shows_units ? place->account->ou_path : NULL;
        note_name(view, "accounts", accounts, place->account->id, place->account->name);
        note_name(view, "ou_paths", units, path, path);
        note_name(view, "regions", regions, place->region, place->region);
    }
    if (problem->cause)
        put_reason(view, reader, problem);
    return view;
}

json_t *view_problems(SetCounts *counts)
{
    bool shows_units = instance_grid_shows_units(counts->reader.call);
    json_t **views = &counts->problems[shows_units];
    if (*views)
        return json_deep_copy(*views);
    *views = json_array();
    for (InstanceState state = 0; state < STATE_RUNNING; state++) {
        g_autoptr(GPtrArray) problems = find_problems(counts, state);
        FOR_EACH (const Problem, problem, problems)
            json_array_append_new(*views, view_problem(&counts->reader, problem, shows_units));
    }
    return json_deep_copy(*views);
}
