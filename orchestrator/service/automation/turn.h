/* What automation does for one set, on a thread of its own, since an init can take minutes. It
   catches up and follows the organization first, or a frequent schedule could keep the set from
   that. Then it starts the schedules that are due. */
#pragma once

#include "home/home.h"

enum {
    TURN_RETRY_MILLISECONDS = 60000
};

typedef struct Turn Turn;

typedef struct {
    Home *home;
    void (*report)(const char *event, json_t *fields);
    Id set_id;
    gint64 now;
    Org *org; /* to follow; NULL for schedules alone */
    /* The last obstacle that was reported, so that each is reported once; or {}. Nothing else may
       touch it until the turn has ended. */
    json_t *told;
} TurnPlan;

/* NULL if the system has no thread or descriptor to spare. */
Turn *turn_start(TurnPlan plan);
/* Returns whether it has finished. Waits for that up to `milliseconds` (-1 for no limit), or until
   `cancel_fd` is readable. */
bool turn_wait(const Turn *turn, int milliseconds, int cancel_fd);
/* Keeps it from acting on the organization as it was, if `org` differs by more than additions. */
void turn_note_org(Turn *turn, const Org *org);
/* Makes it give up. What it has not started stays due. */
void turn_stop(Turn *turn);
/* Waits for it, and frees it. Returns whether following the organization should be tried again. */
bool turn_end(Turn *turn);

bool turn_schedule_may_start(Store *store, const StackSet *set, const Schedule *schedule);
