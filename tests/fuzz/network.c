#include "fuzz.h"
#include "workers/sandbox/network_rules.h"

void fuzz_network_rule(const char *text)
{
    static const guint32 closed[] = {0x00000001, 0x7f000001, 0xa9fe0001,
                                     0xa9feffff, 0xe0000001, 0xffffffff};
    GError *error = NULL;
    NetworkRule rule;
    if (!fuzz_outcome(network_rule_parse(text, true, &rule, &error), &error))
        return;
    g_autoptr(GArray) rules = network_rules_new();
    network_rules_add(rules, rule);
    for (size_t i = 0; i < G_N_ELEMENTS(closed); i++)
        g_assert_false(network_rules_route(rules, closed[i]));
    g_assert_cmpint(fuzz_outcome(network_rule_parse(text, false, &rule, &error), &error), ==,
                    !strchr(text, ':'));
}
