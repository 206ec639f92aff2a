/* Whether a server can do its work, and how much it is doing. */
#pragma once

#include "service/call.h"

json_t *health_show(Call *call, GError **error);
/* Fails while the database cannot be written or the disk is nearly full. */
bool health_check_can_work(const Home *home, GError **error);
/* -1 if the store cannot be read. */
int health_running_jobs(const Home *home);
