#include "cli/output/attributes_view.h"

#include "support/bounds.h"
#include "support/change_marks.h"
#include "support/text.h"

enum {
    SHOWN_INSTANCES = 5
};

static char *shown_value(const json_t *value)
{
    const char *text = json_string_value(value);
    if (text && (g_str_equal(text, TEXT_MASK) || g_str_equal(text, CHANGES_UNKNOWN)))
        return g_strdup(text);
    return json_encode(value, 0);
}

/* Prints "BEFORE -> AFTER" for an attribute or a variant. */
static void print_sides(FILE *stream, const json_t *values)
{
    const json_t *sides = json_field(values, "pattern") ? json_field(values, "pattern") : values;
    const json_t *before = json_object_get(sides, "before");
    const json_t *after = json_object_get(sides, "after");
    g_autofree char *from = json_flag(values, "before_differs") ? g_strdup("(its own value)")
                            : before                            ? shown_value(before)
                                                                : NULL;
    g_autofree char *to = after ? shown_value(after) : g_strdup("null");
    print(stream, "%s%s%s", from ? from : "", from ? " -> " : "", to);
    print(stream, "%s", json_field(values, "pattern") ? PATTERN_MARK : "");
}

static void print_variant(FILE *stream, const json_t *variant)
{
    const json_t *instances = json_field(variant, "instances");
    int count = (int)json_array_size(instances) + (int)json_int(variant, "omitted_instances");
    print(stream, "          ");
    if (json_field(variant, "before") || json_field(variant, "after"))
        print_sides(stream, variant);
    else
        print(stream, "(not shown)");
    print_styled(stream, YELLOW, "%s\n",
                 json_flag(variant, "hidden_part_differs") ? "  (differs in what is masked or cut)"
                                                           : "");
    print(stream, "            %d instance%s:", count, text_plural(count));
    for (int i = 0; i < MIN(count, SHOWN_INSTANCES); i++) {
        const json_t *instance = json_array_get(instances, (size_t)i);
        g_autofree char *account = account_text(instance);
        print(stream, "%s %s in %s", i ? "," : "", account, json_text(instance, "region"));
    }
    if (count > SHOWN_INSTANCES)
        print(stream, " and %d more", count - SHOWN_INSTANCES);
    print(stream, "\n");
}

/* Ends the line of an attribute or a change. Below it go its rarest variants and its commonest. */
static void print_comparison(FILE *stream, const json_t *compared)
{
    const json_t *variants = json_field(compared, "variants");
    size_t listed = json_array_size(variants);
    size_t total = listed + (size_t)json_int(compared, "omitted_variants");
    if (variants)
        print_styled(stream, YELLOW, "%zu different values", total);
    print_styled(stream, RED, "%s",
                 json_flag(compared, "forces_replacement") ? "  (forces replacement)" : "");
    print_styled(stream, YELLOW, "%s\n",
                 json_flag(compared, "not_compared") ? "  (may differ in what is masked or cut)"
                                                     : "");
    JSON_EACH (variant, variants) {
        bool is_last = variant_index == listed - 1;
        if (is_last && total > FEW_VARIANTS)
            print_styled(stream, YELLOW,
                         "          and %zu more values; 'op show --diff --account ID --region "
                         "REGION' shows an instance's own\n",
                         total - FEW_VARIANTS);
        if (is_last || variant_index < FEW_VARIANTS - 1)
            print_variant(stream, variant);
    }
}

static bool differs_elsewhere(const json_t *attribute)
{
    return json_field(attribute, "variants") || json_flag(attribute, "distinguishes");
}

bool attributes_are_unknown(const json_t *change)
{
    JSON_EACH (attribute, json_field(change, "attributes"))
        if (g_strcmp0(json_text(attribute, "after"), CHANGES_UNKNOWN) != 0)
            return false;
    return json_array_size(json_field(change, "attributes")) > 0;
}

bool attributes_differ(const json_t *change)
{
    JSON_EACH (attribute, json_field(change, "attributes"))
        if (differs_elsewhere(attribute))
            return true;
    return json_field(change, "variants") != NULL;
}

void attributes_print(FILE *stream, const json_t *change, bool all)
{
    JSON_EACH (attribute, json_field(change, "attributes")) {
        if (!all && !differs_elsewhere(attribute))
            continue;
        print(stream, "        %s%s: ",
              json_text_or(attribute, "name_pattern", json_text(attribute, "name")),
              json_field(attribute, "name_pattern") ? PATTERN_MARK : "");
        if (!json_field(attribute, "variants"))
            print_sides(stream, attribute);
        print_comparison(stream, attribute);
    }
    /* The change's own variants are of its omitted attributes, or of a secret in its address. */
    int omitted = (int)json_int(change, "omitted_attributes");
    bool differs = json_field(change, "variants") != NULL;
    if (!differs && !(all && (omitted || json_flag(change, "not_compared"))))
        return;
    if (omitted)
        print(stream, "        and %d more attributes%s", omitted, differs ? ": " : "");
    else
        print(stream, "        its address%s", differs ? ": " : "");
    print_comparison(stream, change);
}
