#include "workers/executors/tofu/saved_plan.h"

#include "support/text.h"

#define PARTS_TYPE "(bsayay)"

/* The first byte. Earlier releases wrote one of the first two, and then only tofu's file. */
enum {
    MARK_PLAIN = 'P',
    MARK_RESHAPES = 'R',
    MARK_PARTS = 'V',
};

void saved_plan_clear(SavedPlan *plan)
{
    g_bytes_unref(plan->file);
    g_bytes_unref(plan->files);
    g_free(plan->engine);
}

char *saved_plan_engine(const char *name, const char *version)
{
    return g_strdup_printf("%s (%s)", text_or(name, "default"), version);
}

bool saved_plan_reshapes(const json_t *changes)
{
    JSON_EACH (entry, changes)
        if (json_field(entry, "previous_address") || json_flag(entry, "imported") ||
            g_str_equal(json_text(entry, "action"), "forget"))
            return true;
    return false;
}

static GVariant *as_variant(GBytes *bytes)
{
    return bytes ? g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE)
                 : g_variant_new_array(G_VARIANT_TYPE_BYTE, NULL, 0);
}

GBytes *saved_plan_pack(const SavedPlan *plan)
{
    g_autoptr(GVariant) parts =
        g_variant_ref_sink(g_variant_new("(bs@ay@ay)", plan->reshapes, text_or(plan->engine, ""),
                                         as_variant(plan->file), as_variant(plan->files)));
    gsize size = 1 + g_variant_get_size(parts);
    guint8 *packed = g_malloc(size);
    packed[0] = MARK_PARTS;
    g_variant_store(parts, packed + 1);
    return g_bytes_new_take(packed, size);
}

bool saved_plan_unpack(GBytes *packed, SavedPlan *plan, GError **error)
{
    gsize size = 0;
    const char *mark = g_bytes_get_data(packed, &size);
    if (size <= 1)
        return fail(error, ERR_INVALID, "the saved plan is empty");
    g_autoptr(GBytes) rest = g_bytes_new_from_bytes(packed, 1, size - 1);
    if (*mark != MARK_PARTS) {
        *plan = (SavedPlan){g_steal_pointer(&rest), .reshapes = *mark == MARK_RESHAPES};
        return true;
    }
    g_autoptr(GVariant) parts =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PARTS_TYPE), rest, FALSE));
    gboolean reshapes = FALSE;
    const char *engine = NULL;
    g_autoptr(GVariant) file = NULL;
    g_autoptr(GVariant) files = NULL;
    g_variant_get(parts, "(b&s@ay@ay)", &reshapes, &engine, &file, &files);
    *plan = (SavedPlan){g_variant_get_data_as_bytes(file), g_variant_get_data_as_bytes(files),
                        *engine ? g_strdup(engine) : NULL, reshapes};
    return true;
}

GBytes *saved_plan_without_files(GBytes *packed, GBytes **files)
{
    g_auto(SavedPlan) plan = {0};
    *files = NULL;
    if (!packed || !saved_plan_unpack(packed, &plan, NULL) || !plan.files ||
        g_bytes_get_size(plan.files) == 0)
        return packed ? g_bytes_ref(packed) : NULL;
    *files = g_steal_pointer(&plan.files);
    return saved_plan_pack(&plan);
}

GBytes *saved_plan_with_files(GBytes *packed, GBytes *files)
{
    g_auto(SavedPlan) plan = {0};
    if (!packed || !files || !saved_plan_unpack(packed, &plan, NULL))
        return packed ? g_bytes_ref(packed) : NULL;
    SavedPlan whole = plan;
    whole.files = files;
    return saved_plan_pack(&whole);
}
