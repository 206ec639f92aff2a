#include "accounts/org_file.h"

#include "accounts/account_list.h"
#include "support/bounds.h"
#include "support/csv_table.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

#define ROOT_ID "r-root"

typedef enum {
    COLUMN_NAME,
    COLUMN_OU,
    COLUMN_STATUS,
    COLUMN_DELEGATED_ADMIN,
    COLUMN_COUNT,
} Column;

static const char *const TITLES[COLUMN_COUNT][3] = {
    {"name", "account_name"}, {"ou", "ou_path"}, {"status", "account_status"}, {"delegated_admin"}};

typedef struct {
    Org *org;
    const CsvTable *table;
    guint positions[COLUMN_COUNT]; /* G_MAXUINT for a column that the file lacks */
    GHashTable *spellings;         /* case-folded OU path -> its first spelling */
    size_t repeated;               /* bytes of column titles copied into accounts so far */
} Sheet;

#define fail_on(sheet, row, error, format, ...)                                                    \
    fail(error, ERR_INVALID, "%s:%d: " format, (sheet)->org->source, (row)->line, __VA_ARGS__)

/* Returns what follows `prefix` in a column's title, or NULL. */
static const char *after_prefix(const char *cell, const char *prefix)
{
    if (g_ascii_strncasecmp(cell, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *key = cell + strlen(prefix);
    key += strspn(key, " ");
    return *key ? key : NULL;
}

static const char *tag_key(const char *cell)
{
    return after_prefix(cell, "tag:");
}

static const char *agency_name(const char *cell)
{
    return after_prefix(cell, "agency:");
}

/* Limits the bytes copied from column titles, since each tag and agency id repeats its title. */
static bool count_repeat(Sheet *sheet, const CsvRow *row, const char *name, GError **error)
{
    sheet->repeated += strlen(name);
    return sheet->repeated <= MAX_REPEATED_BYTES ||
           fail_on(
               sheet, row, error,
               "with the names of tags and agencies written out, it passes the limit of %zu MiB",
               MAX_REPEATED_BYTES / MIB(1));
}

static bool add_agency(Sheet *sheet, const CsvRow *row, Account *account, const char *title,
                       const char *cell, GError **error)
{
    static const char separators[] = " ,;";
    for (const char *at = cell; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
        g_autofree char *id = g_strndup(at, strcspn(at, separators));
        if (!count_repeat(sheet, row, title, error) ||
            !org_grant_agency(sheet->org, account, agency_name(title), id, error))
            return false;
    }
    return true;
}

static Column column_titled(const char *title)
{
    Column column = 0;
    while (column < COLUMN_COUNT && !g_strv_contains(TITLES[column], title))
        column++;
    return column;
}

/* Ignoring a mistyped "status" would deploy to suspended accounts, so only a column that is
   plainly something else is ignored. */
static bool ignore_column(const Sheet *sheet, const char *cell, const char *title, GError **error)
{
    g_autoptr(GPtrArray) missing = strings_new();
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (sheet->positions[column] == G_MAXUINT)
            strings_add(missing, TITLES[column][0]);
    g_autofree char *hint = text_suggest(title, missing);
    if (*hint || g_regex_match_simple(
                     "^(state|suspended|active|parent.*|(org.*_)?units?|ou_.*|tags?([_=.].*)?)$",
                     title, 0, 0))
        return fail_on(sheet, sheet->table->header, error,
                       "unknown column '%s'; the columns are id, name, ou, status, delegated_admin "
                       "and tag:KEY.%s",
                       cell, hint);
    strings_add(sheet->org->ignored, cell);
    return true;
}

static bool read_header(Sheet *sheet, GError **error)
{
    const CsvRow *header = sheet->table->header;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (Column column = 0; column < COLUMN_COUNT; column++)
        sheet->positions[column] = G_MAXUINT;
    FOR_EACH (char, cell, header->cells) {
        if (strlen(cell) > (size_t)2 * MAX_LABEL_BYTES)
            return fail_on(sheet, header, error,
                           "the title of column %u is longer than the limit of %d bytes",
                           cell_index + 1, 2 * MAX_LABEL_BYTES);
        if (cell_index == sheet->table->key_column || !*cell || tag_key(cell) || agency_name(cell))
            continue;
        g_autofree char *title = csv_title(cell);
        Column column = column_titled(title);
        if (column == COLUMN_COUNT)
            g_ptr_array_add(others, cell);
        else if (sheet->positions[column] != G_MAXUINT)
            return fail_on(sheet, header, error, "the column '%s' occurs twice; keep one", cell);
        else
            sheet->positions[column] = cell_index;
    }
    FOR_EACH (const char, cell, others) {
        g_autofree char *title = csv_title(cell);
        if (!ignore_column(sheet, cell, title, error))
            return false;
    }
    return true;
}

/* Returns the OU names in a row's path, from the top down. */
static GPtrArray *read_path(const Sheet *sheet, const CsvRow *row, GError **error)
{
    g_autoptr(GPtrArray) names = strings_new();
    const char *at = csv_cell(row, sheet->positions[COLUMN_OU]);
    for (; *(at += strspn(at, "/")); at += strcspn(at, "/")) {
        g_autofree char *name = g_strstrip(g_strndup(at, strcspn(at, "/")));
        if (strlen(name) > MAX_LABEL_BYTES || (*name && names->len == MAX_UNIT_DEPTH)) {
            (void)fail_on(sheet, row, error,
                          "the OU is deeper than the limit of %d levels, or a name in it is longer "
                          "than the limit of %d bytes",
                          MAX_UNIT_DEPTH, MAX_LABEL_BYTES);
            return NULL;
        }
        if (*name)
            g_ptr_array_add(names, g_utf8_normalize(name, -1, G_NORMALIZE_NFC));
    }
    return g_steal_pointer(&names);
}

/* Adds the OUs along a row's path and returns the last one's id. An id derives from the path, so
   that it does not change when rows move. */
static char *add_units(Sheet *sheet, const CsvRow *row, GError **error)
{
    g_autoptr(GPtrArray) names = read_path(sheet, row, error);
    if (!names)
        return NULL;
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree char *parent_id = g_strdup(ROOT_ID);
    FOR_EACH (const char, name, names) {
        g_string_append_printf(path, "/%s", name);
        g_autofree char *folded = g_utf8_casefold(path->str, -1);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folded, -1);
        g_autofree char *id = g_strdup_printf("ou-%.12s", digest);
        const char *spelling = g_hash_table_lookup(sheet->spellings, folded);
        if (spelling && !g_str_equal(spelling, path->str)) {
            (void)fail_on(sheet, row, error,
                          "the OU '%s' is spelled '%s' on an earlier line; use one spelling",
                          path->str, spelling);
            return NULL;
        }
        if (!spelling && !org_add_unit(sheet->org, id, name, parent_id, row->line, error))
            return NULL;
        g_hash_table_replace(sheet->spellings, g_steal_pointer(&folded), g_strdup(path->str));
        string_replace(&parent_id, id);
    }
    return g_steal_pointer(&parent_id);
}

static bool add_row(Sheet *sheet, const CsvRow *row, GError **error)
{
    const CsvRow *header = sheet->table->header;
    g_autofree char *parent_id = add_units(sheet, row, error);
    if (!parent_id)
        return false;
    Account *account =
        org_add_account(sheet->org, csv_cell(row, sheet->table->key_column),
                        csv_cell(row, sheet->positions[COLUMN_NAME]), parent_id,
                        csv_cell(row, sheet->positions[COLUMN_STATUS]), row->line, error);
    if (!account)
        return false;
    const char *delegated = csv_cell(row, sheet->positions[COLUMN_DELEGATED_ADMIN]);
    if (*delegated && !text_parse_bool(delegated, &account->delegated_admin))
        return fail_on(sheet, row, error, "delegated_admin must be yes, no or empty, not '%s'",
                       delegated);
    FOR_EACH (const char, cell, row->cells) {
        const char *title = csv_cell(header, cell_index);
        if (*cell && !*title)
            return fail_on(sheet, row, error,
                           "'%s' is in column %u, which has no title; remove the column, or quote "
                           "a cell that holds the separator",
                           cell, cell_index + 1);
        if (*cell && agency_name(title) && !add_agency(sheet, row, account, title, cell, error))
            return false;
        if (*cell && tag_key(title) &&
            (!count_repeat(sheet, row, tag_key(title), error) ||
             !org_add_tag(sheet->org, account, tag_key(title), cell, error)))
            return false;
    }
    /* A title or total line has one cell, and would otherwise become an account in the root. */
    return row->cells->len > sheet->positions[COLUMN_OU] ||
           sheet->positions[COLUMN_OU] == G_MAXUINT ||
           fail_on(sheet, row, error,
                   "the row for '%s' ends before its ou column; write / for the root", account->id);
}

Org *org_from_csv(const char *text, const char *source, const char *management_id, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_parse(text, source, ACCOUNT_ID_TITLES, error);
    if (!table)
        return NULL;
    if (!table->header)
        return fail_null(error, ERR_INVALID,
                         "%s:1: no row has an 'id' column; start with a header such as id,name,ou",
                         source);
    if (!management_id)
        return fail_null(error, ERR_INVALID,
                         "%s: a CSV file does not name the management account; give "
                         "--management-account to init, or set directory.management_account",
                         source);
    g_autoptr(Org) org = org_new(source, ROOT_ID);
    org->management_id = g_strdup(management_id);
    g_autoptr(GHashTable) spellings =
        g_hash_table_new_full(string_hash, g_str_equal, g_free, g_free);
    Sheet sheet = {.org = org, .table = table, .spellings = spellings};
    if (!read_header(&sheet, error))
        return NULL;
    FOR_EACH (const CsvRow, row, table->rows)
        if (!add_row(&sheet, row, error))
            return NULL;
    return org_link(org, error) ? g_steal_pointer(&org) : NULL;
}
