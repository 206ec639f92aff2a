#include "modules/reach.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "template/values_files.h"

#include <string.h>

static void collect(const HclNode *block, GString *expressions)
{
    static const char *const prose[] = {"description", "error_message", NULL};
    FOR_EACH (const HclNode, child, block->children) {
        if (!child->expression)
            collect(child, expressions);
        else if (!g_strv_contains(prose, child->name) &&
                 !(g_str_equal(block->name, "module") && g_str_equal(child->name, "source")))
            g_string_append_printf(expressions, "%s\n", child->expression);
    }
}

static void collect_json(const json_t *value, GString *expressions)
{
    if (json_is_text(value))
        g_string_append_printf(expressions, "\"%s\"\n", json_string_value(value));
    JSON_EACH (item, value)
        collect_json(item, expressions);
    JSON_EACH_FIELD (key, item, value)
        if (!g_str_equal(key, "description") &&
            !(g_str_equal(key, "source") && module_source_is_path(json_text_or(value, key, ""))))
            collect_json(item, expressions);
}

/* The first group of `pattern` is a path, and the second is empty unless the path goes on with
   something that is worked out. Then only the directories before that are known. */
static void find_paths(const char *pattern, const char *text, GPtrArray *paths)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GHashTable) seen = index_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *rest = g_match_info_fetch(match, 2);
        g_autofree char *known = rest && *rest ? g_path_get_dirname(written) : g_strdup(written);
        g_autofree char *path = module_follow_path(".", known);
        if (!g_hash_table_contains(seen, path)) {
            g_hash_table_add(seen, path);
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
}

/* A space ends a path in a command. One in a file's name makes the whole directory count. */
#define PATH_TEXT "[^\"'$%*?{}\\\\\\s]*)([$%*?{\\\\ ]?)"

#define MENTIONED "[\" ]((?:\\./)?(?:\\.\\./)+[\\w-]" PATH_TEXT

/* What a function reads is more than mentioned. */
static void find_mentioned(const char *text, Reach *reach)
{
    g_autoptr(GHashTable) read = index_new();
    FOR_EACH (char, path, reach->read)
        g_hash_table_add(read, path);
    g_autoptr(GPtrArray) found = strings_new();
    find_paths(MENTIONED, text, found);
    FOR_EACH (const char, path, found)
        if (!g_hash_table_contains(read, path))
            strings_add(reach->mentioned, path);
}

static bool rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    /* Replacing fails if the text is too much for the matcher. */
    char *after = g_regex_match(regex, *text, 0, NULL)
                      ? g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL)
                      : NULL;
    if (!after)
        return false;
    g_free(*text);
    *text = after;
    return true;
}

/* Writes the usual ways of building a path as "${path.module}/...". */
static char *with_plain_paths(const char *expressions)
{
    char *text = g_strdup(expressions);
    rewrite(&text, "\\babspath\\((path\\.\\w+)\\)", "\\1");
    rewrite(&text, "\\bformat\\(\\s*\"%s(/[^\"]*)\",\\s*(path\\.\\w+)", "format(\"${\\2}\\1\"");
    for (int level = 0; level < MAX_NESTING; level++)
        if (!rewrite(&text, "\\$\\{\\s*dirname\\(((?:dirname\\()*path\\.\\w+\\)*)\\)\\s*\\}",
                     "${\\1}/.."))
            break;
    return text;
}

Reach reach_of(const Module *module)
{
    Reach reach = {strings_new(), strings_new(), strings_new(),
                   strings_new(), strings_new(), .expressions = g_string_new(NULL)};
    FOR_EACH (const SourceFile, file, module->files) {
        if (file->json)
            collect_json(file->json, reach.expressions);
        else
            collect(file->top, reach.expressions);
    }
    const char *written = reach.expressions->str;
    reach.uses_directory = strstr(written, "path.module") != NULL;
    reach.may_read_values =
        strstr(written, "var.") &&
        g_regex_match_simple("\\b(template|source_)?file|\\bsource_dir", written, G_REGEX_RAW, 0);
    if (!strstr(written, "path.") && !strstr(written, "\"..") && !strstr(written, "../") &&
        !strstr(written, FETCHED_MODULES_DIR))
        return reach;
    g_autofree char *text = with_plain_paths(written);
    find_paths("\\$\\{\\s*path\\.module\\s*\\}/(" PATH_TEXT, text, reach.from_module);
    find_paths("\\$\\{\\s*path\\.(?:root|cwd)\\s*\\}/(" PATH_TEXT, text, reach.from_root);
    find_paths("\\b(?:template)?file\\w*\\(\\s*\"((?:\\./)?\\.\\./" PATH_TEXT, text, reach.read);
    find_mentioned(text, &reach);
    find_paths("\\" FETCHED_MODULES_DIR "/(" PATH_TEXT, text, reach.in_packages);
    /* As in fileset(path.module, "../policies/x-*.json"). */
    find_paths("\\bpath\\.module\\s*,\\s*\"(?!\\.\\.\")(" PATH_TEXT, text, reach.from_module);
    reach.uses_any_file = strings_contain(reach.from_module, ".") ||
                          g_regex_match_simple("\\bpath\\.module(?!\\s*\\}/)", text, 0, 0);
    reach.has_unclear_path =
        g_regex_match_simple("[\\[,]\\s*\"\\.\\.\"\\s*,|(?<!basename\\(|dirname\\()(dirname\\()+"
                             "path\\.|(%s|\\b(local|var)\\.[\\w.-]{1,128}+\\})/\\.\\./",
                             text, 0, 0);
    return reach;
}

GPtrArray *reach_of_values(const json_t *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    collect_json(values, text);
    GPtrArray *paths = strings_new();
    if (strstr(text->str, "../"))
        find_paths(MENTIONED, text->str, paths);
    return paths;
}

void reach_clear(Reach *reach)
{
    g_ptr_array_unref(reach->from_module);
    g_ptr_array_unref(reach->from_root);
    g_ptr_array_unref(reach->read);
    g_ptr_array_unref(reach->mentioned);
    g_ptr_array_unref(reach->in_packages);
    g_string_free(reach->expressions, TRUE);
}

static bool is_module(const char *directory)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (template_is_source_file(names->pdata[i]))
            return true;
    return false;
}

static bool is_named(const Reach *reach, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(\"|\\}/)(\\./)?%s[/\"]", escaped);
    return g_regex_match_simple(pattern, reach->expressions->str, G_REGEX_RAW, 0);
}

static bool is_for_people(const char *disk, const char *name)
{
    static const char *const names[] = {"examples", "example", "docs",  "test", "tests",
                                        "wrappers", ".github", ".venv", NULL};
    return g_strv_contains(names, name) && g_file_test(disk, G_FILE_TEST_IS_DIR);
}

bool reach_leaves_out(const char *disk, const char *name, const void *data)
{
    const Reach *reach = data;
    return !reach->uses_any_file && (is_for_people(disk, name) || is_module(disk)) &&
           !is_named(reach, name);
}

bool reach_leaves_out_above(const char *disk, const char *name, const void *reach)
{
    return (*name == '.' || is_for_people(disk, name) || values_files_is_one(name)) &&
           !is_named(reach, name);
}

bool reach_leaves_out_all_but_code(const char *disk, const char *name,
                                   const void *unused G_GNUC_UNUSED)
{
    return !template_is_source_file(name) || g_file_test(disk, G_FILE_TEST_IS_DIR);
}
