/* A provider's address begins with a registry's host, and OpenTofu and Terraform each assume their
   own. These let one engine use the locks, states and mirrors that were made for the other. */
#pragma once

#include "workers/executors/tofu/engine.h"

/* Returns the block for `address` in a lock file, or NULL. `lock` may be NULL. */
char *registry_lock_block(const char *lock, const char *address);

/* Returns a copy of `lock`, which may be NULL. If the other engine made it, each of its providers
   is also listed under this engine's host, at the same version. These have no hashes, since each
   registry has its own builds. Init drops the entries that it does not need. */
char *registry_adapt_lock(const EngineVersion *version, const char *lock);

/* Returns a copy of `state` with this engine's host in place of the other's. An address stays if a
   template that this engine ran has spelt it out. The locks are as in a Job. */
char *registry_adapt_state(const EngineVersion *version, const char *state, const char *lock,
                           const char *state_lock);

/* Makes `directory` a mirror of links, which has under this engine's host what `mirror` has under
   the other's. Unless `all` is set, a provider that `mirror` has under both is left out. */
bool registry_link_mirror(const EngineVersion *version, const char *mirror, bool all,
                          const char *directory, GError **error);

/* Returns a path that begins with a host, but with the other engine's; or NULL. */
char *registry_twin(const char *path);
