#include "service/views/fleet_views.h"

#include "service/reports/instance_grid.h"
#include "support/list.h"

#include <string.h>

/* Gives the key the next number, from 0, unless it has one. */
static guint number_of(GHashTable *numbers, const char *key)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(numbers, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint number = g_hash_table_size(numbers);
    g_hash_table_insert(numbers, (char *)key, GUINT_TO_POINTER(number));
    return number;
}

/* Returns '@' plus a bit for each state that needs attention and that the cell has. */
static char attention_mark(const Cell *cell)
{
    int bits = 0;
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        bits |= facts_have(&cell->facts, state) << state;
    return (char)('@' + bits);
}

static bool has_cause(InstanceGrid *grid, const Cell *cell, const char *wanted)
{
    for (InstanceState state = 0; state < STATE_RUNNING; state++) {
        g_autofree char *cause =
            facts_have(&cell->facts, state) ? instance_grid_cause(grid, cell, state) : NULL;
        if (g_strcmp0(cause, wanted) == 0)
            return true;
    }
    return false;
}

/* Fills `firsts` with the first cell of each row, and `attention` with a mark for each cell. */
static char *draw(InstanceGrid *grid, const char *cause, GPtrArray *firsts, GString *attention)
{
    g_autoptr(GHashTable) rows = index_new();
    g_autoptr(GHashTable) columns = index_new();
    FOR_EACH (const char, region, grid->regions)
        number_of(columns, region);
    gsize width = grid->regions->len;
    g_autofree char *blank = g_strnfill(width, '.');
    g_autofree char *no_attention = g_strnfill(width, '@');
    GString *marks = g_string_new(NULL);
    FOR_EACH (Cell, cell, grid->cells) {
        if (cause && !has_cause(grid, cell, cause))
            continue;
        guint row = number_of(rows, cell->place.account_id);
        if (row == firsts->len) {
            g_ptr_array_add(firsts, cell);
            g_string_append(marks, blank);
            g_string_append(attention, no_attention);
        }
        gsize index = row * width + number_of(columns, cell->place.region);
        marks->str[index] = (char)('0' + facts_live_state(&cell->facts));
        attention->str[index] = attention_mark(cell);
    }
    return g_string_free(marks, FALSE);
}

static char *digest_of(const GPtrArray *firsts)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const Cell, cell, firsts) {
        const char *const parts[] = {cell->place.account_id, cell->account_name,
                                     cell->ou_path ? cell->ou_path : ""};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            g_checksum_update(sum, (const guchar *)parts[i], (gssize)strlen(parts[i]) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

json_t *view_heat_map(Call *call, const StackSet *set, const char *known_layout, const char *cause)
{
    g_autoptr(InstanceGrid) grid = instance_grid_new(call, set);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    g_autoptr(GString) attention = g_string_new(NULL);
    g_autofree char *marks = draw(grid, cause, firsts, attention);
    g_autofree char *layout = digest_of(firsts);
    json_t *view =
        json_pack("{s[] so ss ss ss}", "states", "regions", json_from_strings(grid->regions),
                  "cells", marks, "attention", attention->str, "layout", layout);
    for (const char *const *name = INSTANCE_STATE_NAMES; *name; name++)
        json_array_append_new(json_field(view, "states"), json_string(*name));
    if (g_strcmp0(layout, known_layout) == 0)
        return view;
    json_t *accounts = json_array();
    FOR_EACH (const Cell, cell, firsts)
        json_array_append_new(accounts, json_pack("{ss ss ss*}", "stack_domain_id",
                                                  cell->place.account_id, "account_name",
                                                  cell->account_name, "ou_path", cell->ou_path));
    json_object_set_new(view, "accounts", accounts);
    return view;
}
