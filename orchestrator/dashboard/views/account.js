// One account, across all the sets that cover it.
import { path } from '../core/client.js';
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { addressOf, link, setLink } from '../core/router.js';
import { DriftFact, FactBadges, OperationMention, Outstanding } from '../parts/facts.js';
import { Card, Empty, Facts, Heading, loaded, Time, useFirst } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

/** @param {{id: string, entry: Api.ReportEntry}} props */
function Instance({ id, entry }) {
  const { stack_set_name: name, region, facts, deployment } = entry;
  return html`<div class="item stack tight">
    <div class="spread">
      <a href=${setLink(name, { at: addressOf({ stack_domain_id: id, region }) })}><strong>${region}</strong></a>
      <${FactBadges} facts=${facts} />
    </div>
    ${
      entry.revision &&
      html`<${Facts} items=${[
        [
          'Revision',
          html`${entry.revision}${deployment && html`, from <${OperationMention} name=${name} id=${deployment.stack_set_operation_id} />, <${Time} time=${deployment.time} />`}`,
        ],
        ['Asked for by', deployment?.requester && personName(deployment.requester)],
        ['Approved by', deployment?.approvers?.map((person) => personName(person)).join(', ')],
        ['Drift', html`<${DriftFact} facts=${facts} time=${entry.drift_check_time} />`],
        ['Overrides', entry.overrides?.join(', ')],
      ]} />`
    }
    <${Outstanding} name=${name} facts=${facts} />
  </div>`;
}

/** @param {{account: Api.AccountReport}} props */
function Sets({ account }) {
  const isTroubled = (/** @type {Api.ReportEntry[]} */ entries) =>
    Number(entries.some(({ facts }) => facts.state !== 'current'));
  const sets = [...Map.groupBy(account.instances, (entry) => entry.stack_set_name)].sort(
    ([, a], [, b]) => isTroubled(b) - isTroubled(a),
  );
  const [first, more] = useFirst(sets, 20);
  if (sets.length === 0) return html`<div class="card"><${Empty} title="No set covers this account" /></div>`;
  return html`<div class="stack">${first.map(
    ([name, entries]) =>
      html`<${Card} key=${name} title=${name} aside=${html`<a href=${setLink(name)}>All accounts</a>`}>
      ${entries.map((entry) => html`<${Instance} key=${entry.region} id=${account.stack_domain_id} entry=${entry} />`)}
    <//>`,
  )}${more}</div>`;
}

/** @param {Api.AccountReport} account */
function verdictOf({ compliant, account_status: status, instances }) {
  if (status !== 'active') return html`<${Badge} status=${status} />`;
  const isExcused = instances.every(({ facts }) => facts.state === 'current' || facts.state === 'exempt');
  if (!compliant && isExcused && instances.length > 0)
    return html`<${Badge} status="exempt" label="Exempt, so not compliant" />`;
  return (
    instances.length > 0 &&
    html`<${Badge} status=${compliant ? 'current' : 'failed'} label=${compliant ? 'Compliant' : 'Not compliant'} />`
  );
}

/** @param {{id: string}} props */
export function AccountPage({ id }) {
  /** @type {import('../core/resource.js').Resource<Api.AccountReport>} */
  const resource = useApi(path`stackfan/v1/accounts/${id}`, {}, ({ instances }) =>
    instances.some(({ facts }) => facts.activity === 'running') ? PACE.live : PACE.calm,
  );
  const account = resource.data;
  const note =
    account &&
    html`<code>${id}</code> <bdi>${account.ou_path}</bdi> ${Object.entries(account.tags ?? {}).map(([key, value]) => html`<bdi class="tag">${key}=${value}</bdi> `)}`;
  return html`<${Heading} title=${account?.account_name ?? id} trail=${[['Organization', link('/organization')]]} badge=${account && verdictOf(account)} note=${note} />
    ${loaded(resource, () => html`<${Sets} account=${account} />`)}`;
}
