#include "service/repair/state_edits.h"

#include "lifecycle/hand_edits.h"
#include "model/resource_address.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/repair/addresses.h"
#include "service/restrictions/freeze_breaks.h"
#include "service/sets/states.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "support/text.h"

enum {
    PAGE_INSTANCES = 1000,
    PAGE_ADDRESSES = 20000, /* a page ends once it has passed this */
};

/* One request, with its set. */
typedef struct {
    Call *call;
    const StackSet *set;
    const StateEditRequest *request;
    const json_t *wanted; /* the addresses that it is about; NULL for all */
    bool edits;
    bool is_tried; /* tofu has made the edit on some state */
} Editor;

static bool check_addresses(const json_t *addresses, GError **error)
{
    JSON_EACH (address, addresses)
        if (!resource_address_check(json_string_value(address), error))
            return false;
    return true;
}

static bool editor_begin(Editor *editor, GError **error)
{
    const StateEditRequest *request = editor->request;
    if (!state_check_is_kept_here(editor->call, editor->set, error))
        return false;
    if (editor->edits &&
        (request->remove ? request->from || request->to : !request->from || !request->to))
        return fail(error, ERR_INVALID, "give either 'remove', or both 'from' and 'to'");
    editor->wanted = !editor->edits    ? request->addresses
                     : request->remove ? request->remove
                                       : call_keep(editor->call, json_pack("[s]", request->from));
    return check_addresses(editor->wanted, error) &&
           (!request->to || resource_address_check(request->to, error));
}

static json_t *matches_in(const Editor *editor, const Instance *instance)
{
    g_autoptr(json_t) addresses = addresses_in_state(editor->call, &instance->stack);
    json_t *matches = json_array();
    JSON_EACH_FIELD (address, entry, addresses) {
        bool is_wanted = !editor->wanted;
        JSON_EACH (outer, editor->wanted)
            is_wanted |= resource_address_covers(json_string_value(outer), address);
        if (is_wanted)
            json_array_append(matches, json_field(entry, "shown"));
    }
    return matches;
}

/* The engine is the one that wrote the state. Tofu is given only addresses that the state has. */
static TfState *edited_state(const Editor *editor, const Instance *instance, GError **error)
{
    Call *call = editor->call;
    const Stack *stack = &instance->stack;
    g_autoptr(Inputs) inputs =
        stack->state_inputs_id ? inputs_get(call->store, stack->state_inputs_id) : NULL;
    g_autoptr(Revision) revision = inputs ? revisions_get(call->store, inputs->revision_id) : NULL;
    g_autoptr(json_t) addresses = addresses_in_state(call, stack);
    g_autoptr(json_t) remove = editor->request->remove ? json_array() : NULL;
    JSON_EACH (address, editor->request->remove)
        if (addresses_any_within(addresses, json_string_value(address)))
            json_array_append(remove, address);
    g_autofree char *before = stacks_state(call->store, stack->id);
    StateEdit edit = {before, revision ? revision->engine : set_engine(editor->set), remove,
                      editor->request->from, editor->request->to};
    if (!before)
        return fail_null(error, ERR_CONFLICT, "it has no state that can be read");
    Executor *executor = call_executor(call, editor->set);
    g_autoptr(GError) problem = NULL;
    g_autofree char *after = executor->edit_state(executor, &edit, call->cancel_fd, &problem);
    if (after)
        return tfstate_parse(after, error);
    /* Tofu may name an instance, whose key can be a secret. */
    g_autoptr(GPtrArray) secrets = addresses_secrets(call, stack);
    g_autofree char *message = text_redact(problem->message, secrets);
    return fail_null(error, error_kind(problem), "%s", message);
}

static json_t *view_place(const Editor *editor, const Instance *instance)
{
    return json_pack("{ss ss ss}", "stack_domain_id", instance->account_id, "account_name",
                     view_account_name(editor->call, instance->account_id, instance->account_name),
                     "region", instance->region);
}

/* Returns whether there is one. */
static bool put_obstacle(json_t *view, const Editor *editor, const Instance *instance)
{
    g_autofree char *reason = NULL;
    const char *cause = hand_edit_obstacle(call_ledger(editor->call), editor->set, instance,
                                           editor->call->breaks_freezes, &reason);
    json_put_text(view, "cause", cause);
    json_put_text(view, "reason", reason);
    return cause != NULL;
}

static char *state_mark_of(const Editor *editor, const Instance *instance)
{
    return stacks_state_mark(editor->call->store, editor->set->id, PLACE_OF(instance),
                             instance->stack.id);
}

/* Has tofu try the edit once, so that a preview meets what it would refuse. */
static bool try_once(Editor *editor, const Instance *instance, GError **error)
{
    g_autoptr(TfState) state = editor->is_tried ? NULL : edited_state(editor, instance, error);
    editor->is_tried |= state != NULL;
    g_prefix_error(error, "in account %s, region %s, ", instance->account_id, instance->region);
    return editor->is_tried;
}

/* Returns the number of addresses that it has added, or -1. */
static int add_instance(json_t *views, Editor *editor, Place place, GError **error)
{
    Store *store = editor->call->store;
    DamageCatch catch = damage_catch(store);
    g_autoptr(Instance) instance = instances_find_briefly(store, editor->set->id, place);
    g_autoptr(json_t) matches = instance ? matches_in(editor, instance) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    if (!instance || (!damage && editor->wanted && json_array_size(matches) == 0))
        return 0;
    json_t *view = view_place(editor, instance);
    json_array_append_new(views, view);
    json_object_set(view, "resources", matches);
    g_autofree char *mark = state_mark_of(editor, instance);
    json_put_text(view, "state_mark", mark);
    if (damage)
        json_object_update_new(view, json_pack("{ss ss}", "cause", "damaged", "reason", damage));
    else if (editor->edits && !put_obstacle(view, editor, instance) &&
             !try_once(editor, instance, error))
        return -1;
    return (int)json_array_size(matches);
}

static json_t *read_page(Call *call, const StateEditRequest *request, bool edits, GError **error)
{
    guint64 next = 0;
    if (request->marker &&
        !g_ascii_string_to_unsigned(request->marker, 10, 0, G_MAXINT, &next, NULL))
        return fail_null(error, ERR_INVALID, "the marker is not one that an earlier page gave");
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    Editor editor = {call, set, request, .edits = edits};
    g_autoptr(ResolvedTargets) resolved =
        set && editor_begin(&editor, error)
            ? resolved_targets_find(call, set, ACTION_DEPLOY, &request->targets, DETAIL_SHARED,
                                    error)
            : NULL;
    if (!resolved)
        return NULL;
    const GPtrArray *selected = resolved->selection->selected;
    g_autoptr(json_t) views = json_array();
    guint64 end = MIN(next + PAGE_INSTANCES, selected->len);
    for (int listed = 0; next < end && listed < PAGE_ADDRESSES; next++) {
        int count = add_instance(views, &editor, ((Selected *)selected->pdata[next])->place, error);
        if (count < 0)
            return NULL;
        listed += count;
    }
    return json_pack("{sO s{si so*}}", "stack_instances", views, "page_info", "current_count",
                     (int)json_array_size(views), "next_marker",
                     next < selected->len ? json_sprintf("%u", (guint)next) : NULL);
}

json_t *state_edit_service_list(Call *call, const StateEditRequest *request, GError **error)
{
    return read_page(call, request, false, error);
}

json_t *state_edit_service_preview(Call *call, const StateEditRequest *request, GError **error)
{
    return read_page(call, request, true, error);
}

/* One instance's edit, from tofu's run to the commit. */
typedef struct {
    json_t *view; /* borrowed */
    const char *mark;
    Place place;
    TfState *state;
} PendingEdit;

static void pending_edit_free(PendingEdit *edit)
{
    g_clear_pointer(&edit->state, tfstate_free);
    g_free(edit);
}

/* Returns the instance if it may be edited now. Otherwise the view gets the cause. */
static Instance *confirm(const Editor *editor, const PendingEdit *edit)
{
    g_autoptr(Instance) instance =
        instances_find_briefly(editor->call->store, editor->set->id, edit->place);
    g_autofree char *mark = instance ? state_mark_of(editor, instance) : NULL;
    if (g_strcmp0(mark, edit->mark) != 0) {
        json_put_text(edit->view, "cause", CAUSE_LAPSED);
        json_put_text(edit->view, "reason", "its state has changed since the preview");
        return NULL;
    }
    return put_obstacle(edit->view, editor, instance) ? NULL : g_steal_pointer(&instance);
}

static PendingEdit *prepare(const Editor *editor, const json_t *item, json_t *views)
{
    PendingEdit *edit = g_new(PendingEdit, 1);
    *edit = (PendingEdit){.mark = json_text(item, "state_mark"),
                          .place = {json_text(item, "stack_domain_id"), json_text(item, "region")}};
    edit->view = json_pack("{ss ss ss}", "stack_domain_id", edit->place.account_id, "region",
                           edit->place.region, "result", "skipped");
    json_array_append_new(views, edit->view);
    g_autoptr(Instance) instance = confirm(editor, edit);
    g_autoptr(GError) error = NULL;
    if (instance && call_check_reach(editor->call, editor->set, instance->account_id, &error))
        edit->state = edited_state(editor, instance, &error);
    if (error) {
        json_put_text(edit->view, "result", "failed");
        json_put_text(edit->view, "reason", error->message);
    }
    return edit;
}

/* An edit changes no output, so those stay masked as they are. */
static void store_edit(const Editor *editor, const PendingEdit *edit, json_t *audited)
{
    Store *store = editor->call->store;
    g_autoptr(Instance) instance = edit->state ? confirm(editor, edit) : NULL;
    if (!instance)
        return;
    Stack *stack = &instance->stack;
    json_object_set_new(edit->view, "resources", matches_in(editor, instance));
    g_autoptr(GPtrArray) hidden = stacks_hidden_texts(store, stack->id);
    tfstate_list_secrets(edit->state, hidden);
    json_decref(edit->state->outputs);
    edit->state->outputs = stacks_outputs(store, stack->id);
    stacks_add_state(store, stack, edit->state);
    hand_edit_note(call_ledger(editor->call), instance, HAND_EDIT_RESHAPED);
    json_put_text(edit->view, "result", "edited");
    g_autofree char *field =
        g_strdup_printf("state of %s/%s", instance->account_id, instance->region);
    json_object_set_new(audited, field,
                        json_pack("{sO ss*}", editor->request->remove ? "removed" : "moved",
                                  json_field(edit->view, "resources"), "to", editor->request->to));
}

json_t *state_edit_service_apply(Call *call, const StateEditRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    Editor editor = {call, set, request, .edits = true};
    if (!set || !editor_begin(&editor, error))
        return NULL;
    JSON_EACH (item, request->stack_instances)
        if (!confinement_check_account(call, set->name, json_text(item, "stack_domain_id"), error))
            return NULL;
    g_autoptr(json_t) answer = json_pack("{s[]}", "stack_instances");
    g_autoptr(GPtrArray) edits = list_new(pending_edit_free);
    JSON_EACH (item, request->stack_instances)
        g_ptr_array_add(edits, prepare(&editor, item, json_field(answer, "stack_instances")));
    call_begin_write(call);
    json_t *audited = json_object();
    FOR_EACH (const PendingEdit, edit, edits)
        store_edit(&editor, edit, audited);
    if (json_object_size(audited)) {
        freeze_break_audit(call, set);
        freeze_break_notify(call, set, NULL);
    }
    audit_fields(call, NULL, audited);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}
