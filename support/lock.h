#pragma once

#include <glib.h>

/* Locks a GMutex until the end of the enclosing block. */
#define LOCK_BLOCK(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)
