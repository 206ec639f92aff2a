/* A change on its way through its waves, and the decisions that people make about it. */
#pragma once

#include "model/records.h"

/* A change outlives the operation that began it, and is deleted once nothing is left to do. */
typedef struct {
    Id id;
    Id set_id;
    bool removes;   /* it deletes instances */
    bool overrides; /* it creates instances, or changes their overrides */
    bool outputs;   /* it brings new outputs of other sets */
    bool partial;   /* it is a targeted apply's, which proves nothing for a whole deployment */
    int revision;
    char *waves;    /* JSON text, as in an Operation */
    bool own_waves; /* the waves came from a request, and not from the set */
    guint32 passed; /* a bit for each wave whose bake, health check and gate have passed */
    /* A bit for each wave at which the change stopped, and which it must pass even if the wave's
       members go. In a cleared change, a bit for each gate left out because no work followed it. */
    guint32 owed;
    bool cleared; /* no stage is left to pass */
} Change;

typedef enum {
    MEMBER_PENDING,
    MEMBER_TRIED,   /* the place may have some of the change, and has proved nothing */
    MEMBER_REACHED, /* the place has the change */
    MEMBER_STATE_COUNT,
} MemberState;
extern const char *const MEMBER_STATE_NAMES[];

/* One place that a change is for. */
typedef struct {
    Id id;
    char *account_id;
    char *region;
    char *content; /* identifies what the change brings to this place; NULL if not known */
    int wave;      /* -1 if it is in none */
    MemberState state;
    bool awaits_canary; /* an earlier wave was given its new overrides, and has not passed */
} Member;

/* An approval or a rejection. */
typedef struct {
    bool approved;
    int wave; /* the wave before the gate, from 1; 0 for the approval of plans */
    char *person;
    gint64 time;
    char *reason; /* may be NULL */
} Verdict;

void change_free(Change *change);
void member_free(Member *member);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_free)
