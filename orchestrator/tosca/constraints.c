#include "tosca/constraints.h"

#include "support/bounds.h"
#include "tosca/evaluate.h"
#include "tosca/operations.h"
#include "tosca/pattern.h"
#include "tosca/render.h"

#include <math.h>

typedef struct {
    const char *name;
    const char *test;
    const char *demand;
    int allowed_side; /* 1 for above the bound, -1 for below it */
    bool allows_bound;
    bool of_length;
} Bound;

static const Bound BOUNDS[] = {
    {"greater_or_equal", "@ >= @", "be at least", 1, true, false},
    {"less_or_equal", "@ <= @", "be at most", -1, true, false},
    {"greater_than", "@ > @", "be greater than", 1, false, false},
    {"less_than", "@ < @", "be less than", -1, false, false},
    {"min_length", "length(@) >= @", "have a length of at least", 1, true, true},
    {"max_length", "length(@) <= @", "have a length of at most", -1, true, true},
};

bool tosca_constraints_are_numeric(const YamlNode *constraints)
{
    for (size_t i = 0; i < G_N_ELEMENTS(BOUNDS); i++)
        if (!BOUNDS[i].of_length && yaml_get(constraints, BOUNDS[i].name))
            return true;
    return yaml_get(constraints, "in_range") != NULL;
}

void tosca_require(Compiler *compiler, Constrained *subject, bool fails, const Term *test,
                   const char *demand)
{
    if (fails && subject->known)
        tosca_error(compiler, subject->known->origin, "%s%s must %s",
                    subject->variable ? "the default of " : "", subject->what, demand);
    if (!subject->variable || test->form == FORM_BROKEN)
        return;
    if (subject->variable->optional)
        test = term_code(compiler, test->origin, TYPE_BOOL, "@ == null ? true : @",
                         subject->variable, test);
    g_autofree char *message = g_strdup_printf("%s must %s.", subject->what, demand);
    *message = g_ascii_toupper(*message);
    json_array_append_new(
        subject->validations,
        json_pack("{so so}", "condition", term_to_argument(compiler, test), "error_message",
                  term_to_argument(compiler, term_text(compiler, test->origin, message))));
}

static const Term *variable_of(const Constrained *subject)
{
    return subject->variable ? subject->variable : &TERM_BROKEN;
}

/* Returns the value's number or length, or NAN if that is not known when compiling. */
static double measure(const Term *known, bool of_length)
{
    if (known && known->form == FORM_SCALAR)
        return of_length ? (double)g_utf8_strlen(known->text, -1) : known->most;
    if (known && of_length && (known->form == FORM_LIST || known->form == FORM_MAP))
        return known->items->len;
    return NAN;
}

static void apply_bound(Compiler *compiler, const Bound *bound, const YamlNode *node,
                        Constrained *subject)
{
    const Term *limit = term_as(compiler, tosca_constant(compiler, node), TYPE_NUMBER, "a bound");
    if (limit->form == FORM_NULL)
        tosca_error(compiler, node, "a bound must be a number");
    if (limit->form != FORM_SCALAR)
        return;
    bool of_digits = !bound->of_length && subject->type == TYPE_TEXT && subject->variable;
    if (!of_digits &&
        (bound->of_length == (subject->type == TYPE_NUMBER) || subject->type == TYPE_BOOL)) {
        tosca_error(compiler, node, "%s is %sa number, so it cannot have this constraint",
                    subject->what, subject->type == TYPE_NUMBER ? "" : "not ");
        return;
    }
    const Term *known = subject->known;
    const Term *test =
        term_code(compiler, node, TYPE_BOOL, bound->test, variable_of(subject), limit);
    if (of_digits) {
        known = known ? term_as(compiler, known, TYPE_NUMBER, "a default with a bound") : NULL;
        test = term_code(compiler, node, TYPE_BOOL, "try(@, false)", test);
    }
    double margin = (measure(known, bound->of_length) - limit->most) * bound->allowed_side;
    g_autofree char *demand = g_strconcat(bound->demand, " ", limit->text, NULL);
    tosca_require(compiler, subject, margin < 0 || (margin == 0 && !bound->allows_bound), test,
                  demand);
    if (bound->allowed_side < 0 && !bound->of_length)
        subject->most = MIN(subject->most,
                            bound->allows_bound ? limit->most : nextafter(limit->most, -INFINITY));
}

static void apply_range(Compiler *compiler, const YamlNode *node, Constrained *subject)
{
    if (node->kind != YAML_LIST || node->items->len != 2) {
        tosca_error(compiler, node, "write in_range: [LEAST, MOST]");
        return;
    }
    FOR_EACH (const YamlNode, end, node->items)
        if (g_strcmp0(end->text, "UNBOUNDED") != 0)
            apply_bound(compiler, &BOUNDS[end_index], end, subject);
}

static void apply_values(Compiler *compiler, const YamlNode *node, const GPtrArray *nodes,
                         Constrained *subject)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GString) demand = g_string_new(nodes->len == 1 ? "be " : "be one of: ");
    bool fails = subject->known && subject->known->form == FORM_SCALAR;
    double most = -INFINITY;
    FOR_EACH (const YamlNode, item, nodes) {
        const Term *value =
            term_as(compiler, tosca_constant(compiler, item), subject->type, "an allowed value");
        if (!term_as_name(compiler, value, "an allowed value"))
            return;
        terms_add(values, value);
        g_string_append_printf(demand, "%s%s", item_index ? ", " : "", value->text);
        fails &= !subject->known || g_strcmp0(subject->known->text, value->text) != 0;
        most = MAX(most, value->most);
    }
    subject->most = MIN(subject->most, most);
    const Term *allowed = term_list(compiler, node, values);
    tosca_require(
        compiler, subject, fails,
        term_code(compiler, node, TYPE_BOOL, "contains(@, @)", allowed, variable_of(subject)),
        demand->str);
}

static void apply_pattern(Compiler *compiler, const YamlNode *node, Constrained *subject)
{
    g_autoptr(GError) error = NULL;
    if (!tosca_spend(compiler, node, KIB(4)))
        return;
    g_autoptr(GPtrArray) parts = node->text ? tosca_pattern_parse(node->text, &error) : NULL;
    if (!parts || subject->type == TYPE_LIST || subject->type == TYPE_MAP) {
        tosca_error(compiler, node, "the regex of %s cannot be used: %s", subject->what,
                    error ? error->message : "it and the value must both be text");
        return;
    }
    const Term *test = NULL;
    FOR_EACH (const PatternPart, part, parts) {
        const Term *source = term_text(compiler, node, part->source);
        test = term_both(compiler, test,
                         term_code(compiler, node, TYPE_BOOL,
                                   part->must_match ? "can(regex(@, @))" : "!can(regex(@, @))",
                                   source, variable_of(subject)));
    }
    g_autofree char *demand = g_strconcat("match ", node->text, NULL);
    bool fails = subject->known && subject->known->form == FORM_SCALAR &&
                 tosca_pattern_refuses(parts, subject->known->text);
    tosca_require(compiler, subject, fails, test ? test : &TERM_BROKEN, demand);
}

void tosca_constrain(Compiler *compiler, const YamlNode *constraints, Constrained *subject)
{
    static const char *const keys[] = {"valid_values",
                                       "equal",
                                       "greater_than",
                                       "greater_or_equal",
                                       "less_than",
                                       "in_range",
                                       "less_or_equal",
                                       "min_length",
                                       "max_length",
                                       "regex",
                                       NULL};
    if (!constraints || !tosca_check_keys(compiler, constraints, "constraints", keys))
        return;
    const YamlNode *node = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(BOUNDS); i++)
        if ((node = yaml_get(constraints, BOUNDS[i].name)))
            apply_bound(compiler, &BOUNDS[i], node, subject);
    if ((node = yaml_get(constraints, "in_range")))
        apply_range(compiler, node, subject);
    if ((node = yaml_get(constraints, "equal")))
        apply_values(compiler, node, &(GPtrArray){(gpointer *)&node, 1}, subject);
    if ((node = yaml_get(constraints, "regex")))
        apply_pattern(compiler, node, subject);
    if (!(node = yaml_get(constraints, "valid_values")))
        return;
    if (node->kind == YAML_LIST && node->items->len > 0)
        apply_values(compiler, node, node->items, subject);
    else
        tosca_error(compiler, node, "write valid_values: [VALUE, VALUE...]");
}
