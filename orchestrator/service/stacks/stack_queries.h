/* Reading stacks: stand-alone ones, and those of sets' instances. */
#pragma once

#include "service/catalog/downloads.h"

typedef struct {
    StackRef stack;
    DownloadOptions download;
} StackDownloadRequest;

typedef struct {
    StackRef stack;
    bool retained; /* the state that a deleted stack of this name left */
} StackStateRequest;

json_t *stack_service_list(Call *call, const ListOptions *options, GError **error);
json_t *stack_service_show(Call *call, const StackRef *ref, GError **error);
json_t *stack_service_download(Call *call, const StackDownloadRequest *request, GError **error);
json_t *stack_service_list_outputs(Call *call, const StackListRequest *request, GError **error);
json_t *stack_service_list_resources(Call *call, const StackListRequest *request, GError **error);
json_t *stack_service_show_progress(Call *call, const StackRef *ref, GError **error);
json_t *stack_service_pull_state(Call *call, const StackStateRequest *request, GError **error);
