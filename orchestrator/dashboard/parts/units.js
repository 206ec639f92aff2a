import { PACE, useApi } from '../core/resource.js';
import { useCan } from '../core/session.js';

/** Gives the path for an OU's id, or else the id: the caller may have no right to look it up. @param {boolean} wanted */
export function useUnitPaths(wanted) {
  const seesUnits = useCan()('stackfan:organization:show');
  /** @type {import('../core/resource.js').Resource<Api.Organization>} */
  const { data: org } = useApi(seesUnits && wanted && 'stackfan/v1/organization', {}, () => PACE.never);
  return (/** @type {string} */ id) =>
    id === org?.root ? '/' : (org?.units.find((unit) => unit.id === id)?.path ?? id);
}
