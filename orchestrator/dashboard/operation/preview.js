// Planned changes, or drift. Instances that have the same are shown once.
import { number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { isFinished, onlyReads } from '../core/operations.js';
import { addressOf } from '../core/router.js';
import { Changes, Places } from '../parts/changes.js';
import { Empty, Notice, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

/** @param {{group: Api.ChangeGroup, isDrift: boolean}} props */
function Group({ group: { instances, changes, destructive }, isDrift }) {
  const accounts = new Set(instances.map((place) => place.stack_domain_id));
  const actions = [...Map.groupBy(changes, (change) => change.action)].map(
    ([action, own]) => `${number(own.length)} ${isDrift ? '' : 'to '}${action}`,
  );
  return html`<div class="item stack tight">
    <div class="row">
      <h3>${plural(instances.length, 'instance')} in ${plural(accounts.size, 'account')}</h3>
      <span class="muted">${actions.join(', ')}</span>
      ${destructive && !isDrift && html`<${Badge} status="destructive" />`}
    </div>
    <${Places} places=${instances} />
    <${Changes} changes=${changes} open />
    ${instances.length > 1 && html`<p class="muted">These are the first instance's values. The others' differ only in their own names and ids.</p>`}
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

/** What policy hooks and the price list say of the plans. @param {{review: Api.Review}} props */
export function Remarks({ review: { warnings = [], price } }) {
  const [first, more] = useFirst(warnings, 5);
  const cost = price && priceText(price);
  return html`${first.map((each) => html`<${Notice} tone="warn">${each.message} <span class="muted">(${plural(each.instance_count, 'instance')})</span><//>`)}${more}
    ${cost && html`<p class="item">${cost}</p>`}`;
}

/** @param {{review: Api.Review, operation: Api.Operation}} props */
export function ChangeGroups({ review, operation }) {
  const isDrift = operation.kind === 'drift';
  const [first, more] = useFirst(review.groups, 10);
  if (first.length)
    return html`${first.map((group) => html`<${Group} key=${addressOf(group.instances[0])} group=${group} isDrift=${isDrift} />`)}${more}`;
  if (onlyReads(operation) && !isFinished(operation)) return html`<${Empty} title="None so far" />`;
  return html`<${Empty} title=${isDrift ? 'No drift was found' : 'Nothing would change'}>That holds only for the instances that were ${isDrift ? 'checked' : 'planned'}.<//>`;
}
