/* Shares the server's connections among its clients, and closes those that make no progress.

   There are `limit` slots, of which one address may hold a quarter. A request that finds none free
   takes that of a connection whose own request is not yet whole, or of a lagging transfer. A
   connection stays for a few seconds without a slot, which is enough to get one or to be told that
   there is none. Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Connections Connections;
typedef struct Connection Connection;

/* A client may lag by `timeout` seconds. */
Connections *connections_new(int limit, int timeout);
/* Every connection must have been removed. */
void connections_free(Connections *connections);

/* `fd` must stay open until the connection is removed. Here it is only ever shut down. */
Connection *connections_add(Connections *connections, int fd, const char *address);
void connection_remove(Connection *connection);

/* The connection waits for a request, or for the rest of one. Any other request may take its slot.
 */
void connection_await_request(Connection *connection);
/* The request is whole, or is a large upload. Returns false if there is no slot for it. */
bool connection_admit(Connection *connection);
/* A body earns time by its size, at MIN_TRANSFER_BYTES_A_SECOND. */
void connection_note_received(Connection *connection, size_t bytes);
/* The server is at work, for as long as that takes. Returns false if the connection has been
   closed, so that no request is carried out whose answer cannot arrive. */
bool connection_begin_handling(Connection *connection);
void connection_begin_answer(Connection *connection, size_t bytes);
