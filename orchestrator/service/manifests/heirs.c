#include "service/manifests/heirs.h"

#include "store/set_names.h"

bool manifest_would_inherit(Call *call, const ManifestSet *wanted, const char *name)
{
    SetDefinition definition = wanted->definition;
    definition.name = name;
    /* A mistake in the set is reported when the set is compared. */
    g_autoptr(GError) problem = NULL;
    g_autoptr(StackSet) set = set_service_describe(call, &definition, &problem);
    g_autofree char *inherited = set ? set_names_inherited(call->store, set) : NULL;
    return inherited != NULL;
}
