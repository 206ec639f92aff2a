/* Proves who sent an HTTP request: by its signature, or by X-Auth-Token. */
#pragma once

#include "accounts/signing.h"
#include "home/home.h"
#include "model/principal.h"

/* Sets *named to the caller that the request names, even if the proof fails. */
bool authenticate(const Home *home, const WireRequest *request, Principal **named, GError **error);
/* Whether the headers name a live key or token. This avoids reading a stranger's large body. */
bool authentication_is_plausible(const Home *home, const json_t *headers);
/* Whether the headers have the token of a Nomad worker, which may also send a large body. */
bool authentication_is_worker(const Home *home, const json_t *headers);
