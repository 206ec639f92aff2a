#include "store/revisions.h"

#include "store/bundles.h"
#include "store/sqlite/damage.h"
#include "store/sqlite/recent.h"
#include "store/sqlite/sql.h"

#define SELECT_REVISIONS                                                                           \
    "SELECT id, number, template_digest, variables, variable_texts, provider_lock, wiring,"        \
    " engine, engine_version, engine_is_presumed FROM revisions"

/* Revision r was proposed by a request that has ended without being accepted. */
#define IS_REFUSED                                                                                 \
    "(r.status = 'proposed' AND r.number NOT IN (SELECT proposed_revision FROM operations"         \
    " WHERE set_id = r.set_id AND NOT finished))"

/* Revision r of set s would be deployed now, or an instance has it. */
#define IS_IN_USE                                                                                  \
    "(r.number IN (s.latest_revision, s.promoted_revision) OR EXISTS (SELECT 1"                    \
    "  FROM inputs n CROSS JOIN stacks k CROSS JOIN instances i WHERE n.revision_id = r.id"        \
    "  AND (k.good_inputs_id = n.id OR k.state_inputs_id = n.id) AND i.stack_id = k.id))"

/* A refused revision gives its number up, and gets a private one. */
static void free_number(Store *store, Id set_id, int number)
{
    for (gint64 taken = 0;
         (taken = sql_int(store,
                          "SELECT max(number) FROM revisions WHERE set_id = ? AND number >= ?"
                          " AND status = 'proposed'",
                          ARGS(ID(set_id), INT(number))));) {
        const Arg *args =
            ARGS(INT(revisions_next_number(store, set_id, true)), ID(set_id), INT(taken));
        sql_run(store, "UPDATE revisions SET number = ? WHERE set_id = ? AND number = ?", args);
        sql_run(store,
                "UPDATE operations SET revision = ? WHERE set_id = ? AND revision = ? AND finished",
                args);
    }
}

void revisions_insert(Store *store, Id set_id, Revision *revision, const Bundle *template,
                      const json_t *provenance)
{
    if (revision_number_is_public(revision->number))
        free_number(store, set_id, revision->number);
    bundles_insert(store, revision->template_digest, template);
    revision->id = sql_insert(
        store,
        "INSERT INTO revisions (set_id, number, template_digest, variables, provider_lock,"
        " create_time, variable_texts, wiring, engine, engine_version, engine_is_presumed,"
        " provenance, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'proposed')",
        ARGS(ID(set_id), INT(revision->number), TEXT(revision->template_digest),
             SEALED_JSON(revision->variables), TEXT(revision->provider_lock), INT(now_ms()),
             SEALED_JSON(revision->variable_texts), SEALED_JSON(revision->rules_and_dependencies),
             TEXT(revision->engine), TEXT(revision->engine_version),
             INT(revision->engine_is_presumed), JSON(provenance)));
}

static void *read_provenance(Row *row)
{
    return row_json(row);
}

json_t *revisions_provenance(Store *store, Id set_id, int number)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(json_t) provenance =
        sql_one(store, "SELECT provenance FROM revisions WHERE set_id = ? AND number = ?",
                ARGS(ID(set_id), INT(number)), read_provenance);
    return json_object_size(provenance) ? g_steal_pointer(&provenance) : NULL;
}

static void *read_state(Row *row)
{
    RevisionState *state = g_new(RevisionState, 1);
    state->status = row_enum(row, REVISION_STATUS_NAMES);
    state->cleared = row_int(row);
    state->promoted = row_int(row);
    return state;
}

bool revisions_state(Store *store, Id set_id, int number, RevisionState *state)
{
    const RevisionState *found = recent_one(
        store,
        "SELECT status, cleared, was_promoted FROM revisions WHERE set_id = ? AND number = ?",
        ARGS(ID(set_id), INT(number)), read_state, g_free);
    *state = found ? *found : (RevisionState){REVISION_ACCEPTED, false, false};
    return found != NULL;
}

void revisions_save_state(Store *store, Id set_id, int number, RevisionState state)
{
    sql_run(store,
            "UPDATE revisions SET status = ?, cleared = ?, was_promoted = ? WHERE set_id = ? AND "
            "number = ?",
            ARGS(TEXT(REVISION_STATUS_NAMES[state.status]), INT(state.cleared), INT(state.promoted),
                 ID(set_id), INT(number)));
}

static void *read_revision(Row *row)
{
    Revision *revision = g_new(Revision, 1);
    revision->id = row_int(row);
    revision->number = (int)row_int(row);
    revision->template_digest = row_text(row);
    revision->variables = row_sealed_json(row);
    revision->variable_texts = row_sealed_json(row);
    revision->provider_lock = row_text(row);
    revision->rules_and_dependencies = row_sealed_json(row);
    revision->engine = row_text(row);
    revision->engine_version = row_text(row);
    revision->engine_is_presumed = row_int(row);
    return revision;
}

int revisions_next_number(Store *store, Id set_id, bool for_preview)
{
    return (int)sql_int(
        store,
        "SELECT iif(?2, min(ifnull(min(number), 0), 0) - 1, max(ifnull(max(number), 0), 0) + 1)"
        " FROM revisions r WHERE set_id = ?1 AND (?2 OR NOT " IS_REFUSED ")",
        ARGS(ID(set_id), INT(for_preview)));
}

bool revisions_presume_engine(Store *store, Id set_id, const char *version)
{
    return sql_int(store,
                   "SELECT ifnull((SELECT engine_version = ?2 FROM revisions WHERE set_id = ?1"
                   "  AND engine_is_presumed LIMIT 1),"
                   " (SELECT max(engine_version) IS NULL AND count(*) > 0 FROM revisions"
                   "  WHERE set_id = ?1 AND engine IS NULL))",
                   ARGS(ID(set_id), TEXT(version)));
}

static void engine_use_free(EngineUse *use)
{
    g_free(use->engine);
    g_free(use->version);
    g_free(use->example);
    g_free(use);
}

static void *read_use(Row *row)
{
    EngineUse *use = g_new(EngineUse, 1);
    use->engine = row_text(row);
    use->version = row_text(row);
    use->count = (int)row_int(row);
    use->example = row_text(row);
    return use;
}

GPtrArray *revisions_engines_in_use(Store *store, Id set_id)
{
    return sql_all(
        store,
        "SELECT r.engine, r.engine_version, count(*), min(printf('revision %d of the %s %Q',"
        " r.number, iif(stack_region IS NULL, 'set', 'stack'), s.name))"
        " FROM stack_sets s JOIN revisions r ON r.set_id = s.id WHERE ifnull(s.id = ?, true)"
        " AND ifnull(r.engine, r.engine_version) NOT NULL"
        " AND " IS_IN_USE " GROUP BY 1, 2",
        ARGS(ID(set_id)), read_use, (GDestroyNotify)engine_use_free);
}

int revisions_promoted_up_to(Store *store, Id set_id, int number)
{
    return (int)sql_int(
        store,
        "SELECT max(number) FROM revisions WHERE set_id = ? AND number <= ? AND was_promoted",
        ARGS(ID(set_id), INT(number)));
}

static void *read_summary(Row *row)
{
    RevisionSummary *summary = g_new(RevisionSummary, 1);
    summary->number = row_int(row);
    summary->create_time = row_int(row);
    summary->instance_count = (int)row_int(row);
    return summary;
}

GPtrArray *revisions_list(Store *store, Id set_id, Page page)
{
    return sql_all(
        store,
        PAGED(page,
              "SELECT number, create_time, (SELECT count(*) FROM inputs n"
              " JOIN stacks s ON s.good_inputs_id = n.id JOIN instances i ON i.stack_id = s.id"
              " WHERE n.revision_id = r.id) FROM revisions r WHERE set_id = ? AND status != "
              "'proposed'",
              "number"),
        ARGS(ID(set_id), PAGE_ARGS(page)), read_summary, g_free);
}

Revision *revisions_get(Store *store, Id revision_id)
{
    return sql_one(store, SELECT_REVISIONS " WHERE id = ?", ARGS(ID(revision_id)), read_revision);
}

static void *read_lock(Row *row)
{
    return row_text(row);
}

char *revisions_provider_lock(Store *store, Id revision_id)
{
    return g_strdup(recent_one(store, "SELECT provider_lock FROM revisions WHERE id = ?",
                               ARGS(ID(revision_id)), read_lock, g_free));
}

Id revisions_id(Store *store, Id set_id, int number)
{
    return sql_int(store, "SELECT id FROM revisions WHERE set_id = ? AND number = ?",
                   ARGS(ID(set_id), INT(number)));
}

Revision *revisions_find(Store *store, Id set_id, int number)
{
    return sql_one(store, SELECT_REVISIONS " WHERE set_id = ? AND number = ?",
                   ARGS(ID(set_id), INT(number)), read_revision);
}

Bundle *revisions_template(Store *store, const Revision *revision)
{
    return bundles_get(store, revision->template_digest);
}

static bool inputs_are_whole(Store *store, Id inputs_id)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Inputs) inputs = inputs_get(store, inputs_id);
    return inputs && !store_has_damage(store);
}

static const char *builtin_text(const Inputs *inputs, const char *name)
{
    return json_text_or(json_field(inputs->builtins, name), "value", "");
}

/* Equal inputs replace a damaged copy. */
Id inputs_intern(Store *store, const Inputs *inputs)
{
    /* It keeps an operation's inputs together in the index. Equal hashes have equal places. */
    g_autofree char *place = g_strconcat(builtin_text(inputs, "stackfan_region"),
                                         builtin_text(inputs, "stackfan_account_id"), NULL);
    Id id = sql_int(store, "SELECT id FROM inputs WHERE revision_id = ? AND place = ? AND hash = ?",
                    ARGS(ID(inputs->revision_id), TEXT(place), TEXT(inputs->hash)));
    if (id && inputs_are_whole(store, id))
        return id;
    Id added = sql_insert(
        store,
        "INSERT INTO inputs (revision_id, hash, overrides, builtins, rule_values,"
        " upstream_values, own_hash, place) VALUES (?, ?, ?3, ?4, ?5, ?6, ?, ?) ON CONFLICT"
        " DO UPDATE SET overrides = ?3, builtins = ?4, rule_values = ?5, upstream_values = ?6",
        ARGS(ID(inputs->revision_id), TEXT(inputs->hash), SEALED_JSON(inputs->overrides),
             JSON(inputs->builtins), SEALED_JSON(inputs->rule_values),
             SEALED_JSON(inputs->upstream_values), TEXT(inputs->own_hash), TEXT(place)));
    return id ? id : added;
}

static void *read_inputs(Row *row)
{
    Inputs *inputs = g_new(Inputs, 1);
    inputs->id = row_int(row);
    inputs->revision_id = row_int(row);
    inputs->hash = row_text(row);
    inputs->overrides = row_sealed_json(row);
    inputs->builtins = row_json(row);
    inputs->rule_values = row_sealed_json(row);
    inputs->upstream_values = row_sealed_json(row);
    inputs->own_hash = row_text(row);
    return inputs;
}

static void *read_mark(Row *row)
{
    InputsMark *mark = g_new0(InputsMark, 1);
    g_autofree char *hash = row_text(row);
    g_strlcpy(mark->hash, hash, sizeof mark->hash);
    mark->revision = (int)row_int(row);
    return mark;
}

static const char SELECT_INPUTS[] =
    "SELECT id, revision_id, hash, overrides, builtins, rule_values, upstream_values, own_hash"
    " FROM inputs WHERE id = ?";

static void *read_number(Row *row)
{
    int number = (int)row_int(row);
    return g_memdup2(&number, sizeof number);
}

GPtrArray *revisions_in_use(Store *store, Id set_id)
{
    return sql_all(store,
                   "SELECT r.number FROM stack_sets s JOIN revisions r ON r.set_id = s.id"
                   " WHERE s.id = ? AND " IS_IN_USE " ORDER BY r.number DESC",
                   ARGS(ID(set_id)), read_number, g_free);
}

static InputsMark mark_of(Store *store, const Inputs *recent)
{
    InputsMark mark = {0};
    g_strlcpy(mark.hash, recent->hash, sizeof mark.hash);
    const int *number = recent_one(store, "SELECT number FROM revisions WHERE id = ?",
                                   ARGS(ID(recent->revision_id)), read_number, g_free);
    if (!number)
        return (InputsMark){0};
    mark.revision = *number;
    return mark;
}

InputsMark inputs_mark(Store *store, Id inputs_id)
{
    const Inputs *recent = recent_peek(store, SELECT_INPUTS, ARGS(ID(inputs_id)));
    if (recent)
        return mark_of(store, recent);
    const InputsMark *mark = recent_one(
        store,
        "SELECT hash, number FROM inputs n JOIN revisions r ON r.id = revision_id WHERE n.id = ?",
        ARGS(ID(inputs_id)), read_mark, g_free);
    return mark ? *mark : (InputsMark){0};
}

Inputs *inputs_get(Store *store, Id inputs_id)
{
    const Inputs *found = recent_one(store, SELECT_INPUTS, ARGS(ID(inputs_id)), read_inputs,
                                     (GDestroyNotify)inputs_free);
    if (!found)
        return NULL;
    Inputs *inputs = g_new(Inputs, 1);
    *inputs = (Inputs){.id = found->id,
                       .revision_id = found->revision_id,
                       .hash = g_strdup(found->hash),
                       .overrides = json_incref(found->overrides),
                       .builtins = json_incref(found->builtins),
                       .rule_values = json_incref(found->rule_values),
                       .upstream_values = json_incref(found->upstream_values),
                       .own_hash = g_strdup(found->own_hash)};
    return inputs;
}
