#include "lifecycle/catch_up.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/arrivals.h"
#include "lifecycle/home_region.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/staging.h"
#include "support/text.h"

/* Returns the traits of the operation that the instance, which may be NULL, waits for; or NULL. */
static const KindTraits *owed_to(Ledger *ledger, const Instance *instance)
{
    g_autoptr(Operation) operation = instance && instance->catch_up_id
                                         ? ledger->operation_by_id(ledger, instance->catch_up_id)
                                         : NULL;
    return operation ? operation_traits(operation) : NULL;
}

bool catch_up_outlasts(const Run *run, const Instance *instance)
{
    const KindTraits *owed = owed_to(run->ledger, instance);
    return owed && (owed->removes ? !run->does->creates : owed->inputs == INPUTS_LAST_GOOD);
}

bool catch_up_owe(const Run *run, Instance *instance)
{
    Ledger *ledger = run->ledger;
    const KindTraits *owed = owed_to(ledger, instance);
    const KindTraits *does = run->does;
    bool does_less = owed && (owed->removes ? !does->removes && !does->creates
                                            : owed->inputs != INPUTS_LAST_GOOD &&
                                                  (does->inputs == INPUTS_LAST_GOOD ||
                                                   (does->follows_org && !owed->follows_org)));
    if (does_less)
        return false;
    instance->catch_up_id = run->operation->id;
    ledger->save_instance(ledger, instance);
    return true;
}

/* What a person does to single resources is for the moment, and must not happen unattended days
 * later. Auto-deploy finds its own leavers again. */
static bool is_caught_up(const Run *run)
{
    const Operation *operation = run->operation;
    return run->set->kind == SET_OF_INSTANCES && !operation->partial && !operation->replaces &&
           !(run->does->follows_org && run->does->removes);
}

char *catch_up_at_end(Run *run, Phase phase)
{
    Ledger *ledger = run->ledger;
    int count = 0;
    if ((phase != PHASE_COMPLETE && !run->operation->held_by) || !is_caught_up(run))
        return NULL;
    /* Damage that was met before must not be taken for the first instance's. */
    g_free(ledger->damage(ledger));
    EACH_RECORD (const Task, task, ledger, postponed_tasks, run->operation->id) {
        g_autoptr(Instance) instance = task->inputs_id ? run_instance(run, task) : NULL;
        g_autofree char *damage = ledger->damage(ledger);
        if (instance && !damage && instance->changed_by <= task->as_of)
            count += catch_up_owe(run, instance);
    }
    return count ? g_strdup_printf("%d will be caught up once released.", count) : NULL;
}

bool catch_up_is_pending(Ledger *ledger, Id operation_id)
{
    g_autoptr(GPtrArray) page = ledger->passed_over(ledger, operation_id, 0);
    return page->len > 0;
}

static bool is_outdated(Ledger *ledger, const StackSet *set, const Operation *original)
{
    RevisionState state = {REVISION_ACCEPTED, false, false};
    if (!operation_traits(original)->advances)
        return false;
    ledger->revision(ledger, set->id, original->revision, &state);
    return original->kind == KIND_AUTO_DEPLOY || state.status == REVISION_WITHDRAWN ||
           original->revision < set->promoted_revision || original->revision > set->latest_revision;
}

typedef struct {
    Guards guards;
    GPtrArray *tallies; /* the original's */
    GPtrArray *ready;
    bool any_released; /* one of them was passed over for a restriction of its own place */
} Survey;

/* Whether an instance that must go before this one in its account is to be caught up too, and
 * cannot be now. This one would only be skipped, and lose its turn. */
static bool must_follow(Ledger *ledger, const StackSet *set, const Operation *original, Place place,
                        const Survey *survey)
{
    const KindTraits *does = operation_traits(original);
    if (!*survey->guards.home_region || does->forgets ||
        home_is_at(&survey->guards, place) != does->removes)
        return false;
    FOR_EACH (const RegionTally, tally, survey->tallies) {
        Place first = {place.account_id, tally->region};
        g_autoptr(Instance) leader = home_is_at(&survey->guards, first) != does->removes
                                         ? ledger->instance(ledger, set->id, first)
                                         : NULL;
        const KindTraits *owed = owed_to(ledger, leader);
        if (leader && owed && owed->removes == does->removes &&
            (leader->catch_up_id != original->id || restriction_on_change(ledger, set, first, 0)))
            return true;
    }
    return false;
}

static void survey_instance(Ledger *ledger, const StackSet *set, const CatchUp *catch_up,
                            const Instance *instance, Survey *survey)
{
    const Operation *original = catch_up->original;
    Place place = PLACE_OF(instance);
    if (restriction_on_change(ledger, set, place, 0) ||
        must_follow(ledger, set, original, place, survey))
        return;
    if (ledger->inactivity(ledger, place.account_id) && !operation_traits(original)->forgets)
        return;
    if (catch_up->as_arrival &&
        arrival_examine(ledger, set, instance, place, true) != ARRIVAL_READY)
        return;
    g_autoptr(Task) task = ledger->task_at(ledger, original->id, place);
    if (!task)
        return;
    survey->any_released |= g_strcmp0(task->cause, CAUSE_HELD_BACK) != 0;
    g_ptr_array_add(survey->ready, ledger->instance(ledger, set->id, place));
}

/* A joiner that fails again must not keep the others from their turn. */
static int compare_failures(gconstpointer left, gconstpointer right)
{
    Id a = (*(Instance *const *)left)->failed_operation_id;
    Id b = (*(Instance *const *)right)->failed_operation_id;
    return (a > b) - (a < b);
}

/* Fills in the instances, and returns whether they can go now. Each attempt needs something to have
 * been released since the last, or it would be held back again at once, for ever. */
static bool is_ready(Ledger *ledger, const StackSet *set, CatchUp *catch_up, gint64 now)
{
    const Operation *original = catch_up->original;
    catch_up->as_arrival = is_outdated(ledger, set, original);
    bool is_replaced = !catch_up->as_arrival && operation_traits(original)->staged &&
                       original->revision && original->revision < set->latest_revision &&
                       staging_is_held(ledger, set, original->revision);
    if (is_replaced || now < original->catch_up_time)
        return false;
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, original->id);
    Survey survey = {ledger->guards(ledger, set, NULL), tallies, .ready = catch_up->instances};
    EACH_RECORD (const Instance, instance, ledger, passed_over, original->id)
        survey_instance(ledger, set, catch_up, instance, &survey);
    /* An instance that cannot be read fails its own task. */
    g_free(ledger->damage(ledger));
    g_ptr_array_sort(survey.ready, compare_failures);
    bool is_unblocked = original->held_by <= 0 || !ledger->is_in_force(ledger, original->held_by);
    return survey.ready->len > 0 && (survey.any_released || is_unblocked);
}

static CatchUp find_among(Ledger *ledger, const StackSet *set, gint64 now, bool takes_denied)
{
    g_autoptr(GPtrArray) originals = ledger->to_catch_up(ledger, set->id);
    CatchUp found = {.instances = list_new(instance_free)};
    FOR_EACH (Operation, original, originals) {
        g_autofree char *denial = ledger->denial(ledger, set, original, NULL);
        found.original = original;
        if ((denial != NULL) == takes_denied && is_ready(ledger, set, &found, now)) {
            g_ptr_array_steal_index(originals, original_index);
            return found;
        }
        g_ptr_array_set_size(found.instances, 0);
    }
    found.original = NULL;
    return found;
}

/* One whose requester has lost the right to it waits for a person, so it comes last. */
static CatchUp find_own(Ledger *ledger, const StackSet *set, gint64 now)
{
    CatchUp found = find_among(ledger, set, now, false);
    if (found.original)
        return found;
    catch_up_clear(&found);
    return find_among(ledger, set, now, true);
}

/* Its outputs may be about to change. */
static bool upstream_goes_first(Ledger *ledger, const StackSet *set, gint64 now)
{
    g_autoptr(GPtrArray) names = ledger->dependencies(ledger, set->id, set->latest_revision);
    FOR_EACH (const char, name, names) {
        g_autoptr(StackSet) other = ledger->set_named(ledger, set, name);
        g_auto(CatchUp) theirs =
            other && !other->restored ? find_own(ledger, other, now) : (CatchUp){0};
        if (theirs.original && !operation_traits(theirs.original)->removes)
            return true;
    }
    return false;
}

CatchUp catch_up_find(Ledger *ledger, const StackSet *set, gint64 now)
{
    CatchUp found = find_own(ledger, set, now);
    /* The home that was backed up may have caught up since. */
    found.awaits_consent = found.original && set->restored;
    if (found.awaits_consent || (found.original && !operation_traits(found.original)->removes &&
                                 upstream_goes_first(ledger, set, now)))
        g_clear_pointer(&found.original, operation_free);
    return found;
}

void catch_up_clear(CatchUp *catch_up)
{
    g_clear_pointer(&catch_up->original, operation_free);
    g_clear_pointer(&catch_up->instances, g_ptr_array_unref);
}

/* The operation was asked for before the edit, so its template may not fit the state. */
static bool meets_a_hand_edit(const Operation *original, const GPtrArray *instances)
{
    FOR_EACH (const Instance, instance, instances)
        if (instance->stack.hand_edit == HAND_EDIT_RESHAPED)
            return operation_traits(original)->advances;
    return false;
}

void catch_up_mark(Ledger *ledger, const Operation *original, const GPtrArray *instances,
                   Operation *operation)
{
    g_autoptr(Operation) preview =
        original->preview ? ledger->operation(ledger, original->preview) : NULL;
    operation->catches_up = true;
    operation->needs_approval =
        operation->retry_of && (original->needs_approval || (preview && !preview->origin) ||
                                meets_a_hand_edit(original, instances));
}

void catch_up_note_request(Ledger *ledger, const Operation *operation)
{
    EACH_RECORD (const Task, task, ledger, tasks, operation->id) {
        g_autoptr(Instance) instance = ledger->instance(ledger, operation->set_id, PLACE_OF(task));
        if (!instance)
            continue;
        instance->catch_up_id = 0;
        ledger->save_instance(ledger, instance);
    }
}

static int forget(Ledger *ledger, const Operation *original)
{
    int count = 0;
    EACH_RECORD (Instance, instance, ledger, passed_over, original->id) {
        instance->catch_up_id = 0;
        ledger->save_instance(ledger, instance);
        count++;
    }
    return count;
}

void catch_up_hand_over(Ledger *ledger, const StackSet *set)
{
    g_autoptr(GPtrArray) originals = ledger->to_catch_up(ledger, set->id);
    FOR_EACH (const Operation, original, originals)
        if (operation_traits(original)->inputs != INPUTS_LAST_GOOD)
            forget(ledger, original);
}

int catch_up_cancel(Ledger *ledger, const char *operation_uuid, const char *person)
{
    const Moment now = {0};
    Operation *operation = ledger->operation(ledger, operation_uuid);
    g_autoptr(Run) run = operation ? run_new(ledger, operation, &now) : NULL;
    int count = run ? forget(ledger, operation) : 0;
    if (count == 0)
        return 0;
    bool may_go_back = !run->set->busy && run->set->latest_revision == operation->proposed_revision;
    g_autofree char *withdrawal = may_go_back ? acceptance_settle(run) : NULL;
    g_autofree char *message =
        g_strdup_printf("%s %s has called the catching up off.%s%s", operation->status_message,
                        person, withdrawal ? " " : "", text_or(withdrawal, ""));
    string_replace(&operation->status_message, message);
    ledger->save_operation(ledger, operation);
    return count;
}
