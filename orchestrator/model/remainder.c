#include "model/remainder.h"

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

/* A value that the approved plan did not know may have become known since. */
static bool attribute_was_approved(const json_t *attribute, const json_t *change,
                                   const json_t *approved)
{
    const char *name = json_text(attribute, "name");
    const json_t *after = json_field(attribute, "after");
    JSON_EACH (earlier, json_field(approved, "attributes")) {
        const char *outer = json_text(earlier, "name");
        const json_t *wanted = json_field(earlier, "after");
        if (g_str_equal(outer, name) && (after == wanted || json_equal(after, wanted)))
            return true;
        if (is_unknown(wanted) && resource_address_covers(outer, name))
            return true;
        if (g_str_equal(outer, name))
            return false;
    }
    /* A replacement lists only what differs from the old object. Once that is gone, the same
       configuration shows in full. And a half-made object has values that its successor lacks. */
    return (does(approved, "replace") && makes_anew(change)) ||
           (does(approved, "create") && (!after || is_unknown(after)));
}

static bool change_was_approved(const json_t *change, const json_t *approved)
{
    /* A replacement can have come as far as either of its halves. A creation that failed can have
       left an object that tofu now replaces. */
    bool is_same_work = does(change, json_text(approved, "action")) ||
                        (makes_anew(approved) && makes_anew(change)) ||
                        (does(approved, "replace") && json_flag(change, "deposed"));
    if (!is_same_work || (json_field(change, "omitted_attributes") && !makes_anew(change)))
        return false;
    JSON_EACH (attribute, json_field(change, "attributes"))
        if (!attribute_was_approved(attribute, change, approved))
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
