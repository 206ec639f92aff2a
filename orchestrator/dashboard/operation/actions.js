// What a person can do to an operation.
import { operationPath, post } from '../core/client.js';
import { plural, sum } from '../core/format.js';
import { html } from '../core/html.js';
import {
  awaitsPerson,
  awaitsResume,
  changesGuards,
  isDeletion,
  isFinished,
  onlyReads,
  unreviewedOf,
} from '../core/operations.js';
import { PACE, useLoaded } from '../core/resource.js';
import { operationLink } from '../core/router.js';
import { Option, useSteady } from '../parts/dialog.js';
import { ProposedGuards } from '../parts/guards.js';
import { loaded, Notice, Output } from '../parts/layout.js';
import { Offered } from '../parts/offer.js';

/** @typedef {{operation: Api.Operation, plans: import('../core/resource.js').Resource<Api.Plans>, causes: Api.Cause[], onAsking?: (asking: boolean) => void}} Props */

/** Skips that only a forced retry gets past, each with its risk. */
export const FORCED = new Map([
  ['inoperable', "Include inoperable instances. Their last job's outcome is unknown, so resources may be made twice"],
  [
    'reshaped',
    'Include reshaped instances. Resources that were moved, forgotten or imported may be destroyed or made twice',
  ],
]);

const GUARDS_STAY = 'The set keeps the guards that it has.';

/** Writes, and goes to the operation that the answer names. @param {{stack_set_name: string, stack_set_operation_id: string}} operation @param {string} verb @param {object} [body] */
export async function steer({ stack_set_name: name, stack_set_operation_id: id }, verb, body) {
  const answer = await post(`${operationPath(name, id)}/${verb}`, body);
  location.hash = operationLink(name, answer.stack_set_operation_id);
}

/** What a decision is about, so that the server refuses it if the operation has moved on. A preview has only one. @param {Api.Operation} operation */
const stageOf = ({ hold, wave }) => (hold ? { at_hold: hold, at_wave: hold === 'gate' ? wave : 0 } : {});

/** @param {Props} props */
const ApproveGuards = ({ operation, onAsking }) =>
  html`<${Offered} offer=${operation.actions?.approve} label="Approve" kind="primary" question="Change the guards of ${operation.stack_set_name}?"
    permission="stackfan:approval:approve" onAsking=${onAsking} run=${() => steer(operation, 'approval', stageOf(operation))}>
    <${ProposedGuards} operation=${operation} />
    <${Notice} tone="warn">Nothing is deployed now. Every later operation of the set runs under the new guards.<//>
  <//>`;

/** @param {Props} props */
function Approve({ operation, plans, onAsking }) {
  const groups = plans.data?.groups;
  const sizeOf = (/** @type {Api.ChangeGroup[]} */ some) => sum(some.map((group) => group.instances.length));
  const destructive = sizeOf(groups?.filter((group) => group.destructive) ?? []);
  const atGate = operation.hold === 'gate';
  const unreviewed = unreviewedOf(operation);
  return html`<${Offered} offer=${operation.actions?.approve} label="Approve" kind="primary" question=${atGate ? 'Start the next wave?' : `Apply these changes to ${operation.stack_set_name}?`}
    permission="stackfan:approval:approve" onAsking=${onAsking} run=${() => steer(operation, 'approval', stageOf(operation))}>
    ${
      atGate
        ? html`<p>Wave ${operation.wave} is done. The rollout goes on to its next pause, or to its end.</p>`
        : html`<p>The saved plans are applied${groups && ` to ${plural(sizeOf(groups), 'instance')}`}. An instance that has changed since its plan is skipped.</p>
        ${unreviewed > 0 && html`<${Notice} tone="warn">The review did not show the changes in ${plural(unreviewed, 'instance')}.<//>`}
        ${operation.breaks_freezes && html`<${Notice} tone="warn">It breaks freezes, so frozen instances change too.<//>`}
        ${!groups && html`<${Notice} tone="warn">This page has not shown you the changes.<//>`}
        ${plans.data?.warnings && html`<${Notice} tone="warn">Policy hooks gave ${plural(plans.data.warnings.length, 'warning')}.<//>`}
        ${destructive > 0 && html`<${Notice} tone="bad">Resources are destroyed or replaced in ${plural(destructive, 'instance')}.<//>`}`
    }
  <//>`;
}

/** @param {Api.Operation} operation */
function rejectionText(operation) {
  if (changesGuards(operation)) return GUARDS_STAY;
  if (isFinished(operation)) return 'The saved plans are discarded, and nobody can approve this preview any more.';
  if (operation.hold === 'gate')
    return html`No wave after wave ${operation.wave} starts. What has been applied stays, until <code>stackfan rollback</code> takes it back.`;
  return operation.accepted
    ? 'The operation stops, and nothing more is applied.'
    : 'Nothing is applied, and the set stays as it was before the request.';
}

/** @param {Props} props */
const Reject = ({ operation, onAsking }) =>
  html`<${Offered} offer=${operation.actions?.reject} label="Reject" kind="danger" question=${operation.hold === 'gate' ? 'Stop at this wave?' : 'Reject these changes?'} permission="rf:stackSet:stopOperation"
    onAsking=${onAsking} run=${() => steer(operation, 'stop', stageOf(operation))}>
    <p>${rejectionText(operation)}</p>
  <//>`;

/** @param {Props} props */
const Stop = ({ operation, onAsking }) =>
  html`<${Offered} offer=${operation.actions?.stop} label="Stop" kind="danger" question="Stop this operation?" permission="rf:stackSet:stopOperation" onAsking=${onAsking}
    run=${(/** @type {Record<string, string>} */ { now }) => steer(operation, 'stop', { now: Boolean(now) })}>
    ${
      changesGuards(operation)
        ? html`<p>${operation.accepted ? 'Its guards are already in force, and stay so.' : GUARDS_STAY}</p>`
        : html`<p>No more jobs start, and the instances that are waiting are cancelled. Running jobs finish.</p>
        <${Option} name="now">Also interrupt running jobs. They save their state, and do not roll back<//>`
    }
  <//>`;

/** @param {Props} props */
const CallOff = ({ operation, onAsking }) =>
  html`<${Offered} offer=${operation.actions?.stop} label="Call off the rest" kind="danger" question="Call the catching up off?" permission="rf:stackSet:stopOperation" onAsking=${onAsking} run=${() => steer(operation, 'stop')}>
    <p>This operation then never reaches the ${plural(operation.catch_up_count ?? 0, 'instance')} that it passed over. What it has applied stays.</p>
  <//>`;

/** @param {Props} props */
const Resume = ({ operation, onAsking }) =>
  html`<${Offered} offer=${operation.actions?.resume} label="Resume" kind="primary" question="Resume this operation?" permission="rf:stackSet:resumeOperation" onAsking=${onAsking} run=${() => steer(operation, 'resume')}>
    <p>It carries on where it left off, and repeats nothing.${awaitsResume(operation) && ' From now on it runs with your permissions.'}</p>
  <//>`;

/** Lists what would go. Its digest holds the retry to that list. @param {{operation: Api.Operation, only?: Api.Place[]}} props */
export function Doomed({ operation, only }) {
  const route = `${operationPath(operation.stack_set_name, operation.stack_set_operation_id)}/retry-preview`;
  /** @type {import('../core/resource.js').Resource<Api.DeletionPreview>} */
  const resource = useLoaded(
    route,
    () => post(route, { stack_instances: only }),
    () => PACE.never,
  );
  return html`<input type="hidden" name="digest" value=${resource.data?.digest ?? ''} />${loaded(
    resource,
    (preview) => {
      const lines = preview.stack_instances
        .filter((each) => !each.cause)
        .map(
          (each) =>
            `${each.account_name} in ${each.region}: ${plural(each.resource_count, 'resource')}${each.postponed_as ? `, once it is no longer ${each.postponed_as.replace('_', ' ')}` : ''}`,
        );
      return html`<${Notice} tone="bad">This ${operation.retain_all_resources ? 'forgets' : 'destroys'} ${plural(lines.length, 'instance')}.<//><${Output} text=${lines.join('\n')} />`;
    },
  )}`;
}

/** @param {Api.Operation} operation */
function retryText({ accepted, counts: { failed, cancelled, skipped } }) {
  const undone = failed + cancelled;
  if (accepted === false) return 'The request was never accepted, so a new operation asks for it again.';
  if (!undone && !skipped) return "A new operation repeats the last wave's checks.";
  const what = undone
    ? `the ${plural(undone, 'instance')} that failed or ${undone === 1 ? 'was' : 'were'} cancelled`
    : 'the skipped instances that can now run';
  return `A new operation runs ${what}. It skips any that a later operation has changed, and any that is frozen, exempt or checked out.`;
}

/** @param {Props} props */
function Retry({ operation, causes, onAsking }) {
  const deletes = isDeletion(operation);
  const run = async (/** @type {Record<string, string>} */ { force, digest }) => {
    if (deletes && !digest) throw new Error('the list of what would be deleted has not loaded');
    await steer(operation, 'retry', { force: Boolean(force), expected_digest: digest });
  };
  const risks = [...FORCED]
    .filter(([cause]) => causes.some(({ tasks }) => tasks[0].cause === cause))
    .map(([, risk]) => risk);
  return html`<${Offered} offer=${operation.actions?.retry} label="Retry" kind=${deletes ? 'danger' : 'primary'} question="Retry what was left undone?" permission="rf:stackSet:retryOperation" onAsking=${onAsking} run=${run}>
    <p>${retryText(operation)}</p>
    ${deletes && html`<${Doomed} operation=${operation} />`}
    ${risks.length > 0 && !deletes && html`<${Option} name="force">${risks.join('. ')}<//>`}
  <//>`;
}

/** The operation's state says which actions a person would look for, and the server says whether each can work. @param {Props} live */
export function Actions(live) {
  const [{ operation, causes }, onAsking] = useSteady(live);
  const props = { operation, causes, plans: live.plans, onAsking };
  if (awaitsPerson(operation))
    return html`<${Reject} ...${props} />${operation.awaits_approval && html`<${changesGuards(operation) ? ApproveGuards : Approve} ...${props} />`}`;
  if (!isFinished(operation))
    return html`<${Stop} ...${props} />${(operation.interrupted || awaitsResume(operation)) && html`<${Resume} ...${props} />`}`;
  const callOff = Boolean(operation.catch_up_count) && html`<${CallOff} ...${props} />`;
  // After a rollback, a retry is accepted and then skips every instance.
  if (onlyReads(operation) || operation.follow_up_operation_id) return callOff;
  // A change of guards has no tasks to retry.
  if (changesGuards(operation)) return null;
  return html`${callOff}${(operation.result === 'failed' || operation.actions?.retry.allowed) && html`<${Retry} ...${props} />`}`;
}
