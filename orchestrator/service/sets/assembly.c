#include "service/sets/assembly.h"

#include "modules/directory_name.h"
#include "modules/freezing.h"
#include "modules/frozen.h"
#include "service/catalog/vendoring.h"
#include "service/sets/draft.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/private_paths.h"
#include "support/text.h"
#include "template/values_files.h"

typedef struct {
    Call *call;
    const StackSet *set;
    const RevisionChanges *changes;
    const Revision *latest;
    Bundle *earlier; /* the latest revision's files; NULL if there are none, or they are damaged */
    char **env;
    char **bare_env;
    char *staging;
    Fetcher *fetcher;
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    g_clear_pointer(&assembly->earlier, bundle_unref);
    g_clear_pointer(&assembly->fetcher, fetcher_free);
    g_strfreev(assembly->env);
    g_strfreev(assembly->bare_env);
    g_free(assembly->staging);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

static const json_t *base_values(void *assembly)
{
    const Revision *latest = ((const Assembly *)assembly)->latest;
    return latest ? latest->variables : NULL;
}

static bool sources_hold(Assembly *assembly, const Template *template)
{
    g_autoptr(json_t) values =
        template->source_values
            ? frozen_values(base_values(assembly), assembly->changes->vars_patch, template, NULL)
            : NULL;
    return !values || !frozen_changed_variable(template->source_values, values);
}

static void start_fetcher(Assembly *assembly)
{
    const Home *home = assembly->call->home;
    const Config *config = home->config;
    TofuSettings settings = config->tofu;
    g_autoptr(GPtrArray) member_pass_env = tofu_member_pass_env(&settings);
    if (assembly->set->member_owned)
        settings.pass_env = member_pass_env;
    assembly->env = tofu_environment(&settings, "/nonexistent",
                                     text_or(config->modules_cli_config, "/dev/null"), "");
    g_autoptr(GPtrArray) nothing = strings_new();
    settings.pass_env = nothing;
    assembly->bare_env = tofu_environment(&settings, "/nonexistent", "/dev/null", "");
    g_autofree char *directory = g_path_get_dirname(home->database);
    /* What a crash leaves here is removed at the next start. */
    assembly->staging = path_join(directory, "cache", "staging");
    assembly->fetcher = fetcher_new((FetchSettings){
        config->tofu.binary, assembly->env, assembly->staging, assembly->call->cancel_fd,
        MAX_SERVER_FETCH_SECONDS, NULL, NULL, &config->tofu.sandbox, config->allowed_modules,
        config->modules_cli_config, assembly->bare_env});
}

static Bundle *fetch_modules(Assembly *assembly, const Template *template, GError **error)
{
    if (!assembly->fetcher)
        start_fetcher(assembly);
    Freezing request = {template->stored, .base_values = base_values, .data = assembly,
                        .patch = assembly->changes->vars_patch, .fetches = true};
    return freezing_run(&request, assembly->fetcher, error);
}

/* Returns `given` with the latest revision's modules, or NULL if it must get its own. */
static Bundle *with_kept_modules(Assembly *assembly, const Bundle *given)
{
    /* A stored version is deployed with the modules that it was stored with. */
    g_autoptr(json_t) brought = assembly->changes->stored_template ? frozen_modules(given) : NULL;
    if (assembly->changes->upgrade || json_array_size(brought))
        return NULL;
    g_autofree char *digest = frozen_code_digest(given);
    g_autofree char *earlier_digest = frozen_code_digest(assembly->earlier);
    g_autoptr(Bundle) whole = g_str_equal(digest, earlier_digest)
                                  ? frozen_with_modules_of(given, assembly->earlier, NULL)
                                  : NULL;
    g_autoptr(Template) template = whole ? template_load_root(whole, NULL) : NULL;
    return template && sources_hold(assembly, template) ? g_steal_pointer(&whole) : NULL;
}

static Bundle *place_root(const Assembly *assembly, Bundle *own, GError **error)
{
    /* RFS takes one text, which has no directory. */
    if (!call_executor(assembly->call, assembly->set)->runs_tofu)
        return directory_name_drop(own);
    return assembly->earlier ? directory_name_keep(own, assembly->earlier, error) : bundle_ref(own);
}

/* Returns the request's own files, with the modules that they bring or keep. */
static Bundle *read_given(Assembly *assembly, GError **error)
{
    g_autoptr(Bundle) sent = vendoring_read_template(assembly->call, assembly->changes, error);
    g_autoptr(Bundle) own = sent ? bundle_part(sent, PRIVATE_DIR, false) : NULL;
    g_autoptr(Bundle) placed = own ? place_root(assembly, own, error) : NULL;
    if (!placed || !assembly->earlier)
        return g_steal_pointer(&placed);
    g_autoptr(Bundle) given = values_files_unmasked(placed, assembly->earlier);
    Bundle *kept = with_kept_modules(assembly, given);
    return kept ? kept : g_steal_pointer(&given);
}

static bool mirror_has_hashicorp_huawei(const Config *config)
{
    const char *mirror = config->tofu.provider_mirror;
    return mirror && (files_exist(mirror, "registry.opentofu.org/hashicorp/huaweicloud") ||
                      files_exist(mirror, "registry.terraform.io/hashicorp/huaweicloud"));
}

static Bundle *add_providers(const Assembly *assembly, const Template *template, GError **error)
{
    if (!call_executor(assembly->call, assembly->set)->runs_tofu)
        return bundle_ref(template->stored);
    g_autoptr(Bundle) whole = bundle_new();
    bool implied =
        template->implies_provider && !mirror_has_hashicorp_huawei(assembly->call->home->config);
    if (!bundle_add_all(whole, "", template->stored, error) ||
        (implied && !bundle_put_text(whole, PRIVATE_IMPLIED_PROVIDER, "huaweicloud\n", error)))
        return NULL;
    return vendoring_add_providers(assembly->call, whole, template->private_providers,
                                   assembly->earlier, error);
}

/* Stored and fetched modules may call each other, so each kind is added until neither is missing.
 */
static Template *complete(Assembly *assembly, Bundle *given, GError **error)
{
    g_autoptr(Template) template = template_load(given, error);
    size_t count = 0;
    for (bool fetched = false; template;) {
        size_t missing = json_object_size(template->missing_modules);
        bool is_last = !missing && !template->unresolved_origin;
        count += is_last ? json_object_size(template->private_providers) : missing;
        if (count > MAX_VENDORED_ITEMS)
            return fail_null(
                error, ERR_TEMPLATE,
                "the template uses more than the limit of %d private modules and providers",
                MAX_VENDORED_ITEMS);
        if (!missing && !is_last && fetched)
            return fail_null(error, ERR_TEMPLATE,
                             "%s: this module cannot be resolved; check its source",
                             template->unresolved_origin);
        g_autoptr(Bundle) files =
            missing   ? vendoring_add_modules(assembly->call, template, assembly->earlier,
                                              assembly->changes->upgrade, error)
            : is_last ? add_providers(assembly, template, error)
                      : fetch_modules(assembly, template, error);
        fetched = !missing;
        if (files && is_last && bundle_size(files) == bundle_size(template->stored))
            break;
        template_free(template);
        template = files ? template_load(files, error) : NULL;
        if (is_last)
            break;
    }
    return g_steal_pointer(&template);
}

static Bundle *files_if_sound(Store *store, const Revision *revision)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Bundle) files = revision ? revisions_template(store, revision) : NULL;
    return store_has_damage(store) ? NULL : g_steal_pointer(&files);
}

Template *assembly_make(Call *call, const StackSet *set, const RevisionChanges *changes,
                        const Revision *latest, bool *same_code, GError **error)
{
    g_auto(Assembly) assembly = {call, set, changes, .latest = latest};
    if (draft_is_given_template(changes)) {
        assembly.earlier = files_if_sound(call->store, latest);
        g_autoptr(Bundle) given = read_given(&assembly, error);
        Template *template = given ? complete(&assembly, given, error) : NULL;
        *same_code =
            template && assembly.earlier && frozen_same_code(template->stored, assembly.earlier);
        return template;
    }
    assembly.earlier = revisions_template(call->store, latest);
    g_autoptr(Template) template = template_load(assembly.earlier, error);
    if (!template || (!changes->upgrade && sources_hold(&assembly, template)))
        return g_steal_pointer(&template);
    g_autoptr(Bundle) own = frozen_own_files(assembly.earlier);
    Template *fresh = complete(&assembly, own, error);
    if (!fresh && !changes->upgrade)
        g_prefix_error(
            error, "the new values change a module's source, so give --template too. Without it: ");
    return fresh;
}

bool assembly_check_values(const Template *template, const json_t *values, GError **error)
{
    const char *name = frozen_changed_variable(template->source_values, values);
    return !name ||
           fail(error, ERR_VARIABLE,
                "a module's source rests on '%s', and every instance of a revision has the same "
                "modules; "
                "give it one value for the whole set, with 'stackfan deploy --template --var'",
                name);
}
