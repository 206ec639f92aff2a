#include "service/doctor/storage_checks.h"

#include "home/keys/key_record.h"
#include "home/replica/litestream.h"
#include "home/replica/replica.h"
#include "store/home_files.h"
#include "store/sqlite/resealing.h"
#include "support/checklist.h"
#include "support/list.h"

static void check_key(Call *call, json_t *checks)
{
    g_autoptr(json_t) record = store_key_record(call->store);
    if (key_record_is_unfinished(record))
        checklist_add(checks, "encryption key", CHECK_WARNING,
                      "a rotation is unfinished, so the earlier key still opens some values; "
                      "'stackfan rotate-key' finishes it");
}

static void check_replica(Call *call, json_t *checks)
{
    const Home *home = call->home;
    const ReplicaSettings *settings = &home->config->replica;
    g_autoptr(GError) problem = NULL;
    if (!litestream_sync(settings->socket, home->database, call->cancel_fd, &problem))
        checklist_add(checks, "replica", CHECK_FAILED, "%s", problem->message);
    else if (!settings->holds_jobs)
        checklist_add(checks, "replica", CHECK_WARNING,
                      "the copy is up to date, but replica.hold_jobs is false, so it can miss a "
                      "job that has started");
    else
        checklist_add(checks, "replica", CHECK_OK, "the copy is up to date, and jobs wait for it");
    g_autofree char *unsaved = home->replica ? replica_files_problem(home->replica) : NULL;
    if (unsaved)
        checklist_add(checks, "replica", CHECK_FAILED, "the home's files are not being copied: %s",
                      unsaved);
    g_autoptr(json_t) manifest = home_files_manifest(call->store);
    g_autoptr(GPtrArray) left_out = json_to_strings(json_field(manifest, "left_out"));
    if (left_out->len)
        checklist_add(checks, "replica", CHECK_WARNING,
                      "the copy lacks %u of the home's files, such as %s. They are past its "
                      "limits, missing, or not plain files",
                      left_out->len, (const char *)left_out->pdata[0]);
}

void storage_checks_add(Call *call, json_t *checks)
{
    check_key(call, checks);
    if (call->home->config->replica.socket)
        check_replica(call, checks);
}
