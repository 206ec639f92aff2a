#include "support/csv_table.h"

#include "support/bounds.h"
#include "support/list.h"

#include <csv.h>
#include <string.h>

static const char SEPARATORS[] = ",;\t|";

typedef struct {
    CsvTable *table;
    const char *const *key_titles;
    GPtrArray *cells;
    bool has_text;
    int line;
    int row_line;
} Reader;

static void row_free(CsvRow *row)
{
    g_ptr_array_unref(row->cells);
    g_free(row);
}

void csv_table_free(CsvTable *table)
{
    g_clear_pointer(&table->header, row_free);
    g_ptr_array_unref(table->rows);
    g_free(table);
}

char *csv_title(const char *cell)
{
    return g_strdelimit(g_ascii_strdown(cell, -1), " -", '_');
}

const char *csv_cell(const CsvRow *row, guint column)
{
    return column < row->cells->len ? row->cells->pdata[column] : "";
}

/* Cells pasted from web pages carry no-break spaces, so this trims more than ASCII. */
static char *trimmed(const char *start, const char *end)
{
    while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (end > start && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(start, (gsize)(end - start));
}

static void on_cell(void *data, size_t size, void *user)
{
    Reader *reader = user;
    char *cell = size ? trimmed(data, (char *)data + size) : g_strdup("");
    reader->has_text |= *cell != '\0';
    g_ptr_array_add(reader->cells, cell);
}

static bool is_header(const CsvRow *row, const char *const *key_titles, guint *key_column)
{
    for (const char *const *key = key_titles; *key; key++) {
        FOR_EACH (const char, cell, row->cells) {
            g_autofree char *title = csv_title(cell);
            *key_column = cell_index;
            if (g_str_equal(title, *key))
                return true;
        }
    }
    return false;
}

static void on_row(int terminator G_GNUC_UNUSED, void *user)
{
    Reader *reader = user;
    CsvTable *table = reader->table;
    CsvRow *row = g_new(CsvRow, 1);
    *row = (CsvRow){.line = reader->row_line, .cells = reader->cells};
    /* Excel's line that names the separator. */
    if (!reader->has_text || (row->line == 1 && g_str_has_prefix(csv_cell(row, 0), "sep="))) {
        row_free(row);
    } else if (!table->header && is_header(row, reader->key_titles, &table->key_column)) {
        table->header = row;
        g_ptr_array_set_size(table->rows, 0);
    } else {
        g_ptr_array_add(table->rows, row);
    }
    reader->cells = strings_new();
    reader->has_text = false;
    reader->row_line = reader->line + 1;
}

static CsvTable *parse_with(char separator, const char *text, const char *file,
                            const char *const *key_titles, GError **error)
{
    g_autoptr(CsvTable) table = g_new0(CsvTable, 1);
    table->rows = list_new(row_free);
    Reader reader = {table, key_titles, strings_new(), .row_line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, KIB(64));
    /* A line at a time, since libcsv does not count them. */
    for (const char *at = text; *at && table->rows->len <= MAX_ACCOUNTS;) {
        const char *end = strchrnul(at, '\n');
        size_t size = (size_t)(end - at) + (*end == '\n');
        reader.line++;
        csv_parse(&parser, at, size, on_cell, on_row, &reader);
        at += size;
    }
    /* Strict only now: a stray quote inside a cell is fine, but one left open swallows rows. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, &reader) == 0;
    csv_free(&parser);
    g_ptr_array_unref(reader.cells);
    if (table->rows->len > MAX_ACCOUNTS)
        return fail_null(error, ERR_INVALID, "%s has more than the limit of %d rows", file,
                         MAX_ACCOUNTS);
    if (!closed)
        return fail_null(error, ERR_INVALID,
                         "%s:%d: a quoted cell is never closed; add the closing \"", file,
                         reader.row_line);
    return g_steal_pointer(&table);
}

static size_t count_of(char wanted, const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

CsvTable *csv_table_parse(const char *text, const char *file, const char *const *key_titles,
                          GError **error)
{
    char commonest = ',';
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (!strchr(text, *separator))
            continue;
        g_autoptr(CsvTable) table = parse_with(*separator, text, file, key_titles, NULL);
        if (table && table->header)
            return g_steal_pointer(&table);
        if (count_of(*separator, text) > count_of(commonest, text))
            commonest = *separator;
    }
    return parse_with(commonest, text, file, key_titles, error);
}
