/* The model ledger's freezes, exemptions and checkouts. */
#include "world.h"

bool model_is_in_force(const World *world, const ModelRestriction *restriction)
{
    return restriction->record.start_time <= world->now &&
           !restriction_has_ended(&restriction->record, world->now);
}

const Restriction *model_restriction(const World *world, int set, int place, RestrictionKind kind)
{
    for (int id = world->restriction_count; id > 0; id--) {
        const ModelRestriction *each = &world->restrictions[id];
        if (each->record.kind == kind && (!each->record.set_id || each->record.set_id == set + 1) &&
            (each->area & AREA_BIT(place, world->accounts[ACCOUNT_AT(place)].unit)) &&
            model_is_in_force(world, each))
            return &each->record;
    }
    return NULL;
}

static Restrictions restrictions(Ledger *self, const StackSet *set, Place place)
{
    const World *world = WORLD(self);
    int index = model_place_index(place);
    return (Restrictions){model_restriction(world, (int)set->id - 1, index, RESTRICTION_FREEZE),
                          model_restriction(world, (int)set->id - 1, index, RESTRICTION_EXEMPTION),
                          model_restriction(world, (int)set->id - 1, index, RESTRICTION_CHECKOUT)};
}

static bool is_in_force(Ledger *self, Id id)
{
    return model_is_in_force(WORLD(self), &WORLD(self)->restrictions[id]);
}

static guint64 restriction_mark(Ledger *self)
{
    guint64 mark = 0;
    for (int id = 1; id <= WORLD(self)->restriction_count; id++)
        mark |= (guint64)is_in_force(self, id) << id;
    return mark;
}

static GPtrArray *to_catch_up(Ledger *self, Id set_id)
{
    const ModelInstance *all = model_set(WORLD(self), set_id)->instances;
    GPtrArray *found = list_new(operation_free);
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        bool is_awaited = false;
        for (int place = 0; place < PLACES; place++)
            is_awaited |= all[place].catch_up_id == id;
        if (is_awaited)
            g_ptr_array_add(found, self->operation_by_id(self, id));
    }
    return found;
}

void model_bind_restrictions(Ledger *ledger)
{
    ledger->restrictions = restrictions;
    ledger->is_in_force = is_in_force;
    ledger->restriction_mark = restriction_mark;
    ledger->to_catch_up = to_catch_up;
}
