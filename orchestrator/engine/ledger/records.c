/* Sets, operations, tasks and instances. */
#include "engine/ledger/ledger.h"
#include "engine/notifications.h"
#include "model/grouping.h"
#include "model/passing_errors.h"
#include "store/catalog.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/stacks.h"
#include "store/tasks.h"

static StackSet *get_set(Ledger *self, Id set_id)
{
    return sets_get(STORE_OF(self), set_id);
}

static StackSet *set_named(Ledger *self, const StackSet *sibling, const char *name)
{
    return sets_find(STORE_OF(self), sibling->owner_id, name);
}

void store_ledger_forget(StoreLedger *ledger)
{
    g_hash_table_remove_all(ledger->revisions);
    g_hash_table_remove_all(ledger->operations);
    g_hash_table_remove_all(ledger->scopes);
}

static Guards guards(Ledger *self G_GNUC_UNUSED, const StackSet *set, const Operation *operation)
{
    g_autoptr(json_t) waves = operation ? operation_waves(operation) : NULL;
    return guards_read(set->policy, operation ? operation->preferences : set->preferences,
                       operation ? waves : json_field(set->policy, "waves"));
}

static char *set_waves(Ledger *self G_GNUC_UNUSED, const StackSet *set)
{
    return waves_text(json_field(set->policy, "waves"));
}

static bool revision(Ledger *self, Id set_id, int number, RevisionState *state)
{
    return revisions_state(STORE_OF(self), set_id, number, state);
}

static int promoted_up_to(Ledger *self, Id set_id, int number)
{
    return revisions_promoted_up_to(STORE_OF(self), set_id, number);
}

static bool has_hooks(Ledger *self, const StackSet *set)
{
    return catalog_has_active_hooks(STORE_OF(self), set->owner_id);
}

static void save_set(Ledger *self, const StackSet *set)
{
    sets_save_revisions(STORE_OF(self), set);
}

static void save_revision(Ledger *self, Id set_id, int number, RevisionState state)
{
    revisions_save_state(STORE_OF(self), set_id, number, state);
}

static void delete_set(Ledger *self, Id set_id)
{
    sets_delete(STORE_OF(self), set_id);
}

static Operation *get_operation(Ledger *self, const char *uuid)
{
    return operations_get(STORE_OF(self), uuid);
}

static Operation *operation_by_id(Ledger *self, Id operation_id)
{
    return operations_get_by_id(STORE_OF(self), operation_id);
}

static GPtrArray *unfinished(Ledger *self, Id set_id)
{
    return operations_unfinished(STORE_OF(self), set_id, (ListFilter){0});
}

static GPtrArray *unfinished_upstream(Ledger *self, const Operation *operation)
{
    return operations_unfinished_upstream(STORE_OF(self), operation);
}

static Operation *being_accepted(Ledger *self, Id set_id, Id *accepted_up_to)
{
    return operations_being_accepted(STORE_OF(self), set_id, accepted_up_to);
}

static void save_accepted_up_to(Ledger *self, Id operation_id, Id task_id)
{
    operations_save_accepted_up_to(STORE_OF(self), operation_id, task_id);
}

static char *proposer(Ledger *self, Id set_id, int revision)
{
    return operations_proposer(STORE_OF(self), set_id, revision);
}

static bool share_a_place(Ledger *self, Id operation_id, Id other_id)
{
    return operations_share_a_place(STORE_OF(self), operation_id, other_id);
}

static bool share_an_account(Ledger *self, Id operation_id, const char *region, Id other_id)
{
    return operations_share_an_account(STORE_OF(self), operation_id, region, other_id);
}

static GPtrArray *tallies(Ledger *self, Id operation_id)
{
    return operations_tallies(STORE_OF(self), operation_id);
}

static Operation *add_operation(Ledger *self, const Operation *draft)
{
    Store *store = STORE_OF(self);
    g_autoptr(Operation) origin = operations_get(store, draft->origin);
    if (!origin)
        return NULL;
    g_autoptr(GPtrArray) regions = strings_new();
    g_autoptr(GPtrArray) counts = operations_tallies(store, origin->id);
    FOR_EACH (const RegionTally, tally, counts)
        strings_add(regions, tally->region);
    /* An automatic rollback tolerates every failure, so that one instance cannot hold up the
     * others. */
    g_autoptr(json_t) go_on = json_pack("{si}", "failure_tolerance_percentage", 100);
    g_autoptr(json_t) preferences =
        preferences_merge(draft->preferences, KINDS[draft->kind].follows_up ? go_on : NULL);
    g_autofree char *uuid = g_uuid_string_random();
    g_autoptr(json_t) notices = json_array();
    Operation operation = *draft;
    operation.uuid = uuid;
    operation.notices = notices;
    operation.preferences = preferences;
    operation.engine_id = origin->engine_id;
    operations_insert(store, &operation, regions);
    return operations_get(store, uuid);
}

static void save_operation(Ledger *self, const Operation *operation)
{
    operations_save(STORE_OF(self), operation);
    if (phase_is_finished(operation->phase))
        store_ledger_forget((StoreLedger *)self);
}

static void take_on(Ledger *self, Operation *operation)
{
    StoreLedger *ledger = (StoreLedger *)self;
    store_ledger_forget(ledger);
    /* Checking reads every task, and a new operation's have only just been written. */
    bool is_new =
        operation->phase == PHASE_QUEUED && g_strcmp0(operation->engine_id, ledger->engine_id) == 0;
    string_replace(&operation->engine_id, ledger->engine_id);
    operations_set_engine(ledger->store, operation->id, ledger->engine_id);
    if (!is_new)
        operations_check_progress(ledger->store, operation);
}

static void mark_overtaken(Ledger *self, Id operation_id)
{
    operations_mark_overtaken(STORE_OF(self), operation_id);
}

static void set_actor(Ledger *self, Operation *operation, const void *actor)
{
    json_decref(operation->actor);
    operation->actor = json_deep_copy(actor);
    operations_save_texts(STORE_OF(self), operation);
}

static void add_notice(Ledger *self, Operation *operation, const char *text)
{
    json_array_append_new(operation->notices, json_string(text));
    operations_save_texts(STORE_OF(self), operation);
}

static void notify_webhooks(Ledger *self, Notice notice, const StackSet *set,
                            const Operation *operation)
{
    static const Event events[] = {[NOTICE_ENDED] = EVENT_OPERATION_ENDED,
                                   [NOTICE_DRIFT_FOUND] = EVENT_DRIFT_FOUND,
                                   [NOTICE_AWAITS_A_PERSON] = EVENT_APPROVAL_PENDING,
                                   [NOTICE_JOINERS_GIVEN_UP] = EVENT_AUTOMATION_GAVE_UP};
    const StoreLedger *ledger = (StoreLedger *)self;
    notify_of_operation(ledger->store, ledger->settings->webhooks, events[notice], set, operation);
}

static GPtrArray *page_of_tasks(Ledger *self, Id operation_id, const char *status, Id after)
{
    return tasks_list(STORE_OF(self), operation_id, (ListFilter){.status = status},
                      (Page){after, .limit = self->page_size});
}

static GPtrArray *all_tasks(Ledger *self, Id operation_id, Id after)
{
    return page_of_tasks(self, operation_id, NULL, after);
}

static GPtrArray *waiting_tasks(Ledger *self, Id operation_id, Id after)
{
    return page_of_tasks(self, operation_id, TASK_STATUS_NAMES[TASK_WAITING], after);
}

static GPtrArray *running_tasks(Ledger *self, Id operation_id, Id after)
{
    return tasks_running(STORE_OF(self), operation_id, (Page){after, .limit = self->page_size});
}

static Task *task_at(Ledger *self, Id operation_id, Place place)
{
    return tasks_find(STORE_OF(self), operation_id, place);
}

static Task *next_task(Ledger *self, Id operation_id, int wave, const char *region)
{
    return tasks_next_waiting(STORE_OF(self), operation_id, wave, region);
}

static int count_waiting(Ledger *self, Id operation_id, int wave, const char *region)
{
    return tasks_count_waiting(STORE_OF(self), operation_id, wave, region);
}

static bool any_lost(Ledger *self, Id operation_id)
{
    return tasks_any_lost(STORE_OF(self), operation_id);
}

static Task *earlier_task(Ledger *self, const StackSet *set, const Instance *instance, Id before)
{
    g_autoptr(GPtrArray) found =
        tasks_of_stack(STORE_OF(self), set, instance, (Page){before, .limit = 1});
    return found->len ? g_ptr_array_steal_index(found, 0) : NULL;
}

static void add_task(Ledger *self, const Task *task)
{
    tasks_insert(STORE_OF(self), task);
}

static void set_task_inputs(Ledger *self, Task *task, Id inputs_id)
{
    tasks_set_inputs(STORE_OF(self), task, inputs_id);
}

static void set_task_wave(Ledger *self, Id task_id, int wave)
{
    tasks_set_wave(STORE_OF(self), task_id, wave);
}

static void begin_attempt(Ledger *self, Task *task, TaskStep step, Id stack_id)
{
    tasks_begin_attempt(STORE_OF(self), task, step, stack_id);
}

static void save_retries(Ledger *self, const Task *task)
{
    tasks_save_retries(STORE_OF(self), task);
}

static bool is_passing(Ledger *self G_GNUC_UNUSED, const StackSet *set, const char *message)
{
    return message && error_is_passing(message, json_field(set->policy, "retry_on"));
}

static void finish_task(Ledger *self, Task *task, TaskStatus status, int order)
{
    if (status == TASK_FAILED && !task->cause)
        task->failure_group = failure_group_of(task, task->reason ? task->reason : "");
    tasks_finish(STORE_OF(self), task, status, order);
}

static Instance *get_instance(Ledger *self, Id set_id, Place place)
{
    return instances_find_briefly(STORE_OF(self), set_id, place);
}

static GPtrArray *instances(Ledger *self, Id set_id, Id after)
{
    return instances_list_briefly(STORE_OF(self), set_id, (Page){after, .limit = self->page_size});
}

static int count_instances(Ledger *self, Id set_id, int most)
{
    return instances_count_up_to(STORE_OF(self), set_id, most);
}

static int count_in_account(Ledger *self, Id set_id, const char *account_id)
{
    return instances_count_in_account(STORE_OF(self), set_id, account_id);
}

static Instance *left_behind(Ledger *self, Id set_id, Place place)
{
    return instances_find_left_behind(STORE_OF(self), set_id, place);
}

static void save_instance(Ledger *self, const Instance *instance)
{
    instances_save(STORE_OF(self), instance);
}

static void remove_instance(Ledger *self, Id set_id, const Instance *instance, bool retain,
                            bool left_scope)
{
    instances_remove(STORE_OF(self), set_id, instance, retain);
    if (retain && left_scope)
        stacks_mark_left_behind(STORE_OF(self), instance->stack.id);
}

static void save_stack(Ledger *self, const Stack *stack)
{
    stacks_save_inputs(STORE_OF(self), stack);
}

void ledger_bind_records(Ledger *ledger)
{
    ledger->set = get_set;
    ledger->set_named = set_named;
    ledger->guards = guards;
    ledger->set_waves = set_waves;
    ledger->revision = revision;
    ledger->promoted_up_to = promoted_up_to;
    ledger->has_hooks = has_hooks;
    ledger->save_set = save_set;
    ledger->save_revision = save_revision;
    ledger->delete_set = delete_set;
    ledger->operation = get_operation;
    ledger->unfinished = unfinished;
    ledger->unfinished_upstream = unfinished_upstream;
    ledger->being_accepted = being_accepted;
    ledger->save_accepted_up_to = save_accepted_up_to;
    ledger->proposer = proposer;
    ledger->share_a_place = share_a_place;
    ledger->share_an_account = share_an_account;
    ledger->tallies = tallies;
    ledger->add_operation = add_operation;
    ledger->save_operation = save_operation;
    ledger->take_on = take_on;
    ledger->mark_overtaken = mark_overtaken;
    ledger->set_actor = set_actor;
    ledger->add_notice = add_notice;
    ledger->notify = notify_webhooks;
    ledger->tasks = all_tasks;
    ledger->waiting_tasks = waiting_tasks;
    ledger->running_tasks = running_tasks;
    ledger->task_at = task_at;
    ledger->next_task = next_task;
    ledger->count_waiting = count_waiting;
    ledger->any_lost = any_lost;
    ledger->earlier_task = earlier_task;
    ledger->add_task = add_task;
    ledger->set_task_inputs = set_task_inputs;
    ledger->set_task_wave = set_task_wave;
    ledger->begin_attempt = begin_attempt;
    ledger->operation_by_id = operation_by_id;
    ledger->save_retries = save_retries;
    ledger->error_is_passing = is_passing;
    ledger->finish_task = finish_task;
    ledger->instance = get_instance;
    ledger->instances = instances;
    ledger->count_instances = count_instances;
    ledger->count_in_account = count_in_account;
    ledger->left_behind = left_behind;
    ledger->save_instance = save_instance;
    ledger->remove_instance = remove_instance;
    ledger->save_stack = save_stack;
}
