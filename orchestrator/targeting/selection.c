#include "targeting/selection.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

void selection_free(Selection *selection)
{
    targets_free(selection->targets);
    g_ptr_array_unref(selection->selected);
    g_ptr_array_unref(selection->notices);
    g_free(selection);
}

static bool check_service_form(const Targets *targets, Action action, const json_t *request,
                               GError **error)
{
    bool has_units = targets->unit_ids->len > 0;
    bool has_accounts = targets->account_ids->len > 0;
    const char *filter = FILTER_NAMES[targets->filter];
    if (targets->filter != FILTER_NONE && !(has_units && has_accounts))
        return fail(
            error, ERR_INVALID,
            "the filter %s combines OUs with account ids; give both (--ou, and --account or "
            "--accounts-file)",
            filter);
    if (targets->filter == FILTER_NONE && has_units && has_accounts)
        return fail(error, ERR_INVALID,
                    "the filter NONE takes no account ids; use INTERSECTION, DIFFERENCE or UNION");
    if (targets->filter == FILTER_UNION && action == ACTION_CREATE)
        return fail(error, ERR_INVALID,
                    "the filter UNION is not allowed when creating instances; create those of the "
                    "OUs and those of the accounts in two steps");
    bool needs_units = action == ACTION_CREATE || action == ACTION_DELETE;
    return has_units || !needs_units || (has_accounts && json_flag(request, "in_any_unit")) ||
           fail(error, ERR_INVALID,
                "organizational_unit_ids is needed to create or delete a SERVICE_MANAGED set's "
                "instances; the root's id is the whole organization");
}

static bool check_tags(const Org *org, const Targets *targets, GError **error)
{
    return !targets_use_tags(targets) || org_check_tags_known(org, error);
}

static bool check_form(const Fleet *fleet, const Targets *targets, Action action,
                       const json_t *request, GError **error)
{
    FOR_EACH (const char, region, targets->regions)
        if (!region_check_name(region, error))
            return false;
    if (fleet->permission_model == SELF_MANAGED &&
        (targets->unit_ids->len || json_field(request, "domain_id_filter_type")))
        return fail(
            error, ERR_INVALID,
            "a SELF_MANAGED set takes account ids only, not OUs or a filter; use --account");
    if (action != ACTION_DEPLOY && targets->regions->len == 0)
        return fail(error, ERR_INVALID, "name at least one region (--region)");
    if (action != ACTION_DEPLOY && targets->unit_ids->len + targets->account_ids->len == 0)
        return fail(error, ERR_INVALID, "name the accounts (--account)%s",
                    fleet->permission_model == SELF_MANAGED
                        ? ""
                        : " or the OUs (--ou); --ou / is the whole organization");
    return check_tags(fleet->org, targets, error) &&
           (fleet->permission_model == SELF_MANAGED ||
            check_service_form(targets, action, request, error));
}

/* `recorded` holds the ids of OUs that the set knows, some of which may since have been removed. */
static bool resolve_units(const Org *org, Targets *targets, GHashTable *recorded, GError **error)
{
    g_autoptr(json_t) ids = json_array();
    FOR_EACH (const char, name, targets->unit_ids) {
        const Unit *unit = org_unit(org, name);
        if (!unit && !(recorded && g_hash_table_contains(recorded, name)))
            return org_fail_unknown_unit(org, name, error);
        json_array_append_new(ids, json_string(unit ? unit->id : name));
    }
    targets_set_units(targets, ids);
    return true;
}

/* Starts *error with the file and line that an account id came from, if the request says. */
static bool blame_origin(const json_t *request, const char *account_id, GError **error)
{
    const char *origin = json_text(json_field(request, "domain_id_origins"), account_id);
    if (origin)
        g_prefix_error(error, "%s: ", origin);
    return false;
}

static bool is_off_limits(const Org *org, PermissionModel model, const char *account_id)
{
    return model == SERVICE_MANAGED && g_str_equal(account_id, org->management_id);
}

bool selection_check_account(const Org *org, PermissionModel model, const char *account_id,
                             GError **error)
{
    if (!org_account(org, account_id))
        return org_fail_unknown_account(org, account_id, error);
    return !is_off_limits(org, model, account_id) ||
           fail(error, ERR_INVALID,
                "%s is the management account, which is never a target of a SERVICE_MANAGED set; "
                "use a SELF_MANAGED set for it",
                account_id);
}

static void select_one(Selection *selection, Selected item)
{
    g_ptr_array_add(selection->selected, g_memdup2(&item, sizeof item));
}

/* It may visit the instances of other accounts too. */
static void each_instance(const Fleet *fleet, const GPtrArray *account_ids, InstanceVisitor visit,
                          void *data)
{
    if (fleet->source) {
        /* For most of an organization, reading in order is quicker than the index. */
        bool are_few = account_ids && account_ids->len <= fleet->org->accounts->len / 2;
        fleet->source->each(fleet->source, are_few ? account_ids : NULL, visit, data);
        return;
    }
    FOR_EACH (const Instance, instance, fleet->instances)
        visit(instance, data);
}

static void attach(const Fleet *fleet, Selected *item, const Instance *instance)
{
    item->instance = instance;
    item->good_inputs_id = instance->stack.good_inputs_id;
    if (fleet->source)
        fleet->source->keep(fleet->source, item);
}

/* The places of a creation, region by region. The tables give positions, from 1. */
typedef struct {
    const Fleet *fleet;
    const GPtrArray *selected;
    GHashTable *regions;
    GHashTable *accounts;
} NewPlaces;

static GHashTable *positions_of(const GPtrArray *names)
{
    GHashTable *positions = index_new();
    FOR_EACH (char, name, names)
        g_hash_table_insert(positions, name, GUINT_TO_POINTER(name_index + 1));
    return positions;
}

static void attach_existing(const Instance *instance, void *data)
{
    const NewPlaces *places = data;
    guint region = GPOINTER_TO_UINT(g_hash_table_lookup(places->regions, instance->region));
    guint account = GPOINTER_TO_UINT(g_hash_table_lookup(places->accounts, instance->account_id));
    if (region && account)
        attach(places->fleet,
               places->selected
                   ->pdata[(region - 1) * g_hash_table_size(places->accounts) + account - 1],
               instance);
}

static bool select_new(const Fleet *fleet, Selection *selection, const json_t *request,
                       GError **error)
{
    Targets *targets = selection->targets;
    if (!resolve_units(fleet->org, targets, NULL, error))
        return false;
    /* Excluding the management account is harmless. */
    PermissionModel model =
        targets->filter == FILTER_DIFFERENCE ? SELF_MANAGED : fleet->permission_model;
    FOR_EACH (const char, id, targets->account_ids)
        if (!selection_check_account(fleet->org, model, id, error))
            return blame_origin(request, id, error);

    g_autoptr(GPtrArray) accounts = g_ptr_array_new();
    FOR_EACH (Account, account, fleet->org->accounts)
        if (targets_select(targets, account->id, account->unit->chain) &&
            targets_allow_tags(targets, account->tags) &&
            !is_off_limits(fleet->org, fleet->permission_model, account->id))
            g_ptr_array_add(accounts, account);
    if (accounts->len * targets->regions->len > MAX_OPERATION_INSTANCES)
        return fail(error, ERR_INVALID,
                    "%u accounts in %u regions are more than the limit of %d instances in one "
                    "operation; create them in parts",
                    accounts->len, targets->regions->len, MAX_OPERATION_INSTANCES);

    FOR_EACH (const char, region, targets->regions)
        FOR_EACH (const Account, account, accounts)
            select_one(selection,
                       (Selected){{account->id, region}, account, .chain = account->unit->chain});
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Account, account, accounts)
        g_ptr_array_add(ids, account->id);
    g_autoptr(GHashTable) by_region = positions_of(targets->regions);
    g_autoptr(GHashTable) by_account = positions_of(ids);
    each_instance(fleet, ids, attach_existing,
                  &(NewPlaces){fleet, selection->selected, by_region, by_account});
    return true;
}

/* Everything that a request on existing instances may name. */
typedef struct {
    const Fleet *fleet;
    Selection *selection;
    GPtrArray *regions;
    GHashTable *accounts; /* those of the named accounts that have an instance */
    GHashTable *units;    /* OUs at or above an OU in scope, and above the instances surveyed */
    GPtrArray *scope_units;
    GHashTable *chains; /* a recorded `units` text -> its chain */
} Managed;

static void managed_clear(Managed *managed)
{
    g_ptr_array_unref(managed->regions);
    g_hash_table_unref(managed->accounts);
    g_hash_table_unref(managed->units);
    g_ptr_array_unref(managed->scope_units);
    g_hash_table_unref(managed->chains);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Managed, managed_clear)

/* Returns the account's current OUs if the scope reaches it, or else NULL. */
static const GPtrArray *present_chain(const Fleet *fleet, const Account *account)
{
    return account && !account->missing && scope_reaches(fleet->scope, account)
               ? account->unit->chain
               : NULL;
}

/* An instance is found under these OUs if its account has no present chain. So a leaver can be
   cleaned up, and a moved account is not selected by its old OU. */
static const GPtrArray *recorded_chain(Managed *managed, const Instance *instance)
{
    GPtrArray *chain = g_hash_table_lookup(managed->chains, instance->units);
    if (!chain) {
        chain = units_split(instance->units);
        g_hash_table_insert(managed->chains, g_strdup(instance->units), chain);
    }
    return chain;
}

static void add_chain(Managed *managed, const GPtrArray *chain)
{
    FOR_EACH (char, id, chain)
        g_hash_table_add(managed->units, id);
}

static Managed managed_new(const Fleet *fleet, Selection *selection)
{
    Managed managed = {
        fleet,
        selection,
        .regions = scope_regions(fleet->scope),
        .accounts = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL),
        .units = index_new(),
        .scope_units = scope_unit_ids(fleet->scope),
        .chains = g_hash_table_new_full(string_hash, g_str_equal, g_free,
                                        (GDestroyNotify)g_ptr_array_unref),
    };
    add_chain(&managed, managed.scope_units);
    FOR_EACH (const char, id, managed.scope_units)
        if (org_unit(fleet->org, id))
            add_chain(&managed, org_unit(fleet->org, id)->chain);
    if (fleet->source)
        g_ptr_array_extend_and_steal(managed.regions,
                                     fleet->source->other_regions(fleet->source, managed.regions));
    else
        FOR_EACH (const Instance, instance, fleet->instances)
            strings_add_once(managed.regions, instance->region);
    return managed;
}

static void survey_units(const Instance *instance, void *data)
{
    Managed *managed = data;
    const GPtrArray *present =
        present_chain(managed->fleet, org_account(managed->fleet->org, instance->account_id));
    add_chain(managed, present ? present : recorded_chain(managed, instance));
}

static bool check_managed_places(const Fleet *fleet, const Managed *managed, const Targets *targets,
                                 GError **error)
{
    FOR_EACH (const char, region, targets->regions) {
        if (strings_contain(managed->regions, region))
            continue;
        g_autofree char *hint = text_suggest(region, managed->regions);
        return fail(error, ERR_INVALID,
                    "the set does not manage the region '%s'.%s 'instances create' adds regions",
                    region, hint);
    }
    g_autoptr(GHashTable) scope_units = strings_index(managed->scope_units);
    Targets in_scope = {.unit_index = scope_units};
    FOR_EACH (const char, id, targets->unit_ids) {
        const Unit *unit = org_unit(fleet->org, id);
        if (unit && !g_hash_table_contains(managed->units, id) &&
            !targets_span(&in_scope, unit->chain))
            return fail(error, ERR_INVALID,
                        "the set does not manage the OU '%s' (%s); 'instances create' adds OUs",
                        unit->path, id);
    }
    return true;
}

static bool check_managed_account(const Fleet *fleet, const Managed *managed, Filter filter,
                                  const char *id, GError **error)
{
    if (g_hash_table_contains(managed->accounts, id))
        return true;
    if (!org_account(fleet->org, id))
        return org_fail_unknown_account(fleet->org, id, error);
    return filter == FILTER_DIFFERENCE ||
           fail(error, ERR_INVALID,
                "the set has no instance in account %s; 'instances create' adds accounts", id);
}

static bool resolve_places(const Managed *managed, Targets *targets, GError **error)
{
    return resolve_units(managed->fleet->org, targets, managed->units, error) &&
           check_managed_places(managed->fleet, managed, targets, error);
}

/* Returns at least the accounts that the targets name or may select, or NULL for all. */
static GPtrArray *candidate_accounts(const Fleet *fleet, const Targets *targets)
{
    if (targets->unit_ids->len == 0 || targets->filter == FILTER_INTERSECTION)
        return targets->account_ids->len ? strings_copy(targets->account_ids) : NULL;
    if (!fleet->source || targets_span(targets, fleet->org->root->chain))
        return NULL;
    GPtrArray *ids = fleet->source->accounts_recorded_under(fleet->source, targets->unit_ids);
    g_autoptr(GHashTable) recorded = strings_index(ids);
    FOR_EACH (const Account, account, fleet->org->accounts)
        if (targets_span(targets, account->unit->chain) &&
            !g_hash_table_contains(recorded, account->id))
            strings_add(ids, account->id);
    g_ptr_array_extend_and_steal(ids, strings_copy(targets->account_ids));
    return ids;
}

static void select_if_targeted(const Instance *instance, void *data)
{
    Managed *managed = data;
    const Fleet *fleet = managed->fleet;
    const Targets *targets = managed->selection->targets;
    if (targets_list_account(targets, instance->account_id))
        g_hash_table_add(managed->accounts, g_strdup(instance->account_id));
    const Account *account = org_account(fleet->org, instance->account_id);
    const GPtrArray *present = present_chain(fleet, account);
    guint region = 0;
    if (!g_ptr_array_find_with_equal_func(targets->regions, instance->region, g_str_equal,
                                          &region) ||
        !targets_select(targets, instance->account_id,
                        present ? present : recorded_chain(managed, instance)) ||
        !targets_allow_tags(targets, account ? account->tags : NULL))
        return;
    Selected item = {
        {account ? account->id : instance->account_id, targets->regions->pdata[region]},
        account,
        .chain = present};
    attach(fleet, &item, instance);
    select_one(managed->selection, item);
}

static bool select_existing(const Fleet *fleet, Selection *selection, const json_t *request,
                            GError **error)
{
    Targets *targets = selection->targets;
    g_auto(Managed) managed = managed_new(fleet, selection);
    /* The scope nearly always knows the OUs. Only otherwise must every instance be asked. */
    if (targets->unit_ids->len > 0 && !resolve_places(&managed, targets, NULL))
        each_instance(fleet, NULL, survey_units, &managed);
    if (!resolve_places(&managed, targets, error))
        return false;
    if (targets->regions->len == 0)
        g_ptr_array_extend_and_steal(targets->regions, strings_copy(managed.regions));
    g_autoptr(GPtrArray) candidates = candidate_accounts(fleet, targets);
    each_instance(fleet, candidates, select_if_targeted, &managed);
    FOR_EACH (const char, id, targets->account_ids)
        if (!check_managed_account(fleet, &managed, targets->filter, id, error))
            return blame_origin(request, id, error);
    return true;
}

/* Warns of tags that no account has, since a mistyped exclusion would silently exclude nothing. */
static void note_unused_tags(const Org *org, Selection *selection, const GPtrArray *conditions)
{
    FOR_EACH (const char, condition, conditions) {
        bool used = false;
        for (guint i = 0; !used && i < org->accounts->len; i++)
            used = tags_meet(((Account *)org->accounts->pdata[i])->tags, condition);
        if (!used)
            g_ptr_array_add(selection->notices,
                            g_strdup_printf("No account has the tag %s.", condition));
    }
}

static void note_unselected(Selection *selection)
{
    enum {
        NAMED = 5
    };
    if (selection->targets->filter == FILTER_DIFFERENCE ||
        selection->targets->account_ids->len == 0)
        return;
    g_autoptr(GHashTable) selected = index_new();
    FOR_EACH (const Selected, item, selection->selected)
        g_hash_table_add(selected, (char *)item->place.account_id);
    g_autoptr(GPtrArray) named = strings_new();
    int count = 0;
    FOR_EACH (const char, id, selection->targets->account_ids)
        if (!g_hash_table_contains(selected, id) && count++ < NAMED)
            strings_add(named, id);
    if (count == 0)
        return;
    g_autofree char *names = strings_join(named, ", ");
    g_ptr_array_add(selection->notices,
                    g_strdup_printf("%d named account%s left out, having no instance to act on in "
                                    "the given OUs and regions: %s%s.",
                                    count, count == 1 ? " is" : "s are", names,
                                    count > NAMED ? " and more" : ""));
}

Selection *selection_resolve(const Fleet *fleet, Action action, const json_t *request,
                             GError **error)
{
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){targets_from_json(request), list_new(g_free), strings_new()};
    if (!check_form(fleet, selection->targets, action, request, error) ||
        !(action == ACTION_CREATE ? select_new : select_existing)(fleet, selection, request, error))
        return NULL;
    note_unselected(selection);
    note_unused_tags(fleet->org, selection, selection->targets->tags);
    note_unused_tags(fleet->org, selection, selection->targets->excluded_tags);
    return g_steal_pointer(&selection);
}

Selection *selection_of(const GPtrArray *items)
{
    g_autoptr(json_t) request = json_pack("{s[] s[]}", "regions", "domain_ids");
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){NULL, list_new(g_free), strings_new()};
    g_autoptr(GHashTable) regions = index_new();
    g_autoptr(GHashTable) accounts = index_new();
    FOR_EACH (const Selected, item, items) {
        if (g_hash_table_add(regions, (char *)item->place.region))
            json_array_append_new(json_field(request, "regions"), json_string(item->place.region));
        if (g_hash_table_add(accounts, (char *)item->place.account_id))
            json_array_append_new(json_field(request, "domain_ids"),
                                  json_string(item->place.account_id));
        select_one(selection, *item);
    }
    selection->targets = targets_from_json(request);
    return selection;
}
