#include "cli/output/place_list.h"

#include "cli/options/request.h"
#include "support/list.h"

#include <string.h>

struct PlaceItem {
    char *place;
    char *text;
};

static void place_item_free(PlaceItem *item)
{
    g_free(item->place);
    g_free(item->text);
    g_free(item);
}

typedef struct {
    GPtrArray *items;
    bool (*keeps)(const json_t *item);
} Reading;

static void take_page(json_t *page, void *data)
{
    const Reading *reading = data;
    JSON_EACH (value, page) {
        if (reading->keeps && !reading->keeps(value))
            continue;
        g_autofree char *roomy = json_encode(value, JSON_COMPACT);
        PlaceItem item = {g_strconcat(json_text(value, "stack_domain_id"), "\t",
                                      json_text(value, "region"), NULL),
                          g_strdup(roomy)};
        g_ptr_array_add(reading->items, g_memdup2(&item, sizeof item));
    }
}

static int compare_places(gconstpointer left, gconstpointer right)
{
    return strcmp((*(PlaceItem *const *)left)->place, (*(PlaceItem *const *)right)->place);
}

GPtrArray *place_list_read(Cli *cli, const char *path, json_t *query, const char *key,
                           bool (*keeps)(const json_t *item), GError **error)
{
    g_autoptr(GPtrArray) items = list_new(place_item_free);
    if (!request_add_place(cli, query, false, error) ||
        !cli_each_page(cli, path, query, key, take_page, &(Reading){items, keeps}, error))
        return NULL;
    g_ptr_array_sort(items, compare_places);
    return g_steal_pointer(&items);
}

json_t *place_item_json(const PlaceItem *item)
{
    return json_parse(item->text, strlen(item->text), JSON_ALLOW_NUL);
}

bool place_list_print_json(const Cli *cli, const char *key, const GPtrArray *items)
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
    (void)printf("%s]\n}\n", items->len ? "\n  " : "");
    return true;
}
