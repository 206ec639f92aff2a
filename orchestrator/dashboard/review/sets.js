// What a review would do to each set. A review outlives its sets and comes before the new ones, so it links only to what the server has.
import { get, operationPath, path } from '../core/client.js';
import { capitalized, plural, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { PACE, useLoaded } from '../core/resource.js';
import { addressOf, here, operationLink, setLink, setParams, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Groups, Remarks } from '../operation/preview.js';
import { CauseList } from '../operation/results.js';
import { Changes, PlaceLinkContext } from '../parts/changes.js';
import { Dialog } from '../parts/dialog.js';
import { AccountName, Card, Empty, loaded, Needs, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { ReviewCounts, unknownOf } from './standing.js';

/** @type {Record<string, string>} */
const APPROVALS = {
  always: 'Its changes wait for approval when they are applied.',
  destructive: 'Changes that destroy or replace wait for approval when they are applied.',
};

/** Whether the route has an answer; undefined until that is known, or without a route. @param {string | false | undefined} route */
function useExists(route) {
  const probe = (/** @type {AbortSignal} */ signal) =>
    get(String(route), {}, signal).then(
      () => true,
      (error) => (error.status === 404 ? false : Promise.reject(error)),
    );
  return useLoaded(route || '', probe, () => PACE.slow).data;
}

/** Its description's first line says what it does, and the others are details. @param {{step: Api.ManifestStep}} props */
export function Step({ step: { description, removes, loosens } }) {
  const [summary, ...details] = description.split('\n');
  const [first, more] = useFirst(details, 12);
  return html`<div class="step">
    <div class="row">
      <span>${capitalized(summary)}</span>
      ${removes && html`<${Badge} status="delete" label="Removal" />`}${loosens && html`<${Badge} status="incomplete" label="Weakens guards" />`}
    </div>
    ${first.map((line) => html`<p class="muted"><code class="value">${line}</code></p>`)}${more}
  </div>`;
}

/** The same cause can have different reasons, such as the output that is awaited. @param {Api.Task[]} tasks @returns {Api.Cause[]} */
const causesOf = (tasks) =>
  [...Map.groupBy(tasks, ({ result, cause, reason }) => [result, cause, reason].join()).values()].map((own) => ({
    count: own.length,
    tasks: own,
  }));

/** @param {{set: Api.ReviewedSet, previews: string[]}} props */
function Unplanned({ set: { stack_set_name: name, unplanned = [], counts }, previews }) {
  // A task does not say which of several previews it is in.
  const toTask = (/** @type {Api.Place} */ place) =>
    previews.length === 1 ? operationLink(name, previews[0], { at: addressOf(place) }) : undefined;
  const unlisted = unknownOf(counts) - unplanned.length;
  // Each result has a list of its own, so that many different failures cannot hide the rest.
  const lists = [...Map.groupBy(unplanned, (task) => task.result)].map(
    ([result, own]) => html`<${CauseList} key=${result} causes=${causesOf(own)} />`,
  );
  return html`<${PlaceLinkContext.Provider} value=${toTask}>${lists}<//>
    ${unlisted > 0 && html`<p class="item muted">Not listed here: ${plural(unlisted, 'more instance')} with no plan.</p>`}`;
}

/** @param {{overrides: Api.KeptOverrides[]}} props */
function KeptOverrides({ overrides }) {
  const [first, more] = useFirst(overrides, 5);
  return html`<div class="item">
    <p>These overrides stay, though the manifest does not have them:</p>
    ${first.map((each) => html`<p class="muted"><${AccountName} account=${each} /> in ${each.region}: <code>${each.variables.join(', ')}</code></p>`)}${more}
  </div>`;
}

/** @param {{review: Api.Review, name: string, steps: Api.ManifestStep[], set?: Api.ReviewedSet}} props `set` is missing until the review has been planned */
function SetCard({ review, name, steps, set }) {
  const can = useCan();
  const ids = set?.preview_operation_ids ?? [];
  const exists = useExists(can('rf:stackSet:showMetadata') && path`v1/stack-sets/${name}/metadata`);
  // A set of that name may be another one, made since.
  const hasPreviews = useExists(
    exists && can('rf:stackSet:showOperation') && ids[0] && `${operationPath(name, ids[0])}/metadata`,
  );
  const previews = hasPreviews ? ids : [];
  const toDiff = (/** @type {Api.Place} */ place) =>
    hasPreviews && can('stackfan:changes:show') ? here({ set: name, diff: addressOf(place) }) : undefined;
  const overrides = review.overrides?.filter((each) => each.stack_set_name === name) ?? [];
  const approval = set && set.counts.changing > 0 && APPROVALS[set.approval ?? ''];
  const aside = html`<div class="row">
    ${set?.is_new && html`<span class="tag">new set</span>`}
    ${exists === false && html`<span class="muted">No set has this name now</span>`}
    ${previews.map((id) => html`<a href=${operationLink(name, id)}>Preview <code>${shortId(id)}</code></a>`)}
    ${exists && html`<a href=${setLink(name)}>Heat map</a>`}
  </div>`;
  return html`<${Card} title="Set ${name}" aside=${aside}>
    ${steps.length > 0 && html`<div class="item stack tight">${steps.map((step) => html`<${Step} step=${step} />`)}</div>`}
    ${overrides.length > 0 && html`<${KeptOverrides} overrides=${overrides} />`}
    ${
      Boolean(set?.counts.total) &&
      html`<div class="item stack tight"><${ReviewCounts} counts=${set?.counts} />${approval && html`<p class="muted">${approval}</p>`}
        ${set?.has_gate && set.counts.changing > 0 && html`<p class="muted">Its waves have a gate, at which the rollout waits for approval.</p>`}</div>
      <${Remarks} plans=${set} />
      <${PlaceLinkContext.Provider} value=${toDiff}><${Groups} groups=${set?.groups ?? []} /><//>
      <${Unplanned} set=${set} previews=${previews} />`
    }
  <//>`;
}

/** One instance's changes, with its own values, from whichever of the set's previews has it. @param {{set: Api.ReviewedSet, address: string}} props */
function OwnChanges({ set: { stack_set_name: name, preview_operation_ids: ids = [] }, address }) {
  const [region, account = ''] = address.split('/');
  const allowed = useCan()('stackfan:changes:show');
  const load = async (/** @type {AbortSignal} */ signal) => {
    /** @type {Api.Plans[]} */
    const all = await Promise.all(
      ids.map((id) => get(`${operationPath(name, id)}/changes`, { stack_domain_id: account, region }, signal)),
    );
    return all.flatMap((plans) => plans.groups);
  };
  const resource = useLoaded(allowed ? `${name} ${address}` : '', load, () => PACE.never);
  const changes = (/** @type {Api.ChangeGroup[]} */ groups) =>
    groups.length
      ? html`<${Changes} changes=${groups.flatMap((group) => [...group.changes, ...(group.output_changes ?? [])])} open />`
      : html`<${Empty} title="The review shows no changes here" />`;
  return html`<${Dialog} kind="drawer" title="${resource.data?.[0]?.instances[0].account_name || account} in ${region}" onClose=${() => setParams({ set: undefined, diff: undefined })}>
    <p class="muted">Set ${name}</p>
    ${allowed ? loaded(resource, changes) : html`<${Needs} action="stackfan:changes:show" />`}
  <//>`;
}

/** @param {{review: Api.Review}} props */
export function Sets({ review }) {
  const params = useParams();
  const steps = Map.groupBy(review.steps ?? [], (step) => step.stack_set_name);
  const sets = new Map(review.sets?.map((set) => [set.stack_set_name, set]));
  const overridden = new Set(review.overrides?.map((each) => each.stack_set_name));
  const names = [...new Set([...sets.keys(), ...steps.keys()])];
  const isTouched = (/** @type {string} */ name) => steps.has(name) || overridden.has(name);
  const [first, more] = useFirst(names.filter(isTouched), 20);
  const untouched = names.filter((name) => !isTouched(name));
  const opened = sets.get(params.set ?? '');
  return html`${first.map((name) => html`<${SetCard} key=${name} review=${review} name=${name} steps=${steps.get(name) ?? []} set=${sets.get(name)} />`)}${more}
    ${untouched.length > 0 && html`<${Card} title="Sets with nothing to do"><p class="item muted">${untouched.join(', ')}</p><//>`}
    ${opened && params.diff && html`<${OwnChanges} set=${opened} address=${params.diff} />`}`;
}
