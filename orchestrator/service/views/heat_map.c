#include "service/views/fleet_views.h"

#include "service/reports/instance_grid.h"
#include "service/reports/set_counts.h"
#include "support/list.h"

#include <string.h>

/* Returns '@' plus a bit for each state that needs attention and that the place has. */
static char attention_mark(const Standing *standing)
{
    int bits = 0;
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        bits |= facts_have(&standing->facts, state) << state;
    return (char)('@' + bits);
}

static bool has_cause(const Standing *standing, const char *wanted)
{
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        if (g_strcmp0(standing->causes[state], wanted) == 0)
            return true;
    return false;
}

/* Fills `accounts` with the account of each row, and `attention` with a mark for each cell. */
static char *draw(const SetCounts *counts, const char *cause, GPtrArray *accounts,
                  GString *attention)
{
    g_autofree guint *rows = g_new0(guint, counts->account_count + 1); /* from 1 */
    gsize width = counts->regions->len;
    g_autofree char *blank = g_strnfill(width, '.');
    g_autofree char *no_attention = g_strnfill(width, '@');
    GString *marks = g_string_new(NULL);
    const Standing *last = NULL; /* neighbours mostly stand alike */
    char mark = 0;
    char its_attention = 0;
    FOR_EACH (const CountedBlock, block, counts->blocks)
        EACH_PLACE (place, block) {
            guint column = 0;
            if ((cause && !has_cause(place->standing, cause)) ||
                !g_ptr_array_find(counts->regions, place->region, &column))
                continue;
            guint *row = &rows[place->account->number];
            if (!*row) {
                g_ptr_array_add(accounts, (CountedAccount *)place->account);
                *row = accounts->len;
                g_string_append(marks, blank);
                g_string_append(attention, no_attention);
            }
            if (place->standing != last) {
                last = place->standing;
                mark = (char)('0' + facts_live_state(&last->facts));
                its_attention = attention_mark(last);
            }
            marks->str[(*row - 1) * width + column] = mark;
            attention->str[(*row - 1) * width + column] = its_attention;
        }
    return g_string_free(marks, FALSE);
}

static char *digest_of(const GPtrArray *accounts, bool shows_units)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const CountedAccount, account, accounts) {
        const char *const parts[] = {account->id, account->name,
                                     shows_units && account->ou_path ? account->ou_path : ""};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            g_checksum_update(sum, (const guchar *)parts[i], (gssize)strlen(parts[i]) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

json_t *view_heat_map(Call *call, const StackSet *set, const char *known_layout, const char *cause)
{
    g_autoptr(SetCounts) counts = set_counts_borrow(call, set);
    bool shows_units = instance_grid_shows_units(call);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) attention = g_string_new(NULL);
    g_autofree char *marks = draw(counts, cause, rows, attention);
    g_autofree char *layout = digest_of(rows, shows_units);
    json_t *view =
        json_pack("{s[] so ss ss ss}", "states", "regions", json_from_strings(counts->regions),
                  "cells", marks, "attention", attention->str, "layout", layout);
    for (const char *const *name = INSTANCE_STATE_NAMES; *name; name++)
        json_array_append_new(json_field(view, "states"), json_string(*name));
    if (g_strcmp0(layout, known_layout) == 0)
        return view;
    json_t *accounts = json_array();
    FOR_EACH (const CountedAccount, account, rows)
        json_array_append_new(accounts, json_pack("{ss ss ss*}", "stack_domain_id", account->id,
                                                  "account_name", account->name, "ou_path",
                                                  shows_units ? account->ou_path : NULL));
    json_object_set_new(view, "accounts", accounts);
    return view;
}
