// What drift checks have found.
import { useLayoutEffect } from 'preact/hooks';
import { setPath } from '../core/client.js';
import { number } from '../core/format.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { addressOf, here, link, setLink, setParams, useParams } from '../core/router.js';
import { Changes } from '../parts/changes.js';
import { OperationMention } from '../parts/facts.js';
import { AccountName, Card, Empty, Heading, loaded, Pager, table, Time } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { InstanceDrawer } from './instance.js';
import { useOverview } from './overview.js';

/** What comes before the operation that decided a finding's outcome. @type {Record<string, string>} */
const OUTCOME_WORDS = { repaired: 'by', repair_failed: 'in', gone: 'by the check in' };

/** @param {{name: string}} props */
export function DriftHistory({ name }) {
  /** @type {import('../core/resource.js').Resource<Api.Paged<{drift: Api.Drift[]}>>} */
  const resource = useApi(`${setPath(name)}/drift`, { limit: 25, marker: useParams().marker });
  const finding = (
    /** @type {Api.Drift} */ each,
  ) => html`<div key=${each.time + addressOf(each)} class="item stack tight">
    <div class="spread">
      <a href=${here({ at: addressOf(each) })}><strong><${AccountName} account=${each} /></strong> in ${each.region}</a>
      <span class="muted"><${Time} time=${each.time} exact /></span>
    </div>
    <p><${Badge} status=${each.outcome} /> ${each.outcome_operation_id && html`${OUTCOME_WORDS[each.outcome]} <${OperationMention} name=${name} id=${each.outcome_operation_id} />`}</p>
    <${Changes} changes=${each.changes} />
  </div>`;
  return html`<${Card} title="Findings in ${name}">${loaded(resource, (page) =>
    page.drift.length
      ? html`${page.drift.map(finding)}<${Pager} page=${page} />`
      : html`<${Empty} title="No drift has been found" command="stackfan schedule add ${name} --rate 6h --do drift">Only a check can find it. A schedule checks regularly:<//>`,
  )}<//>`;
}

/** "None found" is said only if every instance has been checked. @param {Api.SetHealth} set */
function standingOf({
  stack_set: { stack_set_name: name },
  fact_counts: counts,
  problems = [],
  never_checked: unchecked,
  drift_check_time: checked,
}) {
  if (!counts) return undefined;
  const unrepaired = problems.find(({ cause }) => cause === 'repair_failed')?.count ?? 0;
  /** @type {[number, string, string][]} */
  const findings = [
    [unrepaired, 'drifted', `still drifted: ${unrepaired === 1 ? 'its repair' : 'their repairs'} failed`],
    [counts.drifted - unrepaired, 'drifted', 'drifted'],
    [counts.check_failed, 'check_failed', 'could not be checked'],
  ];
  const badges = findings
    .filter(([count]) => count > 0)
    .map(
      ([count, state, words]) =>
        html`<a href=${setLink(name, { state })}><${Badge} status=${state} label="${number(count)} ${words}" /></a>`,
    );
  if (badges.length) return html`<span class="row">${badges}</span>`;
  if (!checked) return html`<${Badge} status="inactive" label="Not checked" />`;
  return unchecked || counts.exempt || counts.checked_out
    ? html`<${Badge} status="inactive" label="Checked in part" />`
    : html`<${Badge} status="current" label="None found" />`;
}

/** @param {{sets: Api.SetHealth[]}} props */
function Sets({ sets }) {
  const { set: name, at } = useParams();
  const first =
    sets.find((set) => set.fact_counts?.drifted) ?? sets.find((set) => set.fact_counts?.check_failed) ?? sets[0];
  // The choice goes into the address, so that it cannot change under an open panel. A panel with no set is dropped.
  useLayoutEffect(() => {
    if (!name) setParams({ set: first.stack_set.stack_set_name, at: sets.length === 1 ? at : undefined });
  }, [name]);
  const rows = sets.map((set) => {
    const own = set.stack_set.stack_set_name;
    return [
      html`<a href=${link('/drift', { set: own })} aria-current=${own === name}>${own}</a>`,
      standingOf(set),
      html`<${Time} time=${set.oldest_drift_check_time} />`,
      set.counts && number(set.never_checked ?? 0),
    ];
  });
  return html`<div class="columns even">
      <${Card} title="Stack sets">${table(['Set', 'Now', 'Oldest check', 'Never checked'], rows)}<//>
      ${name && html`<${DriftHistory} key=${name} name=${name} />`}
    </div>
    ${name && html`<${InstanceDrawer} name=${name} />`}`;
}

export function DriftPage() {
  return html`<${Heading} title="Drift" note="Resources that were changed or deleted outside Stackfan." />${loaded(
    useOverview(),
    ({ sets }) =>
      sets.length
        ? html`<${Sets} sets=${sets} />`
        : html`<div class="card"><${Empty} title="There are no stack sets to check" /></div>`,
  )}`;
}
