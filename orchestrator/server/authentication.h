/* Proves who sent an HTTP request: by its signature, or by X-Auth-Token. */
#pragma once

#include "accounts/signing.h"
#include "home/home.h"
#include "model/records.h"

/* Sets *named_credential to the key or user that the request names, even if the proof fails. */
bool authenticate(const Home *home, const WireRequest *request, Credential **named_credential,
                  GError **error);
/* Whether the headers name a live key or token. This avoids reading a stranger's large body. */
bool authentication_is_plausible(const Home *home, const json_t *headers);
/* Whether the headers have the token of a Nomad worker, which may also send a large body. */
bool authentication_is_worker(const Home *home, const json_t *headers);
