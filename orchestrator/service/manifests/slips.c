#include "service/manifests/slips.h"

#include "modules/directory_name.h"
#include "modules/frozen.h"
#include "store/set_names.h"
#include "support/text.h"
#include "targeting/reconciliation.h"
#include "targeting/skips.h"

bool slip_lies_between(const char *one, const char *other)
{
    for (; *one && *one == *other; one++)
        other++;
    if (!*one || !*other)
        return *one ? !one[1] : *other && !other[1];
    return g_str_equal(one + 1, other + 1) || g_str_equal(one + 1, other) ||
           g_str_equal(one, other + 1) ||
           (one[0] == other[1] && one[1] == other[0] && g_str_equal(one + 2, other + 2));
}

/* Clouds number their regions, so another number is as likely to be a move as a mistake. */
static bool differ_in_a_digit(const char *one, const char *other)
{
    for (; *one && *one == *other; one++)
        other++;
    return g_ascii_isdigit(*one) && g_ascii_isdigit(*other) && g_str_equal(one + 1, other + 1);
}

static const char *origin_of_region(const ManifestSet *wanted, const char *region)
{
    JSON_EACH (targets, wanted->targets) {
        g_autoptr(GPtrArray) regions = json_to_strings(json_field(targets, "regions"));
        if (strings_contain(regions, region))
            return json_text_or(targets, "origin", manifest_origin(wanted));
    }
    return manifest_origin(wanted);
}

typedef struct {
    const Comparison *comparison;
    GPtrArray *had;    /* the regions of the present scope */
    GPtrArray *wanted; /* and those of the manifest's */
} Regions;

/* Either the account gets the new region in place of the old, or the whole set does. */
static bool takes_its_place(const Regions *regions, const Account *account, const char *dropped,
                            const char *added)
{
    const Comparison *comparison = regions->comparison;
    return (scope_covers(comparison->scope, account, added) &&
            !scope_covers(comparison->resolved->scope, account, added)) ||
           (!strings_contain(regions->had, added) && !strings_contain(regions->wanted, dropped));
}

/* An account that has moved away loses its instances whatever the manifest says. */
static bool is_dropped(const Comparison *comparison, const Account *account,
                       const Instance *instance)
{
    return !account_skip_cause(account) &&
           !scope_covers(comparison->scope, account, instance->region) &&
           !instance_has_left_scope(comparison->resolved->scope, account, instance);
}

bool manifest_check_region_slips(const Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) had = scope_regions(comparison->resolved->scope);
    g_autoptr(GPtrArray) wanted = scope_regions(comparison->scope);
    g_autoptr(GPtrArray) meant = json_to_strings(comparison->wanted->dropped_regions);
    Regions regions = {comparison, had, wanted};
    FOR_EACH (const Instance, instance, comparison->resolved->instances) {
        const Account *account = org_account(comparison->call->org, instance->account_id);
        const char *dropped = instance->region;
        if (!is_dropped(comparison, account, instance) || strings_contain(meant, dropped))
            continue;
        FOR_EACH (const char, added, wanted)
            if (slip_lies_between(dropped, added) && !differ_in_a_digit(dropped, added) &&
                takes_its_place(&regions, account, dropped, added))
                return fail(error, ERR_INVALID,
                            "%s: set '%s': the region '%s' is new, and the instances in '%s' would "
                            "be removed. Did you mean '%s'? If you do mean to move, add "
                            "'dropped_regions: [%s]' to the set",
                            origin_of_region(comparison->wanted, added), comparison->set->name,
                            added, dropped, dropped, dropped);
    }
    return true;
}

/* The template's directory is often renamed with the set. */
char *manifest_template_mark(const Template *template)
{
    g_autoptr(Bundle) at_top = directory_name_drop(template->stored);
    return frozen_code_digest(at_top);
}

/* The first name counts most, and then a near name with the same template. */
static int likeness(const StackSet *dropped, const char *name, bool has_same_template)
{
    g_autoptr(GPtrArray) old_name = strings_new();
    strings_add(old_name, dropped->name);
    g_autofree char *hint = text_suggest(name, old_name);
    bool is_near =
        *hint || g_str_has_prefix(name, dropped->name) || g_str_has_suffix(name, dropped->name);
    return 4 * (g_strcmp0(dropped->first_name, name) == 0) + 2 * has_same_template + is_near;
}

char *manifest_suggest_rename(Call *call, const StackSet *dropped, const json_t *new_sets)
{
    g_autoptr(Draft) latest =
        json_object_size(new_sets) ? draft_latest_if_sound(call, dropped) : NULL;
    g_autofree char *own_mark = latest ? manifest_template_mark(latest->template) : NULL;
    const char *best = NULL;
    int highest = 0;
    JSON_EACH_FIELD (name, mark, new_sets) {
        int score = likeness(dropped, name, g_strcmp0(json_string_value(mark), own_mark) == 0);
        best = score > highest ? name : best;
        highest = MAX(highest, score);
    }
    return best ? g_strdup_printf("\nif the new set %s is this one, give it 'renamed_from: %s' to "
                                  "keep the instances",
                                  best, dropped->name)
                : g_strdup("");
}

char *manifest_note_earlier_name(Call *call, const char *name)
{
    g_autoptr(GPtrArray) names = set_names_created_as(call->store, call->caller.owner_id, name);
    FOR_EACH (const char, present_name, names) {
        g_autoptr(StackSet) set = call_visible_set(call, present_name);
        if (set && !json_field(call->coming_sets, present_name))
            return g_strdup_printf("\nthe set %s once had this name; if you mean that set, call it "
                                   "%s, or add 'renamed_from: %s'",
                                   present_name, present_name, present_name);
    }
    return g_strdup("");
}
