/* Records as the API shows them: RFS's fields, then Stackfan's own. */
#pragma once

#include "service/call.h"

json_t *view_org(const Org *org);
json_t *view_set(const StackSet *set);
/* Returns the account's name as it is today, or `recorded` if the account has left. */
const char *view_account_name(const Call *call, const char *account_id, const char *recorded);
/* Returns the names of the variables that the instance overrides, or NULL if there are none. */
json_t *view_override_names(const Instance *instance);
json_t *view_operation(Call *call, const StackSet *set, const Operation *operation);
json_t *view_task(const Task *task);

/* 0 sets nothing. */
void view_put_time(json_t *object, const char *key, gint64 milliseconds);
/* To the whole second, as RFS gives the times of stacks, plans and templates. */
void view_put_second(json_t *object, const char *key, gint64 milliseconds);
/* NULL for 0. */
json_t *view_time(gint64 milliseconds);
