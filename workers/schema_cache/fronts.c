#include "workers/schema_cache/fronts.h"

#include "support/files.h"
#include "support/list.h"
#include "workers/providers/overrides.h"
#include "workers/schema_cache/layout.h"

#include <stdio.h>
#include <unistd.h>

static bool add_link(const char *directory, const char *name, const char *target)
{
    g_autofree char *path = path_join(directory, name);
    return symlink(target, path) == 0;
}

/* Returns the directory, as the job sees it, that takes the place of `package`, or NULL. */
static char *write_front(const SchemaCache *cache, const char *front, const char *address,
                         const char *package, const FrontsPlace *place, GPtrArray *readable)
{
    g_autofree char *program = overrides_executable(address, package);
    g_autofree char *entry = program ? schema_cache_entry(cache, package, program, NULL) : NULL;
    if (!entry)
        return NULL;
    strings_add(readable, entry);
    g_autofree char *number = g_strdup_printf("%u", readable->len);
    g_autofree char *directory = path_join(place->directory, number);
    /* Tofu names the executable when it reports a crash. */
    g_autofree char *name = g_path_get_basename(program);
    bool written = files_make_dir(directory, NULL) && add_link(directory, name, front) &&
                   add_link(directory, FRONT_PROVIDER, program) &&
                   add_link(directory, FRONT_ENTRY, entry) &&
                   add_link(directory, FRONT_TEMP, place->temp) &&
                   add_link(directory, FRONT_NAMES, "../" FRONT_NAMES);
    return written ? path_join(place->seen_as, number) : NULL;
}

bool fronts_write(const SchemaCache *cache, const char *cli_config, const FrontsPlace *place,
                  GPtrArray *readable)
{
    g_autoptr(json_t) overrides = overrides_read(cli_config, NULL);
    g_autofree char *front = json_object_size(overrides) ? schema_cache_front(cache, NULL) : NULL;
    if (!front)
        return false;
    strings_add(readable, front);
    g_autoptr(json_t) fronted = json_object();
    JSON_EACH_FIELD (address, package, overrides) {
        g_autofree char *directory =
            write_front(cache, front, address, json_string_value(package), place, readable);
        json_put_text(fronted, address, directory);
    }
    json_object_update(overrides, fronted);
    g_autofree char *text = overrides_format(overrides);
    return json_object_size(fronted) > 0 &&
           files_write(place->directory, FRONTS_CLI_CONFIG, text, NULL);
}

/* Half a list would lose types, so it gets its name only once it is whole. */
void fronts_limit_types(const char *directory, const char *types)
{
    g_autofree char *draft = path_join(directory, "draft");
    g_autofree char *path = path_join(directory, FRONT_NAMES);
    if (types && files_write(directory, "draft", types, NULL))
        (void)rename(draft, path);
}
