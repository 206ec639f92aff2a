// What drift checks have found.
import { setPath } from '../core/client.js';
import { number } from '../core/format.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { addressOf, here, link, useParams } from '../core/router.js';
import { Changes } from '../parts/changes.js';
import { AccountName, Card, Empty, Heading, loaded, Pager, table, Time } from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { InstanceDrawer } from './instance.js';
import { useOverview } from './overview.js';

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
    <${Changes} changes=${each.changes} />
  </div>`;
  return html`<${Card} title="Findings in ${name}">${loaded(resource, (page) =>
    page.drift.length
      ? html`${page.drift.map(finding)}<${Pager} page=${page} />`
      : html`<${Empty} title="No drift has been found" command="stackfan schedule add ${name} --rate 6h --do drift">Only a check can find it. A schedule checks regularly:<//>`,
  )}<//>`;
}

/** @param {Api.SetHealth} set */
function standingOf({ counts, drift_check_time: checked }) {
  if (counts?.drifted) return html`<${Badge} status="drifted" label="${number(counts.drifted)} drifted" />`;
  return (
    counts &&
    (checked
      ? html`<${Badge} status="current" label="None found" />`
      : html`<${Badge} status="inactive" label="Not checked" />`)
  );
}

export function DriftPage() {
  const params = useParams();
  return html`<${Heading} title="Drift" note="Resources that were changed or deleted outside Stackfan." />${loaded(
    useOverview(),
    ({ sets }) => {
      if (sets.length === 0) return html`<div class="card"><${Empty} title="There are no stack sets to check" /></div>`;
      const name = params.set ?? (sets.find((set) => set.counts?.drifted) ?? sets[0]).stack_set.stack_set_name;
      const rows = sets.map((set) => {
        const own = set.stack_set.stack_set_name;
        return [
          html`<a href=${link('/drift', { set: own })} aria-current=${own === name}>${own}</a>`,
          standingOf(set),
          html`<${Time} time=${set.drift_check_time} />`,
          set.counts && number(set.never_checked ?? 0),
        ];
      });
      return html`<div class="columns even">
        <${Card} title="Stack sets">${table(['Set', 'Now', 'Last check', 'Never checked'], rows)}<//>
        <${DriftHistory} name=${name} />
      </div>
      <${InstanceDrawer} name=${name} />`;
    },
  )}`;
}
