#include "model/known_drift.h"

#include "model/resource_address.h"
#include "support/list.h"

#include <string.h>

static bool ignores_attribute(const char *ignored, const char *name)
{
    /* The AWS provider repeats each of `tags` in `tags_all`. */
    g_autofree char *as_tag = resource_address_covers("tags_all", name)
                                  ? g_strconcat("tags", name + strlen("tags_all"), NULL)
                                  : NULL;
    return resource_address_covers(ignored, name) ||
           (as_tag && resource_address_covers(ignored, as_tag));
}

/* `name` is an attribute's, or NULL for the resource as a whole. */
static bool is_ignored(const GPtrArray *rules, const json_t *finding, const char *name)
{
    FOR_EACH (const Restriction, rule, rules) {
        const char *address = json_text(rule->definition, "address");
        const char *attribute = json_text(rule->definition, "attribute");
        if (address && resource_address_covers(address, json_text_or(finding, "address", "")) &&
            (!attribute || (name && ignores_attribute(attribute, name))))
            return true;
    }
    return false;
}

static json_t *with_attributes(const json_t *finding, json_t *attributes)
{
    json_t *part = json_copy((json_t *)finding);
    json_object_set(part, "attributes", attributes);
    return part;
}

json_t *known_drift_sort_out(const json_t *findings, const GPtrArray *rules, json_t *known)
{
    json_t *counted = json_array();
    JSON_EACH (finding, findings) {
        if (is_ignored(rules, finding, NULL)) {
            json_array_append(known, finding);
            continue;
        }
        g_autoptr(json_t) ignored = json_array();
        g_autoptr(json_t) others = json_array();
        JSON_EACH (attribute, json_field(finding, "attributes"))
            json_array_append(is_ignored(rules, finding, json_text(attribute, "name")) ? ignored
                                                                                       : others,
                              attribute);
        if (json_array_size(ignored))
            json_array_append_new(known, with_attributes(finding, ignored));
        /* Attributes that a long finding leaves out may be any. */
        if (json_array_size(others) || json_array_size(ignored) == 0 ||
            json_field(finding, "omitted_attributes"))
            json_array_append_new(counted, with_attributes(finding, others));
    }
    return counted;
}
