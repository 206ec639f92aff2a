#include "service/sets/draft.h"

#include "engine/inputs.h"
#include "service/access/confinement.h"
#include "service/sets/assembly.h"
#include "service/sets/provider_checks.h"
#include "service/sets/renaming.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/bundles.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "targeting/rules.h"
#include "template/declarations.h"
#include "template/sent_texts.h"
#include "template/values_files.h"
#include "template/variables.h"

#include <string.h>

static const RevisionChanges NO_CHANGES;

void draft_free(Draft *draft)
{
    g_clear_pointer(&draft->revision, revision_free);
    g_clear_pointer(&draft->template, template_free);
    g_clear_pointer(&draft->dropped, g_ptr_array_unref);
    g_free(draft);
}

bool draft_is_new(const Draft *draft)
{
    return draft->revision->id == 0;
}

bool draft_is_given_template(const RevisionChanges *changes)
{
    return changes->template_files || changes->stored_template;
}

/* Whether the request brings a template, and again whichever part of the revision reads as empty.
 */
static bool restates(const RevisionChanges *changes, const Revision *damaged)
{
    bool lost_rules_and_dependencies =
        damaged->rules_and_dependencies && json_object_size(damaged->rules_and_dependencies) == 0;
    return draft_is_given_template(changes) &&
           (lost_rules_and_dependencies ? changes->wiring_patch != NULL
                                        : json_object_size(damaged->variables) > 0 ||
                                              json_object_size(changes->vars_patch) > 0);
}

/* A damaged one has no id, so that it is never deployed again. */
static Revision *find_latest(Call *call, const StackSet *set, const RevisionChanges *changes,
                             GError **error)
{
    DamageCatch catch = damage_catch(call->store);
    g_autoptr(Revision) revision = revisions_find(call->store, set->id, set->latest_revision);
    g_autofree char *damage = damage_caught(&catch);
    if (damage && !restates(changes, revision))
        return fail_null(error, ERR_INTERNAL, "%s", damage);
    if (damage)
        revision->id = 0;
    return revision ? g_steal_pointer(&revision)
                    : fail_null(error, ERR_INTERNAL, "the set's latest revision is missing");
}

Draft *draft_at(Call *call, const StackSet *set, int number, GError **error)
{
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    draft->revision = revisions_find(call->store, set->id, number);
    draft->dropped = strings_new();
    if (!draft->revision)
        return fail_null(error, ERR_NOT_FOUND,
                         "the set has no revision %d; 'stackfan set revisions %s' lists them",
                         number, set->name);
    g_autoptr(Bundle) files = revisions_template(call->store, draft->revision);
    draft->template = template_load(files, error);
    return draft->template ? g_steal_pointer(&draft) : NULL;
}

Draft *draft_latest(Call *call, const StackSet *set, GError **error)
{
    return draft_at(call, set, set->latest_revision, error);
}

Draft *draft_latest_if_sound(Call *call, const StackSet *set)
{
    DamageCatch catch = damage_catch(call->store);
    g_autoptr(GError) error = NULL;
    g_autoptr(Draft) latest = set->latest_revision ? draft_latest(call, set, &error) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    return damage ? NULL : g_steal_pointer(&latest);
}

static bool check_imports(const Draft *draft, const StackSet *set, GError **error)
{
    const char *noun = set->kind == SET_OF_ONE_STACK ? "stack" : "set";
    return !set->auto_rollback || !draft->template->import_origin ||
           fail(error, ERR_TEMPLATE,
                "%s: a template with import blocks needs auto rollback off, since rolling back "
                "would "
                "destroy what it adopted; pass --no-auto-rollback to '%s create' or '%s update'",
                draft->template->import_origin, noun, noun);
}

static json_t *patch_values(const json_t *base, const json_t *patch, const Template *template,
                            GError **error)
{
    g_autoptr(json_t) changes = variables_from_patch(patch, template, error);
    if (!changes)
        return NULL;
    JSON_EACH (item, json_field(patch, "unset")) {
        const char *name = json_string_value(item);
        if (!json_object_get(base, name) && !template_declaration(template, name)) {
            variables_fail_unknown(name, template, error);
            return NULL;
        }
    }
    g_autoptr(json_t) given = variables_merge(json_flag(patch, "replace") ? NULL : base,
                                              json_field(patch, "unset"), changes);
    g_autoptr(json_t) values = values_files_apply(given, template);
    if (!values_files_check(values, error) || !assembly_check_values(template, values, error))
        return NULL;
    const char *orphan = variables_first_undeclared(values, template);
    if (orphan)
        return fail_null(
            error, ERR_VARIABLE,
            "the set has a value for '%s', which the new template does not declare; add "
            "--unset-var %s",
            orphan, orphan);
    return g_steal_pointer(&values);
}

bool draft_check_runnable(const Call *call, const StackSet *set, const Draft *draft, GError **error)
{
    const Template *template = draft->template;
    Executor *executor = call_executor(call, set);
    return provider_check_login(call, template, error) && check_imports(draft, set, error) &&
           inputs_check_home(set, template, error) &&
           (!executor->accepts || executor->accepts(executor, template->files, error));
}

static const char *wanted_engine(const StackSet *set, const RevisionChanges *changes,
                                 const Revision *latest)
{
    if (set->kind != SET_OF_ONE_STACK)
        return set_engine(set);
    if (!changes->engine)
        return latest ? latest->engine : NULL;
    return g_str_equal(changes->engine, DEFAULT_ENGINE) ? NULL : changes->engine;
}

/* The same template keeps its providers' versions, on another engine too, so a redeploy never
   brings an unasked-for upgrade. */
static bool settle_providers(Call *call, const StackSet *set, Draft *draft, const Revision *latest,
                             const RevisionChanges *changes, bool same_code, GError **error)
{
    Revision *revision = draft->revision;
    bool same_template =
        latest && (same_code || g_str_equal(latest->template_digest, revision->template_digest));
    bool prepares = call_executor(call, set)->prepare != NULL;
    bool upgrade = prepares && changes->upgrade;
    revision->provider_lock = g_strdup(same_template && !upgrade ? latest->provider_lock : NULL);
    if (latest && (!prepares || (changes == &NO_CHANGES && revision->provider_lock))) {
        revision->engine = g_strdup(latest->engine);
        revision->engine_version = g_strdup(latest->engine_version);
        g_autofree char *lock =
            prepares ? template_prepare(call, set, draft->template, revision, error) : NULL;
        return !prepares || lock;
    }
    revision->engine = g_strdup(wanted_engine(set, changes, latest));
    return !prepares || template_prepare_new(call, set, draft->template, revision, upgrade, error);
}

/* An earlier release did not record the version, and that alone is no change. */
static bool same_engine(const Revision *earlier, const Revision *later)
{
    return revisions_share_engine(earlier, later) &&
           (!earlier->engine_version || later->engine_version);
}

static bool same_content(const Revision *a, const Revision *b)
{
    return (!b->variable_texts || json_equal(a->variable_texts, b->variable_texts)) &&
           g_str_equal(a->template_digest, b->template_digest) &&
           json_equal(a->variables, b->variables) &&
           (a->rules_and_dependencies == b->rules_and_dependencies ||
            json_equal(a->rules_and_dependencies, b->rules_and_dependencies)) &&
           g_strcmp0(a->provider_lock, b->provider_lock) == 0 && same_engine(a, b);
}

Draft *draft_revise(Call *call, const StackSet *set, const RevisionChanges *changes, GError **error)
{
    changes = changes ? changes : &NO_CHANGES;
    bool given = draft_is_given_template(changes);
    /* Whether a guess changes anything would tell the caller of others' rules. */
    if (changes->wiring_patch && !confinement_check_whole_set(call, set, error))
        return NULL;
    if (!given && !set->latest_revision)
        return fail_null(error, ERR_NO_TEMPLATE, "give template_files or stored_template");
    g_autoptr(Revision) latest =
        set->latest_revision ? find_latest(call, set, changes, error) : NULL;
    if (!latest && set->latest_revision)
        return NULL;
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    bool same_code = false;
    draft->template = assembly_make(call, set, changes, latest, &same_code, error);
    if (!draft->template || !variables_check_builtins(draft->template, error) ||
        !draft_check_runnable(call, set, draft, error) ||
        (given && !renaming_check_name_unshared(call, set, draft->template, error)))
        return NULL;
    draft->revision = g_new(Revision, 1);
    *draft->revision = (Revision){
        .number = revisions_next_number(call->store, set->id, false),
        .template_digest = g_strdup(bundle_digest(draft->template->stored)),
        .variables = patch_values(latest ? latest->variables : NULL, changes->vars_patch,
                                  draft->template, error),
    };
    if (!draft->revision->variables ||
        !rules_and_dependencies_revise(call, set, latest ? latest->rules_and_dependencies : NULL,
                                       changes->wiring_patch, draft->template,
                                       &draft->revision->rules_and_dependencies, error) ||
        !settle_providers(call, set, draft, latest, changes, same_code, error))
        return NULL;
    draft->revision->engine_is_presumed =
        !draft->revision->engine && draft->revision->engine_version &&
        revisions_presume_engine(call->store, set->id, draft->revision->engine_version);
    bool keeps_values = latest && json_equal(latest->variables, draft->revision->variables);
    draft->revision->variable_texts = sent_texts_for_revision(
        json_field(changes->vars_patch, "texts"), keeps_values ? latest->variable_texts : NULL,
        draft->revision->variables, draft->template);
    draft->dropped = strings_new();
    JSON_EACH_FIELD (name, value, latest ? latest->variables : NULL)
        if (!json_object_get(draft->revision->variables, name))
            strings_add(draft->dropped, name);
    if (latest && latest->id && same_content(latest, draft->revision)) {
        revision_free(draft->revision);
        draft->revision = g_steal_pointer(&latest);
    }
    return !draft_is_new(draft) || confinement_check_whole_set(call, set, error)
               ? g_steal_pointer(&draft)
               : NULL;
}

Draft *draft_from_preview(Call *call, const StackSet *set, const Operation *preview, GError **error)
{
    g_autoptr(Draft) draft = draft_at(call, set, preview->revision, error);
    g_autoptr(Revision) latest =
        draft ? revisions_find(call->store, set->id, set->latest_revision) : NULL;
    if (!draft)
        return NULL;
    if (latest && same_content(latest, draft->revision)) {
        revision_free(draft->revision);
        draft->revision = g_steal_pointer(&latest);
    } else if (preview->base_revision == set->latest_revision) {
        draft->revision->id = 0;
        draft->revision->number = revisions_next_number(call->store, set->id, false);
    } else {
        return fail_null(error, ERR_CONFLICT,
                         "the approval has lapsed: the set has gone from revision %d to %d since "
                         "the preview. Preview again",
                         preview->base_revision, set->latest_revision);
    }
    return g_steal_pointer(&draft);
}

void draft_save(Call *call, const StackSet *set, Draft *draft, const json_t *provenance)
{
    if (draft_is_new(draft))
        revisions_insert(call->store, set->id, draft->revision, draft->template->stored,
                         provenance);
    else /* The stored copy may be damaged. */
        bundles_insert(call->store, draft->revision->template_digest, draft->template->stored);
}

/* Adds the file and line of each patched value that the error mentions. */
static void add_origins(GError *error, const json_t *patch)
{
    g_autoptr(json_t) origins = json_object();
    JSON_EACH (entry, json_field(patch, "set"))
        json_object_set(origins, json_text(entry, "name"), (json_t *)entry);
    GString *message = g_string_new(error->message);
    JSON_EACH_FIELD (name, entry, origins) {
        g_autofree char *escaped = g_regex_escape_string(name, -1);
        g_autofree char *pattern =
            g_strdup_printf("(var\\.|given for |variable \")%s(?![\\w-])", escaped);
        if (json_text(entry, "origin") && g_regex_match_simple(pattern, error->message, 0, 0))
            g_string_append_printf(message, "\n\nThe value of %s is from %s.", name,
                                   json_text(entry, "origin"));
    }
    g_free(error->message);
    error->message = g_string_free(message, FALSE);
}

bool draft_check_values(Call *call, const StackSet *set, const Draft *draft, const json_t *values,
                        const json_t *patch, GError **error)
{
    if (!assembly_check_values(draft->template, values, error))
        return false;
    Executor *executor = call_executor(call, set);
    g_autoptr(json_t) encrypted = variables_encrypted(values);
    if (json_object_size(encrypted) && (!executor->runs_tofu || !call->home->cloud->keys))
        return fail(error, ERR_VARIABLE,
                    "encrypted values need 'credentials' in config.yaml, for KMS, and an executor "
                    "that runs tofu");
    g_autoptr(json_t) clear = json_copy((json_t *)values);
    JSON_EACH_FIELD (name, envelope, encrypted)
        json_object_del(clear, name);
    if (!executor->check_variables || json_object_size(clear) == 0)
        return true;
    /* What rests on the stackfan_* values or on encrypted ones is each job's to check. */
    g_autoptr(GHashTable) names = index_new();
    FOR_EACH (const Declaration, declaration, draft->template->declarations)
        if (!variables_is_builtin(declaration->name) && !json_field(encrypted, declaration->name) &&
            (declaration->default_value || json_object_get(values, declaration->name)))
            g_hash_table_add(names, declaration->name);
    g_autoptr(Bundle) module = template_declarations_module(draft->template, names);
    g_autoptr(GPtrArray) secrets = variables_secrets(values, draft->template);
    VariableCheck check = {module, clear, secrets, set->member_owned || call->is_guest,
                           draft->revision->engine};
    GError *problem = NULL;
    if (executor->check_variables(executor, &check, call->cancel_fd, &problem))
        return true;
    add_origins(problem, patch);
    g_propagate_error(error, problem);
    return false;
}

bool draft_check_own_values(Call *call, const StackSet *set, const Draft *draft,
                            const json_t *patch, bool only_rules, GError **error)
{
    const Revision *revision = draft->revision;
    if (!only_rules && !draft_check_values(call, set, draft, revision->variables, patch, error))
        return false;
    JSON_EACH (rule, json_field(revision->rules_and_dependencies, "rules")) {
        g_autoptr(json_t) values =
            variables_merge(revision->variables, NULL, json_field(rule, "values"));
        if (draft_check_values(call, set, draft, values, patch, error))
            continue;
        g_autofree char *label = condition_text(call->org, json_field(rule, "when"));
        g_prefix_error(error, "with the rule for %s, ", label);
        return false;
    }
    return true;
}

bool draft_check_complete(const Draft *draft, const json_t *values, GError **error)
{
    g_autoptr(json_t) named = json_copy((json_t *)values);
    JSON_EACH (dependency, json_field(draft->revision->rules_and_dependencies, "dependencies"))
        json_object_update(named, json_field(dependency, "outputs"));
    return variables_check_complete(named, draft->template, error) &&
           assembly_check_values(draft->template, named, error);
}
