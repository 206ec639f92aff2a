/* Links to stored files that work for five minutes, without credentials. A link's token is its
   sealed terms, so nothing is stored. */
#pragma once

#include "service/call.h"

#define DOWNLOAD_ROUTE "/stackfan/v1/downloads/"

typedef struct {
    bool as_files;            /* the answer holds the files, and no link */
    const json_t *source_ips; /* these two limit who can use the link */
    const json_t *source_vpc_ids;
} DownloadOptions;

/* Answers with a redirect to a link, or with {"files"}. `kind` is "template", "module" or "hook".
 */
json_t *download_service_offer(Call *call, const DownloadOptions *options, const char *kind,
                               const char *digest, GError **error);
/* What a link leads to, without the copies of private modules and providers. */
Bundle *download_service_files(Call *call, const char *token, GError **error);
/* The same as an answer. */
json_t *download_service_open(Call *call, const char *token, GError **error);
