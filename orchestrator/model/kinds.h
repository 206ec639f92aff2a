/* The kinds of operation, and what each does. Code asks for a trait, and not for a kind. */
#pragma once

#include "model/status.h"

typedef enum {
    KIND_CREATE,
    KIND_UPDATE,
    KIND_DEPLOY,
    KIND_DELETE,
    KIND_FORGET,
    KIND_ROLLBACK,
    KIND_AUTO_ROLLBACK, /* follows an operation that failed */
    KIND_AUTO_DEPLOY,
    KIND_AUTO_DELETE,
    KIND_AUTO_FORGET,
    KIND_UNDO, /* continues a stand-alone stack's rollback */
    KIND_REDEPLOY,
    KIND_REPAIR,
    KIND_DRIFT,
    KIND_DRIFT_REPAIR, /* a drift check that a repair follows */
    KIND_PREVIEW,      /* plans what an operation of another kind would do */
    KIND_LOOSEN,       /* changes the set's guards, and has no tasks */
    KIND_COUNT,
} OperationKind;
extern const char *const KIND_NAMES[];

/* Which inputs a task gets when its turn comes. */
typedef enum {
    INPUTS_AS_ASKED,
    INPUTS_OF_TODAY, /* with the account's present rule values, and other sets' present outputs */
    INPUTS_OLD_OUTPUTS, /* with the present rule values, but the outputs that the inputs had */
    INPUTS_LAST_GOOD,   /* the inputs of the instance's last successful deployment */
    INPUTS_OF_REVIEW, /* like INPUTS_OF_TODAY, but only with outputs that the review leaves alone */
} InputsSource;

typedef struct {
    const char *label; /* the API's `kind` */
    Action action;     /* RFS's name for the kind */
    OperationMode mode;
    InputsSource inputs;
    bool creates;     /* creates the instances that are missing */
    bool overrides;   /* records its tasks' overrides on their instances */
    bool advances;    /* spreads a revision, and so stops if that is rolled back */
    bool restores;    /* goes back to earlier inputs */
    bool removes;     /* removes its instances */
    bool forgets;     /* leaves the resources of the removed instances alive */
    bool staged;      /* goes through waves */
    bool follows_org; /* auto-deploy starts it, and it leaves the scope as it is */
    bool follows_up;  /* yields to whatever was asked for after the operation that it follows */
} KindTraits;
extern const KindTraits KINDS[KIND_COUNT];
