/* Stackfan as a client of the identity provider: the code flow with PKCE, and the device flow. The
   server keeps nothing between a flow's steps, so a stranger can fill no table, and a restart
   breaks no sign-on. The settings must have a provider. */
#pragma once

#include "home/sso/settings.h"

/* What the provider has said of a person. */
typedef struct {
    json_t *claims;      /* checked */
    char *refresh_token; /* only with sso.recheck, and if the provider gave one */
} Voucher;

void voucher_clear(Voucher *voucher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Voucher, voucher_clear)

/* Returns {"authorization_url", "state", "code_verifier"}. The browser keeps the last two. */
json_t *flow_start_code(const SsoSettings *settings, const char *redirect_uri, GError **error);
/* The nonce that goes with a verifier. Only the browser that began the flow knows that, so a code
   or a token from any other flow is of no use. */
char *flow_nonce(const char *code_verifier);
bool flow_finish_code(const SsoSettings *settings, const char *redirect_uri, const char *code,
                      const char *code_verifier, Voucher *voucher, GError **error);

/* Returns {"device_code", "user_code", "verification_uri", "interval", "expires_in"} and, if the
   provider has one, "verification_uri_complete". */
json_t *flow_start_device(const SsoSettings *settings, GError **error);
/* Until the person has answered, it returns false with no error, and sets *wait to
   "authorization_pending" or "slow_down". */
bool flow_finish_device(const SsoSettings *settings, const char *device_code, const char **wait,
                        Voucher *voucher, GError **error);

/* Asks about a person again. Fails with ERR_DENIED if the provider no longer stands by them. Even
   after another failure, the voucher may have a new refresh token, which replaces the old. */
bool flow_refresh(const SsoSettings *settings, const char *subject, const char *refresh_token,
                  Voucher *voucher, GError **error);

/* Fails if config.yaml names a client secret that cannot be read. */
bool flow_check_secret(const SsoSettings *settings, GError **error);
