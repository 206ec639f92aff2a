/* Jobs, their settings, their keys and their results as JSON, to cross from one machine to
   another. */
#pragma once

#include "workers/executors/tofu/settings.h"
#include "workers/job_keys.h"

/* Decodes JSON under limits that are large enough for any allowed state. */
json_t *job_wire_decode(const char *text, const char *name, GError **error);

/* Leaves out what only the server needs: the target, and the envelopes of encrypted values. The
   template goes as its digest. */
json_t *job_to_wire(const Job *job, Bundle *template);
/* The caller fills in the template. */
Job *job_from_wire(const json_t *wire, GError **error);

json_t *tofu_settings_to_wire(const TofuSettings *settings);
TofuSettings *tofu_settings_from_wire(const json_t *wire);
void tofu_settings_free(TofuSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TofuSettings, tofu_settings_free)

json_t *job_keys_to_wire(const JobKeys *keys);
JobKeys *job_keys_from_wire(const json_t *wire);

json_t *job_result_to_wire(const JobResult *result);
/* Refuses a result that no executor would return. */
JobResult *job_result_from_wire(const json_t *wire, const char *attempt_id, GError **error);
