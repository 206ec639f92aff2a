#include "cli/commands/commands.h"

#include "cli/consent.h"
#include "cli/options/request.h"
#include "cli/output/summary.h"
#include "model/resource_address.h"
#include "model/status.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

#define EDIT_FLAGS TARGET_FLAGS, FLAG_DRY_RUN, FLAG_BREAK_FREEZE, FLAG_REASON

enum {
    FIRST_ADDRESS = 3 /* among the words of "state VERB NAME ADDRESS" */
};

static json_t *given_addresses(const Cli *cli)
{
    json_t *addresses = cli->operand ? json_array() : NULL;
    for (guint i = FIRST_ADDRESS; i < cli->arguments->words->len; i++)
        json_array_append_new(addresses, json_string(arguments_word(cli->arguments, i)));
    return addresses;
}

/* Returns the instances of all pages. */
static json_t *fetch(Cli *cli, const char *rest, const json_t *request, GError **error)
{
    g_autofree char *path = cli_own_path(cli, rest);
    g_autoptr(json_t) body = json_copy((json_t *)request);
    g_autoptr(json_t) all = json_array();
    if (!request_add_targets(cli, body, error))
        return NULL;
    for (;;) {
        g_autoptr(json_t) page = cli_call(cli, "POST", path, body, error);
        const char *marker = json_text(json_field(page, "page_info"), "next_marker");
        json_array_extend(all, json_field(page, "stack_instances"));
        if (!marker)
            return page ? g_steal_pointer(&all) : NULL;
        json_put_text(body, "marker", marker);
    }
}

/* Instances with the same addresses, or the same obstacle, are shown together. */
static void print_groups(FILE *stream, const json_t *instances, const char *verb, const char *to)
{
    g_autoptr(json_t) groups = json_object();
    JSON_EACH (instance, instances) {
        g_autofree char *addresses = list_text(json_field(instance, "resources"));
        const char *key = json_text_or(instance, "reason", addresses);
        if (!json_field(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append(json_field(groups, key), instance);
    }
    JSON_EACH_FIELD (key, group, groups) {
        const json_t *first = json_array_get(group, 0);
        const char *reason = json_text(first, "reason");
        gint64 count = (gint64)json_array_size(group);
        print_styled(stream, reason ? YELLOW : BOLD, "%d instance%s%s%s\n", (int)count,
                     text_plural(count), reason ? " left out: " : ":", text_or(reason, ""));
        summary_print_members(stream, group);
        JSON_EACH (address, reason ? NULL : json_field(first, "resources"))
            print(stream, "    %s%s%s%s\n", verb, json_string_value(address), to ? " to " : "",
                  text_or(to, ""));
        print(stream, "\n");
    }
}

static bool fail_unmatched(const Cli *cli, const char *address, GError **error)
{
    return fail(
        error, ERR_INVALID,
        "'%s' matches nothing in the targets' states; 'stackfan state list %s' shows the addresses",
        address, cli->set_name);
}

/* The server has matched the real address, but shows a key that holds a secret masked. */
static bool may_cover(const char *given, const char *shown)
{
    const char *mask = strstr(shown, TEXT_MASK);
    return resource_address_covers(given, shown) ||
           (mask && strncmp(given, shown, (size_t)(mask - shown)) == 0);
}

static bool check_all_match(const Cli *cli, const json_t *instances, const json_t *addresses,
                            GError **error)
{
    JSON_EACH (given, addresses) {
        bool matches = false;
        JSON_EACH (instance, instances)
            JSON_EACH (address, matches ? NULL : json_field(instance, "resources"))
                matches |= may_cover(json_string_value(given), json_string_value(address));
        if (!matches)
            return fail_unmatched(cli, json_string_value(given), error);
    }
    return true;
}

static bool list_resources(Cli *cli, GError **error)
{
    g_autoptr(json_t) request = json_pack("{so*}", "addresses", given_addresses(cli));
    g_autoptr(json_t) instances = fetch(cli, "/state/resources", request, error);
    if (!instances || !check_all_match(cli, instances, json_field(request, "addresses"), error))
        return false;
    if (cli_print_json(cli, "stack_instances", instances))
        return true;
    const json_t *only = json_array_size(instances) == 1 ? json_array_get(instances, 0) : NULL;
    if (json_array_size(instances) == 0)
        print(stdout, "The targets hold no instances.\n");
    else if (!only || json_text(only, "reason"))
        print_groups(stdout, instances, "", NULL);
    JSON_EACH (address, json_field(only, "resources"))
        print(stdout, "%s\n", json_string_value(address));
    return true;
}

/* Sends the instances in batches, and gives each its result. */
static bool send_edits(Cli *cli, const json_t *edit, const json_t *instances, GError **error)
{
    static const char *const keys[] = {"stack_domain_id", "region", "state_mark"};
    g_autofree char *path = cli_own_path(cli, "/state/edits");
    for (size_t start = 0; start < json_array_size(instances); start += MAX_STATE_EDITS) {
        g_autoptr(json_t) body = json_copy((json_t *)edit);
        json_t *batch = json_array();
        json_object_set_new(body, "stack_instances", batch);
        for (size_t i = start; i < MIN(start + MAX_STATE_EDITS, json_array_size(instances)); i++) {
            json_t *item = json_object();
            for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
                json_object_set(item, keys[k], json_field(json_array_get(instances, i), keys[k]));
            json_array_append_new(batch, item);
        }
        g_autoptr(json_t) answer = cli_call(cli, "POST", path, body, error);
        if (!answer) {
            if (start)
                g_prefix_error(error, "after %zu instances; run it again for the rest: ", start);
            return false;
        }
        cli->changed = true;
        JSON_EACH (result, json_field(answer, "stack_instances"))
            json_object_update(json_array_get(instances, start + result_index), result);
    }
    return true;
}

static ExitCode exit_code_of(const json_t *instance)
{
    const char *cause = json_text(instance, "cause");
    if (!json_text(instance, "reason") || g_strcmp0(cause, CAUSE_EXEMPT) == 0)
        return EXIT_DONE;
    return cause_is_restriction(cause) ? EXIT_WAITING : EXIT_FAILED;
}

static void report(Cli *cli, json_t *instances, const json_t *tried)
{
    g_autoptr(json_t) missed = json_array();
    JSON_EACH (instance, tried)
        if (json_text(instance, "reason"))
            json_array_append(missed, instance);
    JSON_EACH (instance, instances) {
        cli->exit_code = exit_code_worse(cli->exit_code, exit_code_of(instance));
        json_object_update_missing_new(instance, json_pack("{ss}", "result", "skipped"));
    }
    print_groups(cli->progress, missed, "", NULL);
    if (cli_print_json(cli, "stack_instances", instances))
        return;
    gint64 count = (gint64)(json_array_size(tried) - json_array_size(missed));
    print(stdout, "Edited %d state%s. 'state history' lists the earlier versions.\n", (int)count,
          text_plural(count));
    if (count)
        cli_print_next(cli, "preview %s --skip-unchanged", cli->set_name);
}

static bool edit_states(Cli *cli, const json_t *edit, const json_t *addresses, GError **error)
{
    g_autoptr(json_t) instances = fetch(cli, "/state/edit-preview", edit, error);
    if (!instances || !check_all_match(cli, instances, addresses, error))
        return false;
    const char *to = json_text(edit, "to");
    print_groups(cli->progress, instances, to ? "move " : "forget ", to);
    if (cli_has(cli, FLAG_DRY_RUN)) {
        cli_print_json(cli, "stack_instances", instances);
        return true;
    }
    g_autoptr(json_t) free_ones = json_array();
    JSON_EACH (instance, instances)
        if (!json_text(instance, "cause"))
            json_array_append(free_ones, instance);
    const char *question =
        to ? "Move these addresses?" : "Forget these resources? They stay in the cloud.";
    if (json_array_size(free_ones) > 0 &&
        (!consent_confirm(cli, question, error) || !send_edits(cli, edit, free_ones, error)))
        return false;
    report(cli, instances, free_ones);
    return true;
}

static bool remove_resources(Cli *cli, GError **error)
{
    g_autoptr(json_t) edit = json_pack("{so}", "remove", given_addresses(cli));
    return edit_states(cli, edit, json_field(edit, "remove"), error);
}

static bool move_resources(Cli *cli, GError **error)
{
    g_autoptr(json_t) source = json_pack("[s]", cli->operand);
    g_autoptr(json_t) edit = json_pack("{ss ss}", "from", cli->operand, "to",
                                       arguments_word(cli->arguments, FIRST_ADDRESS + 1));
    return edit_states(cli, edit, source, error);
}

const CliCommand STATE_EDIT_COMMANDS[] = {
    {"state list", "NAME [ADDRESS...]", FLAGS(TARGET_FLAGS), list_resources,
     "List the resources in instances' states",
     "Instances with the same addresses are listed together.",
     "state list baseline --account 012345678901 --region cn-north-4\nstate list baseline "
     "module.logs"},
    {"state rm", "NAME ADDRESS...", FLAGS(EDIT_FLAGS), remove_resources,
     "Forget resources, and leave them in the cloud",
     "Shows what it would do, then asks. With no targets, it edits every instance that has "
     "the\naddress. Each gets a new state version, and keeps its revision.",
     "state rm baseline aws_s3_bucket.old --ou /sandbox"},
    {"state mv", "NAME FROM TO", FLAGS(EDIT_FLAGS), move_resources,
     "Give resources another address",
     "As 'state rm'. Deploy the template that has the new address next.",
     "state mv baseline aws_s3_bucket.logs module.logs.aws_s3_bucket.this"},
    {0},
};
