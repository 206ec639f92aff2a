#include "template/ignore_rules.h"

#include "support/bounds.h"
#include "support/bundle.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    char *directory;
    char **parts; /* patterns for one name each, or "**" for any number of names */
    bool excepts;
    bool only_directories;
    guint exempt; /* the rule passes over this many names below its directory */
} Rule;

static void rule_free(Rule *rule)
{
    g_free(rule->directory);
    g_strfreev(rule->parts);
    g_free(rule);
}

IgnoreRules *ignore_rules_new(void)
{
    return list_new(rule_free);
}

static void add_rule(IgnoreRules *rules, const char *directory, char *line)
{
    bool excepts = *line == '!';
    line += excepts;
    bool only_directories = g_str_has_suffix(line, "/");
    if (only_directories)
        line[strlen(line) - 1] = '\0';
    /* Terraform, unlike Git, anchors only a pattern that starts with a slash. */
    g_autofree char *pattern = *line == '/' ? g_strdup(line + 1) : g_strconcat("**/", line, NULL);
    Rule rule = {g_strdup(directory), g_strsplit(pattern, "/", -1), excepts,
                 .only_directories = only_directories};
    g_ptr_array_add(rules, g_memdup2(&rule, sizeof rule));
}

bool ignore_rules_add(IgnoreRules *rules, const char *directory, GBytes *content, GError **error)
{
    g_autofree char *name = bundle_path(directory, IGNORE_FILE);
    if (g_bytes_get_size(content) > MAX_IGNORE_FILE_BYTES)
        return fail(error, ERR_TEMPLATE, "%s is larger than the limit of %zu KiB", name,
                    MAX_IGNORE_FILE_BYTES / KIB(1));
    g_autofree char *text = text_decode(content, name, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && **line != '#' && (*line)[strspn(*line, "!/")])
            add_rule(rules, directory, *line);
    return true;
}

/* The part of `path` below the rule's directory, or else "". */
static const char *below(const Rule *rule, const char *path)
{
    size_t length = strlen(rule->directory);
    if (g_str_equal(rule->directory, "."))
        return path;
    return path_is_within(path, rule->directory) && path[length] ? path + length + 1 : "";
}

/* Returns a bit for each n such that the rule matches the first n names. *is_open says whether a
   longer path could match. */
static guint64 match_names(const Rule *rule, char **names, bool *is_open)
{
    guint count = MIN(g_strv_length(names), MAX_NESTING - 1);
    guint64 reached = 1;
    *is_open = false;
    for (char **part = rule->parts; *part; part++) {
        guint64 next = 0;
        bool any = g_str_equal(*part, "**");
        *is_open |= (reached >> count) != 0 || (any && reached);
        for (guint n = 0; n <= count; n++) {
            if (!(reached >> n & 1))
                continue;
            /* At the end, "**" needs a name. */
            if (any)
                next |= G_MAXUINT64 << n << !part[1];
            else if (n < count && fnmatch(*part, names[n], 0) == 0)
                next |= (guint64)2 << n;
        }
        reached = next & (G_MAXUINT64 >> (MAX_NESTING - 1 - count));
    }
    return reached;
}

void ignore_rules_exempt(IgnoreRules *rules, const char *directory)
{
    FOR_EACH (Rule, rule, rules) {
        const char *rest = rule->excepts ? "" : below(rule, directory);
        g_auto(GStrv) names = g_strsplit(rest, "/", MAX_NESTING - 1);
        rule->exempt = g_strv_length(names);
    }
}

bool ignore_rules_match(const IgnoreRules *rules, const char *path, bool is_directory)
{
    for (guint i = rules->len; i-- > 0;) {
        const Rule *rule = rules->pdata[i];
        const char *rest = below(rule, path);
        g_auto(GStrv) names = g_strsplit(rest, "/", MAX_NESTING - 1);
        bool is_open = false;
        guint64 matched = match_names(rule, names, &is_open) & G_MAXUINT64 << rule->exempt << 1;
        if (rule->only_directories && !is_directory)
            matched &= ~((guint64)1 << g_strv_length(names));
        if (matched)
            return !rule->excepts;
    }
    return false;
}

bool ignore_rules_may_except(const IgnoreRules *rules, const char *directory)
{
    FOR_EACH (const Rule, rule, rules) {
        const char *rest = rule->excepts ? below(rule, directory) : "";
        g_auto(GStrv) names = *rest ? g_strsplit(rest, "/", MAX_NESTING - 1) : NULL;
        bool is_open = false;
        if (names)
            match_names(rule, names, &is_open);
        if (is_open)
            return true;
    }
    return false;
}
