/* Changes, their members, and verdicts. */
#include "store/changes.h"
#include "engine/ledger/ledger.h"
#include "store/operations.h"

static GPtrArray *changes(Ledger *self, Id set_id)
{
    return changes_of(STORE_OF(self), set_id);
}

static GPtrArray *operations_of(Ledger *self, const Change *change)
{
    return operations_of_change(STORE_OF(self), change->id);
}

static bool change_touches(Ledger *self, Id change_id, Id operation_id)
{
    return changes_touch(STORE_OF(self), change_id, operation_id);
}

static void save_change(Ledger *self, Change *change)
{
    changes_save(STORE_OF(self), change);
}

static void delete_change(Ledger *self, Id change_id)
{
    changes_delete(STORE_OF(self), change_id);
}

static GPtrArray *members(Ledger *self, Id change_id, Id after)
{
    return members_list(STORE_OF(self), change_id, (Page){after, .limit = self->page_size});
}

static Member *get_member(Ledger *self, Id change_id, Place place)
{
    return members_find(STORE_OF(self), change_id, place);
}

static int count_members(Ledger *self, Id change_id, int wave, MemberState state)
{
    return members_count(STORE_OF(self), change_id, wave, state);
}

static void save_member(Ledger *self, Id change_id, const Member *member)
{
    members_save(STORE_OF(self), change_id, member);
}

static void set_member_wave(Ledger *self, Id member_id, int wave)
{
    members_set_wave(STORE_OF(self), member_id, wave);
}

static void delete_member(Ledger *self, Id change_id, Place place)
{
    members_delete(STORE_OF(self), change_id, place);
}

static GPtrArray *verdicts(Ledger *self, Id operation_id)
{
    return verdicts_of(STORE_OF(self), operation_id);
}

static void add_verdict(Ledger *self, Id operation_id, const Verdict *verdict)
{
    verdicts_add(STORE_OF(self), operation_id, verdict);
}

void ledger_bind_changes(Ledger *ledger)
{
    ledger->changes = changes;
    ledger->operations_of_change = operations_of;
    ledger->change_touches = change_touches;
    ledger->save_change = save_change;
    ledger->delete_change = delete_change;
    ledger->members = members;
    ledger->member = get_member;
    ledger->count_members = count_members;
    ledger->save_member = save_member;
    ledger->set_member_wave = set_member_wave;
    ledger->delete_member = delete_member;
    ledger->verdicts = verdicts;
    ledger->add_verdict = add_verdict;
}
