// The questions that add a freeze, an exemption or a rule for known drift. The server checks what they send.
import { useContext, useId, useState } from 'preact/hooks';
import { post } from '../core/client.js';
import { valueOf } from '../core/events.js';
import { viewerZone } from '../core/format.js';
import { html } from '../core/html.js';
import { PACE, useApi } from '../core/resource.js';
import { CallerContext, useCan } from '../core/session.js';
import { Action } from '../parts/dialog.js';
import { mayChangeWideFreezes, widestScope } from './words.js';

/** @typedef {Record<string, string | undefined>} Fields */

const UNIT_SECONDS = { minutes: 60, hours: 3600, days: 86_400 };

/** Undefined if it is blank. Commas alone are a slip, which must not pass for "everywhere". @param {string} [text] */
function listOf(text = '') {
  const items = text
    .split(/[,，]/)
    .map((item) => item.trim())
    .filter(Boolean);
  if (!items.length && text.trim()) throw new Error('a field has only commas; name something there, or empty it');
  return items.length ? items : undefined;
}

/** Undefined if nothing is named. @param {Fields} fields */
function targetsOf(fields) {
  const [accounts, units, regions, tags] = [fields.accounts, fields.units, fields.regions, fields.tags].map(listOf);
  return (
    (accounts ?? units ?? regions ?? tags) && {
      domain_ids: accounts,
      organizational_unit_ids: units,
      domain_id_filter_type: accounts && units && 'UNION',
      regions,
      tags,
    }
  );
}

/** @param {Fields} fields */
const requestOf = (fields) => ({
  stack_set_name: fields.set,
  deployment_targets: targetsOf(fields),
  from: fields.from || undefined,
  until: fields.until || undefined,
  duration_seconds: fields.length ? Number(fields.length) * Number(fields.unit) : undefined,
  cron: fields.cron,
  address: fields.address?.trim(),
  // The browser's name for its zone may be one that the server lacks, so it is sent only if it matters.
  time_zone: fields.from || fields.until || fields.cron ? fields.zone : undefined,
});

/** @param {{label: string} & Record<string, unknown>} props */
const Field = ({ label, ...props }) =>
  html`<label class="field">${label}<input autocomplete="off" ...${props} /></label>`;

/** It suggests the sets' names, if the caller may list them. */
function SetField() {
  const listId = useId();
  /** @type {import('../core/resource.js').Resource<{sets: Api.SetHealth[]}>} */
  const { data } = useApi(useCan()('rf:stackSet:list') && 'stackfan/v1/overview', {}, () => PACE.never);
  return html`<${Field} label="Set" name="set" list=${listId} required />
    <datalist id=${listId}>${data?.sets.map((set) => html`<option value=${set.stack_set.stack_set_name} />`)}</datalist>`;
}

/** Nothing is chosen at first, so that nobody freezes everything by oversight. */
function FreezeScope() {
  const [scope, setScope] = useState('');
  const caller = useContext(CallerContext);
  if (!mayChangeWideFreezes(caller)) return html`<${SetField} />`;
  const option = (/** @type {string} */ value, /** @type {string} */ label) =>
    html`<label class="option"><input type="radio" name="scope" required onChange=${() => setScope(value)} /><span>${label}</span></label>`;
  return html`<div class="stack tight" role="radiogroup" aria-label="What to freeze">
      ${option('all', widestScope(caller))}${option('set', 'One set')}
    </div>
    ${scope === 'set' && html`<${SetField} />`}`;
}

/** @param {{legend: string}} props */
const TargetFields = ({ legend }) =>
  html`<fieldset><legend>${legend}</legend>
    <div class="fields">
      <${Field} label="Account ids" name="accounts" />
      <${Field} label="OUs" name="units" placeholder="/prod" />
      <${Field} label="Regions" name="regions" />
      <${Field} label="Account tags" name="tags" placeholder="KEY=VALUE" />
    </div>
    <p class="muted">Put commas between several. Accounts and OUs add up. Regions and tags narrow them.</p>
  </fieldset>`;

/** @param {{label: string, unit: string}} props */
const Length = ({ label, unit }) =>
  html`<div class="length">
    <${Field} label=${label} name="length" type="number" min="1" step="1" required />
    <select name="unit" aria-label="Unit">${Object.entries(UNIT_SECONDS).map(([name, seconds]) => html`<option value=${seconds} defaultSelected=${name === unit}>${name}</option>`)}</select>
  </div>`;

/** `unit` is the usual one for its length. @param {{mayRecur?: boolean, needsNoEnd?: boolean, unit: string}} props */
function TimeFields({ mayRecur, needsNoEnd, unit }) {
  const [kind, setKind] = useState(needsNoEnd ? 'open' : 'length');
  const zonesId = useId();
  const recurs = kind === 'recurring';
  return html`<fieldset><legend>When</legend>
    <div class="fields">
      <select class="whole" aria-label="Kind of period" onChange=${(/** @type {Event} */ event) => setKind(valueOf(event))}>
        ${needsNoEnd && html`<option value="open">Until someone ends it</option>`}
        <option value="length">Once, for a length of time</option>
        <option value="until">Once, until a set time</option>
        ${mayRecur && html`<option value="recurring">Recurring</option>`}
      </select>
      ${recurs && html`<${Field} label="Each starts at (cron)" name="cron" placeholder="0 18 * * 5" maxlength="512" required />`}
      ${(recurs || kind === 'length') && html`<${Length} label=${recurs ? 'Each lasts' : 'Lasts'} unit=${unit} />`}
      <${Field} label="From (now, if empty)" name="from" type="datetime-local" />
      ${(recurs || kind === 'until') && html`<${Field} label=${recurs ? 'Until (optional)' : 'Until'} name="until" type="datetime-local" required=${!recurs} />`}
      <${Field} label="Time zone" name="zone" list=${zonesId} defaultValue=${viewerZone()} required />
      <datalist id=${zonesId}>${Intl.supportedValuesOf('timeZone').map((zone) => html`<option value=${zone} />`)}</datalist>
    </div>
  </fieldset>`;
}

/** Without `name`, it asks what to freeze. @param {{name?: string}} props */
export const AddFreeze = ({ name }) =>
  html`<${Action} label="Add a freeze" question=${name ? `Freeze ${name}?` : 'Add a freeze?'} permission="stackfan:freeze:change" needsReason
    run=${(/** @type {Fields} */ fields) => post('stackfan/v1/freezes', requestOf({ set: name, ...fields }))}>
    <p>No job that changes anything starts in a frozen place, whoever asks. Running jobs finish.</p>
    ${!name && html`<${FreezeScope} />`}
    <${TargetFields} legend="Only in (optional)" />
    <${TimeFields} unit="hours" mayRecur />
  <//>`;

/** With `place`, it exempts that instance of the set. @param {{name?: string, place?: Api.Place}} props */
export function AddExemption({ name, place }) {
  const run = async (/** @type {Fields} */ fields) => {
    const request = requestOf({ set: name, accounts: place?.stack_domain_id, regions: place?.region, ...fields });
    if (!request.deployment_targets) throw new Error('name what is exempt: an account, an OU, a region or a tag');
    await post('stackfan/v1/exemptions', request);
  };
  const question = place
    ? `Exempt ${place.account_name || place.stack_domain_id} in ${place.region}`
    : 'Exempt instances';
  return html`<${Action} label=${place ? 'Exempt' : 'Add an exemption'} question="${question}${name ? ` from ${name}` : ''}?" permission="stackfan:exemption:change" needsReason run=${run}>
    <p>An exempt instance keeps its resources, and is neither deployed nor checked. It never counts as compliant, and is caught up afterwards.</p>
    ${!name && html`<${SetField} />`}
    ${!place && html`<${TargetFields} legend="What is exempt" />`}
    <${TimeFields} unit="days" />
  <//>`;
}

/** @param {{name?: string}} props */
export const AddKnownDrift = ({ name }) =>
  html`<${Action} label="Ignore drift" question=${name ? `Ignore drift in ${name}?` : 'Ignore drift?'} permission="stackfan:knownDrift:change" needsReason
    run=${(/** @type {Fields} */ fields) => post('stackfan/v1/known-drift', requestOf({ set: name, ...fields }))}>
    <p>Later checks list this drift apart, and it starts no alarm or repair. A deployment still puts the template's value back.</p>
    ${!name && html`<${SetField} />`}
    <${Field} label="Address" name="address" placeholder="aws_s3_bucket.logs:tags.LastScan" maxlength="2048" required />
    <p class="muted">Name a module or a resource. Add a colon and an attribute to ignore only that.</p>
    <${TargetFields} legend="Only in (optional)" />
    <${TimeFields} unit="days" needsNoEnd />
  <//>`;
