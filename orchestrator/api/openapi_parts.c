#include "api/openapi_parts.h"

#include "schema/schema.h"

#include <pthread.h>

static json_t *parse(const char *name)
{
    const EmbeddedFile *part = SCHEMA_OPENAPI_PARTS;
    while (part->name && !g_str_equal(part->name, name))
        part++;
    g_assert(part->name);
    return json_loads(part->text, 0, NULL);
}

const json_t *openapi_part(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *parsed;
    pthread_mutex_lock(&lock);
    if (!parsed)
        parsed = json_object();
    if (!json_object_get(parsed, name))
        json_object_set_new(parsed, name, parse(name));
    const json_t *part = json_object_get(parsed, name);
    pthread_mutex_unlock(&lock);
    return part;
}

const json_t *openapi_resolve(const json_t *node)
{
    const char *reference = json_text(node, "$ref");
    return reference ? openapi_part(reference) : node;
}
