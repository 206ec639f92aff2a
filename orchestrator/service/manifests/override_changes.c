#include "service/manifests/override_changes.h"

#include "service/access/audit_changes.h"
#include "service/operations/place_overrides.h"
#include "service/views/differences.h"

enum {
    NAMED_CHANGES = 50,
    NAMED_INSTANCES = 5
};

static void add_place(const Comparison *comparison, OverrideChanges *changes, Place place,
                      const json_t *present)
{
    g_autoptr(json_t) wanted = place_overrides_at(comparison->overrides, place);
    override_changes_add(changes, place, present, wanted);
}

static void append_group(GString *lines, const json_t *group)
{
    g_autofree char *text = difference_text(group);
    g_autoptr(GPtrArray) places = json_to_strings(json_field(group, "instances"));
    g_ptr_array_set_size(places, (gint)MIN(places->len, NAMED_INSTANCES));
    gint64 more = json_int(group, "instance_count") - places->len;
    g_autofree char *names = strings_join(places, ", ");
    g_string_append_printf(lines, "\n%s, in %s", text, names);
    if (more)
        g_string_append_printf(lines, " and %d more", (int)more);
}

char *manifest_override_changes(const Comparison *comparison, const GPtrArray *arrivals)
{
    if (!comparison->overrides)
        return g_strdup("");
    GString *lines = g_string_new(NULL);
    g_autoptr(Draft) latest = draft_latest_if_sound(comparison->call, comparison->set);
    const Template *template = comparison->draft->template;
    OverrideChanges changes = {latest ? latest->template : template, .new_template = template};
    /* An inactive account's instance counts too. It gets what is recorded when the account is back.
     */
    FOR_EACH (const Instance, instance, comparison->resolved->instances) {
        const Account *account = org_account(comparison->call->org, instance->account_id);
        if (account && scope_covers(comparison->scope, account, instance->region))
            add_place(comparison, &changes, PLACE_OF(instance), instance->overrides);
    }
    FOR_EACH (const Selected, item, arrivals) {
        if (item->instance)
            continue;
        g_autoptr(json_t) kept = selected_kept_overrides(comparison->call, comparison->set, item);
        add_place(comparison, &changes, item->place, kept);
    }
    g_autoptr(json_t) groups = changes.groups;
    size_t count = 0;
    JSON_EACH_FIELD (key, group, groups)
        if (count++ < NAMED_CHANGES)
            append_group(lines, group);
    if (count > NAMED_CHANGES)
        g_string_append_printf(lines, "\nand %zu more changes to overrides", count - NAMED_CHANGES);
    return g_string_free(lines, FALSE);
}
