/* How each place of a set stands, and the totals, kept between requests. Only the blocks of
   instances that have changed are counted again; see store/census.h. */
#pragma once

#include "service/views/fact_views.h"

typedef struct CountedAccount {
    const char *id;
    const char *name;
    const char *ou_path; /* NULL if the account has left. Not every caller may know it */
    guint number;        /* below SetCounts.account_count, and equal for equal ids */
    bool is_outdated;
    struct CountedAccount
        *namesake; /* instances can record different names for a departed account */
} CountedAccount;

/* Places that stand alike share one. */
typedef struct {
    Facts facts; /* without a holder */
    bool has_instance;
    bool lags; /* it holds back the promotion of the latest revision */
    /* For each state that the facts have, a key that is equal where it has the same cause. */
    const char *causes[STATE_RUNNING];
    Id failed_operation_id;
    Id failed_check_id;
    const char *damage;
} Standing;

/* Equal texts, here and in a Standing, have equal addresses. */
typedef struct {
    const CountedAccount *account;
    const char *region;
    const Standing *standing;
} CountedPlace;

typedef struct {
    FactCounts facts;
    int live_states[STATE_COUNT]; /* by facts_live_state */
    int troubled;                 /* places whose gravest state is a problem */
    int problems;                 /* a place counts for each that it has */
    int laggards;
} Totals;

typedef struct {
    gint64 number;
    gint64 version; /* 0 if it must be counted again */
    bool has_activity;
    GArray *places;
    Totals totals;
} CountedBlock;

typedef struct {
    /* The instances, oldest first. The last block has the places in scope that have none. */
    GPtrArray *blocks;
    GPtrArray *regions; /* the scope's in its order, then any others that have instances */
    guint account_count;
    Totals totals;
    json_t
        *problems[2];  /* for view_problems to keep: without and with OUs. Dropped at any change */
    FactReader reader; /* of the present call */
} SetCounts;

/* Brings the counts up to the call's snapshot. Other threads wait for them until they are returned.
 */
SetCounts *set_counts_borrow(Call *call, const StackSet *set);
void set_counts_return(SetCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetCounts, set_counts_return)

/* Iterates over a block, declaring `const CountedPlace *item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): item is a name, not an expression */
#define EACH_PLACE(item, block)                                                                    \
    for (const CountedPlace *item = (const CountedPlace *)(block)->places->data,                   \
                            *item##_end = item ? item + (block)->places->len : NULL;               \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
