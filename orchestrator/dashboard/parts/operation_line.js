// An operation, as other pages mention it.
import { number, plural, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import {
  changesGuards,
  countsOf,
  endedOf,
  isFinished,
  personName,
  statusOf,
  titleOf,
  unreviewedOf,
} from '../core/operations.js';
import { operationLink } from '../core/router.js';
import { guardNames } from './guards.js';
import { Time } from './layout.js';
import { Badge, Bar, TASK_RESULTS } from './status.js';

/** @param {{operation: Api.Operation}} props */
export const OperationLink = ({ operation }) =>
  html`<a class="operation-link" href=${operationLink(operation.stack_set_name, operation.stack_set_operation_id)}>${titleOf(operation)} <code>${shortId(operation.stack_set_operation_id)}</code></a>`;

/** @param {Api.Operation} operation */
export const starterOf = ({ schedule, requester = '' }) =>
  schedule ? `the schedule ${schedule}` : personName(requester);

/** @param {Api.Operation} operation */
function progressText(operation) {
  if (changesGuards(operation)) return `Changes ${guardNames(operation).join(', ')}`;
  const counts = countsOf(operation);
  if (unreviewedOf(operation))
    return `${plural(counts.total, 'instance')}, ${number(unreviewedOf(operation))} not as reviewed`;
  if (isFinished(operation)) return `${plural(operation.changing_count ?? 0, 'instance')} would change`;
  if (operation.hold === 'approval' || operation.hold === 'plans') return plural(counts.total, 'instance');
  return `${operation.wave ? `Wave ${operation.wave}, ` : ''}${number(endedOf(counts))} of ${number(counts.total)} done${counts.failed ? `, ${number(counts.failed)} failed` : ''}`;
}

/** One that is unfinished, or awaits a review. @param {{operation: Api.Operation}} props */
export const OpenOperation = ({ operation }) =>
  html`<a class="item" href=${operationLink(operation.stack_set_name, operation.stack_set_operation_id)}>
    <div class="spread"><span><strong>${operation.stack_set_name}</strong> ${titleOf(operation).toLowerCase()}</span><${Badge} status=${statusOf(operation)} /></div>
    ${!isFinished(operation) && operation.hold !== 'approval' && !changesGuards(operation) && html`<${Bar} counts=${countsOf(operation)} order=${TASK_RESULTS} />`}
    <p class="muted">
      ${progressText(operation)} · ${operation.hold_until ? html`goes on <${Time} time=${operation.hold_until} />` : html`${starterOf(operation)}, <${Time} time=${operation.create_time} />`}
    </p>
  </a>`;
