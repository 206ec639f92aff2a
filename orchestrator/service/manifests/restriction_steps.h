/* The steps for a set's freezes and exemptions. One that a manifest has added remembers what was
   declared, and goes when that does. Those that people add by hand are left alone. */
#pragma once

#include "service/manifests/comparison.h"

/* The steps name the set as it is stored, so they must run before any rename. Sets `*takes_over`
   if they call off any catching up, which the manifest's further steps must then make good. */
bool manifest_add_restriction_steps(const Comparison *comparison, json_t *steps, bool *takes_over,
                                    GError **error);
