#include "workers/executors/rfs/inputs.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

#define ATTEMPT_COMMENT "# Stackfan attempt "
#define OR_TOFU "; or use the tofu executor"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool check_joinable(const GPtrArray *sources, GError **error)
{
    FOR_EACH (const BundleFile, file, sources) {
        if (strchr(file->path, '/'))
            return fail(error, ERR_TEMPLATE,
                        "%s: the rfs executor sends one text, which cannot hold modules; move them "
                        "to the top level" OR_TOFU,
                        file->path);
        if (sources->len > 1 && matches("\\.json$|(^|_)override\\.", file->path))
            return fail(error, ERR_TEMPLATE,
                        "%s: the rfs executor joins the files into one text, which a JSON or "
                        "override file cannot be part of; merge them" OR_TOFU,
                        file->path);
    }
    return sources->len > 0 || fail(error, ERR_TEMPLATE, "RFS needs a .tf or .tf.json file");
}

char *rfs_template_body(const Bundle *template, GError **error)
{
    g_autoptr(GPtrArray) files = bundle_files(template);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    FOR_EACH (BundleFile, file, files)
        if (matches("(^|/)[^./][^/]*\\.tf(\\.json)?$", file->path))
            g_ptr_array_add(sources, file);
        else if (matches("^[^./][^/]*\\.tofu(\\.json)?$", file->path))
            return fail_null(error, ERR_TEMPLATE,
                             "%s: RFS does not read .tofu files; rename it" OR_TOFU, file->path);
    if (!check_joinable(sources, error))
        return NULL;
    g_autoptr(GString) body = g_string_new(NULL);
    FOR_EACH (const BundleFile, file, sources) {
        g_autofree char *text = text_decode(file->content, file->path, error);
        if (!text)
            return NULL;
        g_string_append_printf(body, "%s%s", file_index ? "\n" : "", text);
    }
    return body->len <= MAX_RFS_BODY_BYTES
               ? g_strdup(body->str)
               : fail_null(error, ERR_TEMPLATE_TOO_BIG,
                           "the template is %zu bytes, and RFS takes %zu; shorten it" OR_TOFU,
                           body->len, MAX_RFS_BODY_BYTES);
}

json_t *rfs_inputs(const Job *job, GError **error)
{
    g_autofree char *template = rfs_template_body(job->template, error);
    g_autofree char *variables =
        g_strconcat(ATTEMPT_COMMENT, job->attempt_id, "\n", job->variables, NULL);
    if (template && strlen(variables) > MAX_RFS_BODY_BYTES)
        return fail_null(error, ERR_VARS_BODY_TOO_LONG,
                         "the variables are %zu bytes, and RFS takes %zu", strlen(variables),
                         MAX_RFS_BODY_BYTES);
    return template ? json_pack("{ss ss}", "template_body", template, "vars_body", variables)
                    : NULL;
}

bool rfs_inputs_are_from(const json_t *stack, const Job *job)
{
    g_autofree char *comment = g_strconcat(ATTEMPT_COMMENT, job->attempt_id, NULL);
    return strstr(json_text_or(stack, "vars_body", ""), comment) != NULL;
}

bool rfs_template_reshapes(const Bundle *template)
{
    g_autofree char *body = rfs_template_body(template, NULL);
    return body &&
           matches("^\\s*(moved|removed|import)\\s*{|\"(moved|removed|import)\"\\s*:", body);
}
