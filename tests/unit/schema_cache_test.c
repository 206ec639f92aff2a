#include "expect.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/providers/checksums.h"
#include "workers/schema_cache/entries.h"
#include "workers/schema_cache/front/grpc.h"
#include "workers/schema_cache/front/relay.h"
#include "workers/schema_cache/front/schema_reply.h"
#include "workers/schema_cache/job_types.h"
#include "workers/schema_cache/type_names.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

static GHashTable *names_in(const char *text)
{
    GHashTable *names = type_names_new();
    cr_assert(type_names_scan(names, text, strlen(text)));
    return names;
}

static bool keeps(GHashTable *names, const char *name)
{
    return !type_names_rule_out(names, name, strlen(name));
}

static void put_varint(GString *out, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_bytes(GString *out, guint number, const char *data, size_t size)
{
    put_varint(out, number << 3 | 2);
    put_varint(out, size);
    g_string_append_len(out, data, (gssize)size);
}

static GString *random_bytes(GRand *random, int most)
{
    GString *bytes = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, most); left > 0; left--)
        g_string_append_c(bytes, (char)g_rand_int(random));
    return bytes;
}

/* The key comes before or after the value. */
static void put_entry(GString *out, guint number, const char *key, const GString *value, bool first)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    for (int turn = 0; turn < 2; turn++)
        if ((turn == 0) == first)
            put_bytes(entry, 1, key, strlen(key));
        else
            put_bytes(entry, 2, value->str, value->len);
    put_bytes(out, number, entry->str, entry->len);
}

Test(schema_cache, a_cut_drops_unused_types_and_keeps_every_other_byte)
{
    static const char *const keys[] = {"used", "used_too", "use", "used_not", "caf\xc3\xa9", ""};
    g_autoptr(GHashTable) names = names_in("resource \"used\" \"x\" { y = used_too.z }");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        Method method = round % 2 ? METHOD_SCHEMA : METHOD_IDENTITIES;
        g_autoptr(GString) whole = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 20); left > 0; left--) {
            guint number = (guint)g_rand_int_range(random, 1, 20);
            int key = g_rand_int_range(random, 0, G_N_ELEMENTS(keys));
            bool first = g_rand_boolean(random);
            g_autoptr(GString) value = random_bytes(random, 300);
            bool of_types = method == METHOD_SCHEMA
                                ? number == 2 || number == 3 || number == 8 || number == 9
                                : number == 1;
            put_entry(whole, number, keys[key], value, first);
            if (!of_types || (key != 2 && key != 3))
                put_entry(expected, number, keys[key], value, first);
        }
        g_autoptr(GBytes) reply = g_bytes_new(whole->str, whole->len);
        g_autoptr(GBytes) right = g_bytes_new(expected->str, expected->len);
        g_autoptr(GBytes) cut = schema_reply_cut(method, reply, names);
        cr_assert(cut && g_bytes_equal(cut, right), "round %d", round);
        g_autoptr(GBytes) short_reply = g_bytes_new(whole->str, whole->len - 1);
        cr_assert_null(schema_reply_cut(method, short_reply, names), "round %d", round);
    }
}

#define BYTES(literal) g_bytes_new_static(literal, sizeof(literal) - 1)

Test(schema_cache, only_an_optional_schema_without_diagnostics_is_reused)
{
    g_autoptr(GBytes) optional = BYTES("\x32\x04\x08\x01\x10\x01");
    g_autoptr(GBytes) required = BYTES("\x32\x02\x08\x01");
    g_autoptr(GBytes) warning = BYTES("\x32\x02\x10\x01\x22\x02\x08\x02");
    g_autoptr(GBytes) empty = BYTES("");
    cr_assert(schema_reply_is_reusable(METHOD_SCHEMA, optional));
    cr_assert_not(schema_reply_is_reusable(METHOD_SCHEMA, required));
    cr_assert_not(schema_reply_is_reusable(METHOD_SCHEMA, warning));
    cr_assert_not(schema_reply_is_reusable(METHOD_SCHEMA, empty));
    cr_assert(schema_reply_is_reusable(METHOD_IDENTITIES, empty));
}

Test(schema_cache, a_type_is_found_however_it_is_escaped_and_whatever_surrounds_it)
{
    static const char *const edges[] = {"\"",  " ", ".",    "=",    "\n",      "(",
                                        "\\n", "/", "\\\\", "\\\"", "\xc2\xa0"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        g_autoptr(GString) text = random_bytes(random, 20);
        g_string_append_printf(text, " %s",
                               edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))]);
        for (int left = g_rand_int_range(random, 1, 12); left > 0; left--) {
            char character = "nrtuU_-a0F"[g_rand_int_range(random, 0, 10)];
            int form = g_rand_int_range(random, 0, 4);
            g_string_append_c(name, character);
            g_string_append_printf(text,
                                   form == 0   ? "\\u%04x"
                                   : form == 1 ? "\\U%08X"
                                               : "%c",
                                   character);
        }
        if (round % 2)
            g_string_append(text, edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))]);
        g_autoptr(GHashTable) names = type_names_new();
        type_names_scan(names, text->str, text->len);
        cr_assert(keeps(names, name->str), "round %d", round);
        cr_assert_not(keeps(names, "something_else"));
    }
}

static void write_zip(const char *path, const char *name, const char *text)
{
    struct archive *zip = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_set_format_zip(zip);
    cr_assert_eq(archive_write_open_filename(zip, path), ARCHIVE_OK);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0600);
    archive_write_header(zip, entry);
    archive_write_data(zip, text, strlen(text));
    archive_entry_free(entry);
    archive_write_free(zip);
}

Test(schema_cache, a_job_keeps_the_types_of_its_modules_state_and_plan_or_else_all)
{
    static const char *const files[][2] = {{"main.tf", "in_root"},
                                           {"m/a.tf.json", "in_module"},
                                           {"b.tofu", "in_tofu"},
                                           {"README.md", "in_docs"}};
    g_autoptr(Bundle) template = bundle_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GBytes) content = g_bytes_new(files[i][1], strlen(files[i][1]));
        cr_assert(bundle_add(template, files[i][0], content, false, NULL));
    }
    g_autoptr(TempDir) directory = temp_dir_new(g_get_tmp_dir(), "types", NULL);
    g_autofree char *path = path_join(directory, "plan");
    write_zip(path, "tfstate", "{\"type\":\"in_plan\"}");
    g_autoptr(GBytes) plan = files_read(path, KIB(4), NULL);
    g_autofree char *list = job_types_list(template, "{\"type\":\"in_state\"}", plan);
    g_autoptr(GHashTable) names = names_in(list);
    cr_assert(keeps(names, "in_root") && keeps(names, "in_module") && keeps(names, "in_tofu"));
    cr_assert(keeps(names, "in_state") && keeps(names, "in_plan") && !keeps(names, "in_docs"));

    g_autoptr(GBytes) encrypted = BYTES("{\"encrypted_data\": \"\"}");
    cr_assert_null(job_types_list(template, NULL, encrypted));
    g_autoptr(GString) state = g_string_new(NULL);
    for (int i = 0; i <= MAX_TYPE_WORDS; i++)
        g_string_append_printf(state, "w%d ", i);
    cr_assert_null(job_types_list(template, state->str, NULL));
}

Test(schema_cache, keys_reach_the_cache_only_as_names_and_switches)
{
    g_autoptr(json_t) keys = json_pack("{ss ss ss ss}", "SECRET", "hunter2", "BETA", "true",
                                       "EMPTY", "", "TF_VAR_pin", "1");
    g_auto(GStrv) env = schema_cache_add_placeholders(NULL, keys);
    g_autofree char *text = g_strjoinv(" ", env);
    cr_assert_str_eq(text, "SECRET=placeholder BETA=true EMPTY=");
}

Test(schema_cache, so_do_passed_variables_that_are_named_like_keys)
{
    char *passed[] = {"AWS_SESSION_TOKEN=a=b", "AWS_REGION=eu", "TF_VAR_build=7", "USE_KEYS=on",
                      NULL};
    g_auto(GStrv) env = schema_cache_add_placeholders(g_strdupv(passed), NULL);
    g_autofree char *text = g_strjoinv(" ", env);
    cr_assert_str_eq(
        text, "AWS_SESSION_TOKEN=placeholder AWS_REGION=eu TF_VAR_build=placeholder USE_KEYS=on");
}

Test(schema_cache, a_handshake_with_anything_unknown_is_refused)
{
    static const char *const unknown[] = {"1|7|unix|/a|grpc|",
                                          "2|5|unix|/a|grpc|",
                                          "1|5|tcp|[::1]:1|grpc|",
                                          "1|5|unix|/a|netrpc|",
                                          "1|5|unix|/a|grpc|TLS",
                                          "1|5|unix|/a",
                                          ""};
    Handshake handshake = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        cr_assert_not(handshake_parse(unknown[i], &handshake), "%s", unknown[i]);
    cr_assert(handshake_parse("1|6|unix|/tmp/a b|grpc|\n", &handshake));
    g_autofree char *socket = handshake.socket;
    cr_assert(handshake.protocol == 6 && g_str_equal(socket, "/tmp/a b"));
    cr_assert(plugin_environment_is_known((char *[]){"PLUGIN_PROTOCOL_VERSIONS=6,5", NULL}));
    cr_assert_not(plugin_environment_is_known((char *[]){"PLUGIN_PROTOCOL_VERSIONS=5,6,7", NULL}));
}

Test(schema_cache, a_checksum_is_recalled_until_a_file_changes_though_its_time_is_put_back)
{
    g_autoptr(TempDir) package = temp_dir_new(g_get_tmp_dir(), "package", NULL);
    g_autoptr(TempDir) records = temp_dir_new(g_get_tmp_dir(), "records", NULL);
    g_autofree char *file = path_join(package, "program");
    cr_assert(files_write(package, "program", "one", NULL));
    cr_assert_null(provider_checksum_recall(records, package));
    g_autofree char *first = provider_checksum(records, package, NULL);
    g_autofree char *recalled = provider_checksum_recall(records, package);
    cr_assert_str_eq(recalled, first);

    struct stat before;
    struct stat after;
    cr_assert_eq(stat(file, &before), 0);
    do {
        cr_assert(files_write(package, "program", "two", NULL));
        utimensat(AT_FDCWD, file, (struct timespec[]){before.st_atim, before.st_mtim}, 0);
        cr_assert_eq(stat(file, &after), 0);
    } while (memcmp(&after.st_ctim, &before.st_ctim, sizeof after.st_ctim) == 0);
    cr_assert_null(provider_checksum_recall(records, package));
    g_autofree char *second = provider_checksum(records, package, NULL);
    cr_assert_str_neq(second, first);
}

/* Tofu, the front's two connections, and a provider, all in this process. */
static struct {
    Http2 *ends[4];
    Schemas schemas;
    ProviderUse use;
    Relay *relay;
} chain;

#define TOFU (chain.ends[0])
#define PROVIDER (chain.ends[3])

static void chain_set_up(void)
{
    for (int i = 0; i < 4; i += 2) {
        int pair[2];
        cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
        for (int side = 0; side < 2; side++) {
            chain.ends[i + side] = http2_new(side == 1);
            http2_attach(chain.ends[i + side], pair[side]);
        }
    }
    chain.schemas.names = names_in("a");
    chain.relay = relay_new(chain.ends[1], chain.ends[2], &chain.schemas, &chain.use);
}

static void chain_tear_down(void)
{
    relay_free(chain.relay);
    for (int i = 0; i < 4; i++)
        http2_free(chain.ends[i]);
    g_hash_table_unref(chain.schemas.names);
}

/* Returns once nothing is on its way. */
static void settle(void)
{
    for (bool busy = true; busy;) {
        relay_advance(chain.relay);
        busy = false;
        for (int i = 0; i < 4; i++)
            cr_assert(http2_write(chain.ends[i]));
        for (int i = 0; i < 4; i++) {
            struct pollfd watched = http2_watch(chain.ends[i]);
            busy |= poll(&watched, 1, 0) > 0;
            cr_assert(http2_read(chain.ends[i]));
        }
    }
}

static Http2Stream *call(const char *path)
{
    Http2Stream *stream = grpc_call(TOFU, path);
    settle();
    return stream;
}

static void answer(GBytes *reply)
{
    g_autoptr(Http2Stream) stream = http2_accept(PROVIDER);
    cr_assert(stream);
    grpc_answer(stream, reply);
    settle();
}

static void expect_reply(const Http2Stream *stream, GBytes *expected)
{
    g_autoptr(GBytes) reply = grpc_reply(&stream->received);
    cr_assert(reply && g_bytes_equal(reply, expected));
}

TestSuite(relay, .init = chain_set_up, .fini = chain_tear_down);

Test(relay, calls_of_any_size_pass_side_by_side_and_unchanged)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 20; round++) {
        g_autoptr(GPtrArray) streams = list_new(http2_stream_release);
        g_autoptr(GPtrArray) replies = list_new(g_bytes_unref);
        for (int left = g_rand_int_range(random, 1, 12); left > 0; left--)
            g_ptr_array_add(streams, grpc_call(TOFU, "/tfplugin6.Provider/ReadResource"));
        settle();
        for (g_autoptr(Http2Stream) next = NULL; (next = http2_accept(PROVIDER));) {
            cr_assert(next->received.ended && next->received.body->len == 5);
            GBytes *reply = g_string_free_to_bytes(random_bytes(random, 1 << round));
            g_ptr_array_add(replies, reply);
            grpc_answer(next, reply);
            g_clear_pointer(&next, http2_stream_release);
        }
        settle();
        cr_assert_eq(replies->len, streams->len);
        for (guint i = 0; i < streams->len; i++)
            expect_reply(streams->pdata[i], replies->pdata[i]);
    }
    cr_assert(chain.use.used);
}

Test(relay, a_stored_schema_needs_no_provider_and_a_live_one_is_cut_too)
{
    g_autoptr(GBytes) whole = BYTES("\x12\x03\x0a\x01"
                                    "a\x12\x03\x0a\x01z");
    g_autoptr(GBytes) cut = BYTES("\x12\x03\x0a\x01"
                                  "a");
    chain.schemas.schema = whole;
    G_GNUC_UNUSED g_autoptr(Http2Stream) stdio = call("/plugin.GRPCStdio/StreamStdio");
    g_autoptr(Http2Stream) stored = call("/tfplugin5.Provider/GetSchema");
    expect_reply(stored, cut);
    cr_assert_not(chain.use.needed);

    http2_stream_release(http2_accept(PROVIDER));
    chain.schemas.schema = NULL;
    g_autoptr(Http2Stream) live = call("/tfplugin5.Provider/GetSchema");
    answer(whole);
    expect_reply(live, cut);
    g_autoptr(Http2Stream) shutdown = call(PLUGIN_SHUTDOWN_PATH);
    cr_assert(shutdown->received.ended && chain.use.shut_down && !chain.use.used);
    cr_assert_null(http2_accept(PROVIDER));
}

Test(relay, an_error_without_a_reply_stays_one_block_of_headers)
{
    g_autoptr(Http2Stream) asked = call("/tfplugin6.Provider/GetResourceIdentitySchemas");
    g_autoptr(Http2Stream) stream = http2_accept(PROVIDER);
    g_autoptr(GPtrArray) headers = strings_new();
    strings_add(headers, "grpc-status");
    strings_add(headers, "12");
    http2_respond(stream, headers, true);
    settle();
    cr_assert(asked->received.ended && !asked->received.trailers);
    cr_assert_str_eq(http2_header(asked->received.headers, "grpc-status"), "12");
}

Test(relay, a_cancelled_call_is_cancelled_at_the_provider_which_then_serves_nobody_else)
{
    g_autoptr(Http2Stream) asked = call("/tfplugin6.Provider/ValidateResourceConfig");
    g_autoptr(Http2Stream) stream = http2_accept(PROVIDER);
    cr_assert_not(chain.use.used);
    http2_reset(asked, HTTP2_CANCEL);
    settle();
    cr_assert(stream->closed && stream->reset_code == HTTP2_CANCEL && chain.use.used);
    g_autoptr(Http2Stream) shutdown = call(PLUGIN_SHUTDOWN_PATH);
    g_autoptr(Http2Stream) passed = http2_accept(PROVIDER);
    cr_assert(passed && !shutdown->received.ended);
}
