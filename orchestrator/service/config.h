/* A home's config.yaml, with the environment's overrides. */
#pragma once

#include "workers/tofu/settings.h"

#define CONFIG_FILE "config.yaml"

typedef struct {
    char *org_file;
    char *management_id; /* for a CSV organization */
    int workers;
    TofuSettings tofu;
} Config;

/* Relative paths in the file are relative to `home`. */
Config *config_load(const char *home, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The text of a new config.yaml. It records the tofu and mirror that the environment names. */
char *config_initial_text(const char *org_file, const char *management_id);
