/* One thread that runs timers and any number of HTTP exchanges, on a libcurl multi handle. Data
   that only its callbacks touch needs no lock. Callbacks must not block. */
#pragma once

#include "support/http_client.h"

typedef struct EventLoop EventLoop;

/* The thread starts with the first event. */
EventLoop *event_loop_new(void);
/* Fires every timer at once and fails every exchange, until no new ones are added. Each chain of
   callbacks must therefore end once it sees event_loop_is_stopping. */
void event_loop_stop(EventLoop *loop);
void event_loop_free(EventLoop *loop);

/* Any thread may call this. Events that are due together run in the order they were posted. */
void event_loop_post(EventLoop *loop, int delay_milliseconds, void (*run)(void *data), void *data);

/* Call the functions below only on the loop's own thread. */
bool event_loop_is_stopping(EventLoop *loop);
/* `done` runs later, and borrows the reply. */
void event_loop_send(EventLoop *loop, const HttpCall *call,
                     void (*done)(const HttpReply *reply, void *data), void *data);
/* Adds `change` to the count of results due from other threads, which event_loop_stop awaits. */
void event_loop_expect(EventLoop *loop, int change);
