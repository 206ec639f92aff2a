#include "scratch.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 180,
    POLL_MICROSECONDS = 5000
};

const char *test_dir;
static GPtrArray *texts;

static const char *keep(char *text)
{
    g_ptr_array_add(texts, text);
    return text;
}

void scratch_set_up(void)
{
    texts = strings_new();
    test_dir = keep(temp_dir_new("/tmp", "stackfan-test", NULL));
    cr_assert(test_dir && chdir(test_dir) == 0);
    g_setenv("STACKFAN_HOME", text_of("%s/home", test_dir), TRUE);
    g_unsetenv("STACKFAN_WORKERS");
}

void scratch_tear_down(void)
{
    if (test_dir)
        files_remove_tree(test_dir);
    g_ptr_array_unref(texts);
}

const char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

void write_file(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);
    cr_assert(files_make_dir(directory, NULL) && g_file_set_contents(path, text, -1, NULL));
}

const char *read_file(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? keep(text) : "";
}

const char *stackfan(int expected_code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *out = NULL;
    g_autofree char *err = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_spawn_command_line_sync(text_of("'" STACKFAN_PROGRAM "' %s", words), &out, &err, &status,
                              &error);
    assert_no_error(error);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == expected_code,
              "%s\ndid not exit with %d:\n%s%s", words, expected_code, out, err);
    return keep(out);
}

void write_org(void)
{
    write_file("org.yaml", "management_account: boss\nroot: r-1\n"
                           "units: [{id: ou-prod, name: prod, parent: r-1}]\n"
                           "accounts:\n"
                           "  - {id: boss, parent: r-1}\n"
                           "  - {id: a1, parent: ou-prod}\n"
                           "  - {id: a2, parent: ou-prod}\n");
}

void make_home(const char *settings)
{
    write_org();
    /* The runners are the built program, and need the sanitizers' settings too. */
    write_file("home/config.yaml",
               text_of("directory: {file: ../org.yaml}\n"
                       "tofu: {pass_env: [ASAN_OPTIONS, G_SLICE, G_DEBUG]}\n%s\n",
                       settings));
}

bool keep_waiting(gint64 *deadline, const char *condition)
{
    if (*deadline == 0)
        *deadline = g_get_monotonic_time() + (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC;
    if (g_get_monotonic_time() > *deadline)
        cr_assert_fail("gave up waiting until %s", condition);
    g_usleep(POLL_MICROSECONDS);
    return true;
}
