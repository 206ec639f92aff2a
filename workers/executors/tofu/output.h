/* Reads what tofu prints with -json. */
#pragma once

#include "support/json.h"

/* The start of the line in which tofu prints a state that it could not write. */
#define TOFU_DUMP_OPENING "{\"@level\":\"info\",\"@message\":\"Emergency state dump\","

typedef struct {
    GString *log;       /* the whole output, as text for people */
    GPtrArray *errors;  /* each error diagnostic, as tofu would print it */
    json_t *events;     /* in RFS's StackEvent form */
    char *summary;      /* such as "2 added, 0 changed, 0 destroyed" */
    bool touched;       /* a change to a resource began */
    bool completed;     /* a change to a resource finished */
    bool reshaped;      /* the plan moves, forgets or imports a resource */
    bool stale;         /* tofu refused a saved plan, as its state or tofu itself has changed */
    bool state_unsaved; /* the usual state file is out of date */
    char *dumped_state; /* the state that tofu printed because it could not save it, or NULL */
} TofuOutput;

/* Takes a stream of messages, or the one document of `validate`. Lines that are not JSON go to
   the log as they are. `secrets` (may be NULL) are masked everywhere. */
TofuOutput *tofu_output_parse(const char *text, const GPtrArray *secrets);
void tofu_output_free(TofuOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TofuOutput, tofu_output_free)

/* Takes the lines that give variables' values out of the errors. */
void tofu_output_drop_values(TofuOutput *output);

/* The errors as one text, or else the end of the log. */
char *tofu_output_failure(const TofuOutput *output);
