#include "cli/output/table.h"

#include "support/text.h"

#include <string.h>

/* In place of a style: the text is printed below the row that has just ended. */
#define LINES '\x7f'
/* In place of a style, with no text: the cell is as the one above, as most are in a long list. */
#define DITTO '\x7e'

struct Table {
    guint columns;
    int *widths;
    gsize *above;   /* for each column, the offset of the last cell that is not a ditto */
    guint count;    /* of cells */
    GString *cells; /* each is a byte for its style and then its text, with the NUL */
};

static void append(Table *table, char style, const char *text)
{
    g_string_append_c(table->cells, style);
    g_string_append_len(table->cells, text, (gssize)strlen(text) + 1);
}

Table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "\t", -1);
    Table *table = g_new(Table, 1);
    *table = (Table){g_strv_length(names), g_new0(int, g_strv_length(names)),
                     g_new0(gsize, g_strv_length(names)), .cells = g_string_new(NULL)};
    for (char **name = names; *name; name++)
        table_cell(table, BOLD, *name);
    return table;
}

void table_cell(Table *table, Style style, const char *text)
{
    g_autofree char *line = text ? g_strndup(text, strcspn(text, "\n")) : g_strdup("");
    g_autofree char *printable = text_printable(line);
    guint column = table->count++ % table->columns;
    const char *above = table->cells->str + table->above[column];
    if (table->count > table->columns && *above == (char)style &&
        g_str_equal(above + 1, printable)) {
        append(table, DITTO, "");
        return;
    }
    int width = text_width(printable);
    table->widths[column] = MAX(table->widths[column], width);
    table->above[column] = table->cells->len;
    append(table, (char)style, printable);
}

void table_number(Table *table, gint64 number)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, number);
    table_cell(table, PLAIN, text);
}

void table_time(Table *table, const char *time)
{
    g_autofree char *text = time_text(time);
    table_cell(table, PLAIN, text);
}

void table_place(Table *table, const json_t *object)
{
    table_cell(table, PLAIN, json_text(object, "stack_domain_id"));
    table_cell(table, PLAIN, json_text(object, "account_name"));
    table_cell(table, PLAIN, json_text(object, "region"));
}

void table_lines(Table *table, const char *text)
{
    if (text)
        append(table, LINES, text);
}

void table_finish(Table *table, FILE *stream)
{
    int padding = 0;
    guint column = 0;
    const char *end = table->cells->str + table->cells->len;
    for (const char *cell = table->cells->str; cell < end; cell += strlen(cell + 1) + 2) {
        if (*cell == LINES) {
            print_indented(stream, 4, cell + 1);
            continue;
        }
        if (*cell != DITTO)
            table->above[column] = (gsize)(cell - table->cells->str);
        const char *shown = table->cells->str + table->above[column];
        const char *text = shown + 1;
        /* Print padding only before a cell with text, so that no line ends in spaces. */
        if (*text) {
            print(stream, "%*s", padding, "");
            print_styled(stream, (Style)*shown, "%s", text);
            padding = 0;
        }
        padding += table->widths[column] - text_width(text) + 2;
        column = (column + 1) % table->columns;
        if (column == 0) {
            print(stream, "\n");
            padding = 0;
        }
    }
    g_string_free(table->cells, TRUE);
    g_free(table->widths);
    g_free(table->above);
    g_free(table);
}
