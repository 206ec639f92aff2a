#include "cli/options/password.h"

#include <unistd.h>

const char *read_password(const Cli *cli, GError **error)
{
    const char *name = arguments_value(cli->arguments, FLAG_PASSWORD_ENV);
    const char *password = name                   ? g_getenv(name)
                           : isatty(STDIN_FILENO) ? getpass("Password: ")
                                                  : NULL;
    return password && *password ? password
                                 : fail_null(error, ERR_INVALID,
                                             "there is no password; put it in an environment "
                                             "variable, and name that with --password-env");
}
