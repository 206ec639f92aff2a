/* Stackfan as a client of the identity provider: the code flow with PKCE, and the device flow. The
   server keeps nothing between a flow's steps, so a stranger can fill no table, and a restart
   breaks no sign-on. The settings must have a provider. */
#pragma once

#include "home/sso/settings.h"

/* Returns {"authorization_url", "state", "code_verifier"}. The browser keeps the last two. */
json_t *flow_start_code(const SsoSettings *settings, const char *redirect_uri, GError **error);
/* The nonce that goes with a verifier. Only the browser that began the flow knows that, so a code
   or a token from any other flow is of no use. */
char *flow_nonce(const char *code_verifier);
/* Returns the person's checked claims. */
json_t *flow_finish_code(const SsoSettings *settings, const char *redirect_uri, const char *code,
                         const char *code_verifier, GError **error);

/* Returns {"device_code", "user_code", "verification_uri", "interval", "expires_in"} and, if the
   provider has one, "verification_uri_complete". */
json_t *flow_start_device(const SsoSettings *settings, GError **error);
/* Returns the checked claims. Until the person has answered, it returns NULL with no error, and
   sets *wait to "authorization_pending" or "slow_down". */
json_t *flow_finish_device(const SsoSettings *settings, const char *device_code, const char **wait,
                           GError **error);
