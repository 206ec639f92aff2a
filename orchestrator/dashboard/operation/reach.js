// Where an operation does less, or more, than a plain rollout would.
import { plural } from '../core/format.js';
import { html } from '../core/html.js';
import { isHeldBack, onlyReads } from '../core/operations.js';
import { setLink } from '../core/router.js';
import { Notice } from '../parts/layout.js';

/** @param {string[]} addresses */
const codes = (addresses) => addresses.map((address, i) => html`${i > 0 && ', '}<code class="value">${address}</code>`);

/** @param {Api.Operation} operation */
function restText(operation) {
  const { catch_up_count: count, stack_set_name: name } = operation;
  if (count)
    return html`<strong>${plural(count, 'instance')} still to catch up.</strong> That starts by itself once the <a href=${setLink(name, { tab: 'freezes' })}>freeze, exemption or checkout</a> in the way has ended.`;
  if (!isHeldBack(operation)) return undefined;
  if (operation.target || operation.replace)
    return 'Work on single resources is never caught up by itself. Retry it once the instances are released.';
  const map = html`<a href=${setLink(name)}>heat map</a>`;
  // The server gives no count to a caller who sees only a part.
  return operation.partial
    ? html`Instances may still wait for it. The ${map} shows how yours stand now.`
    : html`No instance waits for it any more. The ${map} shows how they stand now.`;
}

/** A retry keeps these, so its question says them too. @param {Api.Operation} operation */
export function resourceSentences(operation) {
  const { target, replace } = operation;
  return [
    target &&
      html`<strong>It is limited to</strong> ${codes(target)}, and what that depends on. ${onlyReads(operation) ? 'Other changes are not shown.' : 'It does not count as having deployed the revision.'}`,
    replace && html`<strong>It replaces</strong> ${codes(replace)}, even where nothing has changed.`,
  ].filter(Boolean);
}

/** @param {{operation: Api.Operation}} props */
export function Reach({ operation }) {
  const sentences = [
    operation.breaks_freezes &&
      html`<strong>It breaks freezes.</strong> It may change instances in spite of the freezes that existed when it was asked for. Exemptions and checkouts still hold.`,
    ...resourceSentences(operation),
    restText(operation),
  ].filter(Boolean);
  return (
    sentences.length > 0 && html`<${Notice} tone="warn">${sentences.map((sentence) => html`<p>${sentence}</p>`)}<//>`
  );
}
