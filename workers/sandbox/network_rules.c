#include "workers/sandbox/network_rules.h"

#include <arpa/inet.h>
#include <string.h>

static const NetworkRule LOOPBACK = {0x7f000000, .prefix = 8};

/* Nothing opens these, but for single ports of loopback. */
static const NetworkRule CLOSED[] = {
    {0x00000000, .prefix = 8},  /* "this host" */
    {0x7f000000, .prefix = 8},  /* or a socket that is bound to the device could send there */
    {0xa9fe0000, .prefix = 16}, /* link-local, with the clouds' metadata services */
    {0xe0000000, .prefix = 3},  /* multicast, reserved and broadcast */
    {JOB_NETWORK_ADDRESS, .prefix = 24},
};

guint32 network_mask(int prefix)
{
    return prefix ? G_MAXUINT32 << (32 - prefix) : 0;
}

static bool covers(const NetworkRule *rule, guint32 address)
{
    return !rule->port && (address & network_mask(rule->prefix)) == rule->address;
}

bool network_is_loopback(guint32 address)
{
    return covers(&LOOPBACK, address);
}

static bool check_may_open(const NetworkRule *rule, const char *text, GError **error)
{
    if (network_is_loopback(rule->address))
        return rule->port || fail(error, ERR_INVALID,
                                  "'%.80s' would open all of the host's loopback; name one port, "
                                  "such as 127.0.0.1:3128",
                                  text);
    for (size_t i = 0; i < G_N_ELEMENTS(CLOSED); i++)
        if (rule->prefix >= CLOSED[i].prefix && covers(&CLOSED[i], rule->address))
            return fail(
                error, ERR_INVALID,
                "'%.80s' is a link-local, multicast or reserved address, which no job may reach",
                text);
    return true;
}

bool network_rule_parse(const char *text, bool allows, NetworkRule *rule, GError **error)
{
    size_t length = strcspn(text, "/:");
    g_autofree char *host = g_strndup(text, length);
    bool has_port = text[length] == ':';
    struct in_addr address;
    guint64 number = 32;
    if (inet_pton(AF_INET, host, &address) != 1 || (has_port && !allows) ||
        (text[length] && !g_ascii_string_to_unsigned(text + length + 1, 10, has_port,
                                                     has_port ? G_MAXUINT16 : 32, &number, NULL)))
        return fail(error, ERR_INVALID,
                    "'%.80s' is not an IPv4 address or range, such as 10.0.0.0/8%s; names and IPv6 "
                    "are not supported",
                    text, allows ? ", nor a port, such as 127.0.0.1:3128" : "");
    *rule = (NetworkRule){ntohl(address.s_addr), has_port ? 32 : (int)number,
                          has_port ? (guint16)number : 0, allows};
    if (rule->address & ~network_mask(rule->prefix))
        return fail(error, ERR_INVALID,
                    "'%.80s' does not start at its range's first address; write a range such as "
                    "10.1.0.0/16",
                    text);
    return !allows || check_may_open(rule, text, error);
}

GArray *network_rules_new(void)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(NetworkRule));
    g_array_append_vals(rules, CLOSED, G_N_ELEMENTS(CLOSED));
    network_rules_add(rules, (NetworkRule){JOB_NAME_SERVER, 32, .allows = true});
    return rules;
}

void network_rules_add(GArray *rules, NetworkRule rule)
{
    for (guint i = 0; i < rules->len; i++) {
        NetworkRule *other = &g_array_index(rules, NetworkRule, i);
        if (other->address == rule.address && other->prefix == rule.prefix &&
            other->port == rule.port) {
            other->allows |= rule.allows;
            return;
        }
    }
    g_array_append_val(rules, rule);
}

bool network_rules_route(const GArray *rules, guint32 address)
{
    const NetworkRule *narrowest = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const NetworkRule *rule = &g_array_index(rules, NetworkRule, i);
        if (covers(rule, address) && (!narrowest || rule->prefix > narrowest->prefix))
            narrowest = rule;
    }
    return !narrowest || narrowest->allows;
}
