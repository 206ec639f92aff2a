#include "service/call.h"

#include "store/sets.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"

Call *call_begin(Home *home, CallOptions options, GError **error)
{
    g_autoptr(Call) call = g_new(Call, 1);
    *call = (Call){.home = home, .cancel_fd = options.cancel_fd};
    call->org =
        (options.allow_stale_org ? directory_read_or_last : directory_read)(home->directory, error);
    if (!call->org ||
        !identity_resolve(call->org, options.account_id, options.identity, &call->caller, error))
        return NULL;
    call->store = store_open(home->database, error);
    return call->store ? g_steal_pointer(&call) : NULL;
}

void call_end(Call *call)
{
    g_clear_pointer(&call->store, store_close);
    g_clear_pointer(&call->org, org_unref);
    if (call->claim)
        home_release(call->home, call->claim);
    g_free(call->claim);
    g_free(call);
}

void call_claim(Call *call, const char *set_name)
{
    g_assert(!call->claim);
    call->claim = g_strconcat(call->caller.owner_id, "/", set_name, NULL);
    home_claim(call->home, call->claim);
}

bool call_commit(Call *call, GError **error)
{
    if (process_cancelled(call->cancel_fd))
        return fail(error, ERR_INVALID, "interrupted; nothing was changed");
    return store_commit(call->store, error);
}

bool call_is_delegated(const Call *call)
{
    return call->caller.identity == IDENTITY_DELEGATED_ADMIN;
}

static bool fail_unknown_set(Call *call, const char *name, GError **error)
{
    g_autoptr(StackSet) own =
        call_is_delegated(call) ? sets_find(call->store, call->caller.account_id, name) : NULL;
    if (own)
        return fail(
            error, ERR_INVALID,
            "'%s' is a SELF_MANAGED set, which DELEGATED_ADMIN does not apply to; call as SELF",
            name);
    g_autoptr(GPtrArray) sets =
        sets_list(call->store, call->caller.owner_id, call_is_delegated(call), PAGE_ALL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const StackSet, set, sets)
        g_ptr_array_add(names, set->name);
    g_autofree char *hint = text_suggest(name, names);
    bool could_delegate = !call_is_delegated(call) &&
                          org_account(call->org, call->caller.account_id)->delegated_admin;
    return fail(error, ERR_NOT_FOUND, "there is no stack set named '%s'.%s %s", name, hint,
                could_delegate ? "The organization's sets need --call-identity DELEGATED_ADMIN"
                               : "'stackfan set list' shows the sets");
}

StackSet *call_find_set(Call *call, const json_t *args, GError **error)
{
    const char *name = json_text(args, "stack_set_name");
    const char *id = json_text(args, "stack_set_id");
    store_begin_read(call->store);
    g_autoptr(StackSet) set = sets_find(call->store, call->caller.owner_id, name);
    if (!set || (call_is_delegated(call) && set->permission_model == SELF_MANAGED)) {
        fail_unknown_set(call, name, error);
        return NULL;
    }
    if (id && !g_str_equal(id, set->uuid))
        return fail_null(error, ERR_INVALID, "stack_set_id %s is not the id of the set '%s'", id,
                         name);
    return g_steal_pointer(&set);
}

StackSet *call_find_set_to_change(Call *call, const json_t *args, GError **error)
{
    call_claim(call, json_text(args, "stack_set_name"));
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (set && set->permission_model == SERVICE_MANAGED &&
        !identity_require_service(call->org, &call->caller, error))
        return NULL;
    return g_steal_pointer(&set);
}

Executor *call_executor(const Call *call, const StackSet *set)
{
    return executor_find(call->home->executors, set->executor);
}
