/* Statements, for the store's own files. Values are always bound, never spliced. */
#pragma once

#include "store/store.h"
#include "support/list.h"

#include <sqlite3.h>

typedef struct {
    enum {
        ARG_END,
        ARG_INT,
        ARG_ID,
        ARG_TEXT,
        ARG_JSON,
        ARG_SEALED_TEXT,
        ARG_SEALED_JSON,
        ARG_SEALED_BYTES
    } kind;
    gint64 number;
    const void *data;
} Arg;

#define INT(value) ((Arg){ARG_INT, (value), NULL})
#define ID(value) ((Arg){ARG_ID, (value), NULL}) /* 0 binds NULL */
#define TEXT(value) ((Arg){ARG_TEXT, 0, (value)})
#define JSON(value) ((Arg){ARG_JSON, 0, (value)})
#define SEALED_TEXT(value) ((Arg){ARG_SEALED_TEXT, 0, (value)})
#define SEALED_JSON(value) ((Arg){ARG_SEALED_JSON, 0, (value)})
#define SEALED_BYTES(value) ((Arg){ARG_SEALED_BYTES, 0, (value)})
#define NO_ARGS ((Arg){ARG_END, 0, NULL})
#define ARGS(...) ((const Arg[]){__VA_ARGS__, NO_ARGS})
/* Ends a query with a page of `key`, newest first. It takes PAGE_ARGS. */
#define PAGED(page, sql, key)                                                                      \
    ((page).reversed ? sql " AND " key " > ? ORDER BY " key " LIMIT ?"                             \
                     : sql " AND " key " < ? ORDER BY " key " DESC LIMIT ?")
#define PAGE_ARGS(page)                                                                            \
    INT((page).after || (page).reversed ? (page).after : G_MAXINT64), INT((page).limit)
/* A condition for a ListFilter member, bound as parameter `number`. */
#define MATCHES(number, column)                                                                    \
    " AND (?" #number " IS NULL OR instr('|' || ?" #number " || '|', '|' || " column " || '|'))"

/* A condition for a JSON list of account ids, bound as parameter `number`. NULL matches any. */
#define AMONG(number, column)                                                                      \
    " AND (?" #number " IS NULL OR +" column " IN (SELECT value FROM json_each(?" #number ")))"

/* The current row. Each getter reads the next column; text and JSON are the caller's. */
typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int column;
    const void *context; /* the reader's own */
} Row;

gint64 row_int(Row *row);
char *row_text(Row *row);
json_t *row_json(Row *row);
/* The same text, not parsed for the caller. */
char *row_json_text(Row *row);
/* From -1 to MAX_WAVES. */
int row_wave(Row *row);
/* A value that cannot be read is damage, and reads as empty; see store/sqlite/damage.h. */
GBytes *row_sealed_bytes(Row *row);
char *row_sealed_text(Row *row);
json_t *row_sealed_json(Row *row);
int row_enum(Row *row, const char *const *names);
/* A damaged one may have been INOPERABLE, and reads as that. `damage` may be NULL. */
InstanceStatus row_instance_status(Row *row, char **damage);
/* For the column just read. */
void row_note_damage(const Row *row);

typedef void *(*RowReader)(Row *row);

/* Several statements, with no arguments. */
void sql_script(Store *store, const char *sql);
/* `sql` must be a literal: its address keys the cache of prepared statements. */
void sql_run(Store *store, const char *sql, const Arg *args);
Id sql_insert(Store *store, const char *sql, const Arg *args);
gint64 sql_int(Store *store, const char *sql, const Arg *args);
char *sql_sealed_text(Store *store, const char *sql, const Arg *args);
char *sql_text(Store *store, const char *sql, const Arg *args);
void *sql_one(Store *store, const char *sql, const Arg *args, RowReader read);
GPtrArray *sql_all(Store *store, const char *sql, const Arg *args, RowReader read,
                   GDestroyNotify free_item);
/* As sql_all, but a damaged row stops nothing. The message replaces the text at offset `mark` of
   its record. */
GPtrArray *sql_marked(Store *store, const char *sql, const Arg *args, RowReader read,
                      GDestroyNotify free_item, size_t mark);
/* As sql_marked, but holds one record at a time. `take` owns each, and must not run this query. */
void sql_each(Store *store, const char *sql, const Arg *args, RowReader read, size_t mark,
              void (*take)(void *record, void *data), void *data);
/* Any value that the query finds is damage. */
void sql_find_damage(Store *store, const char *sql, const Arg *args);
GPtrArray *sql_strings(Store *store, const char *sql, const Arg *args);

typedef struct Recent Recent;

struct StorePool {
    char *path;
    const Vault *vault;
    GMutex lock;
    GQueue idle;
};

struct Store {
    sqlite3 *db;
    const Vault *vault;
    GHashTable *statements;
    Recent *recent;
    GError *failure;
    bool tolerates_damage;
    char *damage;
    bool writing;
    sqlite3_stmt *lone_write; /* a write outside any transaction, which has a turn of its own */
    int pages_written;        /* in this transaction; see store_end_page */
    StorePool *pool;          /* that it returns to, if any */
    gint64 next_restart;      /* no sooner does it wait for readers again */
};

/* Waits for this process's other writers, without beginning a transaction. */
void store_take_turn(Store *store);
/* Does nothing if the turn has ended. */
void store_end_turn(Store *store);

/* Waits only briefly for readers. Returns whether it did all that `mode` asks. */
bool store_checkpoint(Store *store, int mode);

/* Keeps SQLite's last error as the connection's failure, unless it has one. */
void sql_note_failure(Store *store);
