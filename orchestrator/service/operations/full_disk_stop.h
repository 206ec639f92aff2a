/* A stop is committed before any job hears of it. So a job that has filled the disk is interrupted
   first, to make room for that commit. */
#pragma once

#include "service/call.h"

/* Keeps the jobs' results from the engine until it is freed, after the stop. */
typedef Executor StopRoom;
void stop_room_free(StopRoom *room);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StopRoom, stop_room_free)

/* These return NULL if nothing was done. The stop itself refuses a wrong request. */
StopRoom *stop_room_for_operation(Call *call, const OperationRef *ref, bool now);
StopRoom *stop_room_for_stack(Call *call, const StackRef *ref);
