/* Errors are GErrors in one domain: code branches on the kind, people read the message. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERR_INVALID,   /* bad input with no more exact kind */
    ERR_TEMPLATE,  /* a template that cannot be used */
    ERR_VARIABLE,  /* a variable that is unknown, missing or has a bad value */
    ERR_DENIED,    /* the caller may not do this */
    ERR_BUSY,      /* not allowed in the resource's present status */
    ERR_CONSENT,   /* destructive, and the caller has not consented */
    ERR_NOT_FOUND, /* the named thing does not exist */
    ERR_CONFLICT,  /* a taken name, or another operation in the way */
    ERR_INTERNAL,  /* Stackfan or its machine failed; the only kind that is not a refusal */
} ErrorKind;

#define STACKFAN_ERROR (stackfan_error_quark())
GQuark stackfan_error_quark(void);

#define error_set(error, kind, ...) g_set_error(error, STACKFAN_ERROR, kind, __VA_ARGS__)
/* These also yield false or NULL, so that a failure is one return statement. */
#define fail(error, kind, ...) (error_set(error, kind, __VA_ARGS__), false)
#define fail_null(error, kind, ...) (error_set(error, kind, __VA_ARGS__), NULL)

/* Fails with ERR_INTERNAL as "cannot <action> <subject>: <errno's text>". */
bool fail_errno(GError **error, const char *action, const char *subject);

/* Errors from other libraries count as ERR_INTERNAL. */
ErrorKind error_kind(const GError *error);
