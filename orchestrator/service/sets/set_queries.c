#include "service/sets/set_queries.h"

#include "model/settings.h"
#include "service/access/sieve.h"
#include "service/access/trimming.h"
#include "service/sets/draft.h"
#include "service/sets/promotions.h"
#include "service/views/listing.h"
#include "service/views/stack_views.h"
#include "service/views/versions.h"
#include "service/views/views.h"
#include "store/confined.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "targeting/rules.h"
#include "targeting/scope.h"
#include "template/variables.h"

static json_t *listed_set(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const StackSet *set = record;
    json_t *view = view_set(set);
    json_put_int(view, "instance_count", instances_count(call->store, set->id));
    trim_set(call, set, view);
    return view;
}

json_t *set_service_list(Call *call, const ListOptions *options, GError **error)
{
    static const char *const names[] = {"permission_model", NULL};
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, options, names, NULL, error))
        return NULL;
    Sieve sieve = sieve_new(call, NULL, listing.page, sieve_shows_set);
    while (sieve_pour(&sieve, sets_list(call->store, call->caller.owner_id, call_is_delegated(call),
                                        listing.filter, sieve.page)))
        continue;
    return listing_view(&listing, "stack_sets", sieve.kept, listed_set, call, NULL);
}

json_t *set_service_download(Call *call, const SetDownloadRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    g_autoptr(Revision) revision =
        set ? revisions_find(call->store, set->id, set->latest_revision) : NULL;
    return revision ? download_service_offer(call, &request->download, "template",
                                             revision->template_digest, error)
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

json_t *set_service_show(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, ref, error);
    g_autoptr(Draft) draft = set ? draft_latest(call, set, error) : NULL;
    if (!draft)
        return NULL;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GPtrArray) units = scope_unit_ids(scope);
    g_autoptr(GPtrArray) regions = scope_regions(scope);
    json_t *view = view_set(set);
    settings_add_to_view(set, view);
    json_object_update_new(
        view, json_pack("{so so sO ss si}", "organizational_unit_ids", json_from_strings(units),
                        "regions", json_from_strings(regions), "scope", set->scope,
                        "template_digest", draft->revision->template_digest, "instance_count",
                        instances_count(call->store, set->id)));
    view_put_sent_values(view, call, draft->revision, draft->template);
    json_put_text(view, "auto_deploy_principal", json_text(set->auto_deployer, "principal"));
    versions_put_details(view, draft);
    json_object_set_new(view, "latest_revision_provenance",
                        revisions_provenance(call->store, set->id, set->latest_revision));
    g_autofree char *difference = engine_describe_difference(call, set, draft->revision);
    json_put_text(view, "engine_notice", difference);
    put_rules_and_dependencies(view, call, draft);
    json_object_set_new(view, "promotion_hold", promotion_service_hold(call, set));
    json_put_text(view, "initial_stack_description", set->stack_description);
    trim_set(call, set, view);
    return view;
}

static json_t *versions_at(Store *store, const StackSet *set, int number)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Revision) revision = revisions_find(store, set->id, number);
    return revision ? versions_of_stored(store, revision) : NULL;
}

static void put_versions(json_t *view, Store *store, const StackSet *set, int number)
{
    g_autoptr(GPtrArray) earlier =
        revisions_list(store, set->id, (Page){.after = number, .limit = 1});
    g_autoptr(json_t) before =
        earlier->len ? versions_at(store, set, (int)((RevisionSummary *)earlier->pdata[0])->number)
                     : NULL;
    g_autoptr(json_t) versions = versions_at(store, set, number);
    json_object_set(view, "versions", versions);
    json_object_set_new(view, "version_changes",
                        before && versions ? versions_compare(before, versions) : json_array());
}

static json_t *view_revision(Call *call, const void *owner, const void *record)
{
    const StackSet *set = owner;
    const RevisionSummary *revision = record;
    json_t *view =
        json_pack("{sI si sb sb}", "revision", (json_int_t)revision->number, "instance_count",
                  revision->instance_count, "latest", revision->number == set->latest_revision,
                  "promoted", revision->number == set->promoted_revision);
    const json_t *accounts = limits_accounts(call->limits, set->name);
    if (accounts)
        json_put_int(
            view, "instance_count",
            confined_count_instances(call->store, set->id, (int)revision->number, accounts));
    RevisionState state;
    if (revisions_state(call->store, set->id, (int)revision->number, &state) &&
        state.status == REVISION_WITHDRAWN)
        json_object_set_new(view, "withdrawn", json_true());
    view_put_time(view, "create_time", revision->create_time);
    json_object_set_new(view, "provenance",
                        revisions_provenance(call->store, set->id, (int)revision->number));
    put_versions(view, call->store, set, (int)revision->number);
    return view;
}

json_t *set_service_list_revisions(Call *call, const SetListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "revisions", revisions_list(call->store, set->id, listing.page),
                        view_revision, call, set);
}
