/* The named entries of a template's sections, and the order in which they can be built. */
#pragma once

#include "tosca/term.h"

struct Entry {
    const YamlNode *key;
    const YamlNode *node;
    char *label; /* its name in Terraform */
    GPtrArray *needs;
    enum {
        ENTRY_NEW,
        ENTRY_OPEN,
        ENTRY_BUILT,
    } state;
    const Term *term; /* how to refer to an input, a mapping or a condition */
    const Term *data; /* a mapping's content, or an input's default */
    bool pinned;      /* an input that must keep its default */
    Element *element;
};

typedef void (*EntryBuilder)(Compiler *compiler, Entry *entry);

/* Reads the section at `key` of `root`. A repeated name is an error, unless `last_wins` is set. */
void tosca_section_read(Compiler *compiler, Section *section, const YamlNode *root, const char *key,
                        bool last_wins);
void tosca_section_clear(Section *section);

/* Builds a section whose entries cannot refer to each other. */
void tosca_section_build(Compiler *compiler, Section *section, EntryBuilder build);
/* Calls `build` twice for each entry: first as a scan, which must change nothing, and again after
   the entries that it needs are built. Reports cycles. */
void tosca_section_build_in_order(Compiler *compiler, Section *section, EntryBuilder build);

/* The entry that `name` names. NULL if it is unknown, in a cycle, or not yet built in a scan. */
const Entry *tosca_section_need(Compiler *compiler, const Section *section, const Term *name);

/* Converts `name` to a valid Terraform name for a variable, output or block, or returns NULL. */
char *tosca_label(const char *name);
