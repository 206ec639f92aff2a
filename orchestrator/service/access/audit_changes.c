#include "service/access/audit_changes.h"

#include "model/settings.h"
#include "service/views/differences.h"
#include "support/bounds.h"
#include "targeting/scope.h"

/* Takes `differences`. */
static void record(Call *call, json_t *differences)
{
    AuditEntry *entry = call->receipt.entry;
    if (!entry->changes)
        entry->changes = json_array();
    json_array_extend(entry->changes, differences);
    json_decref(differences);
}

/* An empty text, list or object means the same as none. */
static json_t *without_empty(const json_t *fields)
{
    json_t *kept = json_object();
    JSON_EACH_FIELD (name, value, fields)
        if (json_is_number(value) || json_is_boolean(value) || json_string_length(value) ||
            json_array_size(value) || json_object_size(value))
            json_object_set(kept, name, value);
    return kept;
}

void audit_fields(Call *call, json_t *before, json_t *after)
{
    g_autoptr(json_t) old_fields = without_empty(before);
    g_autoptr(json_t) new_fields = without_empty(after);
    record(call, differences_of_fields(old_fields, new_fields));
    json_decref(before);
    json_decref(after);
}

json_t *audit_settings_of(const StackSet *set)
{
    bool is_stack = set->kind == SET_OF_ONE_STACK;
    g_autoptr(json_t) fields =
        is_stack ? json_pack("{ss* sb sb sO*}", "description", set->description, "auto_rollback",
                             set->auto_rollback, "deletion_protection",
                             json_flag(set->policy, "enable_deletion_protection"), "agencies",
                             json_field(set->policy, "agencies"))
                 : settings_with_defaults(set);
    if (!is_stack)
        json_object_update_new(fields, json_pack("{ss ss* ss* sO*}", "permission_model",
                                                 PERMISSION_MODEL_NAMES[set->permission_model],
                                                 "initial_stack_description",
                                                 set->stack_description, "auto_deploy_principal",
                                                 json_text(set->auto_deployer, "principal"),
                                                 "scope", set->scope));
    /* The caller goes on to change the set. */
    return json_deep_copy(fields);
}

static json_t *revision_fields(RevisionNumber number, const Draft *draft)
{
    return json_pack("{so* ss* ss*}", "revision", number ? json_integer(number) : NULL, "template",
                     draft ? draft->revision->template_digest : NULL, "revision_engine",
                     draft ? draft->revision->engine : NULL);
}

void audit_revision(Call *call, const StackSet *set, const Draft *draft)
{
    if (draft->revision->number == set->latest_revision)
        return;
    /* Damage must not stop the deployment that repairs it. */
    g_autoptr(Draft) latest = draft_latest_if_sound(call, set);
    audit_fields(call, revision_fields(set->latest_revision, latest),
                 revision_fields(draft->revision->number, draft));
    record(call, differences_of_values(call->org, latest, draft));
    if (latest)
        record(call, differences_of_versions(latest, draft));
    if (!latest || g_str_equal(latest->revision->template_digest, draft->revision->template_digest))
        return;
    json_t *files = differences_of_own_files(latest, draft);
    JSON_EACH (file, files)
        json_object_set_new(file, "field", json_sprintf("file %s", json_text(file, "field")));
    record(call, files);
}

void audit_scope(Call *call, const StackSet *set, const Operation *operation)
{
    const KindTraits *does = operation_traits(operation);
    if (does->removes && !operation_only_reads(operation))
        audit_fields(call, json_object(),
                     json_pack("{ss}", "resources", does->forgets ? "retained" : "destroyed"));
    if (set->kind == SET_OF_ONE_STACK || operation_only_reads(operation) ||
        !operation_changes_scope(operation))
        return;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(json_t) targets = operation_all_targets(operation);
    scope_extend(scope, targets, does->creates, call->org);
    audit_fields(call, json_pack("{sO*}", "scope", set->scope),
                 json_pack("{so}", "scope", scope_to_json(scope)));
}

void audit_mark_proposed(Call *call)
{
    JSON_EACH (change, call->receipt.entry->changes)
        json_object_set_new(change, "proposed", json_true());
}

void override_changes_add(OverrideChanges *changes, Place place, const json_t *before,
                          const json_t *after)
{
    if (json_equal(before, after) || json_object_size(before) + json_object_size(after) == 0)
        return;
    if (!changes->groups)
        changes->groups = json_object();
    g_autoptr(json_t) differences =
        differences_of_overrides(before, changes->old_template, after, changes->new_template);
    JSON_EACH (difference, differences) {
        g_autofree char *key = json_encode(difference, JSON_COMPACT | JSON_SORT_KEYS);
        if (!json_field(changes->groups, key)) {
            json_object_set_new(difference, "instances", json_array());
            json_object_set(changes->groups, key, difference);
        }
        json_t *group = json_field(changes->groups, key);
        json_put_int(group, "instance_count", json_int(group, "instance_count") + 1);
        if (json_int(group, "instance_count") <= MAX_AUDIT_INSTANCES)
            json_array_append_new(json_field(group, "instances"),
                                  json_sprintf("%s/%s", place.account_id, place.region));
    }
}

void audit_overrides(Call *call, OverrideChanges *changes)
{
    json_t *differences = json_array();
    JSON_EACH_FIELD (key, group, changes->groups)
        json_array_append(differences, group);
    record(call, differences);
    g_clear_pointer(&changes->groups, json_decref);
}
