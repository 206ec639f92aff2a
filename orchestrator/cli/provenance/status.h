/* Whether the files that a command has read are as their commit has them, from `git status`. */
#pragma once

#include "cli/provenance/sources.h"

typedef struct StatusQuestion StatusQuestion;

/* Borrows both. */
StatusQuestion *status_question_new(const char *work_tree, const Sources *sources);
void status_question_free(StatusQuestion *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatusQuestion, status_question_free)

/* Adds the paths that Git must look at, so that the size of the rest does not matter. */
void status_question_add_paths(const StatusQuestion *question, GPtrArray *argv);
/* Puts "commit" and "dirty", as far as the lines of the porcelain format 2 tell them. */
void status_question_answer(const StatusQuestion *question, GStrv lines, json_t *provenance);
