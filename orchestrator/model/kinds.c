#include "model/kinds.h"

#include <stddef.h>

const char *const KIND_NAMES[] = {
    "create",        "update",      "deploy",       "delete",      "forget", "rollback",
    "auto_rollback", "auto_deploy", "auto_delete",  "auto_forget", "undo",   "redeploy",
    "repair",        "drift",       "drift_repair", "preview",     "loosen", NULL};

const KindTraits KINDS[KIND_COUNT] = {
    [KIND_CREATE] = {"rollout", ACTION_CREATE, .inputs = INPUTS_OF_TODAY, .creates = true,
                     .overrides = true, .advances = true, .staged = true},
    [KIND_UPDATE] = {"rollout", ACTION_UPDATE, .inputs = INPUTS_OF_TODAY, .overrides = true,
                     .advances = true, .staged = true},
    [KIND_DEPLOY] = {"rollout", ACTION_DEPLOY, .inputs = INPUTS_OF_TODAY, .advances = true,
                     .staged = true},
    [KIND_DELETE] = {"rollout", ACTION_DELETE, .removes = true, .staged = true},
    [KIND_FORGET] = {"rollout", ACTION_DELETE, .removes = true, .forgets = true},
    [KIND_ROLLBACK] = {"rollback", ACTION_DEPLOY, .inputs = INPUTS_OF_TODAY, .restores = true},
    [KIND_AUTO_ROLLBACK] = {"rollback", ACTION_REDEPLOY, .inputs = INPUTS_OLD_OUTPUTS,
                            .restores = true, .follows_up = true},
    [KIND_AUTO_DEPLOY] = {"reconcile", ACTION_CREATE, .inputs = INPUTS_OF_TODAY, .creates = true,
                          .advances = true, .follows_org = true},
    [KIND_AUTO_DELETE] = {"reconcile", ACTION_DELETE, .removes = true, .follows_org = true},
    [KIND_AUTO_FORGET] = {"reconcile", ACTION_DELETE, .removes = true, .forgets = true,
                          .follows_org = true},
    [KIND_UNDO] = {"undo", .action = ACTION_DEPLOY},
    [KIND_REDEPLOY] = {"redeploy", ACTION_REDEPLOY, .inputs = INPUTS_LAST_GOOD},
    [KIND_REPAIR] = {"repair", ACTION_REDEPLOY, .inputs = INPUTS_LAST_GOOD},
    [KIND_DRIFT] = {"drift", ACTION_REDEPLOY, OPERATION_CHECKS_DRIFT, .inputs = INPUTS_LAST_GOOD},
    [KIND_DRIFT_REPAIR] = {"drift", ACTION_REDEPLOY, OPERATION_CHECKS_DRIFT,
                           .inputs = INPUTS_LAST_GOOD},
    [KIND_PREVIEW] = {"preview", .mode = OPERATION_PREVIEWS},
    [KIND_LOOSEN] = {"settings", .action = ACTION_UPDATE},
};
