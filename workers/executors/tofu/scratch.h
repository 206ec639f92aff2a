/* A throwaway directory in which tofu runs a command that changes nothing outside it. */
#pragma once

#include "support/bundle.h"
#include "support/files.h"
#include "workers/executors/tofu/output.h"
#include "workers/executors/tofu/settings.h"

typedef struct {
    const TofuSettings *settings;
    TempDir *root;
    TempDir *temp;
    char *top;    /* holds the whole bundle */
    char *module; /* the bundle's template_root */
    char *work;   /* tofu's working directory, which is `module` below `top` */
    char *data;
    char *private_providers; /* a further directory that the sandbox may read, or NULL */
    bool offline;            /* as in a SandboxRun */
    char *links; /* a further mirror, at first empty, which init tries after the configured one */
    char *stand_ins; /* a mirror that init tries before that one, if it exists; see stand_ins.h */
} Scratch;

/* Providers come from the module's own mirror first, and then from the configured mirror, if
   any. */
Scratch *scratch_new(const TofuSettings *settings, const char *parent, const Bundle *module,
                     GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
/* Gives later runs that CLI configuration or, for NULL, one with the mirrors that exist now. */
bool scratch_write_cli_config(const Scratch *scratch, const char *own_text, GError **error);
/* Whether `path` leads into the mirror of stand-ins. */
bool scratch_is_stand_in(const Scratch *scratch, const char *path);
/* Ends the programs and removes the scratch directories that a crash left in `parent`. */
void scratch_sweep(const char *parent);

/* `arguments` is NULL-terminated. `providers` is a directory that the sandbox may read, or NULL.
   Fails only if tofu did not run to its end. */
TofuOutput *scratch_run(const Scratch *scratch, const char *const *arguments, const char *providers,
                        const GPtrArray *secrets, int cancel_fd, bool *succeeded, GError **error);
