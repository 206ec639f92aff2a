// Why a set's latest revision is not promoted, and deciding that by hand.
import { post, setPath } from '../core/client.js';
import { number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { setLink } from '../core/router.js';
import { Places } from './changes.js';
import { StandingContext, useSteady } from './dialog.js';
import { Card, Notice, useFirst } from './layout.js';
import { Offered } from './offer.js';

/** @typedef {{name: string, hold?: Api.PromotionHold, offer?: Api.Offer}} Props */

/** @param {Props} live */
export function Promote(live) {
  const [{ name, hold, offer }, onAsking] = useSteady(live);
  return (
    hold &&
    html`<${StandingContext.Provider} value=${live.hold ? `revision ${live.hold.revision} is not promoted` : 'no revision waits to be promoted'}><${Offered} offer=${offer} label="Promote" question="Promote revision ${hold.revision} of ${name}?" permission="stackfan:revision:promote"
    onAsking=${onAsking} run=${() => post(`${setPath(name)}/promotion`, { revision: hold.revision })}>
    <p>Auto-deploy then gives it to the accounts that join. Promoting deploys nothing itself.</p>
    <${Notice} tone="warn">${hold.message}<//>
  <//><//>`
  );
}

/** @param {{hold: Api.PromotionHold}} props */
export function PromotionNotice({ hold: { message, instances, instance_count: count } }) {
  return html`<${Notice} tone="warn" icon="pause"><div class="stack tight">
    <p>${message}</p>
    ${instances.length > 0 && html`<${Places} places=${instances}>${count > instances.length && html`<span>and ${number(count - instances.length)} more</span>`}<//>`}
  </div><//>`;
}

/** @param {{sets: Api.SetHealth[]}} props */
export function PromotionHolds({ sets }) {
  const held = sets.flatMap(({ stack_set: set, promotion_hold: hold }) =>
    hold ? [{ name: set.stack_set_name, hold }] : [],
  );
  const [first, more] = useFirst(held, 5);
  return (
    held.length > 0 &&
    html`<${Card} title="Not promoted">
    ${first.map(
      ({ name, hold }) => html`<a key=${name} class="item" href=${setLink(name)}>
      <div class="spread">
        <span><strong>${name}</strong> revision ${hold.revision}</span>
        ${hold.instance_count > 0 && html`<span class="muted">${plural(hold.instance_count, 'instance')}</span>`}
      </div>
      <p class="muted">${hold.message}</p>
    </a>`,
    )}${more}
  <//>`
  );
}
