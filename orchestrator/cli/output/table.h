/* Columns as wide as their widest cell. Cells are added left to right, row by row. */
#pragma once

#include "cli/output/print.h"

/* The headings of the three cells that table_place adds. */
#define PLACE_HEADINGS "ACCOUNT\tNAME\tREGION"

typedef struct Table Table;

/* The headings are separated by tabs. */
Table *table_new(const char *headings);
/* Adds a cell with the first line of `text`, which may be NULL. */
void table_cell(Table *table, Style style, const char *text);
void table_number(Table *table, gint64 number);
void table_time(Table *table, const char *time);
/* Adds the account, name and region cells from the view of an instance or task. */
void table_place(Table *table, const json_t *object);
/* Adds indented lines below the row that has just been completed. */
void table_lines(Table *table, const char *text);
/* Prints and frees the table. */
void table_finish(Table *table, FILE *stream);
