#include "cli/consent.h"

#include "cli/output/table.h"
#include "support/text.h"

#include <unistd.h>

bool consent_confirm(const Cli *cli, const char *question, GError **error)
{
    if (cli_has(cli, FLAG_YES))
        return true;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return fail(error, ERR_CONSENT,
                    "this needs consent, and there is no terminal to ask at; pass --yes");
    print_styled(stderr, BOLD, "%s Type yes to go on: ", question);
    char answer[16] = "";
    bool agreed =
        fgets(answer, sizeof answer, stdin) && g_ascii_strcasecmp(g_strstrip(answer), "yes") == 0;
    return agreed || fail(error, ERR_CONSENT, "not confirmed; nothing was changed");
}

static void print_preview(const Cli *cli, const json_t *instances, bool retain)
{
    int deleted = 0;
    int resources = 0;
    int postponed = 0;
    Table *table = table_new(PLACE_HEADINGS "\tRESOURCES\tSKIPPED AS");
    JSON_EACH (instance, instances) {
        table_place(table, instance);
        table_number(table, json_int(instance, "resource_count"));
        table_cell(table, YELLOW,
                   json_text_or(instance, "cause", json_text(instance, "postponed_as")));
        postponed += json_field(instance, "postponed_as") != NULL;
        deleted += !json_field(instance, "cause");
        resources += json_field(instance, "cause") ? 0 : (int)json_int(instance, "resource_count");
    }
    table_finish(table, cli->progress);
    print(cli->progress, "\nThis deletes %d instance%s of %s and %s %d resource%s.", deleted,
          text_plural(deleted), cli->set_name, retain ? "stops managing" : "destroys", resources,
          text_plural(resources));
    if (postponed)
        print(cli->progress, " %d of the instances will go only once released.", postponed);
    int skipped = (int)json_array_size(instances) - deleted;
    if (skipped)
        print(cli->progress, " %d will be skipped, and stay.", skipped);
    print(cli->progress, "\n");
    (void)fflush(cli->progress);
}

bool consent_to_deletion(Cli *cli, const char *preview_path, json_t *body, GError **error)
{
    g_autoptr(json_t) preview = cli_call(cli, "POST", preview_path, body, error);
    if (!preview)
        return false;
    json_put_text(body, "expected_digest", json_text(preview, "digest"));
    const json_t *instances = json_field(preview, "stack_instances");
    bool retain = json_flag(preview, "retain_all_resources");
    if (json_array_size(instances) == 0)
        return true;
    print_preview(cli, instances, retain);
    return consent_confirm(cli, retain ? "Forget them?" : "Destroy them?", error);
}
