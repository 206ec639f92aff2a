#include "cli/manifest/apply_view.h"

#include "cli/manifest/apply_order.h"
#include "cli/output/next_steps.h"
#include "cli/output/table.h"
#include "support/text.h"

#include <string.h>

static const char *set_of(const json_t *step)
{
    return json_text(step, "stack_set_name");
}

/* The steps that weaken guards run last, and say so. Each is shown after its set's other steps. */
static json_t *in_shown_order(const json_t *steps)
{
    size_t last_ones = json_array_size(steps);
    while (last_ones > 0 && json_field(json_array_get(steps, last_ones - 1), "loosens"))
        last_ones--;
    json_t *shown = json_array();
    JSON_EACH (step, steps) {
        size_t place = json_array_size(shown);
        JSON_EACH (other, step_index >= last_ones ? shown : NULL)
            place = g_str_equal(set_of(other), set_of(step)) ? other_index + 1 : place;
        json_array_insert(shown, place, step);
    }
    return shown;
}

void apply_print_step(FILE *stream, const json_t *step)
{
    const char *description = json_text(step, "description");
    int first = (int)strcspn(description, "\n");
    if (json_flag(step, "removes"))
        print_styled(stream, RED, "  - %.*s\n", first, description);
    else if (json_field(step, "loosens"))
        print_styled(stream, YELLOW, "  ! %.*s\n", first, description);
    else
        print(stream, "  + %.*s\n", first, description);
    print_indented(stream, 6, description + first + (description[first] != '\0'));
}

void apply_print_plan(FILE *stream, const json_t *steps)
{
    g_autoptr(json_t) shown = in_shown_order(steps);
    const char *set = "";
    JSON_EACH (step, shown) {
        if (!g_str_equal(set, set_of(step)))
            print_styled(stream, BOLD, "%s\n", set_of(step));
        set = set_of(step);
        apply_print_step(stream, step);
    }
    (void)fflush(stream);
}

static void add_row(Table *table, const json_t *step)
{
    static const struct {
        const char *words;
        Style style;
    } looks[] = {[STEP_DONE] = {"done", GREEN},        [STEP_PARTIAL] = {"done in part", YELLOW},
                 [STEP_FAILED] = {"failed", RED},      [STEP_REFUSED] = {"refused", RED},
                 [STEP_WAITING] = {"waiting", YELLOW}, [STEP_LEFT_OUT] = {"left out", DIM}};
    const char *set = json_text(step, "stack_set_name");
    const char *obstacle = json_text_or(step, "held_back_by", set);
    g_autofree char *words =
        g_strconcat(looks[step_result(step)].words, g_str_equal(obstacle, set) ? NULL : ", for ",
                    obstacle, NULL);
    table_cell(table, PLAIN, set);
    table_cell(table, PLAIN, json_text(step, "description"));
    table_cell(table, looks[step_result(step)].style, words);
}

void apply_print_overrides(FILE *stream, const json_t *overrides)
{
    enum {
        SHOWN = 20
    };
    size_t count = json_array_size(overrides);
    if (count > 0)
        print_styled(stream, YELLOW, "These overrides are not in the manifest, and stay:\n");
    for (size_t i = 0; i < MIN(count, SHOWN); i++) {
        const json_t *instance = json_array_get(overrides, i);
        g_autofree char *account = account_text(instance);
        g_autofree char *names = list_text(json_field(instance, "variables"));
        print(stream, "  %s, in %s and %s: %s\n", json_text(instance, "stack_set_name"), account,
              json_text(instance, "region"), names);
    }
    if (count > SHOWN)
        print(stream, "  and %zu more, which 'stackfan report' lists\n", count - SHOWN);
    if (count > 0)
        print(stream, "'stackfan instances update SET --unset-var NAME' removes one.\n");
    (void)fflush(stream);
}

void apply_print_outcome(const json_t *steps, bool has_overrides)
{
    int total = (int)json_array_size(steps);
    int done = 0;
    JSON_EACH (step, steps)
        done += step_result(step) == STEP_DONE;
    if (done == total) {
        print(stdout, total           ? "\nThe manifest is applied.\n"
                      : has_overrides ? "Apart from those overrides, the sets match the manifest.\n"
                                      : "Everything matches the manifest.\n");
        return;
    }
    Table *table = table_new("SET\tSTEP\tRESULT");
    JSON_EACH (step, steps)
        add_row(table, step);
    print(stdout, "\n");
    table_finish(table, stdout);
    print(stdout, "\nDone: %d of %d step%s. Apply the manifest again to do the rest.\n", done,
          total, text_plural(total));
}

char *apply_reviewed_command(const Cli *cli, const char *review_id)
{
    g_autofree char *file = shell_word(text_or(arguments_value(cli->arguments, FLAG_FILE), "FILE"));
    return cli_command_line(cli, "apply -f %s --reviewed %.8s%s%s", file, review_id,
                            cli_has(cli, FLAG_UPGRADE) ? " --upgrade" : "",
                            cli_has(cli, FLAG_KEEP_GOING) ? " --keep-going" : "");
}

void apply_print_next(const Cli *cli, const json_t *plan)
{
    g_autoptr(json_t) operations = json_array();
    bool all_done = true;
    JSON_EACH (step, json_field(plan, "steps")) {
        json_array_append(operations, json_field(step, "operation"));
        all_done &= step_result(step) == STEP_DONE;
    }
    const char *review = all_done ? NULL : json_text(plan, "review_id");
    g_autofree char *again = review ? apply_reviewed_command(cli, review) : NULL;
    next_steps_print_after(cli, operations, "then do the rest, by the same review", again);
}
