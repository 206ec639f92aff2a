import { shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { reviewLink } from '../core/router.js';
import { useCan } from '../core/session.js';

/** A review's short id, which is a link for those who may see it. @param {{id: string}} props */
export function ReviewMention({ id }) {
  const name = html`<code>${shortId(id)}</code>`;
  return useCan()('stackfan:review:show') ? html`<a href=${reviewLink(id)}>${name}</a>` : name;
}
