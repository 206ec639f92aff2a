/* How accounts stand towards scopes, targets and waves, and what actors may do. */
#include "engine/ledger/ledger.h"
#include "store/sets.h"
#include "store/tasks.h"
#include "targeting/reconciliation.h"
#include "targeting/rules.h"
#include "targeting/skips.h"

typedef struct {
    Scope *targets;
    Scope *scope_before; /* of a deletion, which has narrowed the set's own; else NULL */
    char *waves_text;
    json_t *waves;
} ParsedOperation;

typedef struct {
    Id set_id;
    guint64 transaction; /* in which it was last compared with the store */
    char *text;
    Scope *scope;
} ParsedScope;

static void parsed_operation_free(ParsedOperation *parsed)
{
    scope_free(parsed->targets);
    g_clear_pointer(&parsed->scope_before, scope_free);
    g_free(parsed->waves_text);
    json_decref(parsed->waves);
    g_free(parsed);
}

static void parsed_scope_free(ParsedScope *parsed)
{
    g_free(parsed->text);
    scope_free(parsed->scope);
    g_free(parsed);
}

static const ParsedOperation *parse_operation(StoreLedger *ledger, const Operation *operation)
{
    ParsedOperation *parsed = g_hash_table_lookup(ledger->operations, operation->uuid);
    if (parsed && g_strcmp0(parsed->waves_text, operation->waves) == 0)
        return parsed;
    g_autoptr(json_t) targets = operation_all_targets(operation);
    const json_t *before = json_field(operation->proposal, "scope");
    parsed = g_new(ParsedOperation, 1);
    *parsed = (ParsedOperation){scope_of_targets(targets), before ? scope_from_json(before) : NULL,
                                g_strdup(operation->waves), operation_waves(operation)};
    g_hash_table_insert(ledger->operations, g_strdup(operation->uuid), parsed);
    return parsed;
}

static Scope *scope_of(StoreLedger *ledger, Id set_id)
{
    ParsedScope *parsed = g_hash_table_lookup(ledger->scopes, &set_id);
    if (parsed && parsed->transaction == ledger->transaction)
        return parsed->scope;
    g_autofree char *text = sets_scope_text(ledger->store, set_id);
    if (!parsed || g_strcmp0(parsed->text, text) != 0) {
        g_autoptr(json_t) rules = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
        parsed = g_new(ParsedScope, 1);
        *parsed = (ParsedScope){set_id, 0, g_steal_pointer(&text), scope_from_json(rules)};
        g_hash_table_replace(ledger->scopes, &parsed->set_id, parsed);
    }
    parsed->transaction = ledger->transaction;
    return parsed->scope;
}

static const Account *account_at(const StoreLedger *ledger, Place place)
{
    return ledger->org ? org_account(ledger->org, place.account_id) : NULL;
}

static bool knows_organization(Ledger *self)
{
    return ((StoreLedger *)self)->org != NULL;
}

static const char *inactivity(Ledger *self, const char *account_id)
{
    const StoreLedger *ledger = (StoreLedger *)self;
    return ledger->org ? account_skip_cause(org_account(ledger->org, account_id)) : NULL;
}

static bool account_differs(Ledger *self, const Task *task)
{
    g_autofree char *placement = placement_of(account_at((StoreLedger *)self, PLACE_OF(task)));
    return g_strcmp0(placement, task->placement) != 0;
}

static unsigned coverage(Ledger *self, const Operation *operation, Place place)
{
    StoreLedger *ledger = (StoreLedger *)self;
    const Account *account = account_at(ledger, place);
    if (!account)
        return 0;
    const ParsedOperation *parsed = parse_operation(ledger, operation);
    const Scope *scope =
        parsed->scope_before ? parsed->scope_before : scope_of(ledger, operation->set_id);
    return (scope_covers(scope, account, place.region) ? COVERED_BY_SCOPE : 0) |
           (scope_covers(parsed->targets, account, place.region) ? COVERED_BY_TARGETS : 0);
}

static guint32 wave_mask(Ledger *self, const Operation *operation, Place place)
{
    StoreLedger *ledger = (StoreLedger *)self;
    return waves_mask(parse_operation(ledger, operation)->waves, account_at(ledger, place),
                      place.region);
}

/* With tags unread, every account would seem to have lost them all. */
static bool check_tags_known(StoreLedger *ledger, const Operation *operation, GError **error)
{
    if (!ledger->org->tags_unread)
        return true;
    const ParsedOperation *parsed = parse_operation(ledger, operation);
    bool uses_tags = conditions_use_tags(parsed->waves) || scope_uses_tags(parsed->targets) ||
                     (operation_traits(operation)->follows_org &&
                      scope_uses_tags(scope_of(ledger, operation->set_id)));
    return !uses_tags || org_check_tags_known(ledger->org, error);
}

static char *denial(Ledger *self, const StackSet *set, const Operation *operation,
                    const char *account_id)
{
    StoreLedger *ledger = (StoreLedger *)self;
    const EngineSettings *settings = ledger->settings;
    g_autoptr(GError) error = NULL;
    /* Forgetting an instance borrows no agency, so a member needs no grant for it. */
    StackSet asked = *set;
    asked.member_owned &= !operation_traits(operation)->forgets;
    if (!ledger->org || (settings->check_rights(settings->home, ledger->store, ledger->org, &asked,
                                                operation->actor, account_id, &error) &&
                         (account_id || check_tags_known(ledger, operation, &error))))
        return NULL;
    return g_strdup(error->message);
}

static bool was_declined(Ledger *self, Id set_id, Place place)
{
    g_autofree char *placement = placement_of(account_at((StoreLedger *)self, place));
    return tasks_were_declined(STORE_OF(self), set_id, place, placement);
}

static gint64 first_declined(Ledger *self, Id set_id, Place place)
{
    g_autofree char *placement = placement_of(account_at((StoreLedger *)self, place));
    return tasks_first_declined(STORE_OF(self), set_id, place, placement);
}

static void save_scope(Ledger *self, const Operation *operation, bool include)
{
    StoreLedger *ledger = (StoreLedger *)self;
    Scope *scope = scope_of(ledger, operation->set_id);
    g_autoptr(json_t) list = operation_all_targets(operation);
    scope_extend(scope, list, include, ledger->org);
    g_autoptr(json_t) rules = scope_to_json(scope);
    sets_save_scope(ledger->store, operation->set_id, rules);
    g_hash_table_remove(ledger->scopes, &operation->set_id);
}

void ledger_bind_organization(StoreLedger *ledger)
{
    ledger->operations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                               (GDestroyNotify)parsed_operation_free);
    ledger->scopes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)parsed_scope_free);
    ledger->base.knows_organization = knows_organization;
    ledger->base.inactivity = inactivity;
    ledger->base.account_differs = account_differs;
    ledger->base.coverage = coverage;
    ledger->base.wave_mask = wave_mask;
    ledger->base.denial = denial;
    ledger->base.was_declined = was_declined;
    ledger->base.first_declined = first_declined;
    ledger->base.save_scope = save_scope;
}
