// Starts a drift check of a set, or of the part that its filtered map shows.
import { post, setPath } from '../core/client.js';
import { plural } from '../core/format.js';
import { html } from '../core/html.js';
import { PACE, useApi } from '../core/resource.js';
import { operationLink } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Option, useSteady } from '../parts/dialog.js';
import { loaded } from '../parts/layout.js';
import { Offered, Refusal } from '../parts/offer.js';
import { checkable, isFiltered } from './model.js';

/** @typedef {import('./model.js').Filters} Filters */

/** The value of the field "scope" for the whole set. Any other value is the targets, as JSON. */
const WHOLE_SET = 'all';

/** `narrowed` is the map of the filters' cause, if they have one. @param {{map: Api.HeatMap, narrowed: Api.HeatMap, filters: Filters}} props */
function Choice({ map, narrowed, filters }) {
  const sizeOf = (/** @type {ReturnType<typeof checkable>} */ { count, accounts }) =>
    `${plural(count, 'instance')} in ${plural(accounts.length, 'account')}`;
  const whole = sizeOf(checkable(map, {}));
  if (!isFiltered(filters)) return html`<p>This checks ${whole}.</p>`;
  const shown = checkable(narrowed, filters);
  const targets = { domain_ids: shown.accounts, regions: shown.regions, in_any_unit: true };
  return html`<div class="stack tight" role="radiogroup" aria-label="What to check">
    <label class="option"><input type="radio" name="scope" value=${JSON.stringify(targets)} defaultChecked=${shown.count > 0} disabled=${shown.count === 0} /><span>Only what the filters show: ${sizeOf(shown)}</span></label>
    <label class="option"><input type="radio" name="scope" value=${WHOLE_SET} required /><span>The whole set: ${whole}</span></label>
  </div>`;
}

/** @param {{name: string, filters: Filters}} props */
function Scope({ name, filters }) {
  /** @type {import('../core/resource.js').Resource<Api.HeatMap>} */
  const resource = useApi(`${setPath(name)}/heat-map`, {}, () => PACE.never);
  /** @type {import('../core/resource.js').Resource<Api.HeatMap>} */
  const ofCause = useApi(filters.cause && `${setPath(name)}/heat-map`, { cause: filters.cause }, () => PACE.never);
  return loaded(resource, (map) =>
    loaded(
      filters.cause ? ofCause : resource,
      (narrowed) => html`<${Choice} map=${map} narrowed=${narrowed} filters=${filters} />`,
    ),
  );
}

/** Without `actions`, which a caller who may not list sets or instances lacks, only the request can tell. @param {{name: string, filters: Filters, actions?: Api.SetActions}} props */
export function CheckDrift({ name, filters: wanted, actions: live }) {
  const can = useCan();
  const [actions, onAsking] = useSteady(live);
  const seesMap = can('rf:stackSet:listInstances');
  const filters = seesMap ? wanted : {};
  const run = async (/** @type {Record<string, string>} */ { repair, scope }) => {
    if (isFiltered(filters) && !scope) throw new Error('the list of what would be checked has not loaded');
    const { stack_set_operation_id: id } = await post(`${setPath(name)}/drift`, {
      repair: Boolean(repair),
      deployment_targets: scope && scope !== WHOLE_SET ? JSON.parse(scope) : undefined,
    });
    location.hash = operationLink(name, id);
  };
  const repair = actions?.repair ?? { allowed: true };
  return html`<${Offered} offer=${actions?.check_drift ?? { allowed: true }} label="Check for drift" question="Check ${name} for drift?" permission="stackfan:drift:check" onAsking=${onAsking} run=${run}>
    ${seesMap && html`<${Scope} name=${name} filters=${filters} />`}
    <p>Each instance is planned with its own last good inputs. The check itself changes nothing.</p>
    ${repair.allowed ? html`<${Option} name="repair">Then repair: redeploy the instances that have drifted<//>` : html`<${Refusal} label="Repair" offer=${repair} />`}
  <//>`;
}
