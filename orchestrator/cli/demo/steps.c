#include "cli/demo/steps.h"

#include "cli/run.h"
#include "support/files.h"

#include <unistd.h>

/* These accounts make one more failure than the tolerance allows. */
static const char *const BLOCKED_ACCOUNTS[] = {"200000000005", "200000000006"};

void demo_narrate(const char *text)
{
    print_styled(stdout, DIM, "\n# %s\n", text);
}

bool demo_step(GError **error, ExitCode expected, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "stackfan");
    print_styled(stdout, BOLD, "$ stackfan");
    va_list words;
    va_start(words, expected);
    for (char *word = NULL; (word = va_arg(words, char *));) {
        g_autofree char *shown = shell_word(word);
        print_styled(stdout, BOLD, " %s", shown);
        g_ptr_array_add(argv, word);
    }
    va_end(words);
    print(stdout, "\n");
    g_ptr_array_add(argv, NULL);
    ExitCode code = commands_run((const char *const *)argv->pdata);
    return code == expected ||
           fail(error, ERR_INTERNAL,
                "the demo stops here: that step should have exited with %d, not %d", expected,
                code);
}

bool demo_block_accounts(const char *cloud, const char *name, bool blocked, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(BLOCKED_ACCOUNTS); i++) {
        g_autofree char *stray = path_join(BLOCKED_ACCOUNTS[i], name);
        g_autofree char *path = path_join(cloud, stray);
        if (!blocked)
            files_remove_tree(path);
        else if (!files_make_dir(cloud, error) || !files_write(cloud, stray, "in the way\n", error))
            return false;
    }
    return true;
}

bool demo_delete_policy(const char *cloud, const char *account_id, const char *region,
                        GError **error)
{
    g_autofree char *policy = g_strdup_printf("%s/%s/%s.json", cloud, account_id, region);
    return unlink(policy) == 0 || fail_errno(error, "remove", policy);
}
