#include "tosca/mappings.h"

#include "tosca/evaluate.h"
#include "tosca/operations.h"
#include "tosca/render.h"

#include <math.h>

static bool is_map(Compiler *compiler, const Term *term, const Entry *entry)
{
    if (term->form != FORM_MAP && term->form != FORM_BROKEN)
        tosca_error(compiler, term->origin,
                    "the mapping '%s' needs two levels of keys, as in {dev: {size: 1}}",
                    entry->key->text);
    return term->form == FORM_MAP;
}

void tosca_mapping_build(Compiler *compiler, Entry *entry)
{
    const Term *data =
        tosca_evaluate((EvalScope){.compiler = compiler, .place = PLACE_MAPPING}, entry->node);
    if (!is_map(compiler, data, entry))
        return;
    bool sound = true;
    FOR_EACH (const Term, row, data->items)
        sound &= is_map(compiler, row, entry);
    g_autofree char *label = g_strconcat("mapping_", entry->label, NULL);
    g_autofree char *code = g_strconcat("local.", label, NULL);
    tosca_declare(compiler, entry->key, "locals", NULL, label, term_to_argument(compiler, data),
                  false);
    entry->term = term_name(compiler, entry->key, TYPE_MAP, code);
    entry->data = sound ? data : NULL;
}

/* The values that `key` may choose from each of `maps`. */
static GPtrArray *candidates(Compiler *compiler, const GPtrArray *maps, const Term *key)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (const Term, map, maps) {
        const Term *member = key->form == FORM_SCALAR ? term_member(map, key->text) : NULL;
        if (member)
            terms_add(found, member);
        else if (key->form != FORM_SCALAR)
            g_ptr_array_extend(found, map->items, NULL, NULL);
    }
    tosca_spend(compiler, key->origin, sizeof(Term *) * (maps->len + found->len));
    return found;
}

/* Gives the lookup a type, a maximum and flags that hold for every cell that it may select. */
static void describe(Term *lookup, const GPtrArray *cells)
{
    lookup->most = -INFINITY;
    FOR_EACH (const Term, cell, cells) {
        lookup->type = cell_index == 0 || cell->type == lookup->type ? cell->type : TYPE_ANY;
        lookup->most = MAX(lookup->most, cell->most);
        lookup->secret |= cell->secret;
        lookup->optional |= cell->optional || cell->form == FORM_NULL;
    }
}

const Term *tosca_mapping_lookup(Compiler *compiler, const Term *name, const Term *row,
                                 const Term *column)
{
    const Entry *entry = tosca_section_need(compiler, &compiler->mappings, name);
    row = term_as(compiler, row, TYPE_TEXT, "a key of get_in_map");
    column = term_as(compiler, column, TYPE_TEXT, "a key of get_in_map");
    if (!entry || !entry->data || row->form == FORM_BROKEN || column->form == FORM_BROKEN)
        return &TERM_BROKEN;
    if (row->form == FORM_SCALAR && column->form == FORM_SCALAR)
        return term_index(compiler, term_index(compiler, entry->data, row), column);
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    terms_add(tables, entry->data);
    g_autoptr(GPtrArray) rows = candidates(compiler, tables, row);
    g_autoptr(GPtrArray) cells = candidates(compiler, rows, column);
    if (rows->len == 0 && row->form == FORM_SCALAR)
        return term_index(compiler, entry->data, row);
    if (rows->len > 0 && cells->len == 0 && column->form == FORM_SCALAR)
        return term_index(compiler, rows->pdata[0], column);
    if (cells->len == 0)
        return tosca_error(compiler, name->origin, "the mapping '%s' has no value to find here",
                           name->text);
    Term *lookup =
        term_copy(compiler, term_index(compiler, term_index(compiler, entry->term, row), column),
                  name->origin);
    describe(lookup, cells);
    return lookup;
}
