#include "fuzz.h"

#include "support/files.h"
#include "workers/schema_cache/front/relay.h"
#include "workers/schema_cache/front/schema_reply.h"
#include "workers/schema_cache/type_names.h"

#include <sys/socket.h>

static GHashTable *some_names(void)
{
    static const char words[] = "a b kept";
    GHashTable *names = type_names_new();
    type_names_scan(names, words, strlen(words));
    return names;
}

void fuzz_schema(GBytes *reply)
{
    g_autoptr(GHashTable) names = some_names();
    for (Method method = METHOD_SCHEMA; method <= METHOD_IDENTITIES; method++) {
        g_autoptr(GBytes) cut = schema_reply_cut(method, reply, names);
        bool is_reusable = schema_reply_is_reusable(method, reply);
        g_assert_true(is_reusable == (cut && schema_reply_is_reusable(method, cut)));
        if (!cut)
            continue;
        g_autoptr(GBytes) again = schema_reply_cut(method, cut, names);
        g_assert_true(again && g_bytes_equal(again, cut));
        g_assert_cmpuint(g_bytes_get_size(cut), <=, g_bytes_get_size(reply));
    }
}

void fuzz_type_names(GBytes *text)
{
    g_autoptr(GHashTable) names = type_names_new();
    g_autoptr(GHashTable) again = type_names_new();
    type_names_scan(names, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    g_autofree char *list = type_names_format(names);
    type_names_scan(again, list, strlen(list));
    g_assert_cmpuint(g_hash_table_size(again), ==, g_hash_table_size(names));
    g_autofree char **words = (char **)g_hash_table_get_keys_as_array(names, NULL);
    for (char **word = words; *word; word++)
        g_assert_false(type_names_rule_out(again, *word, strlen(*word)));
    g_assert_false(
        type_names_rule_out(names, g_bytes_get_data(text, NULL), g_bytes_get_size(text)));
}

void fuzz_handshake(const char *text)
{
    Handshake first = {0};
    Handshake second = {0};
    plugin_method(text);
    if (!handshake_parse(text, &first))
        return;
    g_autofree char *line = handshake_format(&first);
    g_assert_true(handshake_parse(line, &second));
    g_assert_true(first.protocol == 5 || first.protocol == 6);
    g_assert_cmpint(first.protocol, ==, second.protocol);
    g_assert_cmpstr(first.socket, ==, second.socket);
    g_free(first.socket);
    g_free(second.socket);
}

/* Returns the socket's other end. */
static int attach_pair(Http2 *connection)
{
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), ==, 0);
    http2_attach(connection, ends[0]);
    return ends[1];
}

/* The input is a series of chunks. The byte before each has the sender in its top bit, which is
   set for the provider, and the chunk's size in the rest. */
void fuzz_relay(GBytes *input)
{
    static const char stored[] = "\x12\x03\x0a\x01z\x32\x02\x10\x01";
    g_autoptr(GHashTable) names = some_names();
    g_autoptr(GBytes) schema = g_bytes_new_static(stored, sizeof stored - 1);
    Schemas schemas = {schema, NULL, names};
    ProviderUse use = {0};
    g_autoptr(Http2) tofu = http2_new(true);
    g_autoptr(Http2) provider = http2_new(false);
    g_autoptr(Relay) relay = relay_new(tofu, provider, &schemas, &use);
    g_auto(Fd) from_tofu = attach_pair(tofu);
    g_auto(Fd) from_provider = attach_pair(provider);
    size_t size = 0;
    const guint8 *data = g_bytes_get_data(input, &size);
    for (size_t at = 0; at < size;) {
        bool is_provider = data[at] & 0x80;
        size_t length = MIN(data[at] & 0x7fU, size - at - 1);
        files_write_all(is_provider ? from_provider : from_tofu, data + at + 1, length);
        at += 1 + length;
        bool is_open = http2_read(is_provider ? provider : tofu);
        relay_advance(relay);
        g_assert_true(use.needed || !use.used);
        if (!is_open || !http2_write(tofu) || !http2_write(provider))
            return;
    }
}
