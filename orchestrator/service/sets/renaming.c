#include "service/sets/renaming.h"

#include "engine/inputs.h"
#include "lifecycle/revisions.h"
#include "model/names.h"
#include "model/settings.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/operations/operations.h"
#include "store/audit.h"
#include "store/operations.h"
#include "store/revisions.h"
#include "store/set_names.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "template/variables.h"

static void holder_free(Call *holder)
{
    call_release(holder);
    g_free(holder);
}

/* Returns the holders of the locks, since a call holds only one. Every other request takes a single
   lock, and these are taken in order, so none waits for ever. */
static GPtrArray *lock_all(const Call *call, GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) holders = list_new(holder_free);
    strings_sort(names);
    FOR_EACH (const char, name, names) {
        Call holder = {.home = call->home, .caller = call->caller, .cancel_fd = call->cancel_fd};
        if (!call_lock_set(&holder, name, error))
            return NULL;
        g_ptr_array_add(holders, g_memdup2(&holder, sizeof holder));
    }
    return g_steal_pointer(&holders);
}

/* Other grants may apply under the new name, and the dependents' revisions are rewritten. */
static bool check_limits(Call *call, const StackSet *set, const char *name, GError **error)
{
    if (limits_widen_by_rename(call->limits, set->name, name))
        return fail(error, ERR_DENIED,
                    "you would be allowed more in the set under the name '%s' than under '%s'; "
                    "someone whose roles are the same for both names must rename it",
                    name, set->name);
    if (!limits_bind(call->limits))
        return true;
    StackSet renamed = *set;
    renamed.name = (char *)name;
    if (!confinement_check_whole_set(call, &renamed, error))
        return false;
    g_autoptr(GPtrArray) dependents = set_names_dependents(call->store, set);
    FOR_EACH (const char, other, dependents) {
        g_autoptr(StackSet) dependent = call_visible_set(call, other);
        if (!dependent || !confinement_check_whole_set(call, dependent, NULL))
            return fail(error, ERR_DENIED,
                        "a set outside your limits depends on '%s', so only someone who has both "
                        "may rename it",
                        set->name);
    }
    return true;
}

static bool check_request(Call *call, const StackSet *set, const char *name, GError **error)
{
    if (!call_check_may_change(call, set, error) || !name_check(name, "set", error) ||
        !confinement_check_set_name(call, name, error))
        return false;
    if (!check_limits(call, set, name, error))
        return false;
    if (g_str_equal(name, set->name))
        return fail(error, ERR_NO_CHANGE, "the set is named '%s' already", name);
    g_autoptr(StackSet) twin = sets_find(call->store, set->owner_id, name);
    return !twin ||
           fail(error, ERR_NAME_TAKEN,
                "a stack set named '%s' already exists; rename or delete that one first", name);
}

/* A dependent's operations look this set up by the name that they began with. Only a drift check
   does not. */
static bool check_dependent_idle(Call *call, const StackSet *set, const char *name, GError **error)
{
    g_autoptr(StackSet) dependent = sets_find(call->store, set->owner_id, name);
    g_autoptr(GPtrArray) unfinished =
        operations_unfinished(call->store, dependent ? dependent->id : 0, (ListFilter){0});
    FOR_EACH (const Operation, operation, unfinished) {
        if (operation->kind == KIND_DRIFT)
            continue;
        operation_fail_in_the_way(call, dependent, operation, ERR_BUSY, error);
        g_prefix_error(error, "the set '%s' depends on '%s', and must be idle too: ", name,
                       set->name);
        return false;
    }
    return true;
}

static bool check_all_idle(Call *call, const StackSet *set, const GPtrArray *dependents,
                           const GPtrArray *locked, GError **error)
{
    if (!operation_check_idle(call, set, ERR_BUSY, error))
        return false;
    FOR_EACH (const char, name, dependents) {
        if (!strings_contain(locked, name))
            return fail(error, ERR_BUSY, "the set '%s' has just come to depend on '%s'; try again",
                        name, set->name);
        if (!check_dependent_idle(call, set, name, error))
            return false;
    }
    return true;
}

/* A promoted revision may still depend on a deleted set that had the new name. */
static bool check_no_cycle(Call *call, const StackSet *renamed, GError **error)
{
    OVERLOOK_DAMAGE(call->store);
    Ledger *ledger = call_ledger(call);
    g_autoptr(GPtrArray) names =
        ledger->dependencies(ledger, renamed->id, renamed->latest_revision);
    g_ptr_array_extend_and_steal(
        names, ledger->dependencies(ledger, renamed->id, renamed->promoted_revision));
    g_autofree char *cycle = dependencies_find_cycle(ledger, renamed, names, NULL);
    return !cycle ||
           fail(error, ERR_INVALID,
                "with that name the sets would depend on each other in a cycle: %s", cycle);
}

/* The log is never changed, so its entries keep the names of their time. The rename has an entry
   under each name, which leads from the one to the other. */
static void audit_rename(Call *call, const char *old_name, const char *new_name)
{
    audit_fields(call, json_pack("{ss}", "name", old_name), json_pack("{ss}", "name", new_name));
    g_autofree char *note = g_strdup_printf("its earlier entries are under '%s'", old_name);
    AuditEntry entry = *call->receipt.entry;
    entry.resource = (char *)new_name;
    entry.result = "success";
    entry.note = note;
    audit_append(call->store, &entry);
    call->receipt.entry->note = g_strdup_printf("its later entries are under '%s'", new_name);
}

static json_t *rename_locked(Call *call, const RenameRequest *request, const GPtrArray *locked,
                             GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !check_request(call, set, request->new_name, error))
        return NULL;
    store_begin_write(call->store);
    g_autoptr(GPtrArray) dependents = set_names_dependents(call->store, set);
    if (!check_all_idle(call, set, dependents, locked, error))
        return NULL;
    set_names_rename(call->store, set, request->new_name);
    g_autoptr(StackSet) renamed = sets_get(call->store, set->id);
    if (!call_check_store(call, error) || !check_no_cycle(call, renamed, error))
        return NULL;
    g_autoptr(json_t) visible = json_array();
    FOR_EACH (const char, name, dependents) {
        g_autoptr(StackSet) dependent = call_visible_set(call, name);
        if (dependent)
            json_array_append_new(visible, json_string(name));
    }
    audit_rename(call, set->name, renamed->name);
    g_autoptr(json_t) answer =
        json_pack("{ss ss sO ss* ss*}", "stack_set_id", set->uuid, "stack_set_name", renamed->name,
                  "dependents", visible, "first_name", renamed->first_name, "manifest",
                  setting_text(set->policy, "manifest"));
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *renaming_service_rename(Call *call, const RenameRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !check_request(call, set, request->new_name, error))
        return NULL;
    /* A request that is drafting a dependent's revision would store the old name. */
    g_autoptr(GPtrArray) names = set_names_dependents(call->store, set);
    strings_add_once(names, set->name);
    strings_add_once(names, request->new_name);
    store_end(call->store);
    g_autoptr(GPtrArray) holders = lock_all(call, names, error);
    return holders ? rename_locked(call, request, names, error) : NULL;
}

static bool uses_set_name(Store *store, const StackSet *set)
{
    g_autoptr(Revision) revision = revisions_find(store, set->id, set->latest_revision);
    g_autoptr(Bundle) files = revision ? revisions_template(store, revision) : NULL;
    g_autoptr(Template) template =
        files && !store_has_damage(store) ? template_load(files, NULL) : NULL;
    return template && variables_set_name_declaration(template);
}

bool renaming_check_name_unshared(const Call *call, const StackSet *set, const Template *template,
                                  GError **error)
{
    const Declaration *declaration = variables_set_name_declaration(template);
    if (!declaration || set->kind == SET_OF_ONE_STACK)
        return true;
    g_autoptr(GPtrArray) names =
        set_names_created_as(call->store, set->owner_id, inputs_set_name(set));
    FOR_EACH (const char, name, names) {
        OVERLOOK_DAMAGE(call->store);
        g_autoptr(StackSet) other = sets_find(call->store, set->owner_id, name);
        /* A namesake is the set itself, or is refused for its name. */
        if (other && other->id != set->id && !g_str_equal(name, set->name) &&
            uses_set_name(call->store, other) && !uses_set_name(call->store, set))
            return fail(
                error, ERR_NAME_TAKEN,
                "%s: %s would be '%s' here and in the set '%s', which was created with that "
                "name, so their resources could get the same names; %s",
                declaration->origin, declaration->name, inputs_set_name(set), name,
                set->id ? "use a variable of your own"
                        : "if you mean that set, use its new name. Otherwise create this one with "
                          "another name, and then rename it");
    }
    return true;
}

char *renaming_hint(Call *call, const char *name)
{
    g_autoptr(GPtrArray) names = set_names_created_as(call->store, call->caller.owner_id, name);
    g_autoptr(StackSet) set = names->len ? call_visible_set(call, names->pdata[0]) : NULL;
    return set ? g_strdup_printf(". It has been renamed to '%s'", set->name) : g_strdup("");
}
