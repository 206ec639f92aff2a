import { capitalized, localTime, shortId, viewerZone } from '../core/format.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { operationLink, setLink } from '../core/router.js';
import { Empty, Heading, loaded, table, Time } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

/** The status and label of each result's badge. @type {Record<Api.Result, [string, string?]>} */
const RESULTS = {
  unfinished: ['running'],
  succeeded: ['complete'],
  repaired: ['drift_repaired'],
  drifted: ['drifted', 'Found drift'],
  waiting: ['approval', 'Waits, or was held back'],
  failed: ['failed'],
};

/** @param {Api.Schedule} schedule */
function lastRun({
  stack_set_name: name,
  last_run_time: time,
  last_operation_id: id,
  last_error: error,
  last_result: result,
}) {
  const [status, label] = result ? RESULTS[result] : ['inactive', 'No longer kept'];
  if (error) return html`<${Badge} status="failed" label="Could not start" /><p>${capitalized(error)}</p>`;
  return id
    ? html`<${Badge} status=${status} label=${label} /><p><${Time} time=${time} /> <a href=${operationLink(name, id)}><code>${shortId(id)}</code></a></p>`
    : html`<span class="muted">Not yet</span>`;
}

/** @param {Api.Schedule} schedule */
const row = (schedule) => [
  html`<a href=${setLink(schedule.stack_set_name)}>${schedule.stack_set_name}</a>`,
  schedule.schedule_name,
  schedule.task === 'drift' ? 'Drift check' : capitalized(schedule.task),
  schedule.cron
    ? html`<code>${schedule.cron}</code><p class="muted">${schedule.time_zone ?? (schedule.cron.startsWith('CRON_TZ') ? '' : 'UTC')}</p>`
    : `Every ${schedule.rate}`,
  html`<${Time} time=${schedule.next_runs[0]} />${schedule.next_runs.map((time) => html`<p class="muted">${localTime(time)}</p>`)}`,
  lastRun(schedule),
  schedule.principal,
];

export function SchedulesPage() {
  /** @type {import('../core/resource.js').Resource<{schedules: Api.Schedule[]}>} */
  const resource = useApi('stackfan/v1/schedules');
  return html`<${Heading} title="Schedules" note="Next runs are in your time zone, ${viewerZone()}." />
    <div class="card">${loaded(resource, ({ schedules }) =>
      schedules.length
        ? table(['Set', 'Name', 'Task', 'Rule', 'Next runs', 'Last run', 'Runs as'], schedules.map(row))
        : html`<${Empty} title="Nothing is scheduled" command="stackfan schedule add SET --cron '0 3 * * *' --do repair">A schedule checks a set for drift, repairs it or redeploys it.<//>`,
    )}</div>`;
}
