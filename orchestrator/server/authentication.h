/* Proves who sent an HTTP request: by its signature, or by X-Auth-Token. */
#pragma once

#include "accounts/signing.h"
#include "home/home.h"
#include "model/records.h"

/* *named_credential is the key or user that the request names, if there is one, proved or not. */
bool authenticate(const Home *home, const WireRequest *request, Credential **named_credential,
                  GError **error);
/* Whether the headers name a live key or token. It spares reading a stranger's large body. */
bool authentication_is_plausible(const Home *home, const json_t *headers);
/* Whether they have the token of a Nomad worker, which may send a large body too. */
bool authentication_is_worker(const Home *home, const json_t *headers);
