#include "api/routes/handlers.h"

#include "model/settings.h"
#include "service/operations/deployments.h"
#include "service/sets/draft.h"
#include "service/sets/promotions.h"
#include "service/sets/sets.h"
#include "service/stacks/rfs_inputs.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "support/list.h"
#include "targeting/rules.h"
#include "targeting/scope.h"
#include "template/variables.h"

static json_t *update_set(Call *call, const json_t *args, GError **error)
{
    return set_service_update(call, args, error) ? json_object() : NULL;
}

static json_t *delete_set(Call *call, const json_t *args, GError **error)
{
    return set_service_delete(call, args, error) ? json_object() : NULL;
}

static json_t *deploy_set(Call *call, const json_t *args, GError **error)
{
    return deployment_service_start(call, KIND_DEPLOY, args, error);
}

static json_t *create_rfs_set(Call *call, const json_t *args, GError **error)
{
    g_autoptr(json_t) own = json_deep_copy(args);
    return set_service_check_creator(call, args, error) && rfs_read_revision(call, own, error)
               ? set_service_create(call, own, error)
               : NULL;
}

static json_t *deploy_rfs_set(Call *call, const json_t *args, GError **error)
{
    const Config *config = call->home->config;
    g_autoptr(json_t) own = json_deep_copy(args);
    return call_check_visible(call, args, error) && rfs_read_targets(config, own, error) &&
                   rfs_read_revision(call, own, error)
               ? deploy_set(call, own, error)
               : NULL;
}

static json_t *listed_set(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const StackSet *set = record;
    json_t *view = view_set(set);
    json_put_int(view, "instance_count", instances_count(call->store, set->id));
    return view;
}

static json_t *list_sets(Call *call, const json_t *args, GError **error)
{
    static const char *const names[] = {"permission_model", NULL};
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, args, names, NULL, error))
        return NULL;
    GPtrArray *sets = sets_list(call->store, call->caller.owner_id, call_is_delegated(call),
                                listing.filter, listing.page);
    return listing_view(&listing, "stack_sets", sets, listed_set, call, NULL);
}

static json_t *show_template(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Revision) revision =
        set ? revisions_find(call->store, set->id, set->latest_revision) : NULL;
    return revision ? handler_redirect(call, args, "template", revision->template_digest, error)
                    : NULL;
}

static void put_rules_and_dependencies(json_t *view, const Call *call, const Draft *draft)
{
    json_t *rules = json_array();
    JSON_EACH (rule, json_field(draft->revision->rules_and_dependencies, "rules")) {
        g_autofree char *label = condition_text(call->org, json_field(rule, "when"));
        json_array_append_new(
            rules,
            json_pack("{sO ss so}", "when", json_field(rule, "when"), "label", label, "variables",
                      variables_masked(json_field(rule, "values"), draft->template)));
    }
    json_t *dependencies = json_field(draft->revision->rules_and_dependencies, "dependencies");
    json_object_set_new(view, "rules", rules);
    json_object_set_new(view, "dependencies",
                        dependencies ? json_incref(dependencies) : json_array());
}

static json_t *show_set(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Draft) draft = set ? draft_latest(call, set, error) : NULL;
    if (!draft)
        return NULL;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GPtrArray) units = scope_unit_ids(scope);
    g_autoptr(GPtrArray) regions = scope_regions(scope);
    json_t *view = view_set(set);
    settings_add_to_view(set, view);
    json_object_update_new(
        view, json_pack("{so so sO so ss si}", "organizational_unit_ids", json_from_strings(units),
                        "regions", json_from_strings(regions), "scope", set->scope, "variables",
                        variables_masked(draft->revision->variables, draft->template),
                        "template_digest", draft->revision->template_digest, "instance_count",
                        instances_count(call->store, set->id)));
    json_object_update_new(view, variables_masked_texts(draft->revision->variables,
                                                        draft->revision->variable_texts,
                                                        draft->template));
    json_put_text(view, "auto_deploy_principal", json_text(set->auto_deployer, "principal"));
    put_rules_and_dependencies(view, call, draft);
    json_object_set_new(view, "promotion_hold", promotion_service_hold(call, set));
    json_put_text(view, "initial_stack_description", set->stack_description);
    return view;
}

const Handler SET_HANDLERS[] = {

    {"CreateStackSet", create_rfs_set, ORG_FRESH},
    {"CreateSet", set_service_create, ORG_FRESH},
    {"UpdateSet", update_set, ORG_FRESH},
    {"DeploySet", deploy_set, ORG_FRESH},
    {"ShowStackSetTemplate", show_template, ORG_LAST},
    {"UpdateStackSet", update_set, ORG_FRESH},
    {"DeleteStackSet", delete_set, ORG_FRESH},
    {"DeployStackSet", deploy_rfs_set, ORG_FRESH},
    {"ListStackSets", list_sets, ORG_LAST},
    {"ShowStackSetMetadata", show_set, ORG_LAST},
    {0},
};
