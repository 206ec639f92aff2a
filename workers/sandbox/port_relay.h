/* Carries an isolated job's connections to a single port that sandbox.allow opens. Routes cannot do
   that, since they know no ports, and the job's loopback is its own. */
#pragma once

#include <stdbool.h>

/* Joins each connection to `listener` with one to the same address in this process's network. It
   takes ownership of `listener`, and runs on threads until the process ends. */
bool port_relay_start(int listener);
