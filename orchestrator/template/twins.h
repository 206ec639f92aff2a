/* A .tf file beside a .tofu file of the same name is its twin. OpenTofu reads only the .tofu file,
   and so does Stackfan. Terraform reads only the twin. */
#pragma once

#include "template/source_file.h"

/* Whether `file` is a .tofu file that Terraform cannot do without. It can if there is a twin for
   which all that Stackfan has learnt from `file` holds too, and which needs no edit. Call this once
   the edits of `file` are noted. */
bool twin_is_lacking(const Bundle *files, const SourceFile *file);
