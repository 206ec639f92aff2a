// Every status has a word and a shape besides its colour.
import { capitalized, number, sum } from '../core/format.js';
import { html } from '../core/html.js';
import { Icon } from './icon.js';

/** @typedef {'good' | 'bad' | 'warn' | 'drift' | 'busy' | 'apart' | 'idle'} Tone */

/** The label, where there is none, is the key. @type {Record<string, [Tone, import('./icon.js').IconName, string?]>} */
const LOOKS = {
  current: ['good', 'check'],
  behind: ['warn', 'back'],
  not_deployed: ['warn', 'ring'],
  drifted: ['drift', 'wave'],
  failed: ['bad', 'cross'],
  check_failed: ['warn', 'alert'],
  departed: ['idle', 'dash'],
  repair_failed: ['bad', 'cross'],
  repaired: ['good', 'check'],
  open: ['drift', 'wave'],
  gone: ['idle', 'check'],
  inactive: ['idle', 'dash'],
  running: ['busy', 'spin'],
  waiting: ['idle', 'dots'],

  exempt: ['apart', 'ban'],
  checked_out: ['busy', 'lock'],
  frozen: ['busy', 'snow'],
  held_back: ['warn', 'pause'],
  held_back_with_failures: ['warn', 'alert', 'Held back, with failures'],
  ignored: ['idle', 'wave'],
  upcoming: ['idle', 'clock', 'Not in force now'],
  retrying: ['warn', 'clock', 'Waits to try again'],

  complete: ['good', 'check'],
  unchanged: ['idle', 'equal'],
  skipped: ['idle', 'skip'],
  cancelled: ['warn', 'stop'],
  inoperable: ['bad', 'alert'],
  deferred: ['warn', 'clock'],

  planned: ['good', 'check'],
  expired: ['idle', 'clock', 'Plans expired'],
  changing: ['warn', 'wave', 'With changes'],
  without_changes: ['good', 'check'],
  unfinished: ['busy', 'dots'],

  queued: ['idle', 'dots'],
  plans: ['busy', 'spin', 'Planning'],
  approval: ['warn', 'pause', 'Awaits approval'],
  bake: ['busy', 'clock', 'Baking'],
  health: ['busy', 'spin', 'Checking health'],
  resume: ['warn', 'pause', 'Awaits resuming'],
  interrupted: ['warn', 'alert'],
  stopping: ['warn', 'spin'],
  stopped: ['warn', 'stop'],
  stop_failed: ['bad', 'alert'],
  with_failures: ['warn', 'alert', 'Complete, with failures'],
  incomplete: ['warn', 'alert'],
  approval_with_failures: ['warn', 'alert', 'Awaits approval, with failures'],
  lapsed: ['idle', 'clock'],
  drift_check_failed: ['bad', 'alert', 'Check failed'],
  drift_repair_failed: ['bad', 'cross', 'Repair failed'],
  drift_repaired: ['good', 'check', 'Repaired'],
  approved: ['good', 'check'],
  rejected: ['idle', 'cross'],

  create: ['good', 'plus'],
  update: ['warn', 'wave'],
  replace: ['bad', 'swap'],
  delete: ['bad', 'dash'],
  invoke: ['bad', 'alert'],
  forget: ['warn', 'ring'],
  import: ['busy', 'arrow'],
  move: ['busy', 'arrow'],
  changed: ['drift', 'wave'],
  deleted: ['drift', 'dash'],
  destructive: ['bad', 'alert'],

  success: ['good', 'check'],
  denied: ['bad', 'lock'],
  refused: ['warn', 'cross'],
  suspended: ['warn', 'pause'],
  missing: ['bad', 'alert'],
};

/** In the order in which a bar shows them. */
export const CELL_STATES = [
  'current',
  'running',
  'waiting',
  'check_failed',
  'behind',
  'not_deployed',
  'drifted',
  'failed',
  'checked_out',
  'exempt',
  'inactive',
];
export const TASK_RESULTS = ['complete', 'unchanged', 'skipped', 'failed', 'cancelled', 'running', 'waiting'];

/** @param {string} status */
export const wordsOf = (status) => capitalized(status.toLowerCase().replaceAll('_', ' '));

/** One that a later server adds still shows as a word. @param {string} status */
export function lookOf(status) {
  const [tone, icon, label] = Object.hasOwn(LOOKS, status) ? LOOKS[status] : ['idle', 'ring'];
  return { tone, icon, label: label ?? wordsOf(status) };
}

/** @param {{status: string, label?: string}} props */
export function Badge({ status, label }) {
  const look = lookOf(status);
  return html`<span class="badge ${look.tone}"><${Icon} name=${look.icon} />${label ?? look.label}</span>`;
}

/** The causes that say more than "skipped" does. */
const TELLING_SKIPS = ['deferred', 'frozen', 'exempt', 'checked_out', 'held_back'];

/** A drift check's task that found drift is not shown as a success. @param {Api.Task} task */
export function taskStatusOf({ found_drift: drifted, result, cause = '', retry_time: retry, end_time: end }) {
  if (drifted) return 'drifted';
  if (retry && !end) return 'retrying';
  return result === 'skipped' && TELLING_SKIPS.includes(cause) ? cause : result;
}

/** @param {{task: Api.Task}} props */
export const TaskBadge = ({ task }) => html`<${Badge} status=${taskStatusOf(task)} />`;

/** Shares of a whole. A Tally beside it says the same in words. @param {{counts: Api.Counts, order: string[]}} props */
export function Bar({ counts, order }) {
  const total = sum(order.map((status) => counts[status] ?? 0));
  const parts = order.filter((status) => counts[status]);
  return html`<div class="bar" aria-hidden="true">
    ${parts.map((status) => html`<span key=${status} class="${lookOf(status).tone} is-${status}" style=${{ flexGrow: (1000 * counts[status]) / total }}></span>`)}
  </div>`;
}

/** @param {{counts: Api.Counts, order: string[], href?: (status: string) => string}} props */
export function Tally({ counts, order, href }) {
  const items = order
    .filter((status) => counts[status])
    .map((status) => {
      const { tone, icon, label } = lookOf(status);
      const text = `${number(counts[status])} ${label.toLowerCase()}`;
      return html`<li key=${status} class=${tone}><${Icon} name=${icon} />${href ? html`<a href=${href(status)}>${text}</a>` : html`<span>${text}</span>`}</li>`;
    });
  return html`<ul class="tally">${items}</ul>`;
}
