#include "cli/templates.h"

#include "cli/follow.h"
#include "cli/provenance/sources.h"
#include "cli/template_location.h"
#include "home/config/config.h"
#include "modules/directory_name.h"
#include "modules/freezing.h"
#include "modules/frozen.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "template/hcl_value.h"

struct TemplateReader {
    Cli *cli;
    char *binary;
    char **env;
    Fetcher *fetcher;
};

/* What the owner has now. It is asked at most once, and only if that matters. */
typedef struct {
    Cli *cli;
    const char *path;
    json_t *view; /* empty if it cannot be read */
    json_t *values;
} Owner;

static void owner_clear(Owner *owner)
{
    json_decref(owner->view);
    json_decref(owner->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Owner, owner_clear)

void cli_print_warnings(const GPtrArray *warnings)
{
    FOR_EACH (const char, warning, warnings) {
        print_styled(stderr, YELLOW, "Warning: ");
        print(stderr, "%s\n", warning);
    }
}

static void announce(const char *address)
{
    print_styled(stderr, DIM, "Fetching %s\n", address);
}

static char *find_engine(const Cli *cli)
{
    g_autoptr(Config) config = cli && cli->home ? config_load(cli->home, NULL) : NULL;
    const char *named =
        config ? config->tofu.binary : text_or(config_from_environment(TOFU_VARIABLE), "tofu");
    char *found = g_find_program_in_path(named);
    found = found ? found : g_find_program_in_path("terraform");
    return found ? found : g_strdup(named);
}

/* The user's own, without what would steer tofu in the user's own directory. */
static char **fetching_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    char **env = g_environ_setenv(g_get_environ(), "CHECKPOINT_DISABLE", "1", TRUE);
    for (char **name = names; *name; name++)
        if (g_regex_match_simple(
                "^(TF_(CLI_ARGS|VAR_|LOG|WORKSPACE|ENCRYPTION)|GIT_(DIR|WORK_TREE|INDEX_FILE)$)",
                *name, G_REGEX_RAW, 0))
            env = g_environ_unsetenv(env, *name);
    return env;
}

TemplateReader *template_reader_new(Cli *cli)
{
    TemplateReader *reader = g_new(TemplateReader, 1);
    *reader = (TemplateReader){cli, find_engine(cli), .env = fetching_environment()};
    reader->fetcher = fetcher_new((FetchSettings){
        reader->binary, reader->env, g_get_tmp_dir(), follow_interrupt_fd(),
        MAX_CLIENT_FETCH_SECONDS, .announce = announce, .while_running = follow_catch_interrupts});
    return reader;
}

void template_reader_free(TemplateReader *reader)
{
    fetcher_free(reader->fetcher);
    g_strfreev(reader->env);
    g_free(reader->binary);
    g_free(reader);
}

static const json_t *owner_view(Owner *owner)
{
    if (owner->view)
        return owner->view;
    g_autofree char *path =
        owner->cli && owner->path ? g_strconcat(owner->path, "/metadata", NULL) : NULL;
    /* A key may be allowed to change a set and not to read it. */
    json_t *view = path ? cli_call(owner->cli, "GET", path, NULL, NULL) : NULL;
    return owner->view = view ? view : json_object();
}

static const json_t *owner_values(void *data)
{
    Owner *owner = data;
    if (owner->values)
        return owner->values;
    const json_t *view = owner_view(owner);
    owner->values = json_object();
    JSON_EACH_FIELD (name, value, json_field(view, "variables")) {
        g_autofree char *rendered = hcl_render(value);
        json_object_set_new(
            owner->values, name,
            json_pack("{ss sb}", "value",
                      json_text_or(json_field(view, "source_variables"), name, rendered),
                      "sensitive", g_strcmp0(json_string_value(value), TEXT_MASK) == 0));
    }
    JSON_EACH (name, json_field(view, "file_variables"))
        json_object_del(owner->values, json_string_value(name));
    return owner->values;
}

static bool owner_has_code(Owner *owner, const Bundle *files)
{
    g_autofree char *digest = frozen_code_digest(files);
    return g_strcmp0(digest, json_text(owner_view(owner), "code_digest")) == 0;
}

static bool owner_has_same(Owner *owner, Bundle *files, const json_t *patch)
{
    /* The owner may keep its root module at the top. */
    g_autoptr(Bundle) at_top = directory_name_drop(files);
    if (!owner_has_code(owner, files) && (at_top == files || !owner_has_code(owner, at_top)))
        return false;
    g_autoptr(Template) template = template_load_root(files, NULL);
    g_autoptr(json_t) values =
        template ? frozen_values(owner_values(owner), patch, template, NULL) : NULL;
    return values &&
           !frozen_changed_variable(json_field(owner_view(owner), "source_variables"), values);
}

static Bundle *download(Owner *owner, GError **error)
{
    g_autofree char *path = g_strconcat("/stackfan", owner->path, "/templates", NULL);
    g_autoptr(json_t) answer = cli_call(owner->cli, "GET", path, NULL, error);
    g_autoptr(Bundle) files = answer ? bundle_from_json(json_field(answer, "files"), error) : NULL;
    return files ? frozen_own_files(files) : NULL;
}

static void print_notices(Bundle *files)
{
    g_autoptr(Template) template = template_load_root(files, NULL);
    for (guint i = 0; template && i < template->notices->len; i++) {
        print_styled(stderr, YELLOW, "Note: ");
        print(stderr, "%s\n", (char *)template->notices->pdata[i]);
    }
}

static void note_source(const WantedTemplate *request, const TemplateLocation *location,
                        const Bundle *files)
{
    bool is_fetched = location->boundary != NULL;
    if (!request->given || request->declarations_only || is_fetched)
        return;
    bool is_below_base = request->base && !g_path_is_absolute(request->given);
    g_autofree char *path = path_join(is_below_base ? request->base : "", request->given);
    if (location->directory)
        sources_note_template(location->directory, files);
    else
        sources_note(path, SOURCE_LEADS);
}

Bundle *template_reader_read(TemplateReader *reader, const WantedTemplate *request, GError **error)
{
    g_auto(Owner) owner = {reader->cli, .path = request->owner};
    if (!request->given &&
        json_array_size(json_field(json_field(owner_view(&owner), "versions"), "modules")) == 0)
        return NULL;
    g_auto(TemplateLocation) location = {0};
    if (!request->given)
        location.files = download(&owner, error);
    if (request->given ? !template_location_find(&location, request->given, request->base,
                                                 reader->fetcher, error)
                       : !location.files)
        return NULL;
    bool needs_fetch = false;
    g_autoptr(GPtrArray) warnings = strings_new();
    Freezing freezing = {location.files,
                         location.directory,
                         location.top,
                         location.boundary,
                         location.origin,
                         owner_values,
                         &owner,
                         request->patch,
                         .needs_fetch = &needs_fetch,
                         .warnings = warnings,
                         .root_only = request->declarations_only};
    g_autoptr(Bundle) own = freezing_run(&freezing, reader->fetcher, error);
    if (own && request->given)
        print_notices(own);
    freezing.fetches =
        own && needs_fetch && (request->upgrade || !owner_has_same(&owner, own, request->patch));
    Bundle *files =
        freezing.fetches ? freezing_run(&freezing, reader->fetcher, error) : g_steal_pointer(&own);
    cli_print_warnings(warnings);
    if (files)
        note_source(request, &location, files);
    return files;
}
