/* Something that a person has told Stackfan to leave alone for a time. */
#pragma once

#include "model/records.h"
#include "model/timetable.h"

typedef enum {
    RESTRICTION_FREEZE,
    RESTRICTION_EXEMPTION,
    RESTRICTION_CHECKOUT, /* the lock on an instance that is checked out */
    RESTRICTION_KNOWN_DRIFT,
    RESTRICTION_KIND_COUNT,
} RestrictionKind;
extern const char *const RESTRICTION_KIND_NAMES[];

#define BREAK_FREEZE_HEADER "X-Stackfan-Break-Freeze"
#define BREAK_FREEZE_HEADER_KEY "x-stackfan-break-freeze" /* in a request's "headers" */

typedef struct {
    Id id;
    char *uuid;
    RestrictionKind kind;
    Id set_id;      /* only a freeze may have none. Then the next two say which sets it covers */
    char *owner_id; /* NULL for every set and stack of the home */
    bool of_organization;
    /* Any of "deployment_targets"; a recurring freeze's "cron", "time_zone" and
       "duration_seconds"; known drift's "address" and "attribute"; a lock's "state_mark"; and a
       digest of what a manifest "declared". */
    json_t *definition;
    char *reason;
    char *creator;  /* "PRINCIPAL@ACCOUNT" */
    char *manifest; /* that declares it, or NULL */
    gint64 create_time;
    gint64 start_time;
    gint64 end_time; /* 0 if it has none */
    bool warned;     /* the notice of its end has gone out */
    char *damage;    /* why it cannot be read. It then covers all of its sets, until its end */

    gint64 period_end; /* not stored: when its present period ends, if it has one that does */
} Restriction;

void restriction_free(Restriction *restriction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Restriction, restriction_free)

/* The newest restriction of each kind that is in force at a place, or NULL. Borrowed. */
typedef struct {
    const Restriction *freeze;
    const Restriction *exemption;
    const Restriction *checkout;
} Restrictions;

bool restriction_covers_set(const Restriction *restriction, const StackSet *set);
bool restriction_has_ended(const Restriction *restriction, gint64 now);
/* Returns the timetable of a recurring freeze. NULL with no error for any other restriction. */
Timetable *restriction_timetable(const json_t *definition, GError **error);

typedef struct {
    gint64 start;
    gint64 end; /* 0 if it has none */
} Period;

/* Returns the period that is under way at `now`, or else the next. Both times are 0 if there is
   neither. `timetable` is the restriction's own. */
Period restriction_period(const Restriction *restriction, const Timetable *timetable, gint64 now);

static inline bool period_has_begun(Period period, gint64 now)
{
    return period.start && period.start <= now;
}

/* Returns the cause with which it skips a task. */
const char *restriction_cause(const Restriction *restriction);
/* Returns words such as "frozen by WHO until WHEN (REASON)". */
char *restriction_describe(const Restriction *restriction);
