/* When each caller was last heard from. Times gather in memory and are written now and then, so
   that no read has to wait for the database's writer. Thread-safe. */
#pragma once

#include "home/home.h"
#include "model/principal.h"

void last_use_note(const Principal *principal);
/* 0 if it has never been used. */
gint64 last_use_of(const Principal *principal);
/* Writes what has gathered. After a failure, it is kept for the next time. */
void last_use_save(const Home *home);
