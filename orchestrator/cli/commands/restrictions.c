#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/restrictions_view.h"
#include "cli/project.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/text.h"

#define TIME_FLAGS FLAG_FOR, FLAG_START, FLAG_UNTIL, FLAG_TIME_ZONE

typedef struct {
    const char *path;
    const char *list_key;
    const char *id_key;
    const char *noun;
    const char *added;
    bool postpones; /* instances may be waiting for its end */
} Kind;

static const Kind FREEZE = {
    "/stackfan/v1/freezes", "freezes", "freeze_id", "freeze", "freezes", true};
static const Kind EXEMPTION = {
    "/stackfan/v1/exemptions", "exemptions", "exemption_id", "exemption", "exempts", true};
static const Kind KNOWN_DRIFT = {
    "/stackfan/v1/known-drift", "known_drift", "known_drift_id", "rule", "ignores drift in", false};
static const Kind LOCK = {"/stackfan/v1/locks", "locks", "lock_id", "lock", NULL, true};

/* A time that names no zone is local, unless --time-zone is given. The server refuses a bad one. */
static void add_time(const Cli *cli, Flag flag, json_t *body, const char *key)
{
    const char *given = arguments_value(cli->arguments, flag);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) time = given && !cli_has(cli, FLAG_TIME_ZONE)
                                    ? clock_parse_typed(given, zone, flag == FLAG_UNTIL)
                                    : NULL;
    g_autofree char *exact = time ? g_date_time_format_iso8601(time) : NULL;
    json_put_text(body, key, text_or(exact, given));
}

static bool add(Cli *cli, const Kind *kind, GError **error)
{
    const Arguments *arguments = cli->arguments;
    g_autoptr(json_t) body =
        json_pack("{ss* ss* ss* ss*}", "stack_set_name", cli->set_name, "address", cli->operand,
                  "cron", arguments_value(arguments, FLAG_CRON), "time_zone",
                  arguments_value(arguments, FLAG_TIME_ZONE));
    add_time(cli, FLAG_START, body, "from");
    add_time(cli, FLAG_UNTIL, body, "until");
    g_autoptr(json_t) added = request_add_targets(cli, body, error) &&
                                      request_add_duration(cli, MAX_RESTRICTION_DAYS, body, error)
                                  ? cli_call(cli, "POST", kind->path, body, error)
                                  : NULL;
    if (!added)
        return false;
    cli->changed = true;
    if (json_field(added, "instance_count") && json_int(added, "instance_count") == 0)
        print_styled(stderr, YELLOW, "It covers none of the set's present instances.\n");
    restriction_warn_of_tags(added);
    if (cli_print_json(cli, NULL, added))
        return true;
    g_autofree char *scope = restriction_scope_text(added);
    g_autofree char *time = restriction_time_text(added);
    print(stdout, "The %s %.8s %s %s, %s.\n", kind->noun, json_text(added, kind->id_key),
          kind->added, scope, time);
    if (kind == &KNOWN_DRIFT)
        cli_print_next(cli, "drift %s", cli->set_name);
    return true;
}

static bool list(Cli *cli, const Kind *kind, GError **error)
{
    g_autoptr(json_t) query = json_pack("{ss*}", "stack_set_name", cli->set_name);
    g_autoptr(json_t) all = cli_list(cli, kind->path, query, kind->list_key, error);
    if (!all || cli_print_json(cli, kind->list_key, all))
        return all != NULL;
    if (json_array_size(all) == 0)
        print(stdout, "No %ss.\n", kind->noun);
    else
        restrictions_print(all, kind->id_key);
    return true;
}

static bool remove_one(Cli *cli, const Kind *kind, GError **error)
{
    g_autofree char *path = path_below(kind->path, cli->set_name, "");
    g_autoptr(json_t) removed = cli_call(cli, "DELETE", path, NULL, error);
    cli->changed = removed != NULL;
    if (!removed || cli_print_json(cli, NULL, removed))
        return removed != NULL;
    g_autofree char *scope = restriction_scope_text(removed);
    print(stdout, "Ended the %s %.8s of %s.\n", kind->noun, json_text(removed, kind->id_key),
          scope);
    if (kind->postpones && client_has_server(cli->client))
        print(stdout, "The server catches up any instances that were passed over.\n");
    else if (kind->postpones)
        cli_print_next(cli, "reconcile");
    return true;
}

static bool add_freeze(Cli *cli, GError **error)
{
    return add(cli, &FREEZE, error);
}

static bool list_freeze(Cli *cli, GError **error)
{
    return list(cli, &FREEZE, error);
}

static bool remove_freeze(Cli *cli, GError **error)
{
    return remove_one(cli, &FREEZE, error);
}

static bool add_exemption(Cli *cli, GError **error)
{
    return add(cli, &EXEMPTION, error);
}

static bool list_exemption(Cli *cli, GError **error)
{
    return list(cli, &EXEMPTION, error);
}

static bool remove_exemption(Cli *cli, GError **error)
{
    return remove_one(cli, &EXEMPTION, error);
}

static bool add_known_drift(Cli *cli, GError **error)
{
    return add(cli, &KNOWN_DRIFT, error);
}

static bool list_known_drift(Cli *cli, GError **error)
{
    return list(cli, &KNOWN_DRIFT, error);
}

static bool remove_known_drift(Cli *cli, GError **error)
{
    return remove_one(cli, &KNOWN_DRIFT, error);
}

static bool list_lock(Cli *cli, GError **error)
{
    return list(cli, &LOCK, error);
}

static bool remove_lock(Cli *cli, GError **error)
{
    return remove_one(cli, &LOCK, error);
}

const CliCommand RESTRICTION_COMMANDS[] = {
    {"freeze add", "[NAME]", FLAGS(TARGET_FLAGS, TIME_FLAGS, FLAG_CRON, FLAG_REASON), add_freeze,
     "Stop changes to the home, a set or some targets",
     "Needs --reason, and --for or --until. With --cron and --for, it recurs. Running jobs "
     "finish,\nand previews and drift checks go on. What it holds back is caught up afterwards.",
     "freeze add --for 2h --reason 'incident 4711'\nfreeze add baseline --ou /prod --until "
     "2030-01-02 --reason 'year end'\nfreeze add --cron '0 18 * * FRI' --for 62h --time-zone "
     "Europe/Paris --reason weekend"},
    {"freeze list", "[NAME]", 0, list_freeze, "List the freezes that have not ended", NULL,
     "freeze list"},
    {"freeze remove", "ID", FLAGS(FLAG_REASON), remove_freeze, "End a freeze", NULL,
     "freeze remove 3f2a91c4"},
    {"exempt add", "NAME", FLAGS(TARGET_FLAGS, TIME_FLAGS, FLAG_REASON), add_exemption,
     "Leave some instances alone for a time",
     "Needs targets, --reason, and --for or --until. The instances keep their resources and "
     "states.\nReports list them as exempt, and they are caught up afterwards.",
     "exempt add baseline --account 012345678901 --for 30d --reason 'migration, ticket 88'"},
    {"exempt list", "[NAME]", 0, list_exemption, "List the exemptions that have not ended", NULL,
     "exempt list"},
    {"exempt remove", "ID", FLAGS(FLAG_REASON), remove_exemption, "End an exemption", NULL,
     "exempt remove 3f2a91c4"},
    {"drift ignore", "NAME ADDRESS[:ATTRIBUTE]", FLAGS(TARGET_FLAGS, TIME_FLAGS, FLAG_REASON),
     add_known_drift, "Mark drift in a resource or an attribute as known",
     "Needs --reason. Later checks list it apart, and it starts no alarm and no repair.",
     "drift ignore baseline aws_s3_bucket.logs:tags.LastScan --reason 'the scanner sets it'"},
    {"drift ignored", "NAME", 0, list_known_drift, "List the rules for known drift", NULL,
     "drift ignored baseline"},
    {"drift unignore", "ID", FLAGS(FLAG_REASON), remove_known_drift, "Count that drift again", NULL,
     "drift unignore 3f2a91c4"},
    {"lock list", "[NAME]", 0, list_lock, "List the instances that are checked out", NULL,
     "lock list"},
    {"lock remove", "ID", FLAGS(FLAG_REASON), remove_lock,
     "Unlock an instance whose checkout is lost", "That checkout can then no longer be checked in.",
     "lock remove 3f2a91c4"},
    {0},
};
