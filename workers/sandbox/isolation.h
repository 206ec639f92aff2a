/* Runs bubblewrap in a network namespace that leads outside only through slirp4netns.

     this program, as ISOLATION_COMMAND      in the host's network; relays single ports
       ├─ slirp4netns                        in the host's network
       └─ bubblewrap ─ the job               in the new network

   The network belongs to a user namespace above the job's own. So the job has no right to change
   its routes, whatever namespaces it makes. The first two processes end when the job's last does.
 */
#pragma once

#include "workers/sandbox/settings.h"

#define ISOLATION_COMMAND "__isolate"
/* Starts what that command prints if it cannot make the network. */
#define ISOLATION_FAILED "cannot isolate the network: "

enum {
    /* Bubblewrap finds the text of the job's resolv.conf on this descriptor. */
    ISOLATION_RESOLVER_FD = 4
};

/* Adds the words that go before bubblewrap's command line. */
bool isolation_add_command(GStrvBuilder *command, const SandboxSettings *settings, GError **error);

/* `words` follow ISOLATION_COMMAND. Returns bubblewrap's exit code, or 1 if it could not start. */
int isolation_main(const char *const *words);
