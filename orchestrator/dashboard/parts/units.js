// The paths of OUs. They come with the whole organization, so all views share one answer.
import { callIdentity } from '../core/address.js';
import { get } from '../core/client.js';
import { PACE, useLoaded } from '../core/resource.js';
import { session, useCan } from '../core/session.js';

/** @type {{viewer: string, time: number, paths: Promise<Map<string, string>>} | undefined} */
let latest;

async function loadPaths() {
  /** @type {Api.Organization} */
  const { root, units } = await get('stackfan/v1/organization');
  return new Map(units.map((unit) => [unit.id, unit.path])).set(root, '/');
}

/** @param {number} maxAge in milliseconds */
function sharedPaths(maxAge) {
  const viewer = `${session().token} ${callIdentity()}`;
  if (latest?.viewer === viewer && performance.now() - latest.time < maxAge) return latest.paths;
  const paths = loadPaths().catch((error) => {
    latest = undefined;
    throw error;
  });
  latest = { viewer, time: performance.now(), paths };
  return paths;
}

/** Gives the path for an OU's id, or else the id: the caller may have no right to look it up. @param {boolean} wanted */
export function useUnitPaths(wanted) {
  const seesUnits = useCan()('stackfan:organization:show');
  /** @type {import('../core/resource.js').Resource<Map<string, string>>} */
  const { data: paths } = useLoaded(
    seesUnits && wanted ? 'units' : '',
    (_, previous) => sharedPaths(previous ? PACE.slow : PACE.live),
    () => PACE.never,
  );
  return (/** @type {string} */ id) => paths?.get(id) ?? id;
}
