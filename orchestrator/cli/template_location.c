#include "cli/template_location.h"

#include "cli/templates.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "support/text.h"
#include "template/address.h"
#include "tosca/source.h"

#include <stdlib.h>
#include <string.h>

#define VERSION_MARK "?version="

void template_location_clear(TemplateLocation *location)
{
    g_clear_pointer(&location->files, bundle_unref);
    g_free(location->directory);
    g_free(location->top);
    g_free(location->boundary);
    json_decref(location->origin);
}

static char *resolve(const char *base, const char *path)
{
    return !base || g_path_is_absolute(path) || g_str_equal(base, ".") ? g_strdup(path)
                                                                       : path_join(base, path);
}

/* A registry's address looks like a path. A mistyped path must not fetch a stranger's module, so
   it is a path if its first part exists. */
static bool is_address(const char *given, const char *base)
{
    g_autofree char *first = g_strndup(given, strcspn(given, "/"));
    g_autofree char *path = resolve(base, first);
    return (address_is_url(given) || address_is_registry(given)) &&
           !g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool fetch(TemplateLocation *location, const char *given, Fetcher *fetcher, GError **error)
{
    g_autofree char *subdirectory = NULL;
    g_autofree char *address = address_split(given, &subdirectory);
    char *mark = address_is_registry(given) ? strstr(address, VERSION_MARK) : NULL;
    if (mark)
        *mark = '\0';
    const Package *package =
        fetcher_get(fetcher, address, mark ? mark + strlen(VERSION_MARK) : NULL, error);
    if (!package && address_is_registry(given))
        g_prefix_error(error,
                       "there is no file or directory %s, and as a registry's address: ", given);
    g_autofree char *inside = package ? package_find_module(package, subdirectory, error) : NULL;
    if (!inside)
        return false;
    g_autofree char *source = address_without_credentials(given, NULL);
    location->boundary = g_strdup(package->top);
    location->directory = bundle_path(package->top, inside);
    location->top = g_strdup(location->directory);
    location->origin = json_pack("{ss ss* ss*}", "source", source, "version", package->version,
                                 "commit", package->commit);
    return true;
}

static bool find_below(TemplateLocation *location, const char *root, const char *subdirectory,
                       GError **error)
{
    g_autofree char *path = path_join(root, subdirectory);
    location->top = realpath(root, NULL);
    location->directory = realpath(path, NULL);
    if (!location->top || !location->directory || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERR_TEMPLATE, "%s is not a directory", path);
    return path_is_within(location->directory, location->top) ||
           fail(error, ERR_TEMPLATE,
                "%s does not lie in %s; ROOT//SUBDIR names a directory below ROOT", path, root);
}

/* A template that was downloaded says where its root module is, and where it came from. */
static bool find_directory(TemplateLocation *location, const char *path, GError **error)
{
    g_autofree char *file = path_join(path, TEMPLATE_RECORD);
    g_autofree char *text = text_read_file(file, MAX_CONFIG_BYTES, NULL);
    g_autoptr(json_t) record = text ? json_decode(text, 0, file, NULL) : NULL;
    location->origin = json_is_object(record) ? json_copy(record) : NULL;
    json_object_del(location->origin, "root");
    return find_below(location, path, json_text_or(record, "root", "."), error);
}

bool template_location_find(TemplateLocation *location, const char *given, const char *base,
                            Fetcher *fetcher, GError **error)
{
    if (is_address(given, base))
        return fetch(location, given, fetcher, error);
    g_autofree char *path = resolve(base, given);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) || tosca_source_is_package(path)) {
        g_autoptr(GPtrArray) warnings = strings_new();
        location->files = tosca_source_read(path, warnings, error);
        cli_print_warnings(warnings);
        return location->files != NULL;
    }
    const char *mark = *given ? strstr(given + 1, "//") : NULL;
    if (!mark)
        return find_directory(location, path, error);
    g_autofree char *written = g_strndup(given, (gsize)(mark - given));
    g_autofree char *root = resolve(base, written);
    return find_below(location, root, mark + 2, error);
}
