#include "tosca/section.h"

#include "support/bounds.h"
#include "tosca/blocks.h"
#include "tosca/operations.h"

#include <string.h>

#define LABEL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

typedef struct {
    Entry *entry;
    const YamlNode *origin;
} Need;

char *tosca_label(const char *name)
{
    static const char *const reserved[] = {"count",   "depends_on", "for_each", "lifecycle",
                                           "locals",  "source",     "provider", "providers",
                                           "version", NULL};
    size_t length = strlen(name);
    if (length == 0 || length > MAX_TOSCA_NAME || strspn(name, LABEL_CHARACTERS ".") < length)
        return NULL;
    char *label = g_strconcat(g_ascii_isdigit(*name) || *name == '-' ? "_" : "", name,
                              g_strv_contains(reserved, name) ? "_" : "", NULL);
    return g_strdelimit(label, ".", '_');
}

static void entry_free(Entry *entry)
{
    g_free(entry->label);
    g_ptr_array_unref(entry->needs);
    g_clear_pointer(&entry->element, tosca_element_free);
    g_free(entry);
}

static void add_entry(Compiler *compiler, Section *section, const YamlNode *key,
                      const YamlNode *node)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){key, node, tosca_label(key->text), list_new(g_free), .term = &TERM_BROKEN};
    if (!entry->label) {
        tosca_error(compiler, key,
                    "the name of the %s '%s' must be 1 to %d letters, digits, '-', '_' or '.'",
                    section->noun, key->text, MAX_TOSCA_NAME);
        entry->label = g_strdup_printf("_%u", section->entries->len);
    }
    g_ptr_array_add(section->entries, entry);
    g_hash_table_insert(section->by_name, (char *)key->text, entry);
}

void tosca_section_read(Compiler *compiler, Section *section, const YamlNode *root, const char *key,
                        bool last_wins)
{
    section->entries = list_new(entry_free);
    section->by_name = index_new();
    const YamlNode *map = yaml_get(root, key);
    if (map && map->kind != YAML_MAP)
        tosca_error(compiler, map, "'%s' must be a map, with a name for each %s", key,
                    section->noun);
    YAML_EACH_FIELD (name, node, map) {
        Entry *twin = g_hash_table_lookup(section->by_name, name->text);
        if (twin && last_wins) {
            tosca_warn(compiler, name, "this %s replaces the '%s' of line %d", section->noun,
                       name->text, twin->key->line);
            twin->key = name;
            twin->node = node;
        } else if (twin) {
            tosca_error(compiler, name, "the %s '%s' is already on line %d; rename one",
                        section->noun, name->text, twin->key->line);
        } else if (section->entries->len < MAX_TOSCA_ENTRIES) {
            add_entry(compiler, section, name, node);
        } else {
            tosca_error(compiler, name, "'%s' has more than the limit of %d entries", key,
                        MAX_TOSCA_ENTRIES);
            /* Give up, or references to the remaining entries would be reported as broken. */
            compiler->room = -1;
            return;
        }
    }
}

void tosca_section_clear(Section *section)
{
    g_clear_pointer(&section->by_name, g_hash_table_unref);
    g_clear_pointer(&section->entries, g_ptr_array_unref);
}

static void finish(Compiler *compiler, Entry *entry, EntryBuilder build)
{
    if (!tosca_gave_up(compiler))
        build(compiler, entry);
    entry->state = ENTRY_BUILT;
}

void tosca_section_build(Compiler *compiler, Section *section, EntryBuilder build)
{
    FOR_EACH (Entry, entry, section->entries)
        finish(compiler, entry, build);
}

static void report_cycle(Compiler *compiler, const GPtrArray *path, const Need *need)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const Entry, entry, path)
        if (names->len || entry == need->entry)
            g_string_append_printf(names, "%s -> ", entry->key->text);
    tosca_error(compiler, need->origin, "this closes a cycle; remove one of its links: %s%s",
                names->str, need->entry->key->text);
}

static void visit(Compiler *compiler, Entry *entry, GPtrArray *path, EntryBuilder build)
{
    if (entry->state != ENTRY_NEW)
        return;
    entry->state = ENTRY_OPEN;
    g_ptr_array_add(path, entry);
    FOR_EACH (const Need, need, entry->needs) {
        if (need->entry->state == ENTRY_OPEN && !tosca_gave_up(compiler))
            report_cycle(compiler, path, need);
        visit(compiler, need->entry, path, build);
    }
    g_ptr_array_remove_index(path, path->len - 1);
    finish(compiler, entry, build);
}

void tosca_section_build_in_order(Compiler *compiler, Section *section, EntryBuilder build)
{
    gint64 room = compiler->room;
    guint kept = compiler->terms->len;
    FOR_EACH (Entry, entry, section->entries) {
        compiler->scanned = entry;
        if (!tosca_gave_up(compiler))
            build(compiler, entry);
        g_ptr_array_set_size(compiler->terms, (int)kept);
    }
    compiler->scanned = NULL;
    if (!tosca_gave_up(compiler))
        compiler->room = room;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    FOR_EACH (Entry, entry, section->entries)
        visit(compiler, entry, path, build);
}

static void note_need(Entry *scanned, Entry *entry, const YamlNode *origin)
{
    FOR_EACH (const Need, need, scanned->needs)
        if (need->entry == entry)
            return;
    g_ptr_array_add(scanned->needs, g_memdup2(&(Need){entry, origin}, sizeof(Need)));
}

const Entry *tosca_section_need(Compiler *compiler, const Section *section, const Term *name)
{
    g_autofree char *what = g_strconcat("the name of the ", section->noun, NULL);
    const char *text = term_as_name(compiler, name, what);
    Entry *entry = text ? g_hash_table_lookup(section->by_name, text) : NULL;
    if (entry && entry->state == ENTRY_BUILT)
        return entry;
    if (entry && compiler->scanned)
        note_need(compiler->scanned, entry, name->origin);
    if (text && !entry) {
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        FOR_EACH (const Entry, each, section->entries)
            g_ptr_array_add(known, (char *)each->key->text);
        tosca_unknown(compiler, name->origin, section->noun, text, known);
    }
    return NULL;
}
