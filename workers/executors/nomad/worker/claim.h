/* A node's list of the attempts whose results the server does not have yet. Each claim is a file,
   locked by the process that works on it, and holds all that another needs to finish the work. */
#pragma once

#include "support/files.h"
#include "support/json.h"

typedef struct {
    char *node_directory;
    char *attempt_id;
    char *path;
    Fd lock;
    json_t *terms; /* {"link", "settings", "heading" (of the log), "changes" (false for a plan)} */
} Claim;

/* Creates and locks a claim. The claim is on disk before this function returns. */
Claim *claim_record(const char *node_directory, const char *attempt_id, json_t *terms,
                    GError **error);
/* Locks an existing claim. Returns NULL if another process holds the claim, or it is settled. */
Claim *claim_take_over(const char *node_directory, const char *attempt_id);
/* Returns the attempt ids of the node's claims. */
GPtrArray *claim_list(const char *node_directory);

bool claim_is_settled(const Claim *claim);
/* Removes the claim and its job's files. */
void claim_settle(const Claim *claim);
/* Removes the files of jobs whose worker died as it settled their claim. */
void claim_sweep(const char *node_directory);
void claim_free(Claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_free)
