/* The model ledger's changes and their members. */
#include "world.h"

static ModelMember *members_of(Ledger *self, Id change_id)
{
    return WORLD(self)->records.changes[change_id].members;
}

static GPtrArray *changes(Ledger *self, Id set_id)
{
    const Records *records = &WORLD(self)->records;
    GPtrArray *found = list_new(change_free);
    for (Id id = 1; id <= records->change_count; id++) {
        Change change = records->changes[id].change;
        change.waves = change.id && change.set_id == set_id ? g_strdup(change.waves) : NULL;
        if (change.waves)
            g_ptr_array_add(found, g_memdup2(&change, sizeof change));
    }
    return found;
}

static bool change_touches(Ledger *self, Id change_id, Id operation_id)
{
    for (int place = 0; place < PLACES; place++)
        if (members_of(self, change_id)[place].id &&
            model_task_at(model_operation(WORLD(self), operation_id), place))
            return true;
    return false;
}

static void save_change(Ledger *self, Change *change)
{
    Records *records = &WORLD(self)->records;
    if (!change->id) {
        g_assert(records->change_count + 1 < MOST_CHANGES);
        change->id = ++records->change_count;
        records->changes[change->id] = (ModelChange){0};
    }
    records->changes[change->id].change = *change;
    records->changes[change->id].change.waves = (char *)PLANS[model_plan(change->waves)].name;
}

static void delete_change(Ledger *self, Id change_id)
{
    WORLD(self)->records.changes[change_id] = (ModelChange){0};
}

static Member *get_member(Ledger *self, Id change_id, Place place)
{
    const ModelMember *model = &members_of(self, change_id)[model_place_index(place)];
    if (!model->id)
        return NULL;
    Member member = {model->id,
                     g_strdup(place.account_id),
                     g_strdup(place.region),
                     model->has_content ? g_strdup(model->content) : NULL,
                     model->wave,
                     model->state,
                     model->awaits_canary};
    return g_memdup2(&member, sizeof member);
}

static GPtrArray *members(Ledger *self, Id change_id, Id after)
{
    const ModelMember *all = members_of(self, change_id);
    GPtrArray *page = list_new(member_free);
    for (int place = 0; place < PLACES && (int)page->len < self->page_size; place++)
        if (all[place].id > after)
            g_ptr_array_add(page, get_member(self, change_id, model_place(place)));
    return page;
}

static int count_members(Ledger *self, Id change_id, int wave, MemberState state)
{
    const ModelMember *all = members_of(self, change_id);
    int count = 0;
    for (int place = 0; place < PLACES; place++)
        count += all[place].id && all[place].wave == wave && all[place].state == state;
    return count;
}

static void save_member(Ledger *self, Id change_id, const Member *member)
{
    /* Mirrors the store's foreign key: the change must exist. */
    g_assert(WORLD(self)->records.changes[change_id].change.id);
    int place = model_place_index(PLACE_OF(member));
    ModelMember *model = &members_of(self, change_id)[place];
    *model = (ModelMember){change_id * TASK_IDS + place, member->wave, member->state,
                           member->awaits_canary, .has_content = member->content != NULL};
    if (member->content)
        g_strlcpy(model->content, member->content, sizeof model->content);
}

static void set_member_wave(Ledger *self, Id member_id, int wave)
{
    members_of(self, member_id / TASK_IDS)[member_id % TASK_IDS].wave = wave;
}

static void delete_member(Ledger *self, Id change_id, Place place)
{
    members_of(self, change_id)[model_place_index(place)].id = 0;
}

void model_tell_changes(World *world, Id set_id)
{
    for (Id id = 1; world->story && id <= world->records.change_count; id++) {
        const ModelChange *model = &world->records.changes[id];
        const Change *change = &model->change;
        if (change->set_id != set_id)
            continue;
        g_autoptr(GString) seats = g_string_new(NULL);
        for (int place = 0; place < PLACES; place++)
            if (model->members[place].id)
                g_string_append_printf(seats, " %s/%s:%d%c%s", model_place(place).account_id,
                                       model_place(place).region, model->members[place].wave + 1,
                                       MEMBER_STATE_NAMES[model->members[place].state][0],
                                       model->members[place].awaits_canary ? "*" : "");
        world_tell(world, "         [change %d, revision %d, passed %x, owed %x%s;%s]", (int)id,
                   change->revision, change->passed, change->owed,
                   change->cleared ? ", cleared" : "", seats->str);
    }
}

void model_bind_changes(Ledger *ledger)
{
    ledger->changes = changes;
    ledger->change_touches = change_touches;
    ledger->save_change = save_change;
    ledger->delete_change = delete_change;
    ledger->member = get_member;
    ledger->members = members;
    ledger->count_members = count_members;
    ledger->save_member = save_member;
    ledger->set_member_wave = set_member_wave;
    ledger->delete_member = delete_member;
}
