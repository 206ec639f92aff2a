// What came of an operation's instances: by cause, and one by one.
import { operationPath } from '../core/client.js';
import { duration, number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { isMoving } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { addressOf, here, useParams } from '../core/router.js';
import { Places } from '../parts/changes.js';
import { AccountName, Card, Empty, Filter, loaded, Output, Pager, table, useFirst } from '../parts/layout.js';
import { Badge, TaskBadge, taskStatusOf, TASK_RESULTS } from '../parts/status.js';

/** @param {Api.Cause} cause */
function causeItem({ count, tasks }) {
  const [{ result, reason = '', cause }] = tasks;
  const hasFailed = result === 'failed';
  return html`<div key=${[result, cause, reason].join()} class="item stack tight">
    <div class="row">
      <${Badge} status=${cause === 'inoperable' ? cause : taskStatusOf(tasks[0])} />
      <strong>${plural(count, 'instance')}${hasFailed && count > 1 && ', for the same reason'}</strong>
      ${!hasFailed && html`<span class="muted reason"><bdi>${reason}</bdi></span>`}
    </div>
    ${cause === 'deferred' && html`<p class="muted">No placeholder stands in for a missing output. The plan is made when the review is applied, and any change then waits for approval.</p>`}
    ${hasFailed && html`<${Output} text=${reason} kind="bad" />`}
    ${result !== 'cancelled' && html`<${Places} places=${tasks}>${count > tasks.length && html`<span class="muted">and ${number(count - tasks.length)} more</span>`}<//>`}
  </div>`;
}

/** @param {{causes: Api.Cause[]}} props */
export function CauseList({ causes }) {
  const [first, more] = useFirst(causes, 10);
  return html`${first.map(causeItem)}${more}`;
}

/** @param {{causes: Api.Cause[], title?: string}} props */
export function Causes({ causes, title }) {
  const hasFailures = causes.some(({ tasks }) => tasks[0].result === 'failed');
  return (
    causes.length > 0 &&
    html`<${Card} title=${title ?? (hasFailures ? 'Failures by cause' : 'Left undone')}><${CauseList} causes=${causes} /><//>`
  );
}

/** @param {Api.Task} task */
const row = (task) => [
  html`<a href=${here({ at: addressOf(task) })}><${AccountName} account=${task} /></a>`,
  task.region,
  html`<${TaskBadge} task=${task} />${Boolean(task.retries) && html` <span class="muted">after ${plural(Number(task.retries), 'passing error')}</span>`}`,
  task.start_time && duration((task.end_time ? Date.parse(task.end_time) : Date.now()) - Date.parse(task.start_time)),
];

/** @param {{operation: Api.Operation}} props */
export function Tasks({ operation }) {
  const { result, marker } = useParams();
  /** @type {import('../core/resource.js').Resource<Api.Paged<{tasks: Api.Task[]}>>} */
  const resource = useApi(
    `${operationPath(operation.stack_set_name, operation.stack_set_operation_id)}/tasks`,
    { result, marker, limit: 20 },
    () => (isMoving(operation) ? PACE.live : PACE.never),
  );
  return html`<${Card} title="Instances" aside=${html`<${Filter} name="result" label="Result" all="Any result" options=${TASK_RESULTS} />`}>
    ${loaded(resource, (page) => (page.tasks.length ? html`${table(['Account', 'Region', 'Result', 'Took'], page.tasks.map(row))}<${Pager} page=${page} />` : html`<${Empty} title="None has that result" />`))}
  <//>`;
}
