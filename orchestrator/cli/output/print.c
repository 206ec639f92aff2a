#include "cli/output/print.h"

#include "model/preferences.h"
#include "support/list.h"
#include "support/text.h"

#include <csv.h>
#include <string.h>
#include <unistd.h>

bool print_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void write_styled(FILE *stream, Style style, const char *text)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [GREEN] = "32", [YELLOW] = "33", [RED] = "31"};
    g_autofree char *safe = text_printable(text);
    if (style != PLAIN && !g_getenv("NO_COLOR") && print_is_terminal(stream))
        (void)fprintf(stream, "\033[%sm%s\033[0m", codes[style], safe);
    else
        (void)fputs(safe, stream);
}

void print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(stream, PLAIN, text);
}

void print_styled(FILE *stream, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(stream, style, text);
}

void print_indented(FILE *stream, int spaces, const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        print(stream, "%*s%.*s\n", length ? spaces : 0, "", length, text);
        text += length + (text[length] == '\n');
    }
}

void print_field(const char *label, const char *value)
{
    enum {
        LABEL_WIDTH = 22
    };
    if (!value || !*value)
        return;
    print_styled(stdout, DIM, "%s:%*s", label, LABEL_WIDTH - 1 - (int)strlen(label), "");
    int first = (int)strcspn(value, "\n");
    print(stdout, "%.*s\n", first, value);
    print_indented(stdout, LABEL_WIDTH, value + first + (value[first] == '\n'));
}

void print_values(const char *heading, const json_t *values)
{
    if (json_object_size(values))
        print_styled(stdout, BOLD, "\n%s\n", heading);
    JSON_EACH_FIELD (name, value, values) {
        g_autofree char *text = g_strcmp0(json_string_value(value), TEXT_MASK) == 0
                                    ? g_strdup(TEXT_MASK)
                                    : json_encode(value, 0);
        print(stdout, "  %s = %s\n", name, text);
    }
}

void print_csv_cell(const char *text, bool is_last)
{
    g_autofree char *value = text_printable(text ? text : "");
    /* Prefix a quote to a cell that a spreadsheet would run as a formula. */
    const char *first = value + strspn(value, " \n");
    g_autofree char *cell = g_strconcat(*first && strchr("=+-@", *first) ? "'" : "", value, NULL);
    csv_fwrite(stdout, cell, strlen(cell));
    (void)putchar(is_last ? '\n' : ',');
}

void print_json(const json_t *document)
{
    g_autofree char *text = json_encode(document, JSON_INDENT(2));
    (void)puts(text);
}

Style style_for(const char *status)
{
    static const char *const good[] = {"complete", "OPERATION_COMPLETE", "DEPLOYMENT_COMPLETE",
                                       "AVAILABLE", NULL};
    static const char *const bad[] = {"failed", "INOPERABLE", "ROLLBACK_COMPLETE", NULL};
    static const char *const undone[] = {
        "cancelled",          "skipped",     "CANCEL_COMPLETE",
        "STOP_COMPLETE",      "INTERRUPTED", "WAITING_FOR_APPROVAL",
        "WAITING_FOR_RESUME", "REJECTED",    NULL};
    if (g_strv_contains(good, status))
        return GREEN;
    if (g_strv_contains(bad, status) || g_str_has_suffix(status, "_FAILED"))
        return RED;
    return g_strv_contains(undone, status) ? YELLOW : PLAIN;
}

char *list_text(const json_t *strings)
{
    g_autoptr(GPtrArray) list = json_to_strings(strings);
    return strings_join(list, ", ");
}

char *preferences_text(const json_t *preferences)
{
    static const char *const amounts[][3] = {{"max_concurrent_count", "--max-concurrent", ""},
                                             {"max_concurrent_percentage", "--max-concurrent", "%"},
                                             {"failure_tolerance_count", "--tolerance", ""},
                                             {"failure_tolerance_percentage", "--tolerance", "%"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
        if (json_field(preferences, amounts[i][0]))
            g_string_append_printf(text, "%s %d%s ", amounts[i][1],
                                   (int)json_int(preferences, amounts[i][0]), amounts[i][2]);
    Preferences read = preferences_read(preferences);
    g_string_append(text, read.soft ? "--soft " : "");
    g_string_append(text, read.parallel_regions ? "--parallel-regions " : "");
    JSON_EACH (region, json_field(preferences, "region_order"))
        g_string_append_printf(text, "%s%s", region_index ? "," : "--region-order ",
                               json_string_value(region));
    return g_strchomp(g_string_free(text, FALSE));
}

char *value_text(const json_t *value)
{
    const char *text = json_is_text(value) ? json_string_value(value) : NULL;
    return text && !strchr(text, '\n') ? g_strdup(text) : json_encode(value, 0);
}

char *time_text(const char *time)
{
    g_autoptr(GDateTime) parsed = time ? g_date_time_new_from_iso8601(time, NULL) : NULL;
    g_autoptr(GDateTime) local = parsed ? g_date_time_to_local(parsed) : NULL;
    return local ? g_date_time_format(local, "%Y-%m-%d %H:%M:%S") : NULL;
}

char *account_text(const json_t *object)
{
    const char *id = json_text(object, "stack_domain_id");
    const char *name = json_text_or(object, "account_name", id);
    return g_str_equal(id, name) ? g_strdup(id)
                                 : g_strdelimit(g_strdup_printf("%s (%s)", id, name), "\n", ' ');
}

char *shell_word(const char *word)
{
    return g_regex_match_simple("^[\\w@%+=:,./-]+$", word, G_REGEX_DOLLAR_ENDONLY, 0)
               ? g_strdup(word)
               : g_shell_quote(word);
}
