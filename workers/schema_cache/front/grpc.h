/* The framing of gRPC calls that have one request and one reply. */
#pragma once

#include "workers/schema_cache/front/http2.h"

/* Starts a call whose request is an empty message. */
Http2Stream *grpc_call(Http2 *connection, const char *path);
/* Returns a copy of the reply's message. Returns NULL unless the call has succeeded with one
   uncompressed message of at most MAX_SCHEMA_BYTES. */
GBytes *grpc_reply(const Http2Message *response);
/* Answers a call with success. */
void grpc_answer(Http2Stream *stream, GBytes *message);
/* Answers a call with an error, whose `reason` tofu shows. */
void grpc_fail(Http2Stream *stream, const char *reason);
