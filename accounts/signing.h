/* Huawei Cloud's request signature, SDK-HMAC-SHA256. */
#pragma once

#include "support/json.h"

#define SIGNING_DATE_HEADER "x-sdk-date"
#define SIGNING_DATE_FORMAT "%Y%m%dT%H%M%SZ"

/* A request as it is on the wire. All fields are borrowed. */
typedef struct {
    const char *method;
    const char *path;      /* percent-encoded, as is `query` */
    const char *query;     /* "" if there is none */
    const json_t *headers; /* {lower-case name: value} */
    const char *body;
    size_t body_size;
} WireRequest;

/* The parts of an Authorization header. */
typedef struct {
    char *access_key;
    char *signed_headers;
    char *signature;
} Authorization;

Authorization *authorization_parse(const char *header, GError **error);
void authorization_free(Authorization *authorization);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authorization, authorization_free)

/* The Authorization header for a request, covering all of its headers. */
char *signing_sign(const WireRequest *request, const char *access_key, const char *secret_key);
/* Checks what needs no secret: the signed headers, the date against `now` (Unix seconds), and any
   declared hash of the body. */
bool signing_check_form(const WireRequest *request, const Authorization *authorization, gint64 now,
                        GError **error);
bool signing_matches(const WireRequest *request, const Authorization *authorization,
                     const char *secret_key);

/* A query's [name, value] pairs, decoded, in order; NULL if one cannot be decoded to text. */
json_t *query_parse(const char *query);
