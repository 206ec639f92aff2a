#include "workers/executors/tofu/state_edit.h"

#include "support/bounds.h"
#include "support/text.h"
#include "workers/executors/tofu/scratch.h"

#define STATE_FILE "edited.tfstate"

static GStrv make_arguments(const StateEdit *edit, const char *path)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_autofree char *state = g_strconcat("-state=", path, NULL);
    g_strv_builder_add_many(arguments, "state", edit->remove ? "rm" : "mv", "-no-color",
                            "-lock=false", state, NULL);
    JSON_EACH (address, edit->remove)
        g_strv_builder_add(arguments, json_string_value(address));
    if (!edit->remove)
        g_strv_builder_add_many(arguments, edit->from, edit->to, NULL);
    return g_strv_builder_end(arguments);
}

/* These commands need no template and no provider. */
char *state_edit_run(const TofuSettings *settings, const char *staging, const StateEdit *edit,
                     int cancel_fd, GError **error)
{
    g_autoptr(Bundle) empty = bundle_new();
    g_autoptr(Scratch) scratch = bundle_put_text(empty, "main.tf", "", error)
                                     ? scratch_new(settings, staging, empty, error)
                                     : NULL;
    if (!scratch || !files_write(scratch->data, STATE_FILE, edit->state, error))
        return NULL;
    scratch->offline = true;
    g_autofree char *path = path_join(scratch->data, STATE_FILE);
    g_auto(GStrv) arguments = make_arguments(edit, path);
    bool succeeded = false;
    g_autoptr(TofuOutput) output = scratch_run(scratch, (const char *const *)arguments, NULL, NULL,
                                               cancel_fd, &succeeded, error);
    if (!output)
        return NULL;
    if (succeeded)
        return text_read_file(path, MAX_STATE_BYTES, error);
    g_autofree char *failure = tofu_output_failure(output);
    return fail_null(error, ERR_INVALID, "tofu refuses the edit:\n\n%s", g_strstrip(failure));
}
