#pragma once

#include <glib.h>

/* Holds a GMutex until the end of the enclosing block. */
#define HOLD(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(mutex)
