// The instances whose plans have changes that the operation's review did not show.
import { get, operationPath } from '../core/client.js';
import { plural } from '../core/format.js';
import { html } from '../core/html.js';
import { deviationsOf } from '../core/operations.js';
import { PACE, useLoaded } from '../core/resource.js';
import { useCan } from '../core/session.js';
import { Places } from '../parts/changes.js';
import { Card, loaded } from '../parts/layout.js';

const TASKS_AT_ONCE = 1000;
const MOST_LISTED = 1000;

/** @param {Api.Task} task */
const verdictOf = (task) => task.deviation;

/** Reads a preview's tasks until it has found `count` that deviate. @param {string} route @param {number} count @param {AbortSignal} signal */
async function findDeviations(route, count, signal) {
  /** @type {Api.Task[]} */
  const found = [];
  let marker;
  do {
    /** @type {Api.Paged<{tasks: Api.Task[]}>} */
    const page = await get(route, { limit: TASKS_AT_ONCE, marker }, signal);
    found.push(...page.tasks.filter(verdictOf));
    marker = page.page_info?.next_marker;
  } while (marker && found.length < count);
  return found.slice(0, count);
}

/** @param {{operation: Api.Operation}} props */
export function Deviations({ operation }) {
  const { stack_set_name: name, preview_operation_id: preview = '' } = operation;
  const count = deviationsOf(operation);
  const opens = useCan()('stackfan:changes:show') ? 'diff' : 'at';
  const route = `${operationPath(name, preview)}/tasks`;
  const resource = useLoaded(
    route,
    async (signal, /** @type {Api.Task[] | undefined} */ known) =>
      known ?? findDeviations(route, Math.min(count, MOST_LISTED), signal),
    () => PACE.never,
  );
  return html`<${Card} title="Not in the review">
    ${loaded(
      resource,
      (tasks) =>
        html`${[...Map.groupBy(tasks, verdictOf)].map(
          ([verdict, own]) => html`<div key=${verdict} class="item stack tight">
        <div class="row"><strong>${plural(own.length, 'instance')}</strong><span class="muted">${verdict}</span></div>
        <${Places} places=${own} opens=${opens} />
      </div>`,
        )}${count > tasks.length && html`<p class="item muted">Not listed here: ${plural(count - tasks.length, 'instance')}.</p>`}`,
    )}
  <//>`;
}
