// What an operation's fields come to, in words.
import { sum } from './format.js';

/** @type {Record<string, string>} */
const TITLES = {
  preview: 'Preview',
  drift: 'Drift check',
  repair: 'Repair',
  redeploy: 'Redeployment',
  rollback: 'Rollback',
  reconcile: 'Auto-deploy',
  settings: 'Guard change',
  CREATE_STACK_INSTANCES: 'Creation',
  UPDATE_STACK_INSTANCES: 'Update',
  DELETE_STACK_INSTANCES: 'Deletion',
};

/** @type {Record<string, string>} */
const STATUSES = {
  QUEUE_IN_PROGRESS: 'queued',
  OPERATION_IN_PROGRESS: 'running',
  STOP_IN_PROGRESS: 'stopping',
  OPERATION_COMPLETE: 'complete',
  OPERATION_FAILED: 'failed',
  STOP_COMPLETE: 'stopped',
  STOP_FAILED: 'stop_failed',
};

/** @param {Api.Operation} operation */
export const isFinished = (operation) => !operation.status.endsWith('_IN_PROGRESS');

/** @param {Api.Operation} operation */
export const onlyReads = (operation) => operation.kind === 'preview' || operation.kind === 'drift';

/** @param {Api.Operation} operation */
export const isDeletion = (operation) => operation.action === 'DELETE_STACK_INSTANCES';

/** It changes its set's guards, which its notices list, and has no tasks. @param {Api.Operation} operation */
export const changesGuards = (operation) => operation.kind === 'settings';

/** How many instances it changes in a way that its review did not show, once all are planned. @param {Api.Operation} operation */
export const deviationsOf = ({ hold, unreviewed_count: count = 0 }) => (hold === 'plans' ? 0 : count);

/** Those deviations, while they wait for approval. @param {Api.Operation} operation */
export const unreviewedOf = (operation) => (operation.hold === 'approval' ? deviationsOf(operation) : 0);

/** One that is held still waits after it has lapsed, since someone must reject it. @param {Api.Operation} operation */
export const awaitsPerson = (operation) => operation.awaits_approval || operation.hold === 'approval';

/** Its requester has lost the right to run it. @param {Api.Operation} operation */
export const awaitsResume = (operation) => operation.hold === 'resume';

/** It has ended, and a freeze or a checkout kept it from some of its work. @param {Api.Operation} operation */
export const isHeldBack = (operation) =>
  isFinished(operation) && !onlyReads(operation) && (Boolean(operation.held_back) || operation.result === 'waiting');

/** Whether it may change within a second. @param {Api.Operation} operation */
export const isMoving = (operation) =>
  operation.repair_result === 'unfinished' ||
  (!isFinished(operation) && !awaitsPerson(operation) && !awaitsResume(operation));

/** @param {Api.Operation} operation */
export function titleOf(operation) {
  if (onlyReads(operation) || changesGuards(operation)) return TITLES[operation.kind];
  if (operation.catches_up) return isDeletion(operation) ? 'Catch-up deletion' : 'Catch-up';
  if (isDeletion(operation)) return operation.retry_of ? 'Retried deletion' : 'Deletion';
  return operation.retry_of ? 'Retry' : (TITLES[operation.kind] ?? TITLES[operation.action] ?? 'Rollout');
}

/** Of an operation that has ended with the result "failed", though its status is complete. @param {Api.Operation} operation */
function shortfallOf({ kind, counts, repair_result: repair }) {
  if (counts.failed) return kind === 'drift' ? 'drift_check_failed' : 'with_failures';
  return repair === 'failed' ? 'drift_repair_failed' : 'incomplete';
}

/** A key of the looks in parts/status.js. Only the server's result makes it a good one. @param {Api.Operation} operation */
export function statusOf(operation) {
  const { result } = operation;
  if (operation.lapse) return 'lapsed';
  if (operation.awaits_approval) return result === 'failed' ? 'approval_with_failures' : 'approval';
  if (operation.interrupted) return 'interrupted';
  if (operation.hold) return operation.hold;
  if (operation.outcome?.startsWith('Rejected by')) return 'rejected';
  const status = STATUSES[operation.status];
  if (isHeldBack(operation) && status !== 'failed')
    return operation.counts.failed ? 'held_back_with_failures' : 'held_back';
  if (status !== 'complete' || result === 'succeeded') return status;
  if (result === 'failed') return shortfallOf(operation);
  return result === 'repaired' ? 'drift_repaired' : 'drifted';
}

/** Adds up counts by name. @param {Api.Counts[]} all */
export function totalOf(all) {
  const names = new Set(all.flatMap(Object.keys));
  return Object.fromEntries([...names].map((name) => [name, sum(all.map((counts) => counts[name] ?? 0))]));
}

/** With those that are running and waiting, which only its regions count. @param {Api.Operation} operation */
export const countsOf = (operation) => totalOf(operation.regions.map((region) => region.counts));

/** @param {Api.Counts} counts */
export const endedOf = (counts) => (counts.total ?? 0) - (counts.waiting ?? 0) - (counts.running ?? 0);

/** "user:ann@123" is "ann". @param {string} person */
export const personName = (person) =>
  person.startsWith('person:') ? person.replace(/^person:|@$/g, '') : person.replace(/^(user|owner):|@[^@]*$/g, '');

/** @param {Api.Preferences} preferences */
export function preferencesText(preferences) {
  const amount = (/** @type {number | undefined} */ share, /** @type {number} */ count) =>
    share === undefined ? count : `${share}%`;
  return [
    `${amount(preferences.max_concurrent_percentage, preferences.max_concurrent_count ?? 1)} at once`,
    `${preferences.failure_tolerance_mode === 'SOFT_FAILURE_TOLERANCE' ? 'soft' : 'strict'} tolerance of ${amount(preferences.failure_tolerance_percentage, preferences.failure_tolerance_count ?? 0)}`,
    preferences.region_concurrency_type === 'PARALLEL' ? 'regions in parallel' : 'one region after another',
  ].join(', ');
}
