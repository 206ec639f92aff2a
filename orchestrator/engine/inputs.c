#include "engine/inputs.h"

#include "model/settings.h"
#include "support/text.h"
#include "targeting/rules.h"
#include "template/variables.h"

/* A default would make the account's one resource in every region, or in none. */
bool inputs_check_home(const StackSet *set, const Template *template, GError **error)
{
    const Declaration *declaration = variables_home_declaration(template);
    return !declaration || setting_home_region(set->policy) ||
           fail(error, ERR_TEMPLATE,
                "%s: the template declares '%s', which needs a home region; %s",
                declaration->origin, declaration->name,
                set->kind == SET_OF_ONE_STACK
                    ? "only a set can have one"
                    : "give the set one with --home-region, or home_region in a manifest");
}

const char *inputs_set_name(const StackSet *set)
{
    return text_or(set->first_name, set->name);
}

static BuiltinFacts facts_of(const StackSet *set, const Account *account, const char *region)
{
    return (BuiltinFacts){account, region, inputs_set_name(set), setting_home_region(set->policy)};
}

json_t *inputs_builtins(const StackSet *set, const Template *template, const Account *account,
                        const char *region)
{
    return variables_builtins(template, facts_of(set, account, region));
}

bool inputs_builtins_equal(const json_t *values, const StackSet *set, const Template *template,
                           const Account *account, const char *region)
{
    return variables_builtins_equal(values, template, facts_of(set, account, region));
}

Inputs *inputs_compose(InputsBasis basis, const Account *account, const char *region,
                       json_t *overrides)
{
    const Revision *revision = basis.revision;
    Inputs inputs = {
        .revision_id = revision->id,
        .overrides = json_incref(overrides),
        .builtins = inputs_builtins(basis.set, basis.template, account, region),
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
