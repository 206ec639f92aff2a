#include "api/pages.h"

#include "service/views/answers.h"
#include "support/embedded.h"

#include <string.h>

#define IMPORT_MAP_TAG "<script type=\"importmap\">"

/* The files of orchestrator/dashboard, and those that it takes from its node_modules. */
extern const EmbeddedFile DASHBOARD_FILES[];
extern const EmbeddedFile DASHBOARD_LIBRARIES[];

static const EmbeddedFile *find_file(const EmbeddedFile *table, const char *prefix,
                                     const char *path)
{
    for (; g_str_has_prefix(path, prefix) && table->name; table++)
        if (g_str_equal(table->name, path + strlen(prefix)))
            return table;
    return NULL;
}

static const char *media_type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".mjs", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "text/plain; charset=utf-8";
}

/* Browsers take an import map only inline, so the policy admits that one script by its hash. With
   no Trusted Types policy, no string can become markup or code. */
static json_t *policy_for(const char *page)
{
    const char *start = strstr(page, IMPORT_MAP_TAG) + strlen(IMPORT_MAP_TAG);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)start, strchr(start, '<') - start);
    g_checksum_get_digest(sum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    return json_sprintf("default-src 'none'; script-src 'self' 'sha256-%s'; style-src 'self'; "
                        "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
                        "frame-ancestors 'none'; require-trusted-types-for 'script'; "
                        "trusted-types 'none'",
                        hash);
}

json_t *pages_answer(const WireRequest *wire)
{
    if (!g_str_equal(wire->method, "GET") && !g_str_equal(wire->method, "HEAD"))
        return NULL;
    bool is_page = g_str_equal(wire->path, "/");
    const EmbeddedFile *file = is_page ? find_file(DASHBOARD_FILES, "", "index.html")
                                       : find_file(DASHBOARD_FILES, "/dashboard/", wire->path);
    file = file ? file : find_file(DASHBOARD_LIBRARIES, "/dashboard/lib/", wire->path);
    if (!file)
        return NULL;
    json_t *body = answer_content(file->text, strlen(file->text), media_type_of(file->name));
    if (is_page)
        json_object_update_new(json_field(body, ANSWER_HEADERS),
                               json_pack("{so ss ss}", "Content-Security-Policy",
                                         policy_for(file->text), "Cross-Origin-Opener-Policy",
                                         "same-origin", "Referrer-Policy", "same-origin"));
    return json_pack("{si so}", "status", 200, "body", body);
}
