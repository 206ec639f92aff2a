#include "workers/executors/tofu/variable_check.h"

#include "support/list.h"
#include "workers/executors/tofu/layout.h"
#include "workers/executors/tofu/scratch.h"

#include <string.h>

/* Each value gets its own file, so that the file name in a diagnostic identifies the variable. */
static char **write_values(const Scratch *scratch, const json_t *values, GError **error)
{
    g_autofree char *directory = path_join(scratch->root, TOFU_VALUES_DIR);
    if (!files_make_dir(directory, error))
        return NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "plan", "-json", "-input=false", "-lock=false", NULL);
    JSON_EACH_FIELD (name, entry, values) {
        g_autofree char *assignment = g_strdup_printf("%s = %s\n", name, json_text(entry, "value"));
        g_autofree char *argument = layout_values_option(scratch->module, name);
        if (!files_write(directory, name, assignment, error))
            return NULL;
        g_strv_builder_add(arguments, argument);
    }
    return g_strv_builder_end(arguments);
}

/* The template as a whole is known to be valid, so other errors come from what the module lacks,
   such as a file that a validation reads. The job will check those. */
static bool is_about_a_value(const char *diagnostic)
{
    return g_str_has_prefix(diagnostic, "Error: Invalid value for ") ||
           g_str_has_prefix(diagnostic, "Error: Required variable not set") ||
           strstr(diagnostic, "\n  in the value given for ");
}

bool variable_check_run(const TofuSettings *settings, const char *staging,
                        const VariableCheck *check, int cancel_fd, GError **error)
{
    g_autoptr(Scratch) scratch = scratch_new(settings, staging, check->declarations, error);
    g_auto(GStrv) arguments = scratch ? write_values(scratch, check->values, error) : NULL;
    if (!arguments)
        return false;
    bool succeeded = false;
    g_autoptr(TofuOutput) output = scratch_run(scratch, (const char *const *)arguments, NULL,
                                               check->secrets, cancel_fd, &succeeded, error);
    if (!output)
        return false;
    for (guint i = output->errors->len; i-- > 0;)
        if (!is_about_a_value(output->errors->pdata[i]))
            g_ptr_array_remove_index(output->errors, i);
    if (output->errors->len == 0)
        return true;
    g_autofree char *failure = tofu_output_failure(output);
    return fail(error, ERR_VARIABLE, "a variable's value is not valid:\n\n%s", failure);
}
