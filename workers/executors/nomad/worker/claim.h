/* A node's list of the attempts whose results the server does not have yet. Each is a file, locked
   by whoever works on it, with all that another process needs to finish that work. */
#pragma once

#include "support/files.h"
#include "support/json.h"

typedef struct {
    char *node_directory;
    char *attempt_id;
    char *path;
    Fd lock;
    json_t *terms; /* {"link", "settings", "heading" (of the log), "changes" (it is no plan)} */
} Claim;

/* On disk before it returns. */
Claim *claim_record(const char *node_directory, const char *attempt_id, json_t *terms,
                    GError **error);
/* NULL if another process has it, or it is settled. */
Claim *claim_take_over(const char *node_directory, const char *attempt_id);
/* The attempts' ids. */
GPtrArray *claim_list(const char *node_directory);

bool claim_is_settled(const Claim *claim);
/* Removes it, and its job's files. */
void claim_settle(const Claim *claim);
/* Removes the files of jobs whose worker died as it settled their claim. */
void claim_sweep(const char *node_directory);
void claim_free(Claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_free)
