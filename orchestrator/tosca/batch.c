#include "tosca/batch.h"

#include "support/bounds.h"
#include "tosca/blocks.h"
#include "tosca/elements.h"
#include "tosca/jinja.h"
#include "tosca/operations.h"
#include "tosca/properties.h"

#include <math.h>
#include <string.h>

typedef struct {
    const Term *type;
    const Term *values; /* may be NULL */
    Jinja *text;
} Item;

typedef struct {
    Compiler *compiler;
    Element *batch;
    const Term *limit;
    const Term *values; /* may be NULL */
    GPtrArray *items;
    guint step; /* 0 if no copy waits for another */
} Expansion;

static void item_free(Item *item)
{
    tosca_jinja_free(item->text);
    g_free(item);
}

static const Term *value_at(const Setting *parent, const char *path)
{
    const Setting *setting = tosca_setting_at(parent, path);
    return setting ? setting->value : NULL;
}

static bool is_scalar(const Term *term)
{
    return term && term->form == FORM_SCALAR;
}

static bool read_items(Expansion *expansion, const Setting *items)
{
    if (!items || !items->members || items->members->len > MAX_TOSCA_BATCH_ITEMS)
        return false;
    FOR_EACH (const Setting, setting, items->members) {
        const Term *text = value_at(setting, "properties");
        Item item = {value_at(setting, "element"), value_at(setting, "values"), NULL};
        if (is_scalar(item.type) && is_scalar(text))
            item.text = tosca_jinja_parse(expansion->compiler, text);
        if (item.text)
            g_ptr_array_add(expansion->items, g_memdup2(&item, sizeof item));
    }
    return expansion->items->len == items->members->len && items->members->len > 0;
}

/* If the limit is not known when compiling, returns the largest value that it can have. */
static guint count_copies(Compiler *compiler, const Term *limit)
{
    if (limit && limit->form != FORM_BROKEN && limit->most >= 1 &&
        limit->most < MAX_TOSCA_COPIES + 1)
        return (guint)limit->most;
    if (limit && limit->form != FORM_BROKEN && !is_scalar(limit))
        tosca_error(
            compiler, limit->origin,
            "a batch is expanded when compiling, so its limit needs a known maximum of 1 to "
            "%d; give the input a constraint such as in_range: [1, 10]",
            MAX_TOSCA_COPIES);
    return 0;
}

static GPtrArray *variables_of(const Expansion *expansion, const Item *item, guint offset)
{
    Compiler *compiler = expansion->compiler;
    const YamlNode *origin = expansion->batch->origin;
    const Term *keys[] = {term_text(compiler, origin, "item"),
                          term_text(compiler, origin, "offset"),
                          term_text(compiler, origin, "limit")};
    const Term *values[] = {term_integer(compiler, origin, offset + 1),
                            term_integer(compiler, origin, offset), expansion->limit};
    GPtrArray *variables = g_ptr_array_new();
    const Term *given[] = {item->values, expansion->values};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        if (given[i] && (given[i]->form == FORM_MAP || given[i]->form == FORM_BROKEN))
            terms_add(variables, given[i]);
    terms_add(variables, term_map(compiler, origin, &(GPtrArray){(gpointer *)keys, 3},
                                  &(GPtrArray){(gpointer *)values, 3}));
    return variables;
}

/* Only the first copies wait for the batch's requirements. Later copies wait for earlier ones. */
static void order_copy(const Expansion *expansion, Element *copy, guint offset)
{
    const Element *batch = expansion->batch;
    if (expansion->step == 0 || offset < expansion->step) {
        FOR_EACH (const char, address, batch->waits)
            if (tosca_spend(expansion->compiler, copy->origin, sizeof(Term) + strlen(address)))
                strings_add(copy->waits, address);
        return;
    }
    guint first = (offset - expansion->step) * expansion->items->len;
    for (guint i = 0; i < expansion->items->len; i++)
        tosca_element_wait(expansion->compiler, copy, batch->copies->pdata[first + i]);
}

static Element *copy_new(const Expansion *expansion, guint offset, guint position)
{
    Compiler *compiler = expansion->compiler;
    const Element *batch = expansion->batch;
    const Term *type = ((const Item *)expansion->items->pdata[position])->type;
    /* The first item has no number, so that adding a second does not replace its resources. */
    g_autofree char *suffix = position ? g_strdup_printf("-%u-%u", offset + 1, position + 1)
                                       : g_strdup_printf("-%u", offset + 1);
    g_autofree char *name = g_strconcat(batch->name, suffix, NULL);
    g_autofree char *label = g_strconcat(batch->label, suffix, NULL);
    Element *copy = tosca_element_new(name, label, type->origin);
    tosca_element_set_type(compiler, copy, TABLE_ELEMENTS, type->text, type->origin);
    if (tosca_rule_says(copy->type, "batch")) {
        tosca_error(compiler, type->origin, "a batch cannot hold a batch; nest it in an AOS.Stack");
        copy->type = NULL;
    }
    const Term *wanted =
        is_scalar(expansion->limit)
            ? NULL
            : term_code(compiler, batch->origin, TYPE_BOOL, "@ > @", expansion->limit,
                        term_integer(compiler, batch->origin, offset));
    copy->guard = term_both(compiler, batch->guard, wanted);
    return copy;
}

static void add_copy(const Expansion *expansion, guint offset, guint position)
{
    Compiler *compiler = expansion->compiler;
    const Item *item = expansion->items->pdata[position];
    Element *copy = copy_new(expansion, offset, position);
    g_autoptr(GPtrArray) variables = variables_of(expansion, item, offset);
    g_autoptr(GPtrArray) fillings = tosca_jinja_evaluate(compiler, item->text, variables);
    EvalScope scope = tosca_element_scope(compiler, copy);
    scope.fillings = fillings;
    const Term *properties = tosca_evaluate(scope, item->text->root);
    order_copy(expansion, copy, offset);
    if (copy->type && !compiler->scanned)
        tosca_element_emit(compiler, copy, properties);
    g_ptr_array_add(expansion->batch->copies, copy);
}

void tosca_batch_expand(Compiler *compiler, Element *batch, const Term *properties)
{
    g_autoptr(Setting) settings = tosca_properties_read(compiler, batch, properties);
    g_autoptr(GPtrArray) items = list_new(item_free);
    const Term *step = value_at(settings, "step");
    Expansion expansion = {compiler,
                           batch,
                           value_at(settings, "limit"),
                           value_at(settings, "values"),
                           items,
                           is_scalar(step) ? (guint)CLAMP(step->most, 0, MAX_TOSCA_COPIES) : 0};
    guint copies = count_copies(compiler, expansion.limit);
    batch->flawed = !read_items(&expansion, tosca_setting_at(settings, "items")) || copies == 0;
    if (!expansion.limit)
        expansion.limit = &TERM_BROKEN;
    /* Stop after a copy with errors, since more copies would only repeat them. */
    int reports = compiler->reports;
    for (guint offset = 0; offset == 0 || (offset < copies && !batch->flawed); offset++) {
        for (guint position = 0; position < items->len; position++)
            add_copy(&expansion, offset, position);
        batch->flawed |= compiler->reports > reports || tosca_gave_up(compiler);
    }
}
