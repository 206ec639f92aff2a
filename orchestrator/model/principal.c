#include "model/principal.h"

const char *const PRINCIPAL_KIND_NAMES[] = {"key", "user", "person", "pipeline", NULL};

void principal_free(Principal *principal)
{
    g_free(principal->name);
    g_free(principal->account_id);
    g_free(principal->person);
    g_free(principal->description);
    g_free(principal->issuer);
    g_free(principal->subject);
    json_decref(principal->claims);
    json_decref(principal->grants);
    g_free(principal);
}

char *principal_label(const Principal *principal)
{
    return g_strconcat(PRINCIPAL_KIND_NAMES[principal->kind], ":", principal->name, NULL);
}

bool principal_has_expired(const Principal *principal, gint64 now)
{
    return principal->expire_time && principal->expire_time <= now;
}
