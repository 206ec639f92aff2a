/* The notice that goes out before an exemption ends. */
#pragma once

#include "home/home.h"

/* Puts it into the outbox, once for each exemption. Call it outside any transaction. */
void exemptions_warn(const Home *home, Store *store, gint64 now);
