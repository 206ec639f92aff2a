// The freezes, exemptions, locks and rules for known drift that have not ended: every set's, or one's.
import { useContext } from 'preact/hooks';
import { remove } from '../core/client.js';
import { capitalized, shortId, viewerZone } from '../core/format.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { CallerContext, useCan } from '../core/session.js';
import { Action } from '../parts/dialog.js';
import { Card, Facts, Heading, loaded, Needs, Notice, Time, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { AddExemption, AddFreeze, AddKnownDrift } from './add.js';
import { Creator, mayChangeWideFreezes, Periods, Scope, Targets } from './words.js';

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} noun
 * @property {string} route
 * @property {string} list the answer's field
 * @property {'freeze_id' | 'exemption_id' | 'lock_id' | 'known_drift_id'} id
 * @property {string} subject its permissions' middle part
 * @property {string} status its badge, while it is in force
 * @property {string} none
 * @property {string} ending what follows when one in force is ended
 * @property {import('preact').ComponentType<{name?: string}>} [Add]
 */

/** @type {Kind[]} */
const KINDS = [
  {
    title: 'Freezes',
    noun: 'freeze',
    route: 'freezes',
    list: 'freezes',
    id: 'freeze_id',
    subject: 'freeze',
    status: 'frozen',
    none: 'No freeze is in force or planned.',
    ending: 'Jobs can start there again. Deployments that it held back carry on by themselves.',
    Add: AddFreeze,
  },
  {
    title: 'Exemptions',
    noun: 'exemption',
    route: 'exemptions',
    list: 'exemptions',
    id: 'exemption_id',
    subject: 'exemption',
    status: 'exempt',
    none: 'Nothing is exempt.',
    ending: 'Its instances count again. Deployments that passed them over reach them by themselves.',
    Add: AddExemption,
  },
  {
    title: 'Checkouts',
    noun: 'checkout',
    route: 'locks',
    list: 'locks',
    id: 'lock_id',
    subject: 'lock',
    status: 'checked_out',
    none: 'No instance is checked out.',
    ending:
      'The instance is unlocked without its state being checked in. Resources that were made by hand since the checkout stay untracked, and jobs can start while someone still works there.',
  },
  {
    title: 'Known drift',
    noun: 'rule',
    route: 'known-drift',
    list: 'known_drift',
    id: 'known_drift_id',
    subject: 'knownDrift',
    status: 'ignored',
    none: 'No drift is ignored.',
    ending: 'The next check counts this drift again, and a repair may undo it.',
    Add: AddKnownDrift,
  },
];

/** @param {{of: Api.Restriction}} props */
const Details = ({ of }) =>
  html`<${Facts} items=${[
    ['Ignores', of.address && html`<code class="value">${of.address}${of.attribute && `:${of.attribute}`}</code>`],
    ['Only in', of.has_targets && html`<${Targets} of=${of} />`],
    ['When', html`<${Periods} of=${of} />`],
    ['Reason', of.reason && html`<bdi class="reason">${of.reason}</bdi>`],
    ['Added by', html`<${Creator} of=${of} />, <${Time} time=${of.create_time} />`],
    ['Manifest', of.manifest && html`<bdi>${of.manifest}</bdi>`],
  ]} />`;

/** @param {{kind: Kind, of: Api.Restriction}} props */
function End({ kind, of }) {
  const id = String(of[kind.id]);
  const caller = useContext(CallerContext);
  if (caller?.role !== 'management' && of.covers === 'home')
    return html`<p class="muted">Only the management account can end it.</p>`;
  if (of.covers !== 'set' && !mayChangeWideFreezes(caller))
    return html`<p class="muted">Only a caller with no limits can end it.</p>`;
  return html`<${Action} label="End" kind="danger" question="End the ${kind.noun} ${shortId(id)}?" permission="stackfan:${kind.subject}:change"
    run=${() => remove(`stackfan/v1/${kind.route}/${encodeURIComponent(id)}`)}>
    <div class="ending"><strong><${Scope} of=${of} /></strong><${Details} of=${of} /></div>
    <${Notice} tone="warn">${of.in_force ? kind.ending : 'It is not in force now.'}${of.cron && ' All its later periods are called off.'}<//>
    ${of.manifest && html`<p>Take it out of its manifest too, or the next <code>stackfan apply</code> adds it again.</p>`}
  <//>`;
}

/** Each is keyed by its id, so that an open question never passes to its neighbour. @param {{kind: Kind, all: Api.Restriction[]}} props */
function Items({ kind, all }) {
  const action = `stackfan:${kind.subject}:change`;
  const mayEnd = useCan()(action);
  const [first, more] = useFirst(
    all.toSorted((a, b) => Number(b.in_force) - Number(a.in_force)),
    20,
  );
  if (all.length === 0) return html`<p class="item muted">${kind.none}</p>`;
  return html`${first.map(
    (
      each,
    ) => html`<div key=${each[kind.id]} class="item stack tight" role="group" aria-label="${capitalized(kind.noun)} ${shortId(String(each[kind.id]))}">
      <div class="spread">
        <div class="row"><strong><${Scope} of=${each} /></strong><${Badge} status=${each.in_force ? kind.status : 'upcoming'} /><code class="muted">${shortId(String(each[kind.id]))}</code></div>
        ${mayEnd && html`<${End} kind=${kind} of=${each} />`}
      </div>
      <${Details} of=${each} />
    </div>`,
  )}${more}${!mayEnd && !kind.Add && html`<${Needs} action=${action} purpose="Ending one" />`}`;
}

/** @param {{kind: Kind, name?: string}} props */
function List({ kind, name }) {
  const action = `stackfan:${kind.subject}:list`;
  const mayList = useCan()(action);
  /** @type {import('../core/resource.js').Resource<Record<string, Api.Restriction[]>>} */
  const resource = useApi(mayList && `stackfan/v1/${kind.route}`, { stack_set_name: name });
  return html`<${Card} title=${kind.title} aside=${kind.Add && html`<${kind.Add} name=${name} />`}>
    ${mayList ? loaded(resource, (answer) => html`<${Items} kind=${kind} all=${answer[kind.list]} />`) : html`<${Needs} action=${action} />`}
  <//>`;
}

/** A set's list includes the wider freezes that cover it. @param {{name?: string}} props */
export const Restrictions = ({ name }) =>
  html`<div class="columns even restrictions">${KINDS.map((kind) => html`<${List} key=${kind.route} kind=${kind} name=${name} />`)}</div>`;

export const RestrictionsPage = () =>
  html`<${Heading} title="Freezes and exemptions" note="What Stackfan leaves alone, why, and until when. Times are in your time zone, ${viewerZone()}." />
    <${Restrictions} />`;
