#include "workers/executors/nomad/worker/delivery.h"

#include "workers/executors/nomad/protocol.h"
#include "workers/executors/tofu/executor.h"
#include "workers/job_wire.h"

#include <string.h>

static bool upload(const json_t *link, const JobResult *result, RetryLimit retry_limit,
                   GError **error)
{
    g_autoptr(json_t) wire = job_result_to_wire(result);
    g_autofree char *text = json_encode(wire, JSON_COMPACT);
    gint64 size = (gint64)strlen(text);
    /* The server gives the next offset, since it may have restarted and lost earlier parts. */
    for (gint64 offset = 0; offset < size;) {
        g_autofree char *content = g_base64_encode((const guchar *)text + offset,
                                                   MIN((gsize)(size - offset), RESULT_PART_BYTES));
        g_autoptr(json_t) part = json_pack("{sI sI ss}", "offset", (json_int_t)offset, "size",
                                           (json_int_t)size, "content_base64", content);
        g_autoptr(json_t) answer = link_call_with_retries(link, "result", part, retry_limit, error);
        if (!answer)
            return false;
        if (!json_is_integer(json_field(answer, "received")) || json_int(answer, "received") < 0)
            return fail(error, ERR_UNAVAILABLE, "%s does not answer as Stackfan does",
                        json_text(link, "url"));
        offset = json_int(answer, "received");
    }
    return true;
}

bool delivery_make(const Claim *claim, const JobResult *result, RetryLimit retry_limit,
                   GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (upload(json_field(claim->terms, "link"), result, retry_limit, &problem)) {
        claim_settle(claim);
        return true;
    }
    if (error_kind(problem) == ERR_UNAVAILABLE)
        return fail(error, ERR_INTERNAL, "the result of attempt %s stays on this node, as %s",
                    claim->attempt_id, problem->message);
    g_autofree char *salvage = path_join(claim->node_directory, SALVAGE_DIR);
    g_autofree char *name = g_strconcat(claim->attempt_id, ".tfstate", NULL);
    if (result->state && !(files_make_dir(salvage, error) &&
                           files_write_durably(salvage, name, result->state->text, error)))
        return false;
    claim_settle(claim);
    return !result->state || fail(error, ERR_INTERNAL, "a state is kept as %s/%s, since %s",
                                  salvage, name, problem->message);
}
