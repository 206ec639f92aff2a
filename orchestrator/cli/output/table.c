#include "cli/output/table.h"

#include "support/text.h"

#include <string.h>

typedef struct {
    Style style;
    char *text;
    char *lines; /* printed below the row that this cell ends; may be NULL */
} Cell;

struct Table {
    guint columns;
    int *widths;
    GArray *cells;
};

Table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "\t", -1);
    Table *table = g_new(Table, 1);
    *table = (Table){g_strv_length(names), g_new0(int, g_strv_length(names)),
                     g_array_new(FALSE, FALSE, sizeof(Cell))};
    for (char **name = names; *name; name++)
        table_cell(table, BOLD, *name);
    return table;
}

void table_cell(Table *table, Style style, const char *text)
{
    g_autofree char *line = text ? g_strndup(text, strcspn(text, "\n")) : g_strdup("");
    Cell cell = {style, .text = text_printable(line)};
    int width = text_width(cell.text);
    int *widest = &table->widths[table->cells->len % table->columns];
    *widest = MAX(*widest, width);
    g_array_append_val(table->cells, cell);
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
    g_array_index(table->cells, Cell, table->cells->len - 1).lines = g_strdup(text);
}

void table_finish(Table *table, FILE *stream)
{
    int padding = 0;
    for (guint i = 0; i < table->cells->len; i++) {
        Cell cell = g_array_index(table->cells, Cell, i);
        /* Print padding only before a cell with text, so that no line ends in spaces. */
        if (*cell.text) {
            print(stream, "%*s", padding, "");
            print_styled(stream, cell.style, "%s", cell.text);
            padding = 0;
        }
        padding += table->widths[i % table->columns] - text_width(cell.text) + 2;
        if ((i + 1) % table->columns == 0) {
            print(stream, "\n");
            padding = 0;
        }
        if (cell.lines)
            print_indented(stream, 4, cell.lines);
        g_free(cell.lines);
        g_free(cell.text);
    }
    g_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}
