#include "service/restrictions/expiry.h"

#include "engine/notifications.h"
#include "service/views/restriction_views.h"
#include "store/restrictions.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"

void exemptions_warn(const Home *home, Store *store, gint64 now)
{
    g_autoptr(GPtrArray) seen = restrictions_to_warn_of(store, now);
    if (seen->len == 0)
        return;
    OVERLOOK_DAMAGE(store);
    store_begin_write(store);
    g_autoptr(GPtrArray) due = restrictions_to_warn_of(store, now);
    FOR_EACH (Restriction, exemption, due) {
        g_autoptr(StackSet) set = sets_get(store, exemption->set_id);
        restrictions_mark_warned(store, exemption->id);
        if (!set)
            continue;
        exemption->period_end = exemption->end_time;
        json_t *details = view_restriction_briefly(exemption);
        json_object_set(details, "deployment_targets",
                        json_field(exemption->definition, "deployment_targets"));
        notify(store, home->config->webhooks, EVENT_EXEMPTION_EXPIRING, set, details);
    }
    store_commit(store, NULL);
}
