// The page's address, after the "#". It alone holds the call identity, so no other tab or sign-in can change that.

/** @typedef {{path: string, params: Record<string, string | undefined>}} Route */

/** @returns {Route} */
export function readRoute() {
  const [, route, search] = /^#?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { path: route || '/', params: Object.fromEntries(new URLSearchParams(search)) };
}

export const callIdentity = () => readRoute().params.call_identity;

/**
 * The call identity that a caller's address must have, given the one that it has.
 * The management account needs none, since the organization's sets are its own.
 * @param {Api.Caller} caller @param {string} [given]
 */
export function settledIdentity({ role }, given) {
  if (role === 'management') return undefined;
  if (given === 'SELF' || given === 'DELEGATED_ADMIN') return given;
  return role === 'delegated_admin' ? 'DELEGATED_ADMIN' : 'SELF';
}
