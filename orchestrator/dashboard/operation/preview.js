// Planned changes, or drift. Instances whose changes have one shape are shown together.
import { operationPath } from '../core/client.js';
import { number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { isFinished, onlyReads } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { addressOf, here, setParams, useParams } from '../core/router.js';
import { Changes, Places } from '../parts/changes.js';
import { Dialog } from '../parts/dialog.js';
import { Empty, loaded, Notice, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

const FIRST_GROUPS = 10;
const RAREST_GROUPS = 10;

/** @param {Api.Change} output */
const isKnown = ({ attributes = [] }) =>
  attributes.some((each) => each.variants || each.after !== '(known after apply)');

/** @param {{group: Api.ChangeGroup, isDrift: boolean}} props */
function Group({ group: { instances, changes, output_changes: outputs = [], destructive }, isDrift }) {
  const accounts = new Set(instances.map((place) => place.stack_domain_id));
  const actions = [...Map.groupBy(changes, (change) => change.action)].map(
    ([action, own]) => `${number(own.length)} ${isDrift ? '' : 'to '}${action}`,
  );
  const known = outputs.filter(isKnown);
  const unknown = outputs.filter((output) => !isKnown(output));
  return html`<div class="item stack tight">
    <div class="row">
      <h3>${plural(instances.length, 'instance')} in ${plural(accounts.size, 'account')}</h3>
      <span class="muted">${actions.join(', ')}</span>
      ${destructive && !isDrift && html`<${Badge} status="destructive" />`}
    </div>
    <${Places} places=${instances} opens="diff" />
    <${Changes} changes=${changes} open />
    ${known.length > 0 && html`<${Changes} changes=${known} open />`}
    ${unknown.length > 0 && html`<details><summary class="muted">${plural(unknown.length, 'output')} known after apply</summary><${Changes} changes=${unknown} open /></details>`}
  </div>`;
}

/** @param {Api.Price} price */
function priceText({ currency, totals = [], unpriced_count: unpriced, problem }) {
  if (problem) return `There is no estimate of the cost: ${problem}`;
  const amounts = totals.map(
    ({ price, period_type: period, period_count: count }) =>
      `${price} ${currency} per ${count > 1 ? plural(count, period.toLowerCase()) : period.toLowerCase()}`,
  );
  return [
    amounts.length > 0 && `What is added would cost ${amounts.join(', plus ')}.`,
    unpriced && `The price list lacks ${plural(unpriced, 'new resource')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** What policy hooks and the price list say of the plans. @param {{plans: Api.Plans}} props */
export function Remarks({ plans: { warnings = [], price } }) {
  const [first, more] = useFirst(warnings, 5);
  const cost = price && priceText(price);
  return html`${first.map((each) => html`<${Notice} tone="warn">${each.message} <span class="muted">(${plural(each.instance_count, 'instance')})</span><//>`)}${more}
    ${cost && html`<p class="item">${cost}</p>`}`;
}

/** "No changes" is true only of the instances that have a plan. @param {{plans: Api.Plans, operation: Api.Operation}} props */
function NoGroups({
  plans: { planned_count: planned = 0, unplanned_count: others = 0, inactive_count: inactive = 0, known_drift: known },
  operation,
}) {
  if (onlyReads(operation) && !isFinished(operation)) return html`<${Empty} title="None so far" />`;
  const [done, none, unknown] =
    operation.kind === 'drift'
      ? ['checked', known?.length ? 'Only known drift was found' : 'No drift was found', 'The drift is unknown']
      : ['planned', 'Nothing would change', 'The changes are unknown'];
  const unplanned = others - inactive;
  const skipped = inactive > 0 && `Skipped in accounts that are not active: ${plural(inactive, 'instance')}.`;
  if (planned > 0 && unplanned === 0) return html`<${Empty} title=${none}>${skipped}<//>`;
  return html`<${Empty} title=${unknown}>
    ${planned > 0 ? `${plural(unplanned, 'instance')} could not be ${done}. The other ${number(planned)} showed no changes.` : `No instance was ${done}.`}${skipped && ` ${skipped}`}
  <//>`;
}

/** @param {{known: NonNullable<Api.Plans['known_drift']>}} props */
function KnownDrift({ known }) {
  const [first, more] = useFirst(known, 10);
  return html`<section class="item stack tight known-drift" aria-label="Known drift">
    <div class="row"><h3>Known drift</h3><${Badge} status="ignored" /><span class="muted">It starts no alarm or repair.</span></div>
    <ul>${first.map((each) => html`<li><code class="value">${each.name}</code> <span class="muted">in ${plural(each.instance_count, 'instance')}</span></li>`)}</ul>${more}
  </section>`;
}

/** One instance's changes, with its own values. @param {{operation: Api.Operation, address: string}} props */
function OwnChanges({ operation, address }) {
  const [region, account = ''] = address.split('/');
  /** @type {import('../core/resource.js').Resource<Api.Plans>} */
  const resource = useApi(
    `${operationPath(operation.stack_set_name, operation.stack_set_operation_id)}/changes`,
    { stack_domain_id: account, region },
    () => PACE.never,
  );
  const name = resource.data?.groups[0]?.instances[0].account_name || account;
  return html`<${Dialog} kind="drawer" title="${name} in ${region}" onClose=${() => setParams({ diff: undefined })}>
    ${loaded(resource, (plans) => (plans.groups.length ? html`<${Changes} changes=${[...plans.groups[0].changes, ...(plans.groups[0].output_changes ?? [])]} open />` : html`<${NoGroups} plans=${plans} operation=${operation} />`))}
    <p><a href=${here({ diff: undefined, at: address })}>The instance and its log</a></p>
  <//>`;
}

/** The rarest groups are never left behind the button. @param {{groups: Api.ChangeGroup[], isDrift?: boolean}} props */
export function Groups({ groups, isDrift = false }) {
  const later = groups.slice(FIRST_GROUPS).sort((a, b) => a.instances.length - b.instances.length);
  const rarest = new Set(later.slice(0, RAREST_GROUPS));
  const [first, more] = useFirst(
    groups.filter((group) => !rarest.has(group)),
    FIRST_GROUPS,
  );
  const shown = new Set([...first, ...rarest]);
  return html`${groups.filter((group) => shown.has(group)).map((group) => html`<${Group} key=${addressOf(group.instances[0])} group=${group} isDrift=${isDrift} />`)}${more}`;
}

/** @param {{plans: Api.Plans, operation: Api.Operation}} props */
export function ChangeGroups({ plans, operation }) {
  const { diff } = useParams();
  return html`<${Groups} groups=${plans.groups} isDrift=${operation.kind === 'drift'} />
    ${plans.groups.length === 0 && html`<${NoGroups} plans=${plans} operation=${operation} />`}
    ${Boolean(plans.known_drift?.length) && html`<${KnownDrift} known=${plans.known_drift} />`}
    ${diff && html`<${OwnChanges} key=${diff} operation=${operation} address=${diff} />`}`;
}
