/* Has tofu download packages of modules, with the user's credentials or in the server's sandbox. */
#pragma once

#include "support/files.h"
#include "support/json.h"
#include "workers/sandbox/settings.h"

/* All fields are borrowed. */
typedef struct {
    const char *binary; /* a path, or a name on PATH */
    char **env;
    const char *parent; /* for temporary files */
    int cancel_fd;      /* may be -1 */
    int seconds;        /* for all the work together */
    /* Optional. Told each address, without its credentials, before the download. */
    void (*announce)(const char *address);
    /* Optional. Told when a download begins and ends, so that Ctrl-C can be led to `cancel_fd`. */
    void (*while_running)(bool running);
    /* The rest is set only when the server fetches for a caller. */
    const SandboxSettings *sandbox;
    const GPtrArray *allowed; /* patterns; see template/address.h */
    const char *cli_config;   /* tofu's configuration for registries; may be NULL */
    char **bare_env;          /* for evaluating: `env` without the server's secrets */
} FetchSettings;

typedef struct {
    char *top;       /* a real path */
    char *directory; /* of the package's own module, relative to `top` */
    char *version;   /* a registry's, or NULL */
    char *commit;    /* Git's, or NULL */
} Package;

typedef struct Fetcher Fetcher;

/* Starts nothing and writes nothing until it is used. */
Fetcher *fetcher_new(FetchSettings settings);
/* Removes the packages. */
void fetcher_free(Fetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fetcher, fetcher_free)

/* Downloads one package, once, and none of the modules that it calls. `address` has no
   subdirectory, and `constraint` may be NULL. No error shows a credential. */
const Package *fetcher_get(Fetcher *fetcher, const char *address, const char *constraint,
                           GError **error);
/* Returns the module's directory relative to the package's top. `subdirectory` may be NULL, or a
   pattern that matches one directory. */
char *package_find_module(const Package *package, const char *subdirectory, GError **error);

/* Returns a new directory in which fetcher_evaluate may write. It goes with the fetcher. */
char *fetcher_make_directory(Fetcher *fetcher, GError **error);
/* Runs tofu in `directory`, and returns its output. `arguments` ends with NULL. On the server it
   cannot read `cli_config`. */
char *fetcher_evaluate(Fetcher *fetcher, const char *directory, const char *const *arguments,
                       GError **error);
