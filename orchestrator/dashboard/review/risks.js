// What a review's reader must not miss: the guards that it weakens, and what it destroys.
import { capitalized, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { Places, PlaceLinkContext } from '../parts/changes.js';
import { GuardChanges } from '../parts/guards.js';
import { Card, Notice, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { Step } from './sets.js';
import { isPlanned, unknownOf } from './standing.js';

/** The gravest first. An invoked action may delete, though its plan does not say. */
const DESTRUCTIVE = ['delete', 'replace', 'invoke'];

/** @param {Api.ManifestStep} step */
function weakening({ stack_set_name: name, description, loosens = [], needs_approval: needsApproval }) {
  const changes = loosens.map(({ field, before, after }) => ({
    field,
    before: JSON.stringify(before),
    after: JSON.stringify(after),
  }));
  return html`<div class="item stack tight">
    <div class="row">
      <h3>${name}</h3><span class="muted">${capitalized(description.split('\n')[0])}</span>
      <${Badge} status=${needsApproval ? 'approval' : 'destructive'} label=${needsApproval ? 'Needs approval' : 'Needs no approval'} />
    </div>
    <${GuardChanges} changes=${changes} />
  </div>`;
}

/** None is left behind a button. @param {{review: Api.Review}} props */
export function WeakenedGuards({ review: { steps = [] } }) {
  const weakenings = steps.filter((step) => step.loosens);
  return (
    weakenings.length > 0 &&
    html`<${Card} title="Weakened guards">
      <${Notice} tone="warn">This manifest weakens guards. The present ones decide whether that needs approval.<//>
      ${weakenings.map(weakening)}
    <//>`
  );
}

/** Each resource that a set's plans may destroy, with its instances, whichever groups they are in. @param {Api.ChangeGroup[]} groups */
function lossesIn(groups) {
  /** @type {Map<string, {action: string, address: string, groups: Set<Api.ChangeGroup>}>} */
  const losses = new Map();
  for (const group of groups)
    for (const { action, address: own, address_pattern: address = own } of group.changes) {
      if (!DESTRUCTIVE.includes(action)) continue;
      const key = `${action} ${address}`;
      const loss = losses.get(key) ?? { action, address, groups: new Set() };
      losses.set(key, loss);
      loss.groups.add(group);
    }
  return [...losses.values()].sort((a, b) => DESTRUCTIVE.indexOf(a.action) - DESTRUCTIVE.indexOf(b.action));
}

/** @param {{name: string, steps: Api.ManifestStep[], groups: Api.ChangeGroup[]}} props */
function SetLosses({ name, steps, groups }) {
  const [first, more] = useFirst(lossesIn(groups), 10);
  const places = groups.flatMap((group) => group.instances);
  return html`<div class="item stack tight">
    <h3>${name}</h3>
    ${steps.map((step) => html`<${Step} step=${step} />`)}
    ${first.map(({ action, address, groups: own }) => {
      const count = [...own].reduce((total, group) => total + group.instances.length, 0);
      return html`<div class="row"><${Badge} status=${action} /><code class="value">${address}</code><span class="muted">in ${plural(count, 'instance')}</span></div>`;
    })}
    ${more && html`<div>${more}</div>`}
    ${places.length > 0 && html`<${PlaceLinkContext.Provider} value=${() => undefined}><${Places} places=${places} first=${12} /><//>`}
  </div>`;
}

/** "Nothing" is said only of the instances that have a plan. @param {{review: Api.Review}} props */
export function Destruction({ review }) {
  const { steps = [], sets = [], counts } = review;
  const removals = Map.groupBy(
    steps.filter((step) => step.removes),
    (step) => step.stack_set_name,
  );
  const destructive = new Map(
    sets.map((set) => [set.stack_set_name, set.groups?.filter((group) => group.destructive) ?? []]),
  );
  const names = [...new Set([...destructive.keys(), ...removals.keys()])].filter(
    (name) => removals.has(name) || destructive.get(name)?.length,
  );
  const unknown = unknownOf(counts);
  const doubt = isPlanned(review)
    ? unknown > 0 &&
      `${plural(unknown, 'instance')} ${unknown === 1 ? 'has' : 'have'} no plan, so what would be destroyed there is not known.`
    : 'What the plans destroy shows here once all of them have been made.';
  return html`<${Card} title="Destroyed or removed">
    ${names.map((name) => html`<${SetLosses} key=${name} name=${name} steps=${removals.get(name) ?? []} groups=${destructive.get(name) ?? []} />`)}
    ${(doubt || names.length === 0) && html`<p class="item muted">${doubt || 'Nothing is destroyed, replaced or removed.'}</p>`}
  <//>`;
}
