// An instance's facts, as every page words them.
import { shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { operationLink } from '../core/router.js';
import { Creator, Reason, Until } from '../restrictions/words.js';
import { Notice, Output, Time } from './layout.js';
import { Badge, lookOf } from './status.js';

/** @type {Record<string, string>} */
const BEHIND_IN = {
  revision: 'It is not on the latest revision.',
  overrides: 'Its overrides have not been deployed.',
  account: "Its account's name, OU or tags now give it other values.",
  outputs: 'The outputs that it takes from another set have changed.',
  unfinished: 'Its last deployment did not finish.',
  edited: 'Its state was changed by hand, and it has not been deployed since.',
  unreadable: 'Its inputs cannot be compared, since a stored record is damaged.',
};

/** @param {{name: string, id?: string}} props */
export const OperationMention = ({ name, id }) =>
  id && html`<a class="in-text" href=${operationLink(name, id)}>operation <code>${shortId(id)}</code></a>`;

/** A badge for each state that holds. @param {{facts: Api.Facts}} props */
export function FactBadges({ facts }) {
  const states = new Set([
    facts.state,
    facts.state === 'inactive' && facts.account_status,
    facts.exemption && 'exempt',
    facts.checkout && 'checked_out',
    facts.freeze && 'frozen',
    facts.failure && 'failed',
    facts.drift === 'found' && 'drifted',
    facts.inputs === 'behind' && !facts.failure && 'behind',
    facts.check_failure && 'check_failed',
    (facts.activity === 'running' || facts.activity === 'waiting') && facts.activity,
  ]);
  return html`<span class="row">${[...states].map((state) => state && html`<${Badge} key=${state} status=${state} />`)}</span>`;
}

/** `time` is that of the last check that succeeded. @param {{facts: Api.Facts, time?: string}} props */
export function DriftFact({ facts, time }) {
  if (facts.drift === 'check_failed')
    return html`Not known: the check failed <${Time} time=${facts.check_failure?.time} />`;
  if (facts.drift === 'repaired') return html`Found <${Time} time=${time} />, and redeployed since`;
  const none = facts.known_drift_operation_id ? 'Only known drift' : 'None';
  return time ? html`${facts.drift === 'found' ? 'Found' : none}, <${Time} time=${time} />` : 'Never checked';
}

/** @param {{name: string, title: string, failure?: Api.Failure}} props */
const FailureText = ({ name, title, failure }) =>
  failure &&
  html`<section>
    <h3>${title}${failure.stack_set_operation_id && html` in <${OperationMention} name=${name} id=${failure.stack_set_operation_id} />`}</h3>
    ${failure.reason && html`<${Output} text=${failure.reason} kind="bad" />`}
  </section>`;

/** Who keeps jobs away from it, why, and until when. @param {{status: string, of?: Api.RestrictionInForce, effect: string}} props */
function Restricted({ status, of, effect }) {
  const { tone, icon, label } = lookOf(status);
  return (
    of &&
    html`<${Notice} tone=${tone} icon=${icon}>
    <p><strong>${label}</strong> by <${Creator} of=${of} /> <${Until} time=${of.end_time} />. ${effect}</p><${Reason} of=${of} />
  <//>`
  );
}

/** All that keeps an instance from being current, and what is being done about it. @param {{name: string, facts: Api.Facts}} props */
export function Outstanding({ name, facts }) {
  const isExplained = facts.failure || facts.activity === 'running' || facts.region_disabled;
  const sentences = [
    facts.account_status !== 'active' &&
      `Its account ${facts.account_status === 'departed' ? 'has' : 'is'} ${facts.account_status}, so nothing is deployed or checked there.`,
    facts.region_disabled && 'It was skipped, since its account had not enabled a region that it needs.',
    facts.adopted && 'Its state was pushed. It counts as deployed once a preview finds no changes there.',
    facts.inputs === 'none' && !facts.adopted && 'It has had no successful deployment.',
    ...(facts.behind_in ?? []).map((what) => !(what === 'unfinished' && isExplained) && (BEHIND_IN[what] ?? what)),
    facts.out_of_scope && "It is outside the set's scope.",
    facts.catch_up_operation_id &&
      html`It was passed over in <${OperationMention} name=${name} id=${facts.catch_up_operation_id} />, and is caught up once nothing holds it back.`,
    facts.known_drift_operation_id &&
      html`It has known drift, which is ignored. See <${OperationMention} name=${name} id=${facts.known_drift_operation_id} />.`,
    facts.activity_operation_id &&
      html`It is ${facts.activity === 'proposed' ? 'awaiting approval' : facts.activity} in <${OperationMention} name=${name} id=${facts.activity_operation_id} />.`,
  ];
  return html`<${Restricted} status="exempt" of=${facts.exemption} effect="It is neither deployed nor checked, and does not count as compliant." />
    <${Restricted} status="checked_out" of=${facts.checkout} effect="No job runs there until it is checked in." />
    <${Restricted} status="frozen" of=${facts.freeze} effect="No job that changes it starts." />
    ${sentences.map((sentence) => sentence && html`<p>${sentence}</p>`)}
    <${FailureText} name=${name} title=${facts.repair_failed ? 'Its repair failed' : 'Error'} failure=${facts.failure} />
    <${FailureText} name=${name} title="Its drift check failed" failure=${facts.check_failure} />`;
}
