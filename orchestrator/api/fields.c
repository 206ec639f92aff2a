#include "api/fields.h"

#include "support/list.h"

#include <string.h>

static const json_t *value_at(const json_t *object, const char *key)
{
    const char *dot = strchr(key, '.');
    g_autofree char *outer = dot ? g_strndup(key, (gsize)(dot - key)) : NULL;
    return dot ? value_at(json_field(object, outer), dot + 1) : json_field(object, key);
}

static void read_fields(const RequestType *type, const json_t *args, void *request);

static void read_field(const Field *field, const json_t *value, void *member)
{
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = json_string_value(value);
        break;
    case FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        break;
    case FIELD_INT:
        *(int *)member = (int)json_integer_value(value);
        break;
    case FIELD_INT64:
        *(gint64 *)member = json_integer_value(value);
        break;
    case FIELD_OPTIONAL_FLAG:
        *(OptionalFlag *)member = (OptionalFlag){true, json_is_true(value)};
        break;
    case FIELD_OPTIONAL_NUMBER:
        *(OptionalNumber *)member = (OptionalNumber){true, (int)json_integer_value(value)};
        break;
    case FIELD_DOCUMENT:
    case FIELD_ALL:
        *(const json_t **)member = value;
        break;
    case FIELD_PART:
        read_fields(field->part(), value, member);
        break;
    case FIELD_LIST:
        *(GPtrArray **)member = g_ptr_array_new();
        JSON_EACH (item, value)
            g_ptr_array_add(*(GPtrArray **)member, fields_parse(field->part(), item));
        break;
    case FIELD_END:
        break;
    }
}

static void read_fields(const RequestType *type, const json_t *args, void *request)
{
    for (const Field *field = type->fields; field->type != FIELD_END; field++) {
        const json_t *value = field->key ? value_at(args, field->key) : args;
        if (value || field->type == FIELD_LIST)
            read_field(field, value, (char *)request + field->offset);
    }
}

void *fields_parse(const RequestType *type, const json_t *args)
{
    void *request = g_malloc0(type->size);
    read_fields(type, args, request);
    return request;
}

void fields_free(const RequestType *type, void *request)
{
    for (const Field *field = type->fields; field->type != FIELD_END; field++) {
        if (field->type != FIELD_LIST)
            continue;
        g_autoptr(GPtrArray) items = G_STRUCT_MEMBER(GPtrArray *, request, field->offset);
        FOR_EACH (void, item, items)
            fields_free(field->part(), item);
    }
    g_free(request);
}
