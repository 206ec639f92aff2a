#include "workers/schema_cache/front/schema_reply.h"

#include "workers/schema_cache/type_names.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* The numbers of fields, by message. */
enum {
    SCHEMA_RESOURCES = 2,
    SCHEMA_DATA_SOURCES = 3,
    SCHEMA_DIAGNOSTICS = 4,
    SCHEMA_CAPABILITIES = 6,
    SCHEMA_EPHEMERAL_RESOURCES = 8,
    SCHEMA_LIST_RESOURCES = 9,

    IDENTITIES_RESOURCES = 1,
    IDENTITIES_DIAGNOSTICS = 2,

    CAPABILITIES_SCHEMA_OPTIONAL = 2,

    MAP_ENTRY_KEY = 1,
};

typedef struct {
    const guint8 *data;
    size_t size;
} Span;

typedef struct {
    guint64 number;
    int wire_type;
    guint64 varint;
    Span content; /* for WIRE_BYTES */
    Span whole;
} Field;

static Span span_of(GBytes *bytes)
{
    return (Span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static bool take_bytes(Span *rest, guint64 size, Span *taken)
{
    if (size > rest->size)
        return false;
    *taken = (Span){rest->data, size};
    *rest = (Span){rest->data + size, rest->size - size};
    return true;
}

static bool take_varint(Span *rest, guint64 *value)
{
    *value = 0;
    Span byte;
    for (int shift = 0; shift < 64 && take_bytes(rest, 1, &byte); shift += 7) {
        *value |= (guint64)(*byte.data & 0x7f) << shift;
        if (*byte.data < 0x80)
            return true;
    }
    return false;
}

static bool take_value(Span *rest, Field *field)
{
    Span fixed;
    guint64 size = 0;
    switch (field->wire_type) {
    case WIRE_VARINT:
        return take_varint(rest, &field->varint);
    case WIRE_BYTES:
        return take_varint(rest, &size) && take_bytes(rest, size, &field->content);
    case WIRE_FIXED64:
        return take_bytes(rest, sizeof(guint64), &fixed);
    case WIRE_FIXED32:
        return take_bytes(rest, sizeof(guint32), &fixed);
    default:
        return false;
    }
}

/* Fails at the message's end, and at a malformed field. Then it leaves `rest` as it was. */
static bool take_field(Span *rest, Field *field)
{
    Span after = *rest;
    guint64 tag = 0;
    if (!take_varint(&after, &tag))
        return false;
    *field = (Field){.number = tag >> 3, .wire_type = (int)(tag & 7)};
    return take_value(&after, field) && take_bytes(rest, rest->size - after.size, &field->whole);
}

static bool is_map_of_types(Method method, guint64 number)
{
    if (method == METHOD_IDENTITIES)
        return number == IDENTITIES_RESOURCES;
    return number == SCHEMA_RESOURCES || number == SCHEMA_DATA_SOURCES ||
           number == SCHEMA_EPHEMERAL_RESOURCES || number == SCHEMA_LIST_RESOURCES;
}

/* An entry that cannot be read counts as used, so that tofu is the one to judge it. */
static bool is_unused(Span entry, GHashTable *names)
{
    Span key = {0};
    for (Field field; take_field(&entry, &field);)
        if (field.number == MAP_ENTRY_KEY && field.wire_type == WIRE_BYTES)
            key = field.content;
    return entry.size == 0 && type_names_rule_out(names, (const char *)key.data, key.size);
}

GBytes *schema_reply_cut(Method method, GBytes *reply, GHashTable *names)
{
    g_autoptr(GByteArray) kept = g_byte_array_new();
    Span rest = span_of(reply);
    for (Field field; take_field(&rest, &field);)
        if (!is_map_of_types(method, field.number) || !is_unused(field.content, names))
            g_byte_array_append(kept, field.whole.data, (guint)field.whole.size);
    return rest.size == 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&kept)) : NULL;
}

bool schema_reply_is_reusable(Method method, GBytes *reply)
{
    bool is_schema = method == METHOD_SCHEMA;
    bool is_optional = !is_schema;
    Span rest = span_of(reply);
    for (Field field; take_field(&rest, &field);) {
        if (field.number == (is_schema ? SCHEMA_DIAGNOSTICS : IDENTITIES_DIAGNOSTICS))
            return false;
        if (!is_schema || field.number != SCHEMA_CAPABILITIES)
            continue;
        for (Field capability; take_field(&field.content, &capability);)
            if (capability.number == CAPABILITIES_SCHEMA_OPTIONAL)
                is_optional = capability.varint != 0;
    }
    return rest.size == 0 && is_optional;
}
