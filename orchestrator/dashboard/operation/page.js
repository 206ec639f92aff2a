// One rollout, preview or drift check.
import { operationPath } from '../core/client.js';
import { duration, number, plural, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import {
  changesGuards,
  countsOf,
  deviationsOf,
  endedOf,
  isFinished,
  isMoving,
  onlyReads,
  personName,
  preferencesText,
  statusOf,
  titleOf,
  unreviewedOf,
} from '../core/operations.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { link, operationLink, setLink } from '../core/router.js';
import { useCan } from '../core/session.js';
import { StandingContext } from '../parts/dialog.js';
import { ProposedGuards } from '../parts/guards.js';
import { Card, Facts, Failure, Heading, loaded, Needs, Notice, Time } from '../parts/layout.js';
import { starterOf } from '../parts/operation_line.js';
import { Provenance } from '../parts/provenance.js';
import { ReviewMention } from '../parts/review_mention.js';
import { Badge, Bar, lookOf, Tally, TASK_RESULTS } from '../parts/status.js';
import { InstanceDrawer } from '../views/instance.js';
import { Actions } from './actions.js';
import { Regions, Timeline, Waves } from './progress.js';
import { Decisions } from './decisions.js';
import { Deviations } from './deviations.js';
import { ChangeGroups, Remarks } from './preview.js';
import { Reach } from './reach.js';
import { Causes, Tasks } from './results.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */

/** @param {string} name @param {string} [id] */
const mention = (name, id) => id && html`<a href=${operationLink(name, id)}><code>${shortId(id)}</code></a>`;

/** @param {{hold?: string, wave?: number}} blocker */
function waitText({ hold, wave }) {
  if (hold === 'gate') return `, which waits for approval after wave ${wave}`;
  if (hold === 'approval') return ', which waits for approval';
  return hold === 'resume' ? ', which waits for someone to resume it' : '';
}

/** @param {Api.Operation} operation */
function approvalText(operation) {
  if (changesGuards(operation)) return 'The set keeps its present guards until someone approves the changes below.';
  const count = unreviewedOf(operation);
  return html`${count > 0 && html`${plural(count, 'instance')} ${count === 1 ? 'has' : 'have'} changes that review <${ReviewMention} id=${operation.review_id} /> did not show. `}Nothing is applied until someone approves the changes below.`;
}

/** What it waits for, or what came of it. @param {Api.Operation} operation */
function situationOf(operation) {
  const { stack_set_name: name, hold, wave, waiting_for: blocker, outcome } = operation;
  if (operation.lapse)
    return `It has lapsed: ${operation.lapse}. ${hold ? 'Reject it, and ask again.' : 'Preview again.'}`;
  if (operation.interrupted) return 'Nothing is driving this operation. Resume it, or stop it.';
  if (hold === 'resume') return outcome ?? 'It waits until someone with the right to run it resumes it.';
  if (blocker)
    return html`It is queued behind ${mention(blocker.stack_set_name, blocker.stack_set_operation_id)} of ${blocker.stack_set_name}${waitText(blocker)}.`;
  if (operation.waiting_for_disk) return "No job starts while the server's disk is nearly full.";
  if (operation.waiting_for_memory) return 'The next job waits for memory, until a running one ends.';
  if (operation.waiting_for_executor) return operation.waiting_for_executor;
  if (hold === 'plans') return html`It is being planned first, by ${mention(name, operation.preview_operation_id)}.`;
  if (hold === 'approval') return approvalText(operation);
  if (hold === 'gate') return `Wave ${wave} is done. The next starts once someone approves.`;
  if (hold === 'bake')
    return html`Wave ${wave} is done, and bakes until <${Time} time=${operation.hold_until} exact />.`;
  if (hold === 'health') return `Wave ${wave} is done, and its health check is running.`;
  if (operation.review_id && operation.kind === 'preview' && !operation.origin_operation_id)
    return html`${outcome} It is part of review <${ReviewMention} id=${operation.review_id} />, and is applied only with that.`;
  return operation.awaits_approval ? `${outcome} Nothing is applied until someone approves.` : outcome;
}

/** @param {{operation: Api.Operation}} props */
function Details({ operation }) {
  const name = operation.stack_set_name;
  const end = isFinished(operation) ? Date.parse(operation.update_time) : Date.now();
  const followUp =
    { preview: 'Approved as', drift: operation.result === 'repaired' ? 'Repaired by' : 'Its repair' }[operation.kind] ??
    'Rolled back by';
  return html`<${Card} title="Details"><${Facts} items=${[
    ['Started', html`<${Time} time=${operation.create_time} exact />`],
    [isFinished(operation) ? 'Took' : 'So far', duration(end - Date.parse(operation.create_time))],
    ['Asked for by', starterOf(operation)],
    ['Reason', operation.reason && html`<bdi>${operation.reason}</bdi>`],
    ['Approved by', !operation.decisions && operation.approver && personName(operation.approver)],
    ['Revision', operation.revision],
    ['Review', operation.review_id && html`<${ReviewMention} id=${operation.review_id} />`],
    ['Pace', !onlyReads(operation) && !changesGuards(operation) && preferencesText(operation.operation_preferences)],
    [operation.catches_up ? 'Catches up' : 'Retry of', mention(name, operation.retry_of)],
    ['Made for', mention(name, operation.origin_operation_id)],
    ['Planned by', mention(name, operation.preview_operation_id)],
    [followUp, mention(name, operation.follow_up_operation_id)],
    ['Source', operation.provenance && html`<${Provenance} of=${operation.provenance} />`],
  ]} /><//>`;
}

/** @param {{operation: Api.Operation}} props */
function Progress({ operation }) {
  const counts = countsOf(operation);
  return html`<${Card} title="Progress" aside=${html`<span class="muted">${number(endedOf(counts))} of ${number(counts.total)} ended</span>`}>
    <div class="item stack tight"><${Bar} counts=${counts} order=${TASK_RESULTS} /><${Tally} counts=${counts} order=${TASK_RESULTS} /></div>
    <${Regions} operation=${operation} />
  <//>`;
}

/** @param {{operation: Api.Operation, notices?: string[], plans?: Resource<Api.Plans>, causes?: Api.Cause[]}} props */
function Head({ operation, notices = [], plans = {}, causes = [] }) {
  const { stack_set_name: name, stack_set_operation_id: id } = operation;
  const status = statusOf(operation);
  const situation = situationOf(operation);
  return html`<${Heading} title="${titleOf(operation)} ${shortId(id)}" trail=${[
    ['Overview', link('/')],
    [name, setLink(name, { tab: 'operations' })],
  ]}
      badge=${html`<span role="status"><${Badge} status=${status} /></span>`}>
      <a class="button" href=${setLink(name)}>Heat map</a>
      <${StandingContext.Provider} value=${lookOf(status).label + (operation.hold === 'gate' ? ` after wave ${operation.wave}` : '')}>
      <${Actions} operation=${operation} plans=${plans} causes=${causes} />
      <//>
    <//>
    ${
      (situation || notices.length > 0) &&
      html`<${Notice} tone=${lookOf(status).tone} icon=${lookOf(status).icon}>
      <p><strong>${situation}</strong></p><p>${notices.join(' ')}</p>
    <//>`
    }
    <${Reach} operation=${operation} />`;
}

/** @param {{operation: Api.Operation}} props */
const GuardsBody = ({ operation }) =>
  html`<${Head} operation=${operation} />
    <div class="columns">
      <${Card} title="Guards"><div class="item stack tight"><${ProposedGuards} operation=${operation} /></div><//>
      <div class="stack">
        ${operation.decisions && html`<${Decisions} decisions=${operation.decisions} subject="The guards" />`}
        <${Details} operation=${operation} />
      </div>
    </div>`;

/** @param {{operation: Api.Operation}} props */
function Body({ operation }) {
  const { stack_set_name: name, stack_set_operation_id: id } = operation;
  const route = operationPath(name, id);
  const seesChanges = useCan()('stackfan:changes:show');
  const hasPlans = onlyReads(operation) || (Boolean(operation.preview_operation_id) && operation.hold !== 'plans');
  // Each is asked for again when the operation's status changes, and in between only while it can change.
  const whileBusy = (/** @type {boolean} */ busy) => () => (busy ? PACE.live : PACE.never);
  /** @type {Resource<Api.Breakdown>} */
  const breakdown = useApi(`${route}/breakdown`, {}, whileBusy(isMoving(operation)));
  /** @type {Resource<Api.Plans>} */
  const plans = useApi(
    hasPlans && seesChanges && `${route}/changes`,
    {},
    whileBusy(onlyReads(operation) && !isFinished(operation)),
  );
  const changes =
    hasPlans &&
    html`<${Card} title=${operation.kind === 'drift' ? 'Drift' : 'Changes'}>
    ${seesChanges ? loaded(plans, (data) => html`<${Remarks} plans=${data} /><${ChangeGroups} plans=${data} operation=${operation} />`) : html`<${Needs} action="stackfan:changes:show" />`}
  <//>`;
  const isReviewed = onlyReads(operation) || operation.hold === 'approval';
  return html`<${Head} operation=${operation} notices=${operation.notices} plans=${plans} causes=${breakdown.data?.causes} />
    <div class="columns">
      <div class="stack">
        ${deviationsOf(operation) > 0 && html`<${Deviations} operation=${operation} />`}
        ${operation.hold === 'approval' && html`<${PlanFailures} name=${name} id=${operation.preview_operation_id} />`}
        ${loaded(breakdown, ({ causes }) => html`<${Causes} causes=${causes} />`)}
        ${isReviewed && changes}
        ${breakdown.data && html`<${Timeline} operation=${operation} spans=${breakdown.data.spans} />`}
        ${!isReviewed && changes}
        <${Tasks} operation=${operation} />
      </div>
      <div class="stack">
        <${Progress} operation=${operation} />
        ${operation.waves && html`<${Waves} operation=${operation} spans=${breakdown.data?.spans ?? []} />`}
        ${operation.decisions && html`<${Decisions} decisions=${operation.decisions} />`}
        <${Details} operation=${operation} />
      </div>
    </div>
    <${InstanceDrawer} name=${name} operationId=${operation.hold === 'approval' ? operation.preview_operation_id : id} />`;
}

/** An approver must also see where there is no plan. @param {{name: string, id: string}} props */
function PlanFailures({ name, id }) {
  /** @type {Resource<Api.Breakdown>} */
  const resource = useApi(`${operationPath(name, id)}/breakdown`, {}, () => PACE.never);
  return loaded(resource, ({ causes }) => html`<${Causes} title="Not planned" causes=${causes} />`);
}

/** @param {{name: string, id: string}} props */
export function OperationPage({ name, id }) {
  /** @type {Resource<Api.Operation>} */
  const resource = useApi(`${operationPath(name, id)}/metadata`, {}, (operation) =>
    isMoving(operation) ? PACE.live : PACE.calm,
  );
  const operation = resource.data;
  useRefreshOn(operation && [operation.status, operation.hold, operation.wave].join());
  if (resource.error && !operation)
    return html`<${Heading} title="Operation ${shortId(id)}" trail=${[
      ['Overview', link('/')],
      [name, setLink(name)],
    ]} /><${Failure} error=${resource.error} />`;
  return loaded(
    resource,
    (shown) =>
      html`<${changesGuards(shown) ? GuardsBody : Body} key=${shown.stack_set_operation_id} operation=${shown} />`,
  );
}
