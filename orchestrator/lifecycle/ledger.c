#include "lifecycle/ledger.h"

char *damage_at(Place place, const char *damage)
{
    return g_strdup_printf("No job ran in account %s, region %s. %s", place.account_id,
                           place.region, damage);
}

void *cursor_next(Cursor *cursor)
{
    if (!cursor->page || (int)cursor->index == cursor->ledger->page_size) {
        cursor_clear(cursor);
        cursor->page = cursor->read(cursor->ledger, cursor->owner, cursor->after);
        cursor->index = 0;
    }
    if (cursor->index == cursor->page->len)
        return NULL;
    /* Every record starts with its id. */
    Id *record = cursor->page->pdata[cursor->index++];
    cursor->after = *record;
    return record;
}

void cursor_clear(Cursor *cursor)
{
    g_clear_pointer(&cursor->page, g_ptr_array_unref);
}
