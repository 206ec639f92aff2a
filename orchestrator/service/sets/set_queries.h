/* Reading sets, their templates and their revisions. */
#pragma once

#include "service/catalog/downloads.h"

typedef struct {
    SetRef set;
    DownloadOptions download;
} SetDownloadRequest;

json_t *set_service_list(Call *call, const ListOptions *options, GError **error);
json_t *set_service_download(Call *call, const SetDownloadRequest *request, GError **error);
json_t *set_service_show(Call *call, const SetRef *ref, GError **error);
json_t *set_service_list_revisions(Call *call, const SetListRequest *request, GError **error);
