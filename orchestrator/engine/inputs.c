#include "engine/inputs.h"

#include "targeting/rules.h"
#include "template/variables.h"

Inputs *inputs_compose(InputsBasis basis, const Account *account, const char *region,
                       json_t *overrides)
{
    const Revision *revision = basis.revision;
    Inputs inputs = {
        .revision_id = revision->id,
        .overrides = json_incref(overrides),
        .builtins = variables_builtins(basis.template, account, region, basis.set_name),
        .rule_values =
            rules_values(json_field(revision->rules_and_dependencies, "rules"), account, region),
    };
    g_autoptr(json_t) values = variables_merge(revision->variables, NULL, inputs.rule_values);
    json_object_update(values, overrides);
    g_autoptr(json_t) whole =
        json_pack("[s s? O O O]", revision->template_digest, revision->provider_lock, values,
                  overrides, inputs.builtins);
    /* An earlier release's revisions have no engine. They keep their hashes, and so do later ones
       until the engine changes. */
    if (revision->engine || (revision->engine_version && !revision->engine_is_presumed))
        json_array_append_new(whole,
                              json_pack("[s? s?]", revision->engine, revision->engine_version));
    g_autofree char *text = json_encode(whole, JSON_COMPACT | JSON_SORT_KEYS);
    inputs.hash = vault_hash(basis.vault, text);
    return g_memdup2(&inputs, sizeof inputs);
}
