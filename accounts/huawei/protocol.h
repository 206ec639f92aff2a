/* Huawei Cloud on the wire: endpoints, signed requests and errors. No I/O. */
#pragma once

#include "accounts/credentials.h"
#include "accounts/settings.h"
#include "support/http_client.h"

/* Credentials hold Huawei's keys under the names of the provider's environment variables. */
#define HW_ACCESS_KEY "HW_ACCESS_KEY"
#define HW_SECRET_KEY "HW_SECRET_KEY"
#define HW_SECURITY_TOKEN "HW_SECURITY_TOKEN"
#define HW_DOMAIN_ID "HW_DOMAIN_ID"
#define HW_PROJECT_ID "HW_PROJECT_ID"

typedef struct {
    HuaweiService service;
    const char *region; /* for RFS and KMS */
    const char *method;
    const char *path; /* percent-encoded; for RFS and KMS, without the version and project id */
    json_t *query;    /* {name: text}; `query` and `body` may be NULL */
    json_t *body;
} HuaweiRequest;

/* Returns the service's base URL, with no final slash. A NULL `region` means the configured one. */
char *huawei_endpoint(const HuaweiSettings *settings, HuaweiService service, const char *region);

/* A request that is ready to send. `call` points into the other fields. */
typedef struct {
    char *url;
    json_t *headers;
    char *body;
    HttpCall call;
} SignedRequest;

SignedRequest *huawei_sign(const HuaweiSettings *settings, const HuaweiRequest *request,
                           const Credentials *credentials, GError **error);
void signed_request_free(SignedRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SignedRequest, signed_request_free)

/* Returns the answer's JSON object. Fails as ERR_THROTTLED, ERR_UNAVAILABLE (a transient fault),
   ERR_UNAUTHENTICATED (bad keys), ERR_DENIED, ERR_NOT_FOUND (a resource, never a route),
   ERR_CONFLICT or ERR_INVALID. Keys are masked in the error's message. */
json_t *huawei_read_reply(const HuaweiSettings *settings, const HuaweiRequest *request,
                          const HttpReply *reply, const Credentials *credentials, GError **error);
