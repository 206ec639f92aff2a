#include "cli/output/outline.h"

#include "cli/output/markdown.h"
#include "support/list.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINE_BYTES = 400,   /* of a line of a shortened entry */
    BRIEF_BYTES = 3000, /* of a shortened entry */
    DIGITS_BYTES = 10,  /* of a count */
};

/* How much of an entry the Markdown has. */
typedef enum {
    FORM_NONE,
    FORM_FIRST_LINE,
    FORM_BRIEF,
    FORM_WHOLE,
    FORM_COUNT,
} Form;

typedef struct {
    EntryPrinter printer;
    const char *label;
    json_t *item;
} Entry;

typedef struct {
    Rank rank;
    char *heading;
    GString *lead;
    GPtrArray *entries;
} Section;

struct Outline {
    char *title;
    char *whole;
    GPtrArray *sections;
};

/* An entry's Markdown in each form, and the form that there is room for. */
typedef struct {
    const Section *section;
    char *forms[FORM_COUNT];
    Form form;
} Fitted;

static void entry_free(gpointer entry)
{
    json_decref(((Entry *)entry)->item);
    g_free(entry);
}

static void section_free(gpointer data)
{
    Section *section = data;
    g_free(section->heading);
    g_string_free(section->lead, TRUE);
    g_ptr_array_unref(section->entries);
    g_free(section);
}

static void fitted_free(gpointer data)
{
    Fitted *fitted = data;
    for (Form form = FORM_NONE; form < FORM_COUNT; form++)
        g_free(fitted->forms[form]);
    g_free(fitted);
}

Outline *outline_new(const char *title, const char *whole)
{
    Outline outline = {g_strdup(title), g_strdup(whole), list_new(section_free)};
    return g_memdup2(&outline, sizeof outline);
}

void outline_free(Outline *outline)
{
    g_free(outline->title);
    g_free(outline->whole);
    g_ptr_array_unref(outline->sections);
    g_free(outline);
}

void outline_section(Outline *outline, Rank rank, const char *heading)
{
    Section section = {rank, g_strdup(heading), g_string_new(NULL), list_new(entry_free)};
    g_ptr_array_add(outline->sections, g_memdup2(&section, sizeof section));
}

static Section *last_section(const Outline *outline)
{
    return outline->sections->pdata[outline->sections->len - 1];
}

void outline_say(Outline *outline, const char *format, ...)
{
    GString *lead = last_section(outline)->lead;
    g_string_append(lead, lead->len ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(lead, format, arguments);
    va_end(arguments);
}

void outline_add(Outline *outline, EntryPrinter printer, const char *label, json_t *item)
{
    Entry entry = {printer, label, json_incref(item)};
    g_ptr_array_add(last_section(outline)->entries, g_memdup2(&entry, sizeof entry));
}

static void print_text(FILE *stream, const char *label G_GNUC_UNUSED, const json_t *item,
                       bool diff G_GNUC_UNUSED)
{
    print_indented(stream, 0, json_text(item, "text"));
}

void outline_add_text(Outline *outline, const char *text)
{
    g_autoptr(json_t) item = json_object();
    json_put_text(item, "text", text);
    outline_add(outline, print_text, NULL, item);
}

static bool is_empty(const Section *section)
{
    return section->lead->len == 0 && section->entries->len == 0;
}

void outline_print(const Outline *outline, FILE *stream, bool diff)
{
    print_styled(stream, BOLD, "%s\n", outline->title);
    FOR_EACH (const Section, section, outline->sections) {
        if (is_empty(section))
            continue;
        print_styled(stream, BOLD, "\n== %s\n", section->heading);
        print_indented(stream, 0, section->lead->str);
        FOR_EACH (const Entry, entry, section->entries) {
            print(stream, "%s", entry_index || section->lead->len ? "\n" : "");
            entry->printer(stream, entry->label, entry->item, diff);
        }
    }
}

static char *capture(const Entry *entry, bool diff)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = open_memstream(&text, &size);
    entry->printer(buffer, entry->label, entry->item, diff);
    (void)fclose(buffer);
    char *copy = g_strdup(text);
    free(text);
    return copy;
}

/* Keeps the first line, and further whole lines up to `limit` bytes. */
static char *fence_start_of(const char *text, size_t limit)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    int dropped = 0;
    while (*text) {
        size_t length = strcspn(text, "\n");
        g_autofree char *line = g_strndup(text, length);
        text_truncate(line, LINE_BYTES);
        if (!dropped && (kept->len == 0 || kept->len + strlen(line) < limit))
            g_string_append_printf(kept, "%s\n", line);
        else
            dropped++;
        text += length + (text[length] == '\n');
    }
    if (dropped && limit)
        g_string_append_printf(kept, "(and %d more line%s)\n", dropped, text_plural(dropped));
    return markdown_fenced(kept->str);
}

static GPtrArray *render_entries(const Outline *outline, bool diff)
{
    GPtrArray *all = list_new(fitted_free);
    FOR_EACH (const Section, section, outline->sections) {
        FOR_EACH (const Entry, entry, section->entries) {
            g_autofree char *plain = capture(entry, false);
            g_autofree char *whole = diff ? capture(entry, true) : g_strdup(plain);
            Fitted fitted = {section,
                             {g_strdup(""), fence_start_of(plain, 0),
                              fence_start_of(plain, BRIEF_BYTES), markdown_fenced(whole)},
                             FORM_WHOLE};
            g_ptr_array_add(all, g_memdup2(&fitted, sizeof fitted));
        }
    }
    return all;
}

/* Hands `room` out in order of importance. An entry that is too large for what is left keeps its
   shorter form, so one huge entry does not crowd out the others. */
static void share_room(const GPtrArray *all, size_t room)
{
    static const struct {
        Rank rank;
        Form form;
    } turns[] = {
        {RANK_VITAL, FORM_FIRST_LINE}, {RANK_VITAL, FORM_BRIEF},   {RANK_NOTABLE, FORM_FIRST_LINE},
        {RANK_NOTABLE, FORM_BRIEF},    {RANK_VITAL, FORM_WHOLE},   {RANK_ORDINARY, FORM_FIRST_LINE},
        {RANK_ORDINARY, FORM_BRIEF},   {RANK_NOTABLE, FORM_WHOLE}, {RANK_ORDINARY, FORM_WHOLE}};
    for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
        bool is_full = false;
        FOR_EACH (Fitted, fitted, all) {
            if (fitted->section->rank != turns[i].rank)
                continue;
            size_t available = room + strlen(fitted->forms[fitted->form]);
            size_t needed = strlen(fitted->forms[turns[i].form]);
            is_full |= needed > available && fitted->form == FORM_NONE;
            if (needed > available)
                continue;
            room = available - needed;
            fitted->form = turns[i].form;
        }
        /* Nothing less important may show while this rank has an entry with no line at all. */
        if (is_full)
            return;
    }
}

static void append_section(GString *text, const Outline *outline, const Section *section,
                           const GPtrArray *all)
{
    g_string_append_printf(text, "\n### %s\n", section->heading);
    if (section->lead->len)
        g_string_append_printf(text, "\n%s\n", section->lead->str);
    int left_out = 0;
    int shortened = 0;
    FOR_EACH (const Fitted, fitted, all) {
        if (fitted->section != section)
            continue;
        g_string_append(text, fitted->forms[fitted->form]);
        left_out += fitted->form == FORM_NONE;
        shortened += fitted->form != FORM_NONE &&
                     !g_str_equal(fitted->forms[fitted->form], fitted->forms[FORM_WHOLE]);
    }
    if (left_out + shortened)
        g_string_append_printf(text, "\n**Cut to fit:** %d left out and %d shortened, of %u. %s\n",
                               left_out, shortened, section->entries->len, outline->whole);
}

static GString *assemble(const Outline *outline, const GPtrArray *all)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "## %s\n", outline->title);
    FOR_EACH (const Section, section, outline->sections)
        if (!is_empty(section))
            append_section(text, outline, section, all);
    return text;
}

char *outline_markdown(const Outline *outline, bool diff, size_t limit)
{
    g_autoptr(GPtrArray) all = render_entries(outline, diff);
    GString *whole = assemble(outline, all);
    if (whole->len <= limit)
        return g_string_free(whole, FALSE);
    g_string_free(whole, TRUE);
    FOR_EACH (Fitted, fitted, all)
        fitted->form = FORM_NONE;
    /* This has every note on cuts already. Only the digits in them can grow. */
    g_autoptr(GString) bare = assemble(outline, all);
    size_t fixed = bare->len + outline->sections->len * (size_t)DIGITS_BYTES;
    share_room(all, limit - MIN(limit, fixed));
    return g_string_free(assemble(outline, all), FALSE);
}
