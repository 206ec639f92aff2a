#include "workers/sandbox/isolation.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/sandbox/network_device.h"
#include "workers/sandbox/port_relay.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RESOLVER_FILE "/etc/resolv.conf"

enum {
    FIRST_FREE_FD = 10, /* shell scripts, such as a wrapper of tofu, use the lower ones */
    SIGNAL_EXIT_BASE = 128
};

typedef struct {
    const char *slirp;
    GArray *rules;
    const char *const *bubblewrap;
} Request;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} ControlMessage;

static void add_rules(GStrvBuilder *command, const char *sign, const GPtrArray *entries)
{
    FOR_EACH (const char, entry, entries) {
        g_autofree char *word = g_strconcat(sign, entry, NULL);
        g_strv_builder_add(command, word);
    }
}

bool isolation_add_command(GStrvBuilder *command, const SandboxSettings *settings, GError **error)
{
    g_autofree char *found = g_find_program_in_path("slirp4netns");
    if (!found)
        return fail(error, ERR_INVALID,
                    "'network: isolated' in config.yaml needs the program 'slirp4netns', which is "
                    "not on PATH; install it");
    g_autofree char *slirp = g_canonicalize_filename(found, NULL);
    /* This name holds in a runner too, and after an upgrade has replaced the program's file. */
    g_strv_builder_add_many(command, "/proc/self/exe", ISOLATION_COMMAND, slirp, NULL);
    add_rules(command, "-", settings->deny);
    add_rules(command, "+", settings->allow);
    g_strv_builder_add(command, "--");
    return true;
}

/* Whatever listens on every address of the host could otherwise be reached by one of them. */
static bool deny_host_addresses(GArray *rules, GError **error)
{
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0)
        return fail_errno(error, "list", "the host's addresses");
    for (const struct ifaddrs *each = all; each; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
            network_rules_add(
                rules, (NetworkRule){ntohl(((struct sockaddr_in *)each->ifa_addr)->sin_addr.s_addr),
                                     .prefix = 32});
    freeifaddrs(all);
    return true;
}

static bool read_request(const char *const *words, Request *request, GError **error)
{
    request->slirp = *words;
    for (words += *words != NULL; *words && !g_str_equal(*words, "--"); words++) {
        NetworkRule rule;
        if (!network_rule_parse(*words + (**words != '\0'), **words == '+', &rule, error))
            return false;
        network_rules_add(request->rules, rule);
    }
    if (!*words || !words[1])
        return fail(error, ERR_INVALID, "no program is named");
    request->bubblewrap = words + 1;
    return deny_host_addresses(request->rules, error);
}

/* Keeps the host's search list and options. slirp4netns passes queries to the host's name server.
 */
static bool offer_resolver(GError **error)
{
    g_autofree char *host = text_read_file(RESOLVER_FILE, KIB(64), NULL);
    g_autoptr(GRegex) servers = g_regex_new("^\\s*nameserver.*$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(servers, text_or(host, ""), -1, 0, "", 0, NULL);
    g_autofree char *text = g_strconcat("nameserver " JOB_NAME_SERVER_TEXT "\n", rest, NULL);
    g_auto(Fd) fd = memfd_create("resolv.conf", 0);
    if (fd < 0 || !files_write_all(fd, text, strlen(text)) || lseek(fd, 0, SEEK_SET) != 0 ||
        dup2(fd, ISOLATION_RESOLVER_FD) < 0)
        return fail_errno(error, "write", "the job's resolv.conf");
    if (fd == ISOLATION_RESOLVER_FD)
        fd = -1;
    return true;
}

/* slirp4netns can confine itself only if the namespace has a root. Bubblewrap maps the user back.
 */
static bool enter_namespaces(GError **error)
{
    g_autofree char *user = g_strdup_printf("0 %u 1", geteuid());
    g_autofree char *group = g_strdup_printf("0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return fail(error, ERR_INVALID,
                    "cannot make a network namespace: %s. Allow user and network namespaces",
                    g_strerror(errno));
    return files_write("/proc/self", "setgroups", "deny", error) &&
           files_write("/proc/self", "uid_map", user, error) &&
           files_write("/proc/self", "gid_map", group, error);
}

/* Sends one byte, with `fd` unless that is -1. */
static bool send_step(int channel, int fd)
{
    ControlMessage control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS}};
    *(int *)CMSG_DATA(&control.header) = fd;
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd >= 0 ? sizeof control : 0};
    return sendmsg(channel, &message, MSG_NOSIGNAL) == 1;
}

/* Returns false if the other end has gone. */
static bool receive_step(int channel, int *fd)
{
    ControlMessage control = {0};
    char byte = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    bool received = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) == 1;
    *fd = received && control.header.cmsg_len ? *(int *)CMSG_DATA(&control.header) : -1;
    return received;
}

static bool send_listeners(const GArray *rules, int channel, GError **error)
{
    for (guint i = 0; i < rules->len; i++) {
        const NetworkRule *rule = &g_array_index(rules, NetworkRule, i);
        if (!rule->port || network_rules_route(rules, rule->address))
            continue;
        g_auto(Fd) listener = network_device_listen(rule, error);
        if (listener < 0 ||
            !(send_step(channel, listener) || fail_errno(error, "pass on", "a port")))
            return false;
    }
    return true;
}

static void complain(const GError *error)
{
    g_printerr(ISOLATION_FAILED "%s\n", error->message);
}

/* Every process of the job inherits a copy of `alive`. */
static G_NORETURN void run_inside(const Request *request, int channel, int alive)
{
    GError *error = NULL;
    int none = -1;
    if (enter_namespaces(&error) && network_device_create(request->rules, &error) &&
        send_listeners(request->rules, channel, &error) && send_step(channel, -1) &&
        receive_step(channel, &none) && fcntl(alive, F_DUPFD, FIRST_FREE_FD) >= 0) {
        (void)signal(SIGPIPE, SIG_DFL);
        execv(request->bubblewrap[0], (char *const *)request->bubblewrap);
        fail_errno(&error, "run", request->bubblewrap[0]);
    }
    if (error)
        complain(error);
    _exit(1);
}

/* In its own sandbox, slirp4netns sees only /etc and /run. */
static bool slirp_can_be_confined(void)
{
    g_autofree char *real = realpath(RESOLVER_FILE, NULL);
    return !real || path_is_within(real, "/etc") || path_is_within(real, "/run");
}

/* Unlike process_spawn, this keeps the signals ignored and the process group. It passes on none of
   the job's environment. Returns once the network works. */
static pid_t start_slirp(const char *program, pid_t inside, int alive, GError **error)
{
    int ready[2];
    g_auto(Fd) log = memfd_create("slirp4netns", MFD_CLOEXEC);
    if (log < 0 || pipe2(ready, O_CLOEXEC) != 0) {
        fail_errno(error, "run", program);
        return -1;
    }
    g_auto(Fd) ready_reader = ready[0];
    g_autofree char *pid = g_strdup_printf("%d", inside);
    g_autofree char *mtu = g_strdup_printf("--mtu=%d", JOB_DEVICE_MTU);
    const char *argv[] = {program,
                          pid,
                          JOB_DEVICE,
                          mtu,
                          ("--cidr=" JOB_NETWORK),
                          "--disable-host-loopback",
                          "--ready-fd=3",
                          "--exit-fd=4",
                          "--enable-seccomp",
                          slirp_can_be_confined() ? "--enable-sandbox" : NULL,
                          NULL};
    GPid child = -1;
    bool spawned = g_spawn_async_with_pipes_and_fds(
        "/", argv, (const char *[]){NULL}, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, log, log,
        (int[]){ready[1], alive}, (int[]){3, 4}, 2, &child, NULL, NULL, NULL, error);
    close(ready[1]);
    char byte = 0;
    if (!spawned || TEMP_FAILURE_RETRY(read(ready_reader, &byte, 1)) == 1)
        return spawned ? child : -1;
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    char text[KIB(1)] = "";
    error_set(error, ERR_INVALID, "%s failed: %s", program,
              pread(log, text, sizeof text - 1, 0) > 0 ? g_strstrip(text) : "it printed nothing");
    return -1;
}

/* Returns slirp4netns's pid. Returns -1 with no error if the inside has failed, and said why. */
static pid_t connect_outside(const Request *request, pid_t inside, int channel, int alive,
                             GError **error)
{
    g_autoptr(GArray) listeners = g_array_new(FALSE, FALSE, sizeof(int));
    int fd = -1;
    bool is_there = false;
    while ((is_there = receive_step(channel, &fd)) && fd >= 0)
        g_array_append_val(listeners, fd);
    pid_t slirp = is_there ? start_slirp(request->slirp, inside, alive, error) : -1;
    bool relays = slirp > 0;
    for (guint i = 0; relays && i < listeners->len; i++)
        relays = port_relay_start(g_array_index(listeners, int, i)) ||
                 fail(error, ERR_INTERNAL, "cannot start a thread");
    if (relays)
        send_step(channel, -1);
    return slirp;
}

static int supervise(const Request *request, GError **error)
{
    int channel[2];
    int alive[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0 ||
        pipe2(alive, O_CLOEXEC) != 0)
        return !fail_errno(error, "create", "a pipe");
    pid_t inside = fork();
    if (inside < 0)
        return !fail_errno(error, "run", request->bubblewrap[0]);
    close(channel[inside == 0 ? 0 : 1]);
    if (inside == 0)
        run_inside(request, channel[1], alive[1]);
    /* When the machine shuts down, tofu needs the network until it has saved its state. */
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    pid_t slirp = connect_outside(request, inside, channel[0], alive[0], error);
    close(channel[0]);
    /* A runner reads bubblewrap's report to its end. */
    close(PROCESS_PASSED_FD);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(inside, &status, 0));
    close(alive[1]);
    if (slirp > 0)
        TEMP_FAILURE_RETRY(waitpid(slirp, NULL, 0));
    return WIFSIGNALED(status) ? SIGNAL_EXIT_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int isolation_main(const char *const *words)
{
    prctl(PR_SET_NAME, "sf-network");
    (void)signal(SIGPIPE, SIG_IGN);
    /* Only a supervised run has this descriptor. No other must get its number. */
    if (fcntl(PROCESS_PASSED_FD, F_GETFD) < 0)
        dup3(STDIN_FILENO, PROCESS_PASSED_FD, O_CLOEXEC);
    g_autoptr(GArray) rules = network_rules_new();
    Request request = {.rules = rules};
    g_autoptr(GError) error = NULL;
    int code = read_request(words, &request, &error) && offer_resolver(&error)
                   ? supervise(&request, &error)
                   : 1;
    if (error)
        complain(error);
    return code;
}
