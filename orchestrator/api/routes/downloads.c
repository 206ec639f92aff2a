#include "api/routes/handlers.h"

#include "service/catalog/downloads.h"
#include "store/bundles.h"

json_t *handler_redirect(Call *call, const json_t *args, const char *kind, const char *digest,
                         GError **error)
{
    if (json_flag(args, "as_files")) {
        g_autoptr(Bundle) stored = bundles_get(call->store, digest);
        g_autoptr(Bundle) files = bundle_part(stored, PRIVATE_DIR, false);
        return json_pack("{so}", "files", bundle_to_json(files));
    }
    g_autofree char *link = download_service_link(call, args, kind, digest, error);
    return link ? json_pack("{s{ss}}", ANSWER_HEADERS, "Location", link) : NULL;
}

static json_t *download(Call *call, const json_t *args, GError **error)
{
    g_autofree char *name = NULL;
    g_autoptr(GBytes) content = download_service_open(call, json_text(args, "token"), &name, error);
    if (!content)
        return NULL;
    json_t *answer = handler_content(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                                     "application/octet-stream");
    json_object_set_new(json_field(answer, ANSWER_HEADERS), "Content-Disposition",
                        json_sprintf("attachment; filename=\"%s\"", name));
    return answer;
}

const Handler DOWNLOAD_HANDLERS[] = {
    {"Download", download, ORG_LAST},
    {0},
};
