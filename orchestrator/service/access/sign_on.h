/* The ways to get a token for X-Auth-Token. Each that succeeds answers with the API's SignOn. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *code;
    const char *code_verifier;
} CodeRequest;

typedef struct {
    const char *account; /* its id or name */
    const char *user_name;
    const char *password;
} PasswordRequest;

/* Says whether people can sign on through a provider. */
json_t *sign_on_show(Call *call, GError **error);

json_t *sign_on_start_code(Call *call, GError **error);
json_t *sign_on_with_code(Call *call, const CodeRequest *request, GError **error);

json_t *sign_on_start_device(Call *call, GError **error);
/* Answers {"wait"} until the person has confirmed the code at the provider. */
json_t *sign_on_with_device(Call *call, const char *device_code, GError **error);

/* Takes a pipeline's ID token, once. The answer's token ends in the SHA-256 of that, so a client
   can store the rest, which is of no use without the ID token. */
json_t *sign_on_with_id_token(Call *call, const char *text, GError **error);

json_t *sign_on_with_password(Call *call, const PasswordRequest *request, GError **error);
