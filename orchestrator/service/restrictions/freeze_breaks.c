#include "service/restrictions/freeze_breaks.h"

#include "engine/notifications.h"
#include "lifecycle/restrictions.h"
#include "service/views/restriction_views.h"
#include "support/text.h"
#include "targeting/restrictions.h"

bool freeze_break_allow(Call *call, GError **error)
{
    if (!call_check_action(call, "stackfan:freeze:break", error))
        return false;
    if (!call_reason(call))
        return fail(error, ERR_MISSING, "say why the freeze must be broken, with --reason TEXT");
    FOR_EACH (const Restriction, each, restriction_index_all(call_restrictions(call)))
        if (each->kind == RESTRICTION_FREEZE)
            call->breaks_freezes = each->id;
    return true;
}

static json_t *broken_freezes(Call *call, const StackSet *set)
{
    json_t *views = json_array();
    if (!call->breaks_freezes)
        return views;
    FOR_EACH (const Restriction, each, restriction_index_all(call_restrictions(call)))
        if (each->kind == RESTRICTION_FREEZE && each->id <= call->breaks_freezes &&
            restriction_covers_set(each, set))
            json_array_append_new(views, view_restriction_briefly(each));
    return views;
}

bool freeze_break_matters(Call *call, const StackSet *set)
{
    g_autoptr(json_t) freezes = broken_freezes(call, set);
    return json_array_size(freezes) > 0;
}

void freeze_break_audit(Call *call, const StackSet *set)
{
    g_autoptr(json_t) freezes = broken_freezes(call, set);
    g_autoptr(GPtrArray) ids = strings_new();
    JSON_EACH (freeze, freezes)
        g_ptr_array_add(ids, g_strndup(json_text(freeze, "freeze_id"), 8));
    if (ids->len == 0)
        return;
    AuditEntry *entry = call->receipt.entry;
    g_autofree char *all = strings_join(ids, ", ");
    g_autofree char *earlier = entry->note;
    entry->note = g_strdup_printf("%s%sbroke the freeze%s %s", text_or(earlier, ""),
                                  earlier ? "; " : "", text_plural(ids->len), all);
}

void freeze_break_notify(Call *call, const StackSet *set, const char *operation_uuid)
{
    g_autoptr(json_t) freezes = broken_freezes(call, set);
    g_autofree char *person = call_person(call);
    if (json_array_size(freezes) > 0)
        notify(call->store, call->home->config->webhooks, EVENT_FREEZE_BROKEN, set,
               json_pack("{ss ss ss ss* sO}", "requester", person, "reason", call_reason(call),
                         "permission", call->receipt.entry->action, "stack_set_operation_id",
                         operation_uuid, "freezes", freezes));
}

bool restrictions_check_place(Call *call, const StackSet *set, Place place, GError **error)
{
    static const char *const ways[] = {
        [RESTRICTION_FREEZE] = "wait for its end, or pass --break-freeze with --reason",
        [RESTRICTION_EXEMPTION] = "'stackfan exempt remove' ends that",
        [RESTRICTION_CHECKOUT] = "'stackfan checkin' or 'stackfan lock remove' ends that"};
    const Restriction *restriction =
        restriction_on_change(call_ledger(call), set, place, call->breaks_freezes);
    g_autofree char *words = restriction ? restriction_describe(restriction) : NULL;
    return !restriction || fail(error, ERR_CONFLICT, "account %s, region %s is %s; %s",
                                place.account_id, place.region, words, ways[restriction->kind]);
}
