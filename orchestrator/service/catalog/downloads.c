#include "service/catalog/downloads.h"

#include "modules/frozen.h"
#include "service/views/answers.h"
#include "store/bundles.h"
#include "support/private_paths.h"
#include "template/values_files.h"
#include "template/zip.h"

#include <arpa/inet.h>
#include <sodium.h>
#include <string.h>

enum {
    LIFETIME_MILLISECONDS = 5 * 60 * 1000
};

/* Reads "A.B.C.D" or "A.B.C.D/BITS". */
static bool parse_range(const char *text, guint32 *network, guint32 *mask)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 bits = 32;
    struct in_addr address;
    if (!parts[0] || inet_pton(AF_INET, parts[0], &address) != 1 ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, 32, &bits, NULL)))
        return false;
    *mask = (guint32)(G_MAXUINT64 << (32 - bits));
    *network = ntohl(address.s_addr) & *mask;
    return true;
}

static bool in_ranges(const json_t *ranges, const char *address)
{
    guint32 client = 0;
    guint32 network = 0;
    guint32 mask = 0;
    bool is_ipv4 = parse_range(address, &client, &mask);
    JSON_EACH (range, ranges)
        if (is_ipv4 && parse_range(json_string_value(range), &network, &mask) &&
            (client & mask) == network)
            return true;
    return !ranges;
}

static char *make_link(Call *call, const DownloadOptions *options, const char *kind,
                       const char *digest, GError **error)
{
    const json_t *ranges = options->source_ips;

    if (options->source_vpc_ids)
        return fail_null(
            error, ERR_INVALID,
            "access_control_source_vpc_ids cannot be enforced here; use access_control_source_ips");
    guint32 unused = 0;
    JSON_EACH (range, ranges)
        if (!parse_range(json_string_value(range), &unused, &unused))
            return fail_null(error, ERR_INVALID,
                             "access_control_source_ips holds '%s', which is not an IPv4 range",
                             json_string_value(range));
    g_autoptr(json_t) terms =
        json_pack("{ss ss sI sO*}", "download_of", digest, "kind", kind, "until",
                  (json_int_t)now_ms() + LIFETIME_MILLISECONDS, "from", ranges);
    g_autofree char *text = json_encode(terms, JSON_COMPACT);
    g_autoptr(GBytes) sealed = vault_seal(call->home->vault, text, strlen(text));
    size_t size = g_bytes_get_size(sealed);
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_URLSAFE);
    g_autofree char *token = sodium_bin2base64(g_malloc(room), room, g_bytes_get_data(sealed, NULL),
                                               size, sodium_base64_VARIANT_URLSAFE);
    return g_strconcat(call->base_url ? call->base_url : "", DOWNLOAD_ROUTE, token, NULL);
}

static json_t *read_terms(const Call *call, const char *token, GError **error)
{
    size_t length = strlen(token);
    size_t size = 0;
    g_autofree guchar *sealed = g_malloc(length + 1);
    /* A client may drop the padding. */
    bool decodes = sodium_base642bin(sealed, length, token, length, "=", &size, NULL,
                                     sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
    g_autoptr(GBytes) text = decodes ? vault_unseal(call->home->vault, sealed, size) : NULL;
    g_autoptr(json_t) terms = text ? json_loads(g_bytes_get_data(text, NULL), 0, NULL) : NULL;
    if (!json_text(terms, "download_of") || json_int(terms, "until") < now_ms() ||
        !in_ranges(json_field(terms, "from"), call->receipt.entry->source))
        return fail_null(
            error, ERR_DENIED,
            "this link is wrong, has expired or is not for your address; ask for a new one");
    return g_steal_pointer(&terms);
}

static Bundle *shown_files(const Bundle *stored)
{
    g_autoptr(Bundle) own = bundle_part(stored, PRIVATE_DIR, false);
    return values_files_masked(own);
}

static Bundle *files_for(Call *call, const json_t *terms, GError **error)
{
    const char *digest = json_text(terms, "download_of");
    store_begin_read(call->store);
    g_autoptr(Bundle) stored =
        bundles_exist(call->store, digest) ? bundles_get(call->store, digest) : NULL;
    store_end(call->store);
    return stored ? shown_files(stored)
                  : fail_null(error, ERR_NOT_FOUND, "what this link leads to has been deleted");
}

Bundle *download_service_files(Call *call, const char *token, GError **error)
{
    g_autoptr(json_t) terms = read_terms(call, token, error);
    return terms ? files_for(call, terms, error) : NULL;
}

/* A template or policy of one file is that file. Anything else is a zip. */
static GBytes *open_link(Call *call, const char *token, char **file_name, GError **error)
{
    g_autoptr(json_t) terms = read_terms(call, token, error);
    g_autoptr(Bundle) whole = terms ? files_for(call, terms, error) : NULL;
    if (!whole)
        return NULL;
    /* RFS's clients expect what they sent. */
    g_autoptr(Bundle) bundle = frozen_own_files(whole);
    const char *kind = json_text(terms, "kind");
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    const BundleFile *only =
        files->len == 1 && !g_str_equal(kind, "module") ? files->pdata[0] : NULL;
    *file_name = g_strconcat(kind,
                             !only                                   ? ".zip"
                             : g_str_has_suffix(only->path, ".json") ? ".tf.json"
                             : g_str_has_suffix(only->path, ".rego") ? ".rego"
                                                                     : ".tf",
                             NULL);
    return only ? g_bytes_ref(only->content) : zip_write(bundle);
}

json_t *download_service_offer(Call *call, const DownloadOptions *options, const char *kind,
                               const char *digest, GError **error)
{
    if (options->as_files) {
        g_autoptr(Bundle) stored = bundles_get(call->store, digest);
        g_autoptr(Bundle) files = shown_files(stored);
        return json_pack("{so}", "files", bundle_to_json(files));
    }
    g_autofree char *link = make_link(call, options, kind, digest, error);
    return link ? json_pack("{s{ss}}", ANSWER_HEADERS, "Location", link) : NULL;
}

json_t *download_service_open(Call *call, const char *token, GError **error)
{
    g_autofree char *name = NULL;
    g_autoptr(GBytes) content = open_link(call, token, &name, error);
    if (!content)
        return NULL;
    json_t *answer = answer_content(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                                    "application/octet-stream");
    json_object_set_new(json_field(answer, ANSWER_HEADERS), "Content-Disposition",
                        json_sprintf("attachment; filename=\"%s\"", name));
    return answer;
}
