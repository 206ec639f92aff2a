/* A change on its way through its waves, and the decisions that people make about it. */
#pragma once

#include "model/records.h"

/* It outlives the operation that began it, and goes once nothing of it is left to do. */
typedef struct {
    Id id;
    Id set_id;
    bool removes;   /* it deletes instances */
    bool overrides; /* it creates instances, or changes their overrides */
    bool outputs;   /* it brings new outputs of other sets */
    int revision;
    char *waves;    /* as an operation's */
    bool own_waves; /* a request gave them, and not the set */
    guint32 passed; /* a bit for each wave whose bake, health check and gate have passed */
    /* A bit for each wave that it has stopped at, whatever becomes of that wave's members. Once it
       is cleared: for each gate that was not asked, since nothing was behind it. */
    guint32 owed;
    bool cleared; /* no stage is left to pass */
} Change;

typedef enum {
    MEMBER_PENDING,
    MEMBER_TRIED,   /* it may have some of the change, and has proved nothing */
    MEMBER_REACHED, /* it has the change */
    MEMBER_STATE_COUNT,
} MemberState;
extern const char *const MEMBER_STATE_NAMES[];

/* One place that a change is for. */
typedef struct {
    Id id;
    char *account_id;
    char *region;
    char *content; /* equal while the change means the same for this place; NULL if not known */
    int wave;      /* -1 if it is in none */
    MemberState state;
    bool awaits_canary; /* an earlier wave was given its new overrides, and has not passed */
} Member;

/* An approval or a rejection. */
typedef struct {
    bool approved;
    int wave; /* the one before the gate, from 1; 0 for the approval of plans */
    char *person;
    gint64 time;
} Verdict;

void change_free(Change *change);
void member_free(Member *member);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_free)
