#include "template/address.h"

#include "support/list.h"

#include <string.h>

#define WITHHELD "withheld-[0-9a-f]{6}"

char *address_split(const char *address, char **subdirectory)
{
    size_t end = strcspn(address, "?");
    const char *scheme = g_strstr_len(address, (gssize)end, "://");
    const char *start = scheme ? scheme + strlen("://") : address;
    const char *mark = g_strstr_len(start, address + end - start, "//");
    /* A stored module's subdirectory may also follow its version. */
    if (!mark && g_regex_match_simple("^(rf|stackfan)://", address, G_REGEX_RAW, 0) &&
        (mark = strstr(address + end, "//")))
        end = strlen(address);
    *subdirectory = mark ? g_strndup(mark + 2, (gsize)(address + end - mark - 2)) : NULL;
    return mark ? g_strdup_printf("%.*s%s", (int)(mark - address), address, address + end)
                : g_strdup(address);
}

char *address_join(const char *package, const char *subdirectory)
{
    size_t end = strcspn(package, "?");
    size_t kept = end - (end > 0 && package[end - 1] == '/');
    return g_strdup_printf("%.*s//%s%s", (int)kept, package, subdirectory, package + end);
}

static void note_removed(GPtrArray *removed, const char *text)
{
    if (!removed || !*text)
        return;
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    strings_add_once(removed, text);
    strings_add_once(removed, plain ? plain : text);
}

static void remove_login(GString *location, GPtrArray *removed)
{
    const char *scheme = strstr(location->str, "://");
    const char *start = scheme ? scheme + strlen("://") : NULL;
    const char *at = start ? g_strrstr_len(start, (gssize)strcspn(start, "/"), "@") : NULL;
    if (!at)
        return;
    g_autofree char *login = g_strndup(start, (gsize)(at - start));
    const char *password = strchr(login, ':');
    bool is_ssh = g_regex_match_simple("(^|::)(git\\+)?ssh://", location->str, G_REGEX_RAW, 0);
    if (is_ssh && !password)
        return;
    /* A token may stand in the place of the name. */
    note_removed(removed, login);
    note_removed(removed, password ? password + 1 : "");
    const char *from = is_ssh ? start + (password - login) : start;
    g_string_erase(location, from - location->str, at - from + !is_ssh);
}

/* An unknown parameter may be a credential or may choose the version, so only a short digest of its
   value is kept. Returns NULL for one that is certainly a credential. */
static char *clean_parameter(const char *parameter, GPtrArray *removed)
{
    static const char *const harmless[] = {
        "ref",         "rev", "depth",  "archive", "checksum", "filename", "version", "region",
        "aws_profile", "tag", "digest", "sha",     "path",     "format",   NULL};
    g_autofree char *name = g_strndup(parameter, strcspn(parameter, "="));
    const char *rest = parameter + strlen(name);
    if (g_strv_contains(harmless, name) ||
        g_regex_match_simple("^=" WITHHELD "$", rest, G_REGEX_RAW, 0))
        return g_strdup(parameter);
    note_removed(removed, *rest ? rest + 1 : name);
    if (!*parameter ||
        g_regex_match_simple(
            "token|key$|key_id|secret|passw|signature|credential|^x-(amz|goog)-|^(sig|expires)$",
            name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, parameter, -1);
    return g_strdup_printf("%s=withheld-%.6s", *rest ? name : "", digest);
}

char *address_without_credentials(const char *address, GPtrArray *removed)
{
    size_t end = strcspn(address, "?");
    GString *clean = g_string_new_len(address, (gssize)end);
    remove_login(clean, removed);
    g_auto(GStrv) parameters = g_strsplit(address[end] ? address + end + 1 : "", "&", -1);
    const char *separator = "?";
    for (char **parameter = parameters; *parameter; parameter++) {
        g_autofree char *kept = clean_parameter(*parameter, removed);
        if (!kept)
            continue;
        g_string_append_printf(clean, "%s%s", separator, kept);
        separator = "&";
    }
    return g_string_free(clean, FALSE);
}

bool address_is_incomplete(const char *address)
{
    return g_regex_match_simple("\\?.*=" WITHHELD "(&|$)", address, G_REGEX_RAW, 0);
}

bool address_is_local(const char *address)
{
    return *address == '/' || g_str_has_prefix(address, "file:");
}

const char *address_without_default_registry(const char *text)
{
    static const char *const hosts[] = {"registry.opentofu.org/", "registry.terraform.io/"};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        if (g_str_has_prefix(text, hosts[i]) && text[strlen(hosts[i])] &&
            text[strlen(hosts[i])] != '*')
            return text + strlen(hosts[i]);
    return text;
}

static bool matches(const char *location, const char *pattern)
{
    g_auto(GStrv) pieces = g_strsplit(pattern, "*", -1);
    g_autoptr(GString) regex = g_string_new("^");
    for (char **piece = pieces; *piece; piece++) {
        g_autofree char *escaped = g_regex_escape_string(*piece, -1);
        g_string_append_printf(regex, "%s%s", piece == pieces ? "" : "[^/@]*", escaped);
    }
    g_string_append(regex, g_str_has_suffix(pattern, "/") ? "" : "(/|$)");
    return g_regex_match_simple(regex->str, location, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool address_is_allowed(const char *package, const GPtrArray *patterns)
{
    g_autofree char *given = g_strndup(package, strcspn(package, "?"));
    g_autofree char *location = address_without_credentials(given, NULL);
    /* A client could read any of these as another place than the text suggests. */
    if (given[strcspn(given, "\\# \t\r\n")] ||
        g_regex_match_simple("(^|[/:])\\.\\.(/|$)|%(2e|2f|5c|25)", location,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return false;
    bool has_no_host =
        address_is_registry(location) && !memchr(location, '.', strcspn(location, "/"));
    g_autofree char *full =
        g_strconcat(has_no_host ? "registry.opentofu.org/" : "", location, NULL);
    FOR_EACH (const char, pattern, patterns)
        if (g_str_equal(pattern, "*") || matches(full, pattern) ||
            matches(address_without_default_registry(location),
                    address_without_default_registry(pattern)))
            return true;
    return false;
}

bool address_is_registry(const char *text)
{
    return g_regex_match_simple("^([\\w-]+(\\.[\\w-]+)+(:\\d+)?/)?[\\w-]+/[\\w-]+/[a-z0-9]+(//"
                                "[^?]*)?(\\?version=.*)?$",
                                text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) &&
           !address_is_url(text);
}

bool address_is_url(const char *text)
{
    return g_regex_match_simple(
        "^([a-z0-9]+::|[a-z][a-z0-9+]*://|[\\w.-]+@[\\w.-]+:|github\\.com/|bitbucket\\.org/)", text,
        G_REGEX_RAW, 0);
}
