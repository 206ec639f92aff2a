#include "workers/executors/tofu/stand_ins.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/private_paths.h"
#include "workers/executors/tofu/registry_hosts.h"
#include "workers/executors/tofu/workspace.h"
#include "workers/providers/checksums.h"
#include "workers/runner/untrusted.h"

#include <string.h>

#define FROM_REGISTRY "registry"
#define HASH_PATTERN "\"(\\w+:[\\w+/=]+)\""

struct StandIns {
    const Scratch *scratch;
    const char *store;
    const char *records;
    char *given_lock; /* as it was before init; "" if there was none */
    json_t *offered; /* [{"address", "checksum" (the stand-in's), "hashes" (what it stands for)}] */
};

/* The parts of a package's path below a store or a mirror. */
enum {
    HOST,
    NAMESPACE,
    TYPE,
    VERSION,
    PLATFORM
};

StandIns *stand_ins_new(const Scratch *scratch, const char *store, const char *records)
{
    StandIns *stand_ins = g_new(StandIns, 1);
    *stand_ins = (StandIns){scratch, store, records, NULL, json_array()};
    return stand_ins;
}

void stand_ins_free(StandIns *stand_ins)
{
    g_free(stand_ins->given_lock);
    json_decref(stand_ins->offered);
    g_free(stand_ins);
}

static char *read_lock(const Scratch *scratch)
{
    g_autofree char *path = path_join(scratch->work, TOFU_LOCK_FILE);
    char *lock = untrusted_read_text(path, MAX_CONFIG_BYTES, NULL);
    return lock ? lock : g_strdup("");
}

static GPtrArray *hashes_in(const char *lock, const char *address)
{
    g_autofree char *block = registry_lock_block(lock, address);
    g_autoptr(GRegex) pattern = g_regex_new(HASH_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *hashes = strings_new();
    g_regex_match(pattern, block ? block : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(hashes, g_match_info_fetch(match, 1));
    return hashes;
}

/* Whether the lock is certain to read the same to tofu as to this file. One that was edited by hand
   may not, and then its providers are installed in full. */
static bool is_regular(const char *lock)
{
    return g_regex_match_simple("\\A(?:\\s|#(?!.*provider \").*\\n|provider \"[a-z0-9./:_-]+\" {\\n"
                                "(?:  (?:version|constraints) += \"[^\"\\n]*\"\\n)*+"
                                "(?:  hashes = \\[\\n(?:    " HASH_PATTERN
                                ",\\n)*+  \\]\\n)?})*+\\z",
                                lock, G_REGEX_RAW, 0);
}

/* Replaces one of a provider's hashes by `hashes`, and lists them all as tofu would. */
static void exchange_hash(GString *lock, const char *address, const char *old, const json_t *hashes)
{
    g_autoptr(GPtrArray) list = hashes_in(lock->str, address);
    g_autofree char *block = registry_lock_block(lock->str, address);
    guint at = 0;
    if (!g_ptr_array_find_with_equal_func(list, old, g_str_equal, &at))
        return;
    g_ptr_array_remove_index(list, at);
    JSON_EACH (hash, hashes)
        strings_add_once(list, json_string_value(hash));
    strings_sort(list);
    g_autofree char *lines = strings_join(list, "\",\n    \"");
    g_autofree char *text = g_strconcat("hashes = [\n    \"", lines, "\",\n  ]", NULL);
    g_autoptr(GRegex) pattern = g_regex_new("hashes\\s*=\\s*\\[[^]]*\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *changed =
        g_regex_replace_literal(pattern, g_strstrip(block), -1, 0, text, 0, NULL);
    g_string_replace(lock, block, changed, 1);
}

/* Without a configured mirror, tofu prefers these to the registries. */
static bool has_implied_mirror(const Scratch *scratch)
{
    static const char *const shared[] = {"/usr/share/terraform", "/usr/local/share/terraform",
                                         "/usr/share/opentofu", "/usr/local/share/opentofu"};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if (files_exist(shared[i], "plugins"))
            return true;
    return files_exist(scratch->work, "terraform.d");
}

/* These variables give init other places for providers. A plugin cache would keep a stand-in. */
static bool is_redirected(const Scratch *scratch)
{
    FOR_EACH (const char, name, scratch->settings->pass_env)
        if (g_regex_match_simple("^(TF_PLUGIN_CACHE|TF_CLI_ARGS|XDG_DATA)", name, 0, 0))
            return true;
    return false;
}

/* Identifies what init would install the package from. Returns NULL if that is not known. */
static char *source_of(const Scratch *scratch, char **parts)
{
    g_autofree char *own = path_join(scratch->top, PRIVATE_MIRROR);
    const char *mirror = scratch->settings->provider_mirror;
    if (is_redirected(scratch) || files_exist(own, parts[HOST]))
        return NULL;
    if (!mirror)
        return has_implied_mirror(scratch) ? NULL : g_strdup(FROM_REGISTRY);
    g_autofree char *unpacked = path_join(parts[VERSION], parts[PLATFORM]);
    g_autofree char *packed = g_strdup_printf("terraform-provider-%s_%s_%s.zip", parts[TYPE],
                                              parts[VERSION], parts[PLATFORM]);
    g_autoptr(GString) stamps = g_string_new(NULL);
    for (int i = 0; i < 4; i++) {
        g_autofree char *path = path_join(i < 2 ? mirror : scratch->links, parts[HOST],
                                          parts[NAMESPACE], parts[TYPE], i % 2 ? packed : unpacked);
        g_autofree char *stamp = provider_file_stamp(path);
        g_string_append(stamps, stamp ? stamp : "");
        if (i % 2 && stamps->len > 0)
            return g_string_free(g_steal_pointer(&stamps), FALSE);
    }
    return NULL;
}

/* The record of a verified package is {"source", "checksum", "hashes"}. The last are what init
   writes for it into a new lock, and are missing until that has been seen. */
static char *record_name(const char *package)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, package, -1);
    return g_strconcat(digest, ".json", NULL);
}

/* Returns NULL unless the package and its source are as they were when it was verified. */
static json_t *current_record(const StandIns *stand_ins, const char *package, char **parts)
{
    g_autofree char *name = record_name(package);
    g_autofree char *path = path_join(stand_ins->records, name);
    g_autoptr(json_t) record = json_load_file(path, 0, NULL);
    g_autofree char *source = record ? source_of(stand_ins->scratch, parts) : NULL;
    g_autofree char *checksum =
        source ? provider_checksum_recall(stand_ins->records, package) : NULL;
    return checksum && g_strcmp0(json_text(record, "source"), source) == 0 &&
                   g_strcmp0(json_text(record, "checksum"), checksum) == 0
               ? g_steal_pointer(&record)
               : NULL;
}

static bool offer(StandIns *stand_ins, const char *package, GString *lock, GError **error)
{
    const char *relative = package + strlen(stand_ins->store) + 1;
    g_auto(GStrv) parts = g_strsplit(relative, "/", -1);
    g_autoptr(json_t) record = current_record(stand_ins, package, parts);
    if (!record)
        return true;
    const char *real = json_text(record, "checksum");
    g_autofree char *address = path_join(parts[HOST], parts[NAMESPACE], parts[TYPE]);
    g_autoptr(GPtrArray) locked = hashes_in(stand_ins->given_lock, address);
    if (locked->len ? !strings_contain(locked, real) : !json_field(record, "hashes"))
        return true;
    g_autofree char *directory = path_join(stand_ins->scratch->stand_ins, relative);
    g_autofree char *name = g_strconcat("terraform-provider-", parts[TYPE], NULL);
    g_autofree char *checksum =
        files_make_dir(directory, error) && files_write(directory, name, real, error)
            ? provider_checksum_compute(directory, error)
            : NULL;
    if (!checksum)
        return false;
    g_autoptr(json_t) own = json_pack("[s]", checksum);
    exchange_hash(lock, address, real, own);
    json_t *hashes =
        locked->len ? json_pack("[s]", real) : json_incref(json_field(record, "hashes"));
    json_array_append_new(stand_ins->offered, json_pack("{ss ss so}", "address", address,
                                                        "checksum", checksum, "hashes", hashes));
    return true;
}

/* Adds the paths that lie `depth` levels below `directory`. */
static void list_below(GPtrArray *paths, const char *directory, int depth)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = path_join(directory, names->pdata[i]);
        if (depth == 1)
            strings_add(paths, path);
        else
            list_below(paths, path, depth - 1);
    }
}

bool stand_ins_offer(StandIns *stand_ins, GError **error)
{
    const Scratch *scratch = stand_ins->scratch;
    stand_ins->given_lock = read_lock(scratch);
    g_autoptr(GString) lock = g_string_new(stand_ins->given_lock);
    g_autoptr(GPtrArray) packages = strings_new();
    if (is_regular(lock->str))
        list_below(packages, stand_ins->store, PLATFORM + 1);
    FOR_EACH (const char, package, packages)
        if (!offer(stand_ins, package, lock, error))
            return false;
    return json_array_size(stand_ins->offered) == 0 ||
           (scratch_write_cli_config(scratch, NULL, error) &&
            (!lock->len || files_write(scratch->work, TOFU_LOCK_FILE, lock->str, error)));
}

bool stand_ins_withdraw(StandIns *stand_ins, GError **error)
{
    g_autofree char *written = read_lock(stand_ins->scratch);
    g_autoptr(GString) lock = g_string_new(written);
    JSON_EACH (each, stand_ins->offered)
        exchange_hash(lock, json_text(each, "address"), json_text(each, "checksum"),
                      json_field(each, "hashes"));
    return g_str_equal(lock->str, written) ||
           files_write_durably(stand_ins->scratch->work, TOFU_LOCK_FILE, lock->str, error);
}

/* Hashes that came with a template's own lock are never handed on to another template. */
static void remember(const StandIns *stand_ins, const char *package, const char *address,
                     const char *checksum, const GPtrArray *hashes)
{
    g_auto(GStrv) parts = g_strsplit(package + strlen(stand_ins->store) + 1, "/", -1);
    g_autoptr(json_t) known = current_record(stand_ins, package, parts);
    g_autofree char *source = source_of(stand_ins->scratch, parts);
    if (!source || json_field(known, "hashes"))
        return;
    g_autoptr(GPtrArray) given = hashes_in(stand_ins->given_lock, address);
    g_autoptr(json_t) record = json_pack("{ss ss}", "source", source, "checksum", checksum);
    if (given->len == 0 && is_regular(stand_ins->given_lock))
        json_object_set_new(record, "hashes", json_from_strings(hashes));
    g_autofree char *name = record_name(package);
    g_autofree char *text = json_encode(record, 0);
    files_write_durably(stand_ins->records, name, text, NULL);
}

bool stand_ins_verify(StandIns *stand_ins, const json_t *overrides)
{
    g_autofree char *lock = read_lock(stand_ins->scratch);
    JSON_EACH_FIELD (address, directory, overrides) {
        const char *package = json_string_value(directory);
        g_autoptr(GPtrArray) hashes = hashes_in(lock, address);
        g_autofree char *checksum = provider_checksum(stand_ins->records, package, NULL);
        if (!checksum || !strings_contain(hashes, checksum))
            return false;
        if (path_is_within(package, stand_ins->store))
            remember(stand_ins, package, address, checksum, hashes);
    }
    return true;
}
