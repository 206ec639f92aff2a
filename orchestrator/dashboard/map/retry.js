// Retries the instances that a filtered map shows. A retry continues one operation, so it asks which.
import { useState } from 'preact/hooks';
import { get, operationPath, path, post } from '../core/client.js';
import { number, plural, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { isDeletion, titleOf } from '../core/operations.js';
import { PACE, useApi, useLoaded } from '../core/resource.js';
import { addressOf } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Doomed, FORCED, steer } from '../operation/actions.js';
import { resourceSentences } from '../operation/reach.js';
import { PlaceLinkContext, Places } from '../parts/changes.js';
import { Action, Option, useSteady } from '../parts/dialog.js';
import { loaded, Needs, Notice, Time } from '../parts/layout.js';
import { Refusal } from '../parts/offer.js';
import { matchingAddresses } from './model.js';

/** @typedef {{name: string, map: Api.HeatMap, filters: import('./model.js').Filters}} Props */

const UNDONE_STATUSES = ['OPERATION_FAILED', 'INOPERABLE', 'CANCEL_COMPLETE'];
const PAGE_SIZE = 1000;

/** The instances that the filters select, and that an operation left undone. @param {Props} props @param {AbortSignal} signal */
async function loadUndone({ name, map, filters }, signal) {
  const wanted = matchingAddresses(map, filters);
  /** @type {Api.Instance[]} */
  const found = [];
  for (const status of UNDONE_STATUSES) {
    let marker;
    do {
      /** @type {Api.Paged<{stack_instances: Api.Instance[]}>} */
      const page = await get(
        path`v1/stack-sets/${name}/stack-instances`,
        { status, region: filters.region, limit: PAGE_SIZE, marker },
        signal,
      );
      found.push(...page.stack_instances.filter((each) => wanted.has(addressOf(each))));
      marker = page.page_info?.next_marker;
    } while (marker);
  }
  return found;
}

/** The operation that left it undone. @param {Api.Instance} instance */
const originOf = ({ status, facts, latest_stack_set_operation_id: latest }) =>
  (status !== 'CANCEL_COMPLETE' && facts.failure?.stack_set_operation_id) || latest;

/** @param {Api.Instance[]} instances */
function sizeOf(instances) {
  const cancelled = instances.filter(({ status }) => status === 'CANCEL_COMPLETE').length;
  const failed = instances.length - cancelled;
  return [failed && `${number(failed)} failed`, cancelled && `${number(cancelled)} not reached`]
    .filter(Boolean)
    .join(', ');
}

/** @typedef {{operation: Api.Operation, instances: Api.Instance[]}} Subject */

/** @param {Api.Instance[]} instances */
const placesOf = (instances) => instances.map(({ stack_domain_id, region }) => ({ stack_domain_id, region }));

/** Its field "retry" is what gets sent. @param {Subject} props */
function Offer({ operation, instances }) {
  const id = operation.stack_set_operation_id;
  const deletes = isDeletion(operation);
  const places = placesOf(instances);
  const frozen = instances.filter(({ facts }) => facts.freeze).length;
  return html`<input type="hidden" name="retry" value=${JSON.stringify({ id, places, deletes })} />
    <p>This continues the ${titleOf(operation).toLowerCase()} <code>${shortId(id)}</code> of <${Time} time=${operation.create_time} exact />${operation.revision && `, with revision ${operation.revision}`}, in ${plural(places.length, 'instance')}:</p>
    ${deletes ? html`<${Doomed} operation=${operation} only=${places} />` : html`<${PlaceLinkContext.Provider} value=${() => undefined}><${Places} places=${instances} first=${12} /><//>`}
    ${resourceSentences(operation).map((sentence) => html`<${Notice} tone="warn">${sentence}<//>`)}
    ${frozen > 0 && html`<${Notice} tone="warn" icon="snow">${number(frozen)} of them ${frozen === 1 ? 'is' : 'are'} frozen, and so cannot run before the freeze ends.<//>`}
    ${!deletes && instances.some(({ status }) => status === 'INOPERABLE') && html`<${Option} name="force">${FORCED.get('inoperable')}<//>`}`;
}

/** A caller who may not retry all of an operation may still retry its own instances, so this asks about those. @param {Subject} props */
function OwnOffer({ operation, instances }) {
  const route = `${operationPath(operation.stack_set_name, operation.stack_set_operation_id)}/retry-preview`;
  const resource = useLoaded(
    route,
    () => post(route, { stack_instances: placesOf(instances) }),
    () => PACE.never,
  );
  return loaded(resource, () => html`<${Offer} operation=${operation} instances=${instances} />`);
}

/** Makes an offer only once the server has said that the retry can work. @param {{name: string, id: string, instances: Api.Instance[]}} props */
function Chosen({ name, id, instances }) {
  const maySee = useCan()('rf:stackSet:showOperation');
  /** @type {import('../core/resource.js').Resource<Api.Operation>} */
  const resource = useApi(maySee && `${operationPath(name, id)}/metadata`);
  if (!maySee) return html`<${Needs} action="rf:stackSet:showOperation" />`;
  return loaded(resource, (operation) => {
    const offer = operation.actions?.retry;
    if (!offer || offer.allowed) return html`<${Offer} operation=${operation} instances=${instances} />`;
    return offer.denied && operation.partial
      ? html`<${OwnOffer} operation=${operation} instances=${instances} />`
      : html`<${Refusal} label="Retry" offer=${offer} />`;
  });
}

/** @param {{name: string, undone: Api.Instance[]}} props */
function Choice({ name, undone }) {
  const retryable = undone.filter((each) => !each.facts.exemption && !each.facts.checkout && originOf(each));
  const apart = undone.filter(({ facts }) => facts.exemption ?? facts.checkout).length;
  const groups = [...Map.groupBy(retryable, originOf)].sort(([, a], [, b]) => b.length - a.length);
  const [chosen, setChosen] = useState(groups[0]?.[0]);
  const [id, instances] = groups.find(([origin]) => origin === chosen) ?? [];
  return html`${
    groups.length > 1 &&
    html`<p>Several operations left these undone. Retry one at a time.</p>
    <div class="stack tight" role="radiogroup" aria-label="Operation to retry">${groups.map(
      ([origin = '', own]) =>
        html`<label class="option"><input type="radio" name="origin" checked=${origin === chosen} onChange=${() => setChosen(origin)} /><span>Operation <code>${shortId(origin)}</code>: ${sizeOf(own)}</span></label>`,
    )}</div>`
  }
    ${id ? html`<${Chosen} key=${id} name=${name} id=${id} instances=${instances} />` : html`<p>The filters show no instance that an operation left undone and that can run now. <code>stackfan deploy ${name} --skip-unchanged</code> deploys those that are only behind.</p>`}
    ${apart > 0 && html`<p class="muted">Left out as exempt or checked out: ${plural(apart, 'instance')}.</p>`}`;
}

/** @param {Props} props */
function Undone(props) {
  const resource = useLoaded(
    props.name,
    (signal) => loadUndone(props, signal),
    () => PACE.never,
  );
  return loaded(resource, (undone) => html`<${Choice} name=${props.name} undone=${undone} />`);
}

/** @param {Props} live */
export function RetryShown(live) {
  const [props, onAsking] = useSteady(live);
  const run = async (/** @type {Record<string, string>} */ { retry, force, digest }) => {
    if (!retry) throw new Error('nothing is listed that could be retried');
    const { id, places, deletes } = JSON.parse(retry);
    if (deletes && !digest) throw new Error('the list of what would be deleted has not loaded');
    await steer({ stack_set_name: props.name, stack_set_operation_id: id }, 'retry', {
      stack_instances: places,
      force: Boolean(force),
      expected_digest: digest,
    });
  };
  return html`<${Action} label="Retry these" question="Retry only what the filters show?" permission="rf:stackSet:retryOperation" onAsking=${onAsking} run=${run}>
    <${Undone} ...${props} />
  <//>`;
}
