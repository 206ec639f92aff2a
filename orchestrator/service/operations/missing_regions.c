#include "service/operations/missing_regions.h"

#include "model/settings.h"
#include "service/doctor/key_survey.h"
#include "store/store.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/selection.h"

enum {
    MAX_REASONS_SHOWN = 5,
    /* The set is locked meanwhile. Each job asks again in any case. */
    MAX_CHECK_SECONDS = 120
};

typedef struct {
    guint checked;
    guint missing;
    GPtrArray *reasons; /* a region that does not exist gives every account the same one */
    bool has_more_reasons;
    char *obstacle; /* why the check ended early, unless its time ran out */
} Findings;

static void findings_clear(Findings *findings)
{
    g_ptr_array_unref(findings->reasons);
    g_free(findings->obstacle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* A place that fails for another reason is left to its job. */
static bool note(guint index G_GNUC_UNUSED, const Credentials *keys G_GNUC_UNUSED,
                 const GError *problem, void *data)
{
    Findings *findings = data;
    /* These come only after every retry, which each further place would wait for too. */
    if (problem &&
        (error_kind(problem) == ERR_UNAVAILABLE || error_kind(problem) == ERR_THROTTLED)) {
        findings->obstacle = g_strdup(problem->message);
        return false;
    }
    findings->checked++;
    if (!problem || error_kind(problem) != ERR_NO_REGION)
        return true;
    findings->missing++;
    if (findings->reasons->len < MAX_REASONS_SHOWN)
        strings_add_once(findings->reasons, problem->message);
    else
        findings->has_more_reasons |= !strings_contain(findings->reasons, problem->message);
    return true;
}

static char *describe(const Proposal *proposal, const Findings *findings)
{
    g_autofree char *lines = strings_join(findings->reasons, "\n  ");
    g_autofree char *rest =
        findings->has_more_reasons
            ? g_strdup_printf("\n  'stackfan doctor %s' with the same targets lists them all",
                              proposal->set->name)
            : g_strdup("");
    return g_strdup_printf("%u instance%s cannot be deployed, for want of a region:\n  %s%s",
                           findings->missing, text_plural(findings->missing), lines, rest);
}

bool missing_regions_check(Proposal *proposal, const GPtrArray *selected, GError **error)
{
    Call *call = proposal->call;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    FOR_EACH (const Selected, item, selected)
        if (item->account && !item->account->suspended && !item->account->missing &&
            cloud_may_lack_region(call->home->cloud, item->place.region))
            g_array_append_val(places, item->place);
    if (places->len == 0)
        return true;
    store_end(call->store);
    g_auto(Findings) findings = {.reasons = strings_new()};
    KeyUse use = operation_only_reads(proposal->operation) ? KEYS_TO_PLAN : KEYS_TO_DEPLOY;
    key_survey(call, proposal->set, use, places, MAX_CHECK_SECONDS, note, &findings);
    guint unchecked = places->len - findings.checked;
    if (unchecked > 0)
        proposal_notice(proposal, "The region of %u instance%s is left for its job to check: %s",
                        unchecked, text_plural(unchecked),
                        text_or(findings.obstacle, "there was no time to ask about them all"));
    if (findings.missing == 0)
        return true;
    g_autofree char *text = describe(proposal, &findings);
    if (setting_is_on(proposal->set->policy, "skip_disabled_regions")) {
        proposal_notice(proposal, "%s\nSuch instances are skipped, and use none of the tolerance.",
                        text);
        return true;
    }
    if (KINDS[proposal->operation->subject].creates)
        return fail(error, ERR_NO_REGION,
                    "%s\nLeave them out of the targets, or skip them: stackfan set update %s "
                    "--skip-disabled-regions",
                    text, proposal->set->name);
    proposal_notice(
        proposal,
        "%s\nThey will fail. To skip them: stackfan set update %s --skip-disabled-regions", text,
        proposal->set->name);
    return true;
}
