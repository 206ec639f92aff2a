#include "model/reason.h"

#include "support/bounds.h"

bool reason_check(const char *reason, GError **error)
{
    if (!g_utf8_validate(reason, -1, NULL))
        return fail(error, ERR_INVALID, "the reason is not UTF-8 text");
    return g_utf8_strlen(reason, -1) <= MAX_REQUEST_REASON_CHARACTERS ||
           fail(error, ERR_INVALID, "the reason is longer than the limit of %d characters",
                MAX_REQUEST_REASON_CHARACTERS);
}

char *reason_to_header(const char *reason)
{
    return g_uri_escape_string(reason, NULL, FALSE);
}

char *reason_from_header(const char *header, GError **error)
{
    g_autofree char *reason = g_uri_unescape_string(header, NULL);
    if (header && !reason)
        return fail_null(error, ERR_INVALID,
                         REASON_HEADER " must be percent-encoded UTF-8 text, with %%25 for a %%");
    return reason && *g_strstrip(reason) && reason_check(reason, error) ? g_steal_pointer(&reason)
                                                                        : NULL;
}
