/* Copies what a template uses from the catalog into its files. */
#pragma once

#include "service/call.h"
#include "template/template.h"

/* The template_files or the stored_template in `changes`, as they are. */
Bundle *vendoring_read_template(Call *call, const RevisionChanges *changes, GError **error);
/* Writes the newest version into a stored_template that names none. */
bool vendoring_pin_template(Call *call, json_t *stored, GError **error);
/* Returns the template's files with its missing modules. One that is the same in `earlier`, which
 * may be NULL, keeps what was fetched for it there, unless `upgrade` is set. */
Bundle *vendoring_add_modules(Call *call, const Template *template, const Bundle *earlier,
                              bool upgrade, GError **error);
/* Adds a Template's `private_providers` to `files`. Returns the result, with the providers that
 * only `earlier` has, which may be NULL. */
Bundle *vendoring_add_providers(Call *call, Bundle *files, const json_t *providers,
                                const Bundle *earlier, GError **error);
