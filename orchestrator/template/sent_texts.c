#include "template/sent_texts.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "template/variables.h"

static const char *const TEXT_FIELDS[] = {"vars_body", "vars_uri_content", NULL};

/* An ignored value counts as a secret, since it may be one whose name was mistyped. */
static bool is_hidden(const char *name, const json_t *values, const Template *template)
{
    const json_t *entry = json_field(values, name);
    return !entry || variables_is_sensitive(name, entry, template);
}

/* Returns the names that a text assigns, as [{"name"}]. */
static json_t *entries_of(const char *text)
{
    json_t *entries = json_array();
    if (text)
        variables_read_file(text, "vars_body", entries, NULL);
    return entries;
}

static char *masked_text(const char *text, const json_t *values, const Template *template)
{
    g_autoptr(json_t) entries = entries_of(text);
    g_autoptr(json_t) own = json_object();
    bool hides = false;
    JSON_EACH (entry, entries) {
        const char *name = json_text(entry, "name");
        bool hidden = is_hidden(name, values, template);
        hides |= hidden;
        json_object_set_new(own, name,
                            hidden ? json_pack("{ss}", "value", "\"" TEXT_MASK "\"")
                                   : json_incref(json_field(values, name)));
    }
    return hides ? variables_to_tfvars(own) : g_strdup(text);
}

static json_t *masked_structure(const json_t *given, const json_t *values, const Template *template)
{
    json_t *shown = json_deep_copy(given);
    JSON_EACH (item, shown)
        if (!json_field(item, "encryption") &&
            is_hidden(json_text(item, "var_key"), values, template))
            json_put_text(item, "var_value", TEXT_MASK);
    return shown;
}

static json_t *view_without_texts(const json_t *values, const Template *template)
{
    g_autoptr(json_t) masked = json_object();
    JSON_EACH_FIELD (name, entry, values)
        json_object_set_new(masked, name,
                            is_hidden(name, values, template)
                                ? json_pack("{ss}", "value", "\"" TEXT_MASK "\"")
                                : json_incref(entry));
    g_autofree char *all = json_object_size(masked) ? variables_to_tfvars(masked) : NULL;
    json_t *shown = json_object();
    json_put_text(shown, "vars_body", all);
    return shown;
}

static bool is_sender(const json_t *texts, const char *reader)
{
    JSON_EACH (sender, json_field(texts, "senders"))
        if (g_strcmp0(json_string_value(sender), reader) == 0)
            return true;
    return false;
}

json_t *sent_texts_view(const json_t *texts, const json_t *values, const Template *template,
                        const char *reader)
{
    if (!texts)
        return view_without_texts(values, template);
    json_t *shown = json_object();
    for (const char *const *field = TEXT_FIELDS; *field; field++) {
        g_autofree char *masked = masked_text(json_text(texts, *field), values, template);
        json_put_text(shown, *field, masked);
    }
    json_t *structure = json_field(texts, "vars_structure");
    json_object_set_new(shown, "vars_structure", masked_structure(structure, values, template));
    /* The sender of a URI has not sent what the server fetched from it. */
    if (reader && is_sender(texts, reader)) {
        json_put_text(shown, "vars_body", json_text(texts, "vars_body"));
        json_object_set(shown, "vars_structure", structure);
    }
    return shown;
}

static json_t *undeclared_in(const json_t *texts, const json_t *values)
{
    g_autoptr(json_t) names = json_array();
    for (const char *const *field = TEXT_FIELDS; *field; field++) {
        g_autoptr(json_t) entries = entries_of(json_text(texts, *field));
        JSON_EACH (entry, entries)
            if (!json_field(values, json_text(entry, "name")))
                json_array_append(names, json_field(entry, "name"));
    }
    JSON_EACH (item, json_field(texts, "vars_structure"))
        if (!json_field(values, json_text(item, "var_key")))
            json_array_append(names, json_field(item, "var_key"));
    return json_array_size(names) ? g_steal_pointer(&names) : NULL;
}

static bool same_field(const json_t *a, const json_t *b, const char *field)
{
    const json_t *first = json_field(a, field);
    const json_t *second = json_field(b, field);
    return first == second || json_equal(first, second);
}

/* Whether the two hold the same of what a sender may read back. */
static bool same_words(const json_t *a, const json_t *b)
{
    return same_field(a, b, "vars_body") && same_field(a, b, "vars_structure");
}

static json_t *senders_of_both(const json_t *earlier, const json_t *sent)
{
    json_t *senders = json_array();
    json_array_extend(senders, json_field(earlier, "senders"));
    JSON_EACH (sender, json_field(sent, "senders"))
        if (!is_sender(earlier, json_string_value(sender)))
            json_array_append(senders, sender);
    while (json_array_size(senders) > MAX_VALUE_SENDERS)
        json_array_remove(senders, 0);
    return senders;
}

json_t *sent_texts_for_revision(const json_t *sent, const json_t *earlier, const json_t *values,
                                const Template *template)
{
    /* A new template may declare what the last one ignored. */
    if (!sent)
        return json_field(earlier, "undeclared") ? NULL : json_incref((json_t *)earlier);
    json_t *texts = json_copy((json_t *)sent);
    json_object_set_new(texts, "undeclared", undeclared_in(sent, values));
    g_autoptr(json_t) public = sent_texts_view(sent, values, template, NULL);
    /* With nothing to hide, another sender is no reason for another revision. */
    if (same_words(public, sent))
        json_object_del(texts, "senders");
    else if (same_words(earlier, sent))
        json_object_set_new(texts, "senders", senders_of_both(earlier, sent));
    return texts;
}

char *sent_texts_warning(const json_t *texts)
{
    g_autoptr(GPtrArray) names = json_to_strings(json_field(texts, "undeclared"));
    g_autofree char *all = strings_join(names, ", ");
    text_truncate(all, 400);
    return names->len ? g_strdup_printf("Warning: the template does not declare %s, so %s ignored.",
                                        all, names->len == 1 ? "its value is" : "their values are")
                      : NULL;
}
