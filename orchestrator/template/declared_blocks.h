/* Finds the resources and modules that a template declares. */
#pragma once

#include "template/template.h"

/* Whether the template has the block at that address, which has no instances' keys. */
bool template_declares_block(const Template *template, const char *address);
