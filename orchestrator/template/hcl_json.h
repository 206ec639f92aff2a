/* Reads a .tf.json file as the blocks that its HCL form would have. */
#pragma once

#include "support/json.h"
#include "template/hcl.h"

/* Returns only the blocks that Stackfan looks at. Their line numbers are 0, since parsed JSON has
   none, and their labels are borrowed from `document`. */
HclNode *hcl_from_json(const json_t *document);
