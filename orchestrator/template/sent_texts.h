/* Values in the words of the RFS client that sent them, which expects to read them back.

   They are stored as {"vars_body", "vars_uri_content", "vars_structure", "senders", "undeclared"},
   all optional. "senders" names those who sent these very texts. "undeclared" lists the variables
   that were ignored, since the template lacks them.

   A sender is shown only the stored texts, and never the values in force. So whatever happens to
   those later, nobody reads a secret that someone else sent. */
#pragma once

#include "template/template.h"

/* The texts to store with a revision's `values`. `sent` is the request's, and `earlier` is the
   previous revision's if its values were the same. Either may be NULL, and so may the result. */
json_t *sent_texts_for_revision(const json_t *sent, const json_t *earlier, const json_t *values,
                                const Template *template);
/* Returns the three vars_* fields, with secrets masked unless `reader` (may be NULL) sent them. If
   `texts` is NULL, all values are in vars_body. */
json_t *sent_texts_view(const json_t *texts, const json_t *values, const Template *template,
                        const char *reader);
/* A sentence about the ignored variables, or NULL. */
char *sent_texts_warning(const json_t *texts);
