#include "workers/sandbox/network_device.h"

#include "support/files.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#define TUN_DEVICE "/dev/net/tun"

/* slirp4netns makes it from the gateway's address. */
static const guint8 GATEWAY_MAC[ETH_ALEN] = {0x52, 0x55, 192, 0, 2, 2};

static struct sockaddr socket_address(guint32 address, guint16 port)
{
    union {
        struct sockaddr_in inet;
        struct sockaddr any;
    } both = {{AF_INET, htons(port), {htonl(address)}, {0}}};
    return both.any;
}

/* A socket can get round the routes by naming the device, or by sending to a multicast address. Its
   frames are then not addressed to the gateway, so the device drops them. */
static bool pass_only_to_gateway(int tap)
{
    g_autofree struct tun_filter *filter = g_malloc0(sizeof *filter + ETH_ALEN);
    filter->count = 1;
    memcpy(filter->addr, GATEWAY_MAC, ETH_ALEN);
    return ioctl(tap, TUNSETTXFILTER, filter) >= 0;
}

static bool make_tap(GError **error)
{
    g_auto(Fd) tap = open(TUN_DEVICE, O_RDWR | O_CLOEXEC);
    if (tap < 0)
        return fail(error, ERR_INVALID,
                    "cannot open " TUN_DEVICE
                    ": %s. Load the module 'tun', and let this user read and write that device",
                    g_strerror(errno));
    struct ifreq request = {.ifr_name = JOB_DEVICE, .ifr_flags = IFF_TAP | IFF_NO_PI};
    return (ioctl(tap, TUNSETIFF, &request) == 0 && pass_only_to_gateway(tap) &&
            ioctl(tap, TUNSETPERSIST, 1) == 0) ||
           fail_errno(error, "create", "the job's network device");
}

static bool set_address(int control, const char *name, guint32 address, int prefix)
{
    struct ifreq request = {.ifr_addr = socket_address(address, 0)};
    g_strlcpy(request.ifr_name, name, sizeof request.ifr_name);
    if (ioctl(control, SIOCSIFADDR, &request) != 0)
        return false;
    request.ifr_netmask = socket_address(network_mask(prefix), 0);
    return ioctl(control, SIOCSIFNETMASK, &request) == 0;
}

static bool bring_up(int control)
{
    struct arpreq gateway = {socket_address(JOB_GATEWAY, 0),
                             {.sa_family = ARPHRD_ETHER},
                             ATF_COM | ATF_PERM,
                             .arp_dev = JOB_DEVICE};
    memcpy(gateway.arp_ha.sa_data, GATEWAY_MAC, ETH_ALEN);
    struct rtentry link = {.rt_dst = socket_address(JOB_GATEWAY, 0),
                           .rt_flags = RTF_UP | RTF_HOST,
                           .rt_dev = JOB_DEVICE};
    return ioctl(control, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) ==
               0 &&
           ioctl(control, SIOCSIFMTU,
                 &(struct ifreq){.ifr_name = JOB_DEVICE, .ifr_mtu = JOB_DEVICE_MTU}) == 0 &&
           set_address(control, JOB_DEVICE, JOB_ADDRESS, 32) &&
           ioctl(control, SIOCSIFFLAGS,
                 &(struct ifreq){.ifr_name = JOB_DEVICE, .ifr_flags = IFF_UP}) == 0 &&
           ioctl(control, SIOCADDRT, &link) == 0 && ioctl(control, SIOCSARP, &gateway) == 0;
}

static bool add_route(int control, const NetworkRule *rule)
{
    /* The gateway and the name server have routes of their own, which a rule must not replace. */
    if (rule->port || (rule->prefix == 32 && rule->address == JOB_GATEWAY))
        return true;
    struct rtentry route = {.rt_dst = socket_address(rule->address, 0),
                            .rt_genmask = socket_address(network_mask(rule->prefix), 0),
                            .rt_gateway = socket_address(rule->allows ? JOB_GATEWAY : 0, 0),
                            .rt_flags = RTF_UP | (rule->allows ? RTF_GATEWAY : RTF_REJECT)};
    return ioctl(control, SIOCADDRT, &route) == 0;
}

bool network_device_create(const GArray *rules, GError **error)
{
    if (!make_tap(error))
        return false;
    g_auto(Fd) control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool done = control >= 0 && bring_up(control);
    bool has_default = false;
    for (guint i = 0; done && i < rules->len; i++) {
        const NetworkRule *rule = &g_array_index(rules, NetworkRule, i);
        has_default |= rule->prefix == 0;
        done = add_route(control, rule);
    }
    return (done && (has_default || add_route(control, &(NetworkRule){.allows = true}))) ||
           fail_errno(error, "set up", "the job's routes");
}

int network_device_listen(const NetworkRule *rule, GError **error)
{
    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_autofree char *alias = g_strdup_printf("lo:%x", rule->address);
    struct sockaddr address = socket_address(rule->address, rule->port);
    if (fd >= 0 &&
        (network_is_loopback(rule->address) || set_address(fd, alias, rule->address, 32)) &&
        bind(fd, &address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0)
        return g_steal_fd(&fd);
    fail_errno(error, "open", "a port of sandbox.allow");
    return -1;
}
