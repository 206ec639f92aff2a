/* The operator's price list, which prices the resources that a plan adds. docs/reference/stacks.md
   has the format. */
#pragma once

#include "support/json.h"

typedef struct PriceList PriceList;

PriceList *price_list_parse(const char *csv, const char *file, GError **error);
void price_list_free(PriceList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PriceList, price_list_free)

typedef struct {
    const char *charge_mode; /* this and period_type are static strings */
    const char *period_type; /* NULL if the resource is free */
    int period_count;
    double amount; /* for all those periods; not rounded */
} Price;

/* `change` is an entry as in workers/plan/changes.h. The error says why there is no price. */
bool price_list_find(const PriceList *list, const json_t *change, const char *region, Price *price,
                     GError **error);
/* Rounds up to two decimals. */
double price_rounded(double amount);
