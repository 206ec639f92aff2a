#include "service/sets/preparation.h"

#include "model/settings.h"
#include "support/list.h"
#include "support/text.h"
#include "template/declarations.h"
#include "template/variables.h"

const char *set_engine(const StackSet *set)
{
    const char *name = setting_text(set->policy, "engine");
    return g_str_equal(name, DEFAULT_ENGINE) ? NULL : name;
}

bool engine_check_usable(const Call *call, const StackSet *set, const char *engine, GError **error)
{
    if (engine && call_executor(call, set)->keeps_state_elsewhere)
        return fail(error, ERR_INVALID,
                    "the %s executor runs no engine of this home; pass --engine " DEFAULT_ENGINE,
                    set->executor);
    TofuSettings settings = call->home->config->tofu;
    return tofu_choose_engine(&settings, engine, error);
}

char *engine_describe_difference(const Call *call, const StackSet *set, const Revision *revision)
{
    Executor *executor = call_executor(call, set);
    const char *recorded = revision_engine_version(revision);
    const char *name = text_or(revision->engine, DEFAULT_ENGINE);
    if (!executor->engine_version || (!recorded && !revision->engine))
        return NULL;
    g_autofree char *now =
        executor->engine_version(executor, revision->engine, call->cancel_fd, NULL);
    /* The cause may name the machine's files, which are not a member's to see. */
    if (!now)
        return g_strdup_printf(
            "Revision %d needs the engine '%s', which cannot be run. 'stackfan doctor' says why.",
            revision->number, name);
    return !*now || engine_versions_agree(recorded, now)
               ? NULL
               : g_strdup_printf("Revision %d was made with %s, and the engine '%s' is now %s. "
                                 "'stackfan deploy %s' makes a revision for it.",
                                 revision->number, recorded, name, now, set->name);
}

static const char *stand_in_for(const char *type)
{
    static const char *const values[][2] = {{"string", "\"stand-in\""},
                                            {"number", "0"},
                                            {"bool", "false"},
                                            {"list", "[]"},
                                            {"set", "[]"}};
    for (size_t i = 0; type && i < G_N_ELEMENTS(values); i++)
        if (g_str_has_prefix(type, values[i][0]))
            return values[i][1];
    return "{}";
}

/* Adds a value for each required variable that only an instance will have. Returns their count. */
static int add_stand_ins(json_t *values, const Template *template)
{
    int count = 0;
    g_autoptr(json_t) variables = template_describe_variables(template);
    JSON_EACH (variable, variables) {
        const char *name = json_text(variable, "name");
        const json_t *given = json_field(values, name);
        if (given ? !json_field(given, "encrypted")
                  : template_declaration(template, name)->default_value != NULL)
            continue;
        json_object_set_new(values, name,
                            json_pack("{ss}", "value", stand_in_for(json_text(variable, "type"))));
        count++;
    }
    return count;
}

/* Returns the files with each root provider block's for_each emptied, or NULL if none has one. */
static Bundle *without_provider_instances(const Template *template, const Bundle *files)
{
    g_autoptr(json_t) texts = json_object();
    FOR_EACH (const SourceFile, file, template->root_files) {
        const BundleFile *run = files && !file->json ? bundle_find(files, file->path) : NULL;
        g_autofree char *source = run ? text_decode(run->content, file->path, NULL) : NULL;
        g_autoptr(HclNode) top = source ? hcl_parse(source, file->path, NULL) : NULL;
        g_autoptr(GString) text = g_string_new(source);
        /* Going backwards keeps the earlier offsets true. */
        for (guint i = top ? top->children->len : 0; i-- > 0;) {
            const HclNode *block = top->children->pdata[i];
            if (block->expression || !g_str_equal(block->name, "provider"))
                continue;
            FOR_EACH (const HclNode, child, block->children) {
                if (!child->expression || !g_str_equal(child->name, "for_each"))
                    continue;
                g_string_erase(text, (gssize)child->start, (gssize)(child->end - child->start));
                g_string_insert(text, (gssize)child->start, "for_each = {}");
                json_put_text(texts, file->path, text->str);
                break;
            }
        }
    }
    return json_object_size(texts) ? bundle_with_texts(files, texts, NULL) : NULL;
}

static char *prepare(const Call *call, const StackSet *set, const Template *template,
                     const Revision *revision, Preparation preparation, GError **error)
{
    g_autoptr(json_t) values = variables_merge(revision->variables, NULL, NULL);
    g_autoptr(GPtrArray) secrets = variables_secrets(values, template);
    bool varies = add_stand_ins(values, template) > 0 || revision->rules_and_dependencies;
    g_autofree char *variables = variables_to_tfvars(values);
    preparation.template = template->files;
    preparation.registry_template = template->registry_files;
    preparation.lock = revision->provider_lock;
    preparation.member_owned = set->member_owned || call->is_guest;
    preparation.engine = revision->engine;
    preparation.variables = variables;
    preparation.secrets = secrets;
    Executor *executor = call_executor(call, set);
    g_autoptr(GError) problem = NULL;
    char *lock = executor->prepare(executor, &preparation, call->cancel_fd, &problem);
    if (lock)
        return lock;
    /* A provider's for_each may need a real instance's values. The rest is proved without it, and
       the first job then initializes the template with its own. */
    g_autoptr(Bundle) files = varies && error_kind(problem) == ERR_TEMPLATE
                                  ? without_provider_instances(template, template->files)
                                  : NULL;
    if (!files) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    g_autoptr(Bundle) registry_files =
        without_provider_instances(template, template->registry_files);
    preparation.template = files;
    preparation.registry_template = registry_files;
    return executor->prepare(executor, &preparation, call->cancel_fd, error);
}

char *template_prepare(const Call *call, const StackSet *set, const Template *template,
                       const Revision *revision, GError **error)
{
    return prepare(call, set, template, revision, (Preparation){0}, error);
}

bool template_prepare_new(const Call *call, const StackSet *set, const Template *template,
                          Revision *revision, bool upgrade, GError **error)
{
    Preparation preparation = {.upgrade = upgrade,
                               .engine_version = &revision->engine_version,
                               .tofu_only = template->tofu_only};
    g_autofree char *lock = prepare(call, set, template, revision, preparation, error);
    string_replace(&revision->provider_lock, lock);
    return lock != NULL;
}
