/* CSV as spreadsheets save it. */
#pragma once

#include "support/error.h"

typedef struct {
    int line;
    GPtrArray *cells; /* trimmed text */
} CsvRow;

typedef struct {
    CsvRow *header; /* NULL if no row has a key column */
    guint key_column;
    GPtrArray *rows;     /* the non-empty rows below the header, or all if there is no header */
    GStringChunk *texts; /* owns the text of the cells */
} CsvTable;

/* The header is the first row with a cell that equals one of `key_titles` (NULL-terminated, best
   first, as csv_title spells them), unless a better header follows before any data. Rows above it
   are a title and are dropped. The separator is whichever of comma, semicolon, tab and bar yields
   the header that best fits the rows, or else the commonest of them. */
CsvTable *csv_table_parse(const char *text, const char *file, const char *const *key_titles,
                          GError **error);
void csv_table_free(CsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvTable, csv_table_free)

/* A header cell in lower case, with '_' for spaces and hyphens. */
char *csv_title(const char *cell);
/* Returns "" if `column` is past the end of the row. */
const char *csv_cell(const CsvRow *row, guint column);
