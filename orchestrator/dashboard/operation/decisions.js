// Who approved or rejected an operation.
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { Card, Time } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

/** @param {{decisions: Api.Decision[], subject?: string}} props */
export const Decisions = ({ decisions, subject = 'The plans' }) =>
  html`<${Card} title="Decisions">${decisions.map(
    ({ decision, by, time, hold, wave, reason }) => html`<div class="item stack tight">
    <div class="spread"><strong>${hold === 'gate' ? `The gate after wave ${wave}` : subject}</strong><${Badge} status=${decision} /></div>
    <p class="muted">By <bdi title=${by}>${personName(by)}</bdi>, <${Time} time=${time} exact /></p>
    ${reason && html`<p>Reason: <bdi>${reason}</bdi></p>`}
  </div>`,
  )}<//>`;
