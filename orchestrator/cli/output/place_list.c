#include "cli/output/place_list.h"

#include "cli/options/request.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HELD_BYTES MIB(16)

/* Shared by a list's items. */
typedef struct {
    size_t held; /* bytes of text in memory */
    Fd file;
    bool has_failed; /* the file cannot be made or written, so the rest stays in memory */
    off_t end;
} Spool;

struct PlaceItem {
    Spool *spool;
    off_t offset; /* of its text in the file, or -1 if that follows `place` */
    guint size;
    char place[];
};

static void spool_clear(void *spool)
{
    fd_close(&((Spool *)spool)->file);
}

static void place_item_free(PlaceItem *item)
{
    g_rc_box_release_full(item->spool, spool_clear);
    g_free(item);
}

/* Returns the text's offset, or -1 if it is to stay in memory. */
static off_t spool_write(Spool *spool, const char *text, size_t size)
{
    if (spool->held + size > HELD_BYTES && !spool->has_failed) {
        if (spool->file < 0)
            spool->file = open(g_get_tmp_dir(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
        spool->has_failed = spool->file < 0 || !files_write_all(spool->file, text, size);
        spool->end += (off_t)size;
        if (!spool->has_failed)
            return spool->end - (off_t)size;
    }
    spool->held += size;
    return -1;
}

GPtrArray *place_list_new(void)
{
    return list_new(place_item_free);
}

void place_list_add(GPtrArray *items, const json_t *value)
{
    Spool *spool = items->len ? g_rc_box_acquire(((PlaceItem *)items->pdata[0])->spool)
                              : g_rc_box_dup(sizeof(Spool), &(Spool){.file = -1});
    g_autofree char *text = json_encode(value, JSON_COMPACT);
    g_autofree char *place =
        g_strconcat(json_text(value, "stack_domain_id"), "\t", json_text(value, "region"), NULL);
    size_t size = strlen(text);
    size_t place_size = strlen(place) + 1;
    off_t offset = spool_write(spool, text, size);
    PlaceItem *item = g_malloc(sizeof *item + place_size + (offset < 0 ? size + 1 : 0));
    *item = (PlaceItem){spool, offset, (guint)size};
    memcpy(item->place, place, place_size);
    if (offset < 0)
        memcpy(item->place + place_size, text, size + 1);
    g_ptr_array_add(items, item);
}

typedef struct {
    GPtrArray *items;
    bool (*keeps)(const json_t *item);
} Reading;

static void take_page(json_t *page, void *data)
{
    const Reading *reading = data;
    JSON_EACH (value, page)
        if (!reading->keeps || reading->keeps(value))
            place_list_add(reading->items, value);
}

static int compare_places(gconstpointer left, gconstpointer right)
{
    return strcmp((*(PlaceItem *const *)left)->place, (*(PlaceItem *const *)right)->place);
}

GPtrArray *place_list_read(Cli *cli, const char *path, json_t *query, const char *key,
                           bool (*keeps)(const json_t *item), GError **error)
{
    g_autoptr(GPtrArray) items = place_list_new();
    if (!request_add_place(cli, query, false, error) ||
        !cli_each_page(cli, path, query, key, take_page, &(Reading){items, keeps}, error))
        return NULL;
    g_ptr_array_sort(items, compare_places);
    return g_steal_pointer(&items);
}

json_t *place_item_json(const PlaceItem *item)
{
    if (item->offset < 0)
        return json_parse(item->place + strlen(item->place) + 1, item->size, JSON_ALLOW_NUL);
    g_autofree char *text = g_malloc0(item->size + 1);
    if (pread(item->spool->file, text, item->size, item->offset) != (ssize_t)item->size)
        g_error("cannot read a temporary file in %s", g_get_tmp_dir());
    return json_parse(text, item->size, JSON_ALLOW_NUL);
}

bool place_list_print_json(const Cli *cli, const char *key, const GPtrArray *items,
                           const json_t *rest)
{
    if (!cli->json)
        return false;
    (void)printf("{\n  \"%s\": [", key);
    FOR_EACH (const PlaceItem, item, items) {
        g_autoptr(json_t) value = place_item_json(item);
        g_autofree char *text = json_encode(value, JSON_INDENT(2));
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        g_autofree char *indented = g_strjoinv("\n    ", lines);
        (void)printf("%s\n    %s", item_index ? "," : "", indented);
    }
    g_autofree char *fields = json_object_size(rest) ? json_encode(rest, JSON_INDENT(2)) : NULL;
    (void)printf("%s]%s%s\n", items->len ? "\n  " : "", fields ? "," : "",
                 fields ? fields + 1 : "\n}");
    return true;
}
