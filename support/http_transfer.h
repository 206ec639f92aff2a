/* Turns an HttpCall into a libcurl handle, for both the blocking client and the event loop. */
#pragma once

#include "support/http_client.h"

#include <curl/curl.h>

/* Copies the parts of `call` that the transfer needs. */
CURL *http_transfer_new(const HttpCall *call, void *owner);
void *http_transfer_owner(CURL *transfer);
/* Frees the handle and returns the reply, which is never NULL. */
HttpReply *http_transfer_finish(CURL *transfer, CURLcode code);
