#include "service/views/stack_views.h"

#include "service/sets/draft.h"
#include "service/views/versions.h"
#include "service/views/views.h"
#include "store/revisions.h"
#include "store/stacks.h"
#include "support/list.h"
#include "support/text.h"
#include "template/declarations.h"
#include "template/sent_texts.h"
#include "template/variables.h"
#include "workers/plan/state_resources.h"

json_t *view_stack(const FoundStack *stack)
{
    const StackSet *set = stack->set;
    g_autofree char *name = found_stack_name(stack);
    json_t *view =
        json_pack("{ss ss ss ss* ss*}", "stack_name", name, "stack_id", found_stack_id(stack),
                  "status", STACK_STATUS_NAMES[stack->status], "description",
                  set->kind == SET_OF_ONE_STACK ? set->description : set->stack_description,
                  "stack_set_name", set->kind == SET_OF_ONE_STACK ? NULL : set->name);
    if (stack->task &&
        (stack_status_is_failure(stack->status) || stack->status == STACK_ROLLED_BACK))
        json_put_text(view, "status_message", stack->task->reason);
    view_put_second(view, "create_time", stack->instance->create_time);
    view_put_second(
        view, "update_time",
        MAX(stack->instance->update_time, set->kind == SET_OF_ONE_STACK ? set->update_time : 0));
    return view;
}

void view_put_sent_values(json_t *view, const Call *call, const Revision *revision,
                          const Template *template)
{
    g_autofree char *reader = call_sender(call);
    g_autofree char *warning = sent_texts_warning(revision->variable_texts);
    json_object_update_new(
        view, sent_texts_view(revision->variable_texts, revision->variables, template, reader));
    json_put_text(view, "vars_warning", warning);
}

bool view_put_values(json_t *view, Call *call, const StackSet *set, int revision, GError **error)
{
    g_autoptr(Draft) draft = draft_at(call, set, revision, error);
    if (!draft)
        return false;
    versions_put_details(view, draft);
    view_put_sent_values(view, call, draft->revision, draft->template);
    return true;
}

/* What the stack's state was made from. Any member may be NULL. */
typedef struct {
    json_t *state;
    Template *template;
    GPtrArray *secrets;
} Contents;

static void contents_clear(Contents *contents)
{
    json_decref(contents->state);
    g_clear_pointer(&contents->template, template_free);
    g_ptr_array_unref(contents->secrets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static Contents contents_of(Call *call, const Stack *stack)
{
    g_autofree char *text = stacks_state(call->store, stack->id);
    Contents contents = {text ? tfstate_decode(text, NULL) : NULL,
                         .secrets = stacks_hidden_texts(call->store, stack->id)};
    /* After a failure the state can hold the secrets of any of them. */
    const Id ids[] = {stack->attempted_inputs_id, stack->good_inputs_id, stack->state_inputs_id};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(Inputs) inputs =
            ids[i] && (i == 0 || ids[i] != ids[i - 1]) ? inputs_get(call->store, ids[i]) : NULL;
        g_autoptr(Revision) revision =
            inputs ? revisions_get(call->store, inputs->revision_id) : NULL;
        g_autoptr(Bundle) files = revision ? revisions_template(call->store, revision) : NULL;
        Template *template = files ? template_load_root(files, NULL) : NULL;
        if (!template)
            continue;
        g_clear_pointer(&contents.template, template_free);
        contents.template = template;
        g_autoptr(json_t) values = inputs_values(revision, inputs);
        g_ptr_array_extend_and_steal(contents.secrets, variables_secrets(values, template));
    }
    return contents;
}

json_t *view_stack_outputs(Call *call, const FoundStack *stack)
{
    json_t *views = json_array();
    if (stack_status_is_busy(stack->status))
        return views;
    g_auto(Contents) contents = contents_of(call, &stack->instance->stack);
    g_autoptr(json_t) descriptions =
        contents.template ? template_describe_outputs(contents.template) : NULL;
    g_autoptr(json_t) outputs = stacks_outputs(call->store, stack->instance->stack.id);
    JSON_EACH_FIELD (name, value, outputs) {
        bool sensitive = g_strcmp0(json_string_value(value), TEXT_MASK) == 0;
        const json_t *type =
            json_field(json_field(json_field(contents.state, "outputs"), name), "type");
        g_autofree char *type_text = type ? json_display(type) : NULL;
        g_autofree char *value_text = json_encode(value, JSON_COMPACT);
        json_array_append_new(views, json_pack("{ss ss* ss* ss sb}", "name", name, "description",
                                               json_text(descriptions, name), "type",
                                               sensitive ? TEXT_MASK : type_text, "value",
                                               sensitive ? TEXT_MASK : value_text, "sensitive",
                                               sensitive));
    }
    return views;
}

json_t *view_stack_resources(Call *call, const FoundStack *stack)
{
    g_auto(Contents) contents = contents_of(call, &stack->instance->stack);
    const Executor *executor = call_executor(call, stack->set);
    /* Such a record lists them in RFS's form already. */
    json_t *listed =
        executor->keeps_state_elsewhere ? json_field(contents.state, "resources") : NULL;

    json_t *views =
        listed ? json_incref(listed) : state_resources(contents.state, contents.secrets);
    if (stack_status_is_busy(stack->status))
        JSON_EACH (view, views)
            json_object_del(view, "resource_attributes");
    return views;
}
