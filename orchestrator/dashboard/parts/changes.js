// Planned changes and drift, resource by resource.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { plural, valueText } from '../core/format.js';
import { html } from '../core/html.js';
import { addressOf, here } from '../core/router.js';
import { AccountName, useFirst } from './layout.js';
import { Badge } from './status.js';

/** A long list must not be cut before its deletions. */
const GRAVEST_FIRST = [
  'delete',
  'replace',
  'deleted',
  'invoke',
  'changed',
  'update',
  'forget',
  'create',
  'import',
  'move',
];

const FIRST_CHANGES = 20;

/** So that "1" differs from 1. @param {unknown} value */
const quoted = (value) =>
  typeof value === 'string' && !/^(<sensitive>|\(known after apply\))$|\n/.test(value)
    ? JSON.stringify(value)
    : valueText(value);

/** So that a pattern differs from a text that has the same characters. @param {unknown} pattern */
const patternMark = (pattern) =>
  pattern !== undefined &&
  html` <span class="muted" title="Each instance has its own id, name or region here">(pattern)</span>`;

/** @typedef {(value: unknown) => string} Shown */

/** @param {Api.Values} values @param {Shown} shown */
function beforeAndAfter(values, shown) {
  const { before, after } = values.pattern ?? values;
  const old = values.before_differs ? '(its own value)' : before !== undefined && shown(before);
  return html`${old && html`<del>${old}</del>`}${after !== undefined && html`<ins>${shown(after)}</ins>`}${patternMark(values.pattern)}`;
}

/** @param {Api.Variant} variant @param {Shown} shown */
const variantItem = (variant, shown) => {
  const { instances, omitted_instances: omitted = 0 } = variant;
  return html`<li key=${addressOf(instances[0])}>
    ${beforeAndAfter(variant, shown)}
    ${variant.hidden_part_differs && html`<em>differs in what is masked or cut</em>`}
    <${Places} places=${instances} opens="diff" first=${6}>
      <span class="muted">${plural(instances.length + omitted, 'instance')}${omitted > 0 && ', not all listed'}</span>
    <//>
  </li>`;
};

/** The rarest values come first. The commonest is last, and always shows. @param {{of: Api.Compared, shown: Shown}} props */
function Variants({ of: { variants = [], omitted_variants: omitted = 0 }, shown }) {
  const [first, more] = useFirst(variants.slice(0, -1), 9);
  return html`<ul class="variants">
    ${first.map((each) => variantItem(each, shown))}
    ${more && html`<li>${more}</li>`}
    ${omitted > 0 && html`<li class="muted">and ${plural(omitted, 'more value')}; open an instance to see its own</li>`}
    ${variants.slice(-1).map((each) => variantItem(each, shown))}
  </ul>`;
}

/** @param {Api.Compared} compared */
const comparison = ({ variants, omitted_variants: omitted = 0, not_compared: notCompared }) =>
  html`${variants && html`<em>${plural(variants.length + omitted, 'different value')}</em>`}${notCompared && html`<em>may differ in what is masked or cut</em>`}`;

/** @param {Api.Attribute} attribute @param {Shown} shown */
const attributeRow = (attribute, shown) =>
  html`<tr>
    <th scope="row">${attribute.name_pattern ?? attribute.name}${patternMark(attribute.name_pattern)}${attribute.distinguishes && html`<em>differs in another group</em>`}${attribute.forces_replacement && html`<em>forces replacement</em>`}${comparison(attribute)}</th>
    <td>${attribute.variants ? html`<${Variants} of=${attribute} shown=${shown} />` : beforeAndAfter(attribute, shown)}</td>
  </tr>`;

/** What a change does not show: its omitted attributes, and any secret in its address. @param {Api.Change} change */
const restRow = (change) =>
  html`<tr>
    <th scope="row">${change.omitted_attributes ? `and ${plural(change.omitted_attributes, 'more attribute')}` : 'its address'}${comparison(change)}</th>
    <td>${change.variants && html`<${Variants} of=${change} shown=${quoted} />`}</td>
  </tr>`;

/** @param {Api.Change} change */
const differs = (change) =>
  Boolean(change.variants || change.attributes?.some((each) => each.variants || each.distinguishes));

/** @typedef {{changes: Api.Change[], open?: boolean, untyped?: boolean}} Props `untyped` is for RFS's plans, whose values are all text */

/** @param {Api.Change} change @param {Props} props */
function changeItem(change, { open, untyped }) {
  const { action, attributes = [] } = change;
  const address = change.address_pattern ?? change.address;
  const previous = change.previous_address_pattern ?? change.previous_address;
  const hasRest = Boolean(change.omitted_attributes || change.variants || change.not_compared);
  const title = html`<${Badge} status=${action} /><code>${address}</code>${patternMark(change.address_pattern)}${change.deposed && html`<span class="muted">deposed object</span>`}${previous && html`<span class="muted">was <code>${previous}</code>${patternMark(change.previous_address_pattern)}</span>`}`;
  if (attributes.length === 0 && !hasRest) return html`<div class="change"><div>${title}</div></div>`;
  return html`<details class="change" open=${open}>
    <summary>${title}</summary>
    <table class="diff"><tbody>${attributes.map((each) => attributeRow(each, untyped ? valueText : quoted))}${hasRest && restRow(change)}</tbody></table>
  </details>`;
}

/** A change whose values differ among instances is never left behind the button. @param {Props} props */
export function Changes(props) {
  const all = props.changes.toSorted((a, b) => GRAVEST_FIRST.indexOf(a.action) - GRAVEST_FIRST.indexOf(b.action));
  const [first, more] = useFirst(
    all.filter((change, index) => index < FIRST_CHANGES || !differs(change)),
    FIRST_CHANGES,
  );
  const kept = new Set(first);
  return html`<div class="changes">${all.filter((change) => kept.has(change) || differs(change)).map((change) => changeItem(change, props))}${more}</div>`;
}

/** Where each place below it leads, if anywhere. */
export const PlaceLinkContext = createContext(
  /** @type {(place: Api.Place, opens: string) => string | undefined} */ (
    (place, opens) => here({ [opens]: addressOf(place) })
  ),
);

/**
 * Unless a PlaceLinkContext says otherwise, each opens on this page, by the parameter `opens`: "at" for the instance, or "diff" for its own changes.
 * @param {{places: Api.Place[], opens?: string, first?: number, children?: import('../core/html.js').Content}} props
 */
export function Places({ places, opens = 'at', first = 24, children }) {
  const [shown, more] = useFirst(places, first);
  const linkOf = useContext(PlaceLinkContext);
  const item = (/** @type {Api.Place} */ place) => {
    const href = linkOf(place, opens);
    return html`<${href ? 'a' : 'span'} class="place" href=${href} title=${place.stack_domain_id}><${AccountName} account=${place} /> <span class="muted">${place.region}</span><//>`;
  };
  return html`<div class="places">
    ${shown.map(item)}
    ${more}${children}
  </div>`;
}
