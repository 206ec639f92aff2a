#include "model/remainder.h"

#include "model/digests.h"
#include "model/resource_address.h"
#include "support/change_marks.h"

static bool does(const json_t *change, const char *action)
{
    return g_strcmp0(json_text(change, "action"), action) == 0;
}

static bool makes_anew(const json_t *change)
{
    return does(change, "create") || does(change, "replace");
}

static bool is_unknown(const json_t *value)
{
    return g_strcmp0(json_string_value(value), CHANGES_UNKNOWN) == 0;
}

/* A digest covers what is masked or cut on both sides. Once a replacement has removed the old
   object, only what is shown of the new value can be compared. */
static bool has_same_result(const json_t *attribute, const json_t *earlier, bool replaces)
{
    const json_t *after = json_field(attribute, "after");
    const json_t *wanted = json_field(earlier, "after");
    bool has_lost_old_value =
        replaces && json_field(earlier, "before") && !json_field(attribute, "before");
    return (after == wanted || json_equal(after, wanted)) &&
           (has_lost_old_value || g_strcmp0(digest_of(attribute, 0), digest_of(earlier, 0)) == 0);
}

/* A value that the approved plan did not know may have become known since. */
static bool attribute_was_approved(const json_t *attribute, const json_t *approved)
{
    const char *name = json_text(attribute, "name");
    const json_t *after = json_field(attribute, "after");
    JSON_EACH (earlier, json_field(approved, "attributes")) {
        const char *outer = json_text(earlier, "name");
        const json_t *wanted = json_field(earlier, "after");
        if (g_str_equal(outer, name) &&
            has_same_result(attribute, earlier, does(approved, "replace")))
            return true;
        if (is_unknown(wanted) && resource_address_covers(outer, name))
            return true;
        if (g_str_equal(outer, name))
            return false;
    }
    /* A replacement lists only what differs from the old object. Once that is gone, the same
       configuration shows in full. And a half-made object has values that its successor lacks. */
    return makes_anew(approved) &&
           (!after || is_unknown(after) ||
            (does(approved, "replace") && !json_field(attribute, "before")));
}

static bool change_was_approved(const json_t *change, const json_t *approved)
{
    /* A replacement can have come as far as either of its halves. A creation that failed can have
       left an object that tofu now replaces. */
    bool is_same_work = (does(change, json_text(approved, "action")) &&
                         json_flag(change, "deposed") == json_flag(approved, "deposed")) ||
                        (makes_anew(approved) && makes_anew(change)) ||
                        (does(approved, "replace") && json_flag(change, "deposed"));
    if (!is_same_work || (json_field(change, "omitted_attributes") && !makes_anew(change)))
        return false;
    JSON_EACH (attribute, json_field(change, "attributes"))
        if (!attribute_was_approved(attribute, approved))
            return false;
    return true;
}

bool plan_is_remainder(const json_t *planned, const json_t *approved)
{
    g_autoptr(json_t) by_address = json_group_by(approved, "address");
    JSON_EACH (change, planned) {
        bool was_approved = g_strcmp0(json_text(change, "type"), CHANGES_OUTPUT) == 0;
        JSON_EACH (earlier, json_field(by_address, json_text(change, "address")))
            was_approved = was_approved || change_was_approved(change, earlier);
        if (!was_approved)
            return false;
    }
    return true;
}
