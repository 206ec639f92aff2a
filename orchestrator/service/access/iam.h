/* The part of Huawei Cloud's IAM that RFS's clients need: tokens, projects and domains. */
#pragma once

#include "service/access/access.h"

json_t *iam_create_token(Call *call, const LoginRequest *request, GError **error);
json_t *iam_list_projects(Call *call, const char *only_region, GError **error);
json_t *iam_list_domains(Call *call, GError **error);
