#include "lifecycle/members.h"

#include "lifecycle/continuation.h"
#include "lifecycle/home_region.h"
#include "lifecycle/member_results.h"
#include "lifecycle/overrides.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/waves.h"

/* The order in which members are put into waves. Members that have had some of the change come
 * before these ranks, in the order of their earlier waves. */
enum {
    RANK_CHANGES = MAX_WAVES + 1,
    RANK_STAYS_THE_SAME,
    RANK_REGION_DISABLED /* it would probably be skipped again */
};

enum {
    MAX_SKIPPED_CANARIES = 20 /* past this, the fault is more likely the region's name */
};

typedef struct {
    Id member_id;
    Id task_id; /* 0 if it has no job in this operation */
    WaveSlot slot;
    short rank;
    short lane;
    bool is_new;       /* to its wave */
    bool has_tried_it; /* this very content, and not only an earlier change's */
} Candidate;

/* Whether it got its inputs from a revision that has not passed its stages. */
static bool has_unproved(const Run *run, const Instance *instance)
{
    return !run->does->removes && instance->stack.changed_revision > run->set->cleared_revision;
}

static Member *member_at(const Run *run, Place place)
{
    Member *member = run->ledger->member(run->ledger, run->change->id, place);
    if (member)
        return member;
    Member pending = {0, g_strdup(place.account_id), g_strdup(place.region), .wave = -1};
    return g_memdup2(&pending, sizeof pending);
}

/* A job that found its region disabled did nothing, so a canary that had the change still has it.
 */
static bool last_job_succeeded(const Instance *instance)
{
    return instance->stack.last_attempt_ok ||
           (instance->region_disabled && !instance->failed_operation_id);
}

/* `has_it` says that the instance has all that the change means for it. */
static void set_state(const Run *run, Member *member, const Instance *instance, bool has_it)
{
    if (member->state != MEMBER_PENDING || has_unproved(run, instance))
        member->state = has_it ? MEMBER_REACHED : MEMBER_TRIED;
}

static void set_content(const Run *run, const Task *task, const Instance *instance, Member *member)
{
    g_autofree char *content = change_content(run, task, instance);
    if (run->does->overrides && !run->operation->repeats &&
        g_strcmp0(content, member->content) != 0)
        member->awaits_canary = false;
    string_replace(&member->content, content);
}

/* Overrides are recorded even where the task is skipped. */
static void note_skipped_overrides(const Run *run, const Task *task, const Instance *instance,
                                   Member *member)
{
    bool are_new =
        !run->operation->repeats && has_undeployed_overrides(run->ledger, run->set->id, instance);
    if (member->content && !are_new)
        return;
    set_content(run, task, instance, member);
    member->state = are_new && member->state == MEMBER_REACHED ? MEMBER_PENDING : member->state;
}

/* What a canary had of an earlier change does not count for this one. */
static void note_postponed(const Run *run, const Task *task, const Instance *instance,
                           Member *member)
{
    g_autofree char *content = change_content(run, task, instance);
    if (member->state == MEMBER_REACHED && g_strcmp0(content, member->content) != 0) {
        member->state = MEMBER_PENDING;
        g_clear_pointer(&member->content, g_free);
    }
}

/* A failed deletion is no part of the change, unless it has been given overrides: a later request
   may bring the instance back with those. */
static bool is_excused(const Run *run, const Task *task, const Instance *instance)
{
    if (g_strcmp0(task->cause, CAUSE_DELETING) == 0)
        return !run->does->overrides ||
               !has_undeployed_overrides(run->ledger, run->set->id, instance);
    return g_strcmp0(task->cause, CAUSE_SUPERSEDED) == 0 || member_has_moved_out(run, task);
}

static void enroll_task(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance = run_instance(run, task);
    if (!instance || is_excused(run, task, instance))
        return;
    g_autoptr(Member) member = member_at(run, PLACE_OF(task));
    /* The member's state belongs to an earlier instance at this place, which has been removed. */
    if (!run->does->removes && !instance->stack.attempted_inputs_id &&
        member->state == MEMBER_REACHED) {
        member_leave_wave(member);
        g_clear_pointer(&member->content, g_free);
    }
    if (task_is_live(task)) {
        /* An earlier request may have recorded new overrides without deploying them. */
        Id good = instance->stack.good_inputs_id;
        bool are_new =
            good && !run->does->removes && !ledger->same_overrides(ledger, good, task->inputs_id);
        run->change->overrides |= are_new;
        run->change->outputs =
            run->change->outputs ||
            (good && !run->does->removes && !ledger->same_outputs(ledger, good, task->inputs_id));
        set_content(run, task, instance, member);
        set_state(run, member, instance,
                  last_job_succeeded(instance) &&
                      g_strcmp0(member->content, instance->stack.good_hash) == 0);
    } else if (member->state == MEMBER_TRIED && (ledger->inactivity(ledger, task->account_id) ||
                                                 g_strcmp0(task->cause, CAUSE_EXEMPT) == 0)) {
        member->state = MEMBER_PENDING;
    } else if (cause_postpones(task->cause) && task->inputs_id && !run->does->overrides) {
        note_postponed(run, task, instance, member);
    } else if (task->inputs_id && run->does->overrides) {
        note_skipped_overrides(run, task, instance, member);
    }
    /* The change makes no difference there. */
    if (task->status == TASK_UNCHANGED && member->state == MEMBER_PENDING)
        ledger->delete_member(ledger, run->change->id, PLACE_OF(task));
    else
        ledger->save_member(ledger, run->change->id, member);
}

/* An unproved revision is a change for the whole set, whichever instances the request names. */
static void enroll_bystander(const Run *run, const Instance *instance)
{
    Ledger *ledger = run->ledger;
    Place place = PLACE_OF(instance);
    g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, place);
    if (task_is_live(task) || instance->stack.deleting)
        return;
    g_autoptr(Member) member = member_at(run, place);
    /* A targeted apply's canary never has the whole revision. */
    if (run->change->partial && member->state != MEMBER_PENDING)
        return;
    bool lacks_it = ledger->would_change(ledger, run->set, run->operation->revision, instance);
    g_free(ledger->damage(ledger));
    /* One that was passed over with new overrides has not had all that the operation brings it. */
    bool is_owed_more = task && cause_postpones(task->cause) &&
                        has_undeployed_overrides(ledger, run->set->id, instance);
    if (lacks_it && member->state == MEMBER_REACHED) {
        member->state = MEMBER_PENDING;
        g_clear_pointer(&member->content, g_free);
    } else if (!lacks_it && !is_owed_more && member->state == MEMBER_PENDING &&
               has_unproved(run, instance)) {
        member->state = last_job_succeeded(instance) ? MEMBER_REACHED : MEMBER_TRIED;
    }
    if (lacks_it || member->state != MEMBER_PENDING)
        ledger->save_member(ledger, run->change->id, member);
    else if (member->id && !run->change->overrides && !is_owed_more)
        ledger->delete_member(ledger, run->change->id, place);
}

static bool expects_change(const Run *run, const Member *member, const Instance *instance)
{
    const char *preview = run->operation->preview;
    g_autoptr(Plan) plan =
        preview ? run->ledger->saved_plan(run->ledger, preview, PLACE_OF(member)) : NULL;
    return plan ? plan->shape != NULL : g_strcmp0(member->content, instance->stack.good_hash) != 0;
}

static short lane_of(const GPtrArray *tallies, const char *region)
{
    FOR_EACH (const RegionTally, tally, tallies)
        if (g_str_equal(tally->region, region))
            return (short)tally_index;
    return (short)tallies->len;
}

static int rank_of(const Run *run, const Member *member, const Instance *instance)
{
    if (member->state != MEMBER_PENDING)
        return member->wave < 0 ? MAX_WAVES : member->wave;
    if (instance->region_disabled)
        return RANK_REGION_DISABLED;
    return expects_change(run, member, instance) ? RANK_CHANGES : RANK_STAYS_THE_SAME;
}

/* A member that gets no job still has the content of the change that it came from. */
static bool has_tried(const Run *run, const Member *member, const Instance *instance, bool gets_job)
{
    if (member->state == MEMBER_REACHED || run->does->removes)
        return true;
    Id attempted = instance->region_disabled ? 0 : instance->stack.attempted_inputs_id;
    InputsMark inputs = attempted ? run->ledger->inputs(run->ledger, attempted) : (InputsMark){0};
    return attempted && g_strcmp0(inputs.hash, member->content) == 0 &&
           (gets_job || inputs.revision == run->operation->revision);
}

/* Puts the slot into its account's group. `groups` has the numbers given so far. */
static void join_group(GHashTable *groups, const char *account_id, HomeRole role, WaveSlot *slot)
{
    if (role == HOME_UNORDERED)
        return;
    const int *known = g_hash_table_lookup(groups, account_id);
    slot->group = known ? *known : (int)g_hash_table_size(groups) + 1;
    slot->leads = role == HOME_LEADS;
    if (!known)
        g_hash_table_insert(groups, g_strdup(account_id), g_memdup2(&slot->group, sizeof(int)));
}

/* Adds the member if it is to have a wave: if it gets a job, or has had some of the change. */
static void consider(const Run *run, const Member *member, bool keeps_waves,
                     const GPtrArray *tallies, GHashTable *groups, GArray *candidates)
{
    Ledger *ledger = run->ledger;
    Place place = PLACE_OF(member);
    g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, place);
    g_autoptr(Task) task = ledger->task_at(ledger, run->operation->id, place);
    bool gets_job = instance && task && task->status == TASK_WAITING;
    bool is_new = member->state == MEMBER_PENDING;
    if (!instance && !(run->does->removes && !is_new)) {
        ledger->delete_member(ledger, run->change->id, place);
    } else if (is_new && !gets_job) {
        ledger->set_member_wave(ledger, member->id, -1);
    } else {
        guint32 mask = home_wave_mask(run, place);
        bool has_left_its_wave = gets_job && member->wave >= 0 &&
                                 member->wave < run->guards.wave_count &&
                                 !(mask >> member->wave & 1);
        Candidate candidate = {
            member->id,
            gets_job ? task->id : 0,
            {mask, .wave = keeps_waves && !is_new && !has_left_its_wave ? member->wave : -1},
            (short)rank_of(run, member, instance),
            lane_of(tallies, member->region),
            is_new || member->wave < 0 || has_left_its_wave,
            !is_new && has_tried(run, member, instance, gets_job)};
        if (gets_job)
            join_group(groups, place.account_id, home_role(run, task, instance), &candidate.slot);
        g_array_append_val(candidates, candidate);
    }
}

static int compare_candidates(gconstpointer left, gconstpointer right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    /* Merged changes may have more canaries than a wave holds. Those that are exposed already stay.
     */
    if (a->has_tried_it != b->has_tried_it)
        return b->has_tried_it - a->has_tried_it;
    return a->lane != b->lane ? a->lane - b->lane
                              : (a->task_id > b->task_id) - (a->task_id < b->task_id);
}

/* A slot that others must follow is taken as early as they would be. */
static void advance_leaders(GArray *candidates, guint group_count)
{
    g_autofree short *lead = g_new0(short, group_count + 1); /* over the last rank */
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *each = &g_array_index(candidates, Candidate, i);
        if (!each->slot.leads)
            lead[each->slot.group] =
                (short)MAX(lead[each->slot.group], RANK_REGION_DISABLED - each->rank);
    }
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *each = &g_array_index(candidates, Candidate, i);
        if (each->slot.leads && each->rank != RANK_REGION_DISABLED)
            each->rank = (short)MIN(each->rank, RANK_REGION_DISABLED - lead[each->slot.group]);
    }
}

/* A wave whose instances have all gone to later ones must stop the change. */
static void owe_starved_waves(Run *run, guint32 starved)
{
    for (int wave = 0; wave < run->guards.wave_count; wave++) {
        if (!((starved & ~run->change->passed) >> wave & 1))
            continue;
        run->change->owed |= 1U << wave;
        run->change->cleared = false;
        g_autofree char *notice = g_strdup_printf(
            "Wave %d has no instances: an account's instance in the home region %s must go %s its "
            "others, and these waves do not allow that. Give other waves.",
            wave + 1, run->guards.home_region, run->does->removes ? "after" : "before");
        run->ledger->add_notice(run->ledger, run->operation, notice);
    }
}

static void assign(Run *run, bool keeps_waves)
{
    Ledger *ledger = run->ledger;
    g_autoptr(GPtrArray) tallies = ledger->tallies(ledger, run->operation->id);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GHashTable) groups = g_hash_table_new_full(string_hash, g_str_equal, g_free, g_free);
    home_order_regions(run, tallies);
    EACH_RECORD (const Member, member, ledger, members, run->change->id)
        consider(run, member, keeps_waves, tallies, groups, candidates);
    advance_leaders(candidates, g_hash_table_size(groups));
    g_array_sort(candidates, compare_candidates);
    g_autofree WaveSlot *slots = g_new(WaveSlot, candidates->len);
    for (guint i = 0; i < candidates->len; i++)
        slots[i] = g_array_index(candidates, Candidate, i).slot;
    owe_starved_waves(run, waves_assign(&run->guards, slots, (int)candidates->len));
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        int wave = slots[i].wave;
        ledger->set_member_wave(ledger, candidate->member_id, wave);
        if (candidate->task_id)
            ledger->set_task_wave(ledger, candidate->task_id, wave);
        /* A wave that gains a member must pass its checks again. */
        if (candidate->is_new && run->guards.waves[wave].is_stage) {
            run->change->passed &= ~(1U << wave);
            run->change->cleared = false;
        }
    }
    ledger->save_change(ledger, run->change);
}

static bool is_empty(const Run *run, int wave)
{
    for (MemberState state = 0; state < MEMBER_STATE_COUNT; state++)
        if (run->ledger->count_members(run->ledger, run->change->id, wave, state))
            return false;
    return true;
}

/* A revision that leaves a wave's instances as they are must still pass its checks and its gate. */
static void add_unchanged_to_wave(const Run *run, int wave)
{
    Ledger *ledger = run->ledger;
    EACH_RECORD (const Task, task, ledger, tasks, run->operation->id) {
        bool fits = task->status == TASK_UNCHANGED &&
                    (ledger->wave_mask(ledger, run->operation, PLACE_OF(task)) >> wave & 1);
        g_autoptr(Member) member = fits ? member_at(run, PLACE_OF(task)) : NULL;
        if (!member || member->id)
            continue;
        member->content = g_strdup(ledger->inputs(ledger, task->inputs_id).hash);
        member->wave = wave;
        member->state = MEMBER_REACHED;
        ledger->save_member(ledger, run->change->id, member);
    }
}

static void look_at_empty_waves(const Run *run)
{
    bool is_unproved = run->operation->revision > run->set->cleared_revision ||
                       (run->change->overrides && !run->does->overrides);
    bool has_work_after = false;
    for (int wave = run->guards.wave_count; wave >= 0; wave--) {
        const Wave *guard = &run->guards.waves[wave];
        bool matters = has_work_after && (guard->gate || guard->health || guard->bake_seconds) &&
                       is_unproved && !(run->change->passed >> wave & 1);
        has_work_after |=
            run->ledger->count_waiting(run->ledger, run->operation->id, wave, NULL) > 0;
        if (matters && is_empty(run, wave))
            add_unchanged_to_wave(run, wave);
        if (!matters || !is_empty(run, wave) ||
            ((run->change->owed | members_absent(run, false)) >> wave & 1))
            continue;
        g_autofree char *notice = g_strdup_printf(
            "Wave %d matches none of the instances, so its checks and its gate are passed over.",
            wave + 1);
        run->ledger->add_notice(run->ledger, run->operation, notice);
    }
}

void members_enroll(Run *run)
{
    Ledger *ledger = run->ledger;
    bool carries_on = change_take_up(run);
    EACH_RECORD (const Task, task, ledger, tasks, run->operation->id)
        enroll_task(run, task);
    if (run->operation->revision > run->set->cleared_revision)
        EACH_RECORD (const Instance, instance, ledger, instances, run->set->id)
            enroll_bystander(run, instance);
    assign(run, carries_on);
    /* A member that is skipped gives up its slot. */
    while (overrides_match_canaries(run))
        assign(run, carries_on);
    look_at_empty_waves(run);
    /* Screening has failed the tasks of the instances that cannot be read. */
    g_free(ledger->damage(ledger));
}

static int count_skipped_canaries(const Run *run)
{
    int count = 0;
    EACH_RECORD (const Task, task, run->ledger, tasks, run->operation->id)
        count += task->wave == run->operation->wave &&
                 g_strcmp0(task->cause, CAUSE_REGION_DISABLED) == 0;
    return count;
}

/* A bit for each later wave that can give up a task. One with checks must keep a canary. */
static guint32 waves_with_spares(const Run *run)
{
    guint32 mask = 0;
    for (int wave = run->operation->wave + 1; wave <= run->guards.wave_count; wave++) {
        int waiting = run->ledger->count_waiting(run->ledger, run->operation->id, wave, NULL);
        mask |= (guint32)(waiting > (run->guards.waves[wave].is_stage ? 1 : 0)) << wave;
    }
    return mask;
}

/* Returns the task's member if its job would try the change in the present wave, or else NULL. */
static Member *as_canary(const Run *run, const Task *task)
{
    Ledger *ledger = run->ledger;
    if (!(home_wave_mask(run, PLACE_OF(task)) >> run->operation->wave & 1))
        return NULL;
    g_autoptr(Instance) instance = run_instance(run, task);
    g_autoptr(Member) member = ledger->member(ledger, run->change->id, PLACE_OF(task));
    bool fits = instance && member && rank_of(run, member, instance) == RANK_CHANGES &&
                !home_obstacle(run, task, instance, true);
    /* An instance that cannot be read fails its own task. */
    g_autofree char *damage = ledger->damage(ledger);
    return fits && !damage ? g_steal_pointer(&member) : NULL;
}

bool members_replace_canary(Run *run)
{
    Ledger *ledger = run->ledger;
    int wave = run->operation->wave;
    int skipped = run->guards.skips_disabled_regions ? count_skipped_canaries(run) : 0;
    if (skipped == 0 || skipped > MAX_SKIPPED_CANARIES)
        return false;
    guint32 spares = waves_with_spares(run);
    EACH_RECORD (const Task, task, ledger, waiting_tasks, run->operation->id) {
        g_autoptr(Member) member =
            task->wave > wave && (spares >> task->wave & 1) ? as_canary(run, task) : NULL;
        if (!member)
            continue;
        ledger->set_member_wave(ledger, member->id, wave);
        ledger->set_task_wave(ledger, task->id, wave);
        g_autofree char *notice = g_strdup_printf(
            "Wave %d takes account %s in %s, since its own instances' regions are not enabled.",
            wave + 1, task->account_id, task->region);
        ledger->add_notice(ledger, run->operation, notice);
        return true;
    }
    return false;
}

/* Exempt instances hold no change back, unless it has been nowhere else: they would then get it
 * with no waves. */
static bool excuses_exempt(const Run *run)
{
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, run->operation->id);
    bool is_elsewhere =
        !run->change->overrides && region_tally_sum(tallies).counts[TASK_UNCHANGED] > 0;
    for (int wave = 0; wave <= run->guards.wave_count; wave++)
        is_elsewhere = is_elsewhere || run->ledger->count_members(run->ledger, run->change->id,
                                                                  wave, MEMBER_REACHED) > 0;
    return is_elsewhere;
}

static bool is_out_of_reach(const Run *run, const Member *member, bool if_exempt)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance = ledger->instance(ledger, run->set->id, PLACE_OF(member));
    /* An instance that cannot be read fails its own task. */
    if (instance)
        g_free(ledger->damage(ledger));
    g_autoptr(Task) task =
        if_exempt ? ledger->task_at(ledger, run->operation->id, PLACE_OF(member)) : NULL;
    bool is_passed_over =
        (instance && instance->catch_up_id) || (task && cause_postpones(task->cause));
    return ledger->inactivity(ledger, member->account_id) ||
           (if_exempt && restriction_excuses(ledger, run->set, &run->guards, PLACE_OF(member),
                                             is_passed_over)) ||
           (instance && ((instance->region_disabled && run->guards.skips_disabled_regions) ||
                         (instance->stack.deleting && !run->does->removes)));
}

guint32 members_absent(const Run *run, bool only_active)
{
    Ledger *ledger = run->ledger;
    guint32 mask = 0;
    if (ledger->count_members(ledger, run->change->id, -1, MEMBER_PENDING) == 0)
        return 0;
    bool if_exempt = only_active && ledger->restriction_mark(ledger) && excuses_exempt(run);
    EACH_RECORD (const Member, member, ledger, members, run->change->id)
        if (member->wave < 0 && !(only_active && is_out_of_reach(run, member, if_exempt)))
            mask |= ledger->wave_mask(ledger, run->operation, PLACE_OF(member)) |
                    1U << run->guards.wave_count;
    return mask;
}
