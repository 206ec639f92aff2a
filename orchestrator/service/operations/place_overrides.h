/* The API's instance_overrides: a list that says all the overrides of a deployment's instances. An
   item is for one account, in one region or else in all. The item for a region lies on top of the
   one for all. */
#pragma once

#include "model/records.h"
#include "targeting/scope.h"
#include "template/template.h"

/* Refuses an unknown account, and a place that `targets` do not cover. */
bool place_overrides_check_places(const json_t *list, const Org *org, const StackSet *set,
                                  const Scope *targets, GError **error);
/* Returns an index for the functions below. Refuses a place that is listed twice, and a variable
   that the template does not declare. */
json_t *place_overrides_read(const json_t *list, const Template *template, GError **error);

/* Returns the place's overrides, which may be empty. */
json_t *place_overrides_at(const json_t *index, Place place);
/* Where the last item for the place was read, or NULL. */
const char *place_overrides_origin(const json_t *index, Place place);
