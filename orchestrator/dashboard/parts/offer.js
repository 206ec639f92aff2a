// Shows an action only where the server says that it can work.
import { capitalized } from '../core/format.js';
import { html } from '../core/html.js';
import { useCan } from '../core/session.js';
import { Action } from './dialog.js';

/** Why the server would refuse. @param {{label: string, offer: Api.Offer}} props */
export const Refusal = ({ label, offer }) =>
  html`<p class="muted refusal"><strong>${label} is not possible now.</strong> ${capitalized(offer.reason ?? '')}</p>`;

/** An Action, or else why the server would refuse it. An Action names a missing permission itself. @param {import('./dialog.js').ActionProps & {offer?: Api.Offer}} props */
export function Offered({ offer, ...props }) {
  const isPermitted = useCan()(props.permission);
  if (!offer) return null;
  return offer.allowed || (offer.denied && !isPermitted)
    ? html`<${Action} ...${props} />`
    : html`<${Refusal} label=${props.label} offer=${offer} />`;
}
