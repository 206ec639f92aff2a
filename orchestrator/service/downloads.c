#include "service/downloads.h"

#include "store/revisions.h"
#include "template/zip.h"

#include <arpa/inet.h>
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

char *download_service_token(Call *call, const json_t *args, GError **error)
{
    json_t *ranges = json_field(args, "access_control_source_ips");
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set)
        return NULL;
    if (json_field(args, "access_control_source_vpc_ids"))
        return fail_null(
            error, ERR_INVALID,
            "access_control_source_vpc_ids cannot be enforced here; use access_control_source_ips");
    guint32 unused = 0;
    JSON_EACH (range, ranges)
        if (!parse_range(json_string_value(range), &unused, &unused))
            return fail_null(error, ERR_INVALID,
                             "access_control_source_ips holds '%s', which is not an IPv4 range",
                             json_string_value(range));
    g_autoptr(json_t) terms = json_pack(
        "{sI si sI sO*}", "download_of_set", (json_int_t)set->id, "revision", set->latest_revision,
        "until", (json_int_t)now_ms() + LIFETIME_MILLISECONDS, "from", ranges);
    g_autofree char *text = json_encode(terms, JSON_COMPACT);
    g_autoptr(GBytes) sealed = vault_seal(call->home->vault, text, strlen(text));
    char *token = g_base64_encode(g_bytes_get_data(sealed, NULL), g_bytes_get_size(sealed));
    return g_strdelimit(g_strdelimit(token, "+", '-'), "/", '_');
}

GBytes *download_service_open(Call *call, const char *token, const char *address, char **file_name,
                              GError **error)
{
    g_autofree char *base64 = g_strdelimit(g_strdelimit(g_strdup(token), "-", '+'), "_", '/');
    gsize size = 0;
    g_autofree guchar *sealed = g_base64_decode(base64, &size);
    g_autoptr(GBytes) text = vault_unseal(call->home->vault, sealed, size);
    g_autoptr(json_t) terms = text ? json_loads(g_bytes_get_data(text, NULL), 0, NULL) : NULL;
    if (json_int(terms, "until") < now_ms() || !in_ranges(json_field(terms, "from"), address))
        return fail_null(
            error, ERR_DENIED,
            "this link is wrong, has expired or is not for your address; ask for a new one");
    store_begin_read(call->store);
    g_autoptr(Revision) revision = revisions_find(call->store, json_int(terms, "download_of_set"),
                                                  (int)json_int(terms, "revision"));
    if (!revision)
        return fail_null(error, ERR_NOT_FOUND, "the set has been deleted");
    g_autoptr(Bundle) bundle = revisions_template(call->store, revision);
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    const BundleFile *only = files->len == 1 ? files->pdata[0] : NULL;
    *file_name = g_strconcat("template",
                             !only                                   ? ".zip"
                             : g_str_has_suffix(only->path, ".json") ? ".tf.json"
                                                                     : ".tf",
                             NULL);
    return only ? g_bytes_ref(only->content) : zip_write(bundle);
}
