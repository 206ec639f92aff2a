// How to apply a review, and the operations that have.
import { callIdentity } from '../core/address.js';
import { operationPath } from '../core/client.js';
import { shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { isMoving, statusOf, titleOf } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { operationLink } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Card, Output, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { isPlanned } from './standing.js';

/** @param {{review: Api.Review}} props */
export function Command({ review }) {
  const identity = callIdentity() === 'DELEGATED_ADMIN' ? ' --call-identity DELEGATED_ADMIN' : '';
  return (
    isPlanned(review) &&
    Boolean(review.steps?.length) &&
    html`<${Card} title="To apply it"><div class="item stack tight">
      <${Output} kind="command" text="stackfan apply -f FILE --reviewed ${shortId(review.review_id)}${identity}" />
      <p class="muted">FILE is the manifest as it was reviewed. A plan that is missing or has lapsed is made again, and waits for approval unless this review shows its changes.</p>
    </div><//>`
  );
}

/** The review has only its status, which tells neither a wait for approval nor tolerated failures. @param {{of: Api.ReviewOperation}} props */
function Applier({ of: { stack_set_name: name, stack_set_operation_id: id, status } }) {
  /** @type {import('../core/resource.js').Resource<Api.Operation>} */
  const { data: operation } = useApi(
    useCan()('rf:stackSet:showOperation') && `${operationPath(name, id)}/metadata`,
    {},
    (shown) => (isMoving(shown) ? PACE.live : PACE.slow),
  );
  const title = html`<span><strong>${name}</strong> ${operation && titleOf(operation).toLowerCase()} <code>${shortId(id)}</code></span>`;
  return operation
    ? html`<a class="item spread" href=${operationLink(name, id)}>${title}<${Badge} status=${statusOf(operation)} /></a>`
    : html`<div class="item spread">${title}<span class="muted">${status.endsWith('_IN_PROGRESS') ? 'Unfinished' : 'Ended'}</span></div>`;
}

/** Newest first. @param {{review: Api.Review}} props */
export function Appliers({ review: { operations = [] } }) {
  const [first, more] = useFirst(operations.toReversed(), 10);
  return html`<${Card} title="Applied by">
    ${first.map((each) => html`<${Applier} key=${each.stack_set_operation_id} of=${each} />`)}${more}
    ${operations.length === 0 && html`<p class="item muted">No operation has applied it.</p>`}
  <//>`;
}
