/* Restrictions, and what they have left to catch up. */
#include "store/restrictions.h"
#include "engine/ledger/ledger.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "targeting/restrictions.h"

const RestrictionIndex *store_ledger_restrictions(StoreLedger *ledger)
{
    if (ledger->restrictions_are_fresh)
        return ledger->restrictions;
    g_autofree char *version = restrictions_version(ledger->store);
    if (!version || g_strcmp0(version, ledger->restrictions_version) != 0) {
        g_clear_pointer(&ledger->restrictions, restriction_index_free);
        ledger->restrictions = restriction_index_new(restrictions_unended(ledger->store, now_ms()));
        /* A store that has failed finds nothing. */
        string_replace(&ledger->restrictions_version,
                       store_check(ledger->store, NULL) ? version : NULL);
    }
    restriction_index_set_time(ledger->restrictions, now_ms());
    ledger->restrictions_are_fresh = true;
    return ledger->restrictions;
}

static Restrictions restrictions_at(Ledger *self, const StackSet *set, Place place)
{
    StoreLedger *ledger = (StoreLedger *)self;
    return restriction_index_at(store_ledger_restrictions(ledger), ledger->org, set, place);
}

static bool is_in_force(Ledger *self, Id restriction_id)
{
    return restriction_index_is_in_force(store_ledger_restrictions((StoreLedger *)self),
                                         restriction_id);
}

static guint64 restriction_mark(Ledger *self)
{
    return restriction_index_mark(store_ledger_restrictions((StoreLedger *)self));
}

static GPtrArray *to_catch_up(Ledger *self, Id set_id)
{
    return operations_to_catch_up(STORE_OF(self), set_id);
}

static GPtrArray *passed_over(Ledger *self, Id operation_id, Id after)
{
    return instances_passed_over(STORE_OF(self), operation_id,
                                 (Page){after, .limit = self->page_size});
}

static GPtrArray *postponed_tasks(Ledger *self, Id operation_id, Id after)
{
    return tasks_postponed(STORE_OF(self), operation_id, (Page){after, .limit = self->page_size});
}

void ledger_bind_restrictions(Ledger *ledger)
{
    ledger->restrictions = restrictions_at;
    ledger->is_in_force = is_in_force;
    ledger->restriction_mark = restriction_mark;
    ledger->to_catch_up = to_catch_up;
    ledger->passed_over = passed_over;
    ledger->postponed_tasks = postponed_tasks;
}
