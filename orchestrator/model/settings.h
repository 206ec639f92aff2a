/* The table of a set's simple settings. A row gives a setting its option, its key in a manifest,
   its storage, and its place in the JSON view, in 'set show' and in a manifest's diff. A request is
   validated by the setting's property in schema/openapi.json.

   Waves, auto-deploy and preferences are structured, and have parsers of their own. */
#pragma once

#include "model/records.h"

typedef enum {
    SETTING_TEXT,
    SETTING_CHOICE,
    SETTING_SWITCH,
    SETTING_NUMBER,
    SETTING_DURATION, /* the API and the store hold seconds */
    SETTING_TEXTS,    /* a list; its option repeats, and "none" empties it */
} SettingType;

typedef enum {
    STORED_IN_POLICY, /* holds only non-default values; use this for all new settings */
    STORED_IN_AGENCIES,
    STORED_IN_COLUMN,
} SettingStorage;

typedef struct {
    const char *name; /* the manifest's key; with dashes, the option */
    SettingType type;
    const char *field;  /* in the API, and in the stored JSON */
    const char *parent; /* the object that holds the field in the API, if there is one */

    const char *const *choices; /* ends with NULL; the first is the default */
    const char *default_text;
    int default_number; /* also the default of a switch or a duration */
    int minimum;        /* of a number */

    /* A row without help uses the option of its name in cli/options/flags.c, if there is one. */
    const char *help;
    const char *help_off;    /* the help for a switch's --no-NAME */
    const char *placeholder; /* stands for the option's value in the help */
    const char *label;       /* 'set show' prints a line for each row that has one */
    bool not_in_manifest;

    SettingStorage storage;
    size_t column; /* the offset of the column's member in StackSet */
} Setting;

/* In the order of --help. The last row has no name. */
extern const Setting SET_SETTINGS[];

/* NOLINTBEGIN(bugprone-macro-parentheses): setting is a name, not an expression */
#define FOR_EACH_SETTING(setting)                                                                  \
    for (const Setting *setting = SET_SETTINGS; setting->name; setting++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Aborts if there is no such setting. */
const Setting *setting_named(const char *name);

/* These read a setting from a set's policy, and fall back to its default. */
const char *setting_text(const json_t *policy, const char *name);
int setting_number(const json_t *policy, const char *name); /* or a duration's seconds */
bool setting_is_on(const json_t *policy, const char *name);
const char *setting_home_region(const json_t *policy); /* NULL for "none" */

/* The setting's value in a request or a view, or NULL. */
json_t *setting_in(const Setting *setting, const json_t *document);
/* The object in `document` that takes the setting's field. It is added if it is missing. */
json_t *setting_parent(const Setting *setting, json_t *document);
/* Formats the setting's value in `view`, or else its default. Returns NULL if there is neither, or
 * for 0. */
char *setting_display(const Setting *setting, const json_t *view);

/* Gives every setting its default, and empties the policy and the agencies. */
void settings_reset(StackSet *set);
/* Changes the settings that a validated request holds. */
void settings_apply(StackSet *set, const json_t *request);
void settings_add_to_view(const StackSet *set, json_t *view);
/* All settings in one flat object, by the names that a manifest's diff shows. */
json_t *settings_for_diff(const StackSet *set);
/* The same, with the default of each setting that has one and is not set. */
json_t *settings_with_defaults(const StackSet *set);
