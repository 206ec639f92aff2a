// Planned changes and drift, resource by resource.
import { plural, valueText } from '../core/format.js';
import { html } from '../core/html.js';
import { addressOf, here } from '../core/router.js';
import { AccountName, useFirst } from './layout.js';
import { Badge } from './status.js';

/** A long list must not be cut before its deletions. */
const GRAVEST_FIRST = ['delete', 'replace', 'deleted', 'changed', 'update', 'forget', 'create', 'import', 'move'];

/** So that "1" differs from 1. @param {unknown} value */
const quoted = (value) =>
  typeof value === 'string' && !/^(<sensitive>|\(known after apply\))$|\n/.test(value)
    ? JSON.stringify(value)
    : valueText(value);

/** @param {Api.Attribute} attribute @param {(value: unknown) => string} shown */
const attributeRow = ({ name, before, after, forces_replacement: forces }, shown) =>
  html`<tr>
    <th scope="row">${name}${forces && html`<em>forces replacement</em>`}</th>
    <td>${before !== undefined && html`<del>${shown(before)}</del>`}${after !== undefined && html`<ins>${shown(after)}</ins>`}</td>
  </tr>`;

/** @typedef {{changes: Api.Change[], open?: boolean, untyped?: boolean}} Props `untyped` is for RFS's plans, whose values are all text */

/** @param {Api.Change} change @param {Props} props */
function changeItem(
  { address, action, attributes = [], previous_address: previous, omitted_attributes: omitted = 0 },
  { open, untyped },
) {
  const title = html`<${Badge} status=${action} /><code>${address}</code>${previous && html`<span class="muted">was <code>${previous}</code></span>`}`;
  if (attributes.length + omitted === 0) return html`<div key=${address} class="change"><div>${title}</div></div>`;
  return html`<details key=${address} class="change" open=${open}>
    <summary>${title}</summary>
    <table class="diff"><tbody>${attributes.map((each) => attributeRow(each, untyped ? valueText : quoted))}</tbody></table>
    ${omitted > 0 && html`<p class="muted">and ${plural(omitted, 'more attribute')}</p>`}
  </details>`;
}

/** @param {Props} props */
export function Changes(props) {
  const [first, more] = useFirst(
    props.changes.toSorted((a, b) => GRAVEST_FIRST.indexOf(a.action) - GRAVEST_FIRST.indexOf(b.action)),
    20,
  );
  return html`<div class="changes">${first.map((change) => changeItem(change, props))}${more}</div>`;
}

/** Each opens its instance on this page. @param {{places: Api.Place[], children?: import('../core/html.js').Content}} props */
export function Places({ places, children }) {
  const [first, more] = useFirst(places, 24);
  return html`<div class="places">
    ${first.map((place) => html`<a href=${here({ at: addressOf(place) })} title=${place.stack_domain_id}><${AccountName} account=${place} /> <span class="muted">${place.region}</span></a>`)}
    ${more}${children}
  </div>`;
}
