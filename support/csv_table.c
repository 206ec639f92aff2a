#include "support/csv_table.h"

#include "support/bounds.h"
#include "support/list.h"

#include <csv.h>
#include <string.h>

static const char SEPARATORS[] = ",;\t|";

/* How far below a title the header may be. */
enum {
    MAX_TITLE_ROWS = 10
};

typedef struct {
    CsvTable *table;
    const char *const *key_titles;
    GPtrArray *cells;
    int key_rank; /* the place of the header's key among key_titles */
    bool has_text;
    bool too_many_cells;
    int cell_count;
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
    g_string_chunk_free(table->texts);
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
static char *trimmed(GStringChunk *texts, const char *start, const char *end)
{
    while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (end > start && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_string_chunk_insert_len(texts, start, end - start);
}

static void on_cell(void *data, size_t size, void *user)
{
    Reader *reader = user;
    reader->too_many_cells |=
        ++reader->cell_count > MAX_CSV_CELLS || reader->cells->len == MAX_CSV_COLUMNS;
    if (reader->too_many_cells)
        return;
    char *cell = size ? trimmed(reader->table->texts, data, (char *)data + size) : "";
    reader->has_text |= *cell != '\0';
    g_ptr_array_add(reader->cells, cell);
}

/* Whether csv_title(cell) would equal `title`. */
static bool has_title(const char *cell, const char *title)
{
    while (*cell && (*cell == ' ' || *cell == '-' ? '_' : g_ascii_tolower(*cell)) == *title)
        cell++, title++;
    return !*cell && !*title;
}

/* Returns the rank of the row's best key title, or -1 if it has none. */
static int find_key(const CsvRow *row, const char *const *key_titles, guint *key_column)
{
    for (int rank = 0; key_titles[rank]; rank++) {
        FOR_EACH (const char, cell, row->cells) {
            *key_column = cell_index;
            if (has_title(cell, key_titles[rank]))
                return rank;
        }
    }
    return -1;
}

/* Counts the cells that could be a column's title. */
static guint count_titles(const CsvRow *row)
{
    guint count = 0;
    FOR_EACH (const char, cell, row->cells)
        count += *cell && !g_ascii_isdigit(*cell);
    return count;
}

/* A title such as "Accounts" looks like a header until the real one follows. A row of data may hold
   a key's title too, so `row` must be the better header, with no data above it. */
static bool replaces_header(const Reader *reader, const CsvRow *row, int rank, guint column)
{
    const CsvTable *table = reader->table;
    FOR_EACH (const CsvRow, above, table->rows) {
        guint filled = 0;
        FOR_EACH (const char, cell, above->cells)
            filled += *cell != '\0';
        if (filled >= count_titles(row) && !strchr(csv_cell(above, table->key_column), ' '))
            return false;
    }
    guint titles = count_titles(table->header);
    bool is_wider = count_titles(row) > titles;
    return column == table->key_column ? is_wider || rank < reader->key_rank
                                       : is_wider && (titles == 1 || rank <= reader->key_rank);
}

/* Takes the row if it is the header, and drops what came before. */
static bool take_header(Reader *reader, CsvRow *row)
{
    CsvTable *table = reader->table;
    if (table->header && table->rows->len >= MAX_TITLE_ROWS)
        return false;
    guint column = 0;
    int rank = find_key(row, reader->key_titles, &column);
    if (rank < 0 || (table->header && !replaces_header(reader, row, rank, column)))
        return false;
    g_clear_pointer(&table->header, row_free);
    g_ptr_array_set_size(table->rows, 0);
    table->header = row;
    table->key_column = column;
    reader->key_rank = rank;
    return true;
}

static void on_row(int terminator G_GNUC_UNUSED, void *user)
{
    Reader *reader = user;
    CsvTable *table = reader->table;
    if (reader->cells->len == 0) {
        reader->row_line = reader->line + 1;
        return;
    }
    CsvRow *row = g_new(CsvRow, 1);
    *row = (CsvRow){.line = reader->row_line, .cells = reader->cells};
    /* Drops blank rows, and the "sep=" line with which Excel names the separator. */
    if (!reader->has_text || (row->line == 1 && g_str_has_prefix(csv_cell(row, 0), "sep="))) {
        row_free(row);
    } else if (!take_header(reader, row)) {
        g_ptr_array_add(table->rows, row);
    }
    reader->cells = g_ptr_array_new();
    reader->has_text = false;
    reader->row_line = reader->line + 1;
}

static CsvTable *parse_with(char separator, const char *text, const char *file,
                            const char *const *key_titles, GError **error)
{
    g_autoptr(CsvTable) table = g_new0(CsvTable, 1);
    table->rows = list_new(row_free);
    table->texts = g_string_chunk_new(KIB(16));
    Reader reader = {table, key_titles, g_ptr_array_new(), .row_line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, KIB(64));
    /* The parser gets one line at a time, since libcsv does not count lines. */
    for (const char *at = text;
         *at && table->rows->len <= MAX_ACCOUNTS && !reader.too_many_cells;) {
        const char *end = strchrnul(at, '\n');
        size_t size = (size_t)(end - at) + (*end == '\n');
        reader.line++;
        csv_parse(&parser, at, size, on_cell, on_row, &reader);
        at += size;
    }
    /* Only the end is strict: a stray quote in a cell is fine, but an open one swallows rows. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, &reader) == 0;
    csv_free(&parser);
    g_ptr_array_unref(reader.cells);
    if (table->rows->len > MAX_ACCOUNTS)
        return fail_null(error, ERR_INVALID, "%s has more than the limit of %d rows", file,
                         MAX_ACCOUNTS);
    if (reader.too_many_cells)
        return fail_null(error, ERR_INVALID, "%s has more than the limit of %d columns or %d cells",
                         file, MAX_CSV_COLUMNS, MAX_CSV_CELLS);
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

/* Counts the cells of the rows that the separator splits, into no more columns than the header. */
static size_t count_fitting_cells(const CsvTable *table)
{
    guint width = table->header->cells->len;
    size_t count = width;
    FOR_EACH (const CsvRow, row, table->rows)
        count += row->cells->len > 1 && row->cells->len <= width ? row->cells->len : 0;
    return count;
}

static bool fits_better(const CsvTable *table, const CsvTable *other)
{
    size_t own = count_fitting_cells(table);
    size_t others = count_fitting_cells(other);
    return own > others || (own == others && table->header->line > other->header->line);
}

CsvTable *csv_table_parse(const char *text, const char *file, const char *const *key_titles,
                          GError **error)
{
    char commonest = ',';
    CsvTable *best = NULL;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (!strchr(text, *separator))
            continue;
        g_autoptr(CsvTable) table = parse_with(*separator, text, file, key_titles, NULL);
        if (table && table->header && (!best || fits_better(table, best))) {
            g_clear_pointer(&best, csv_table_free);
            best = g_steal_pointer(&table);
        }
        if (count_of(*separator, text) > count_of(commonest, text))
            commonest = *separator;
    }
    return best ? best : parse_with(commonest, text, file, key_titles, error);
}
