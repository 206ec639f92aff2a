/* The header that states a provenance, and a remote's address. */
#include "model/provenance.h"
#include "fuzz.h"

void fuzz_provenance(const char *text)
{
    g_autofree char *address = provenance_clean_address(text);
    g_assert_true(!address || !strpbrk(address, "@?#"));
    GError *error = NULL;
    g_autoptr(json_t) provenance = provenance_from_header(text, &error);
    if (!fuzz_outcome(provenance || !error, &error) || !provenance)
        return;
    g_autofree char *header = provenance_to_header(provenance);
    g_autoptr(json_t) again = provenance_from_header(header, NULL);
    g_assert_true(json_equal(provenance, again));
    g_assert_null(strpbrk(json_text_or(provenance, "repository", ""), "@?\n\033"));
}
