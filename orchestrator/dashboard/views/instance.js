// One instance, over the page that names it in the parameter "at".
import { operationPath, path, setPath } from '../core/client.js';
import { shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { here, operationLink, setParams, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Changes } from '../parts/changes.js';
import { Dialog } from '../parts/dialog.js';
import { Facts, loaded, Needs, Output, table, Tabs, Time, Value, valueTable } from '../parts/layout.js';
import { OperationLink } from '../parts/operation_line.js';
import { Badge } from '../parts/status.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */
/** @typedef {{name: string, place: {stack_domain_id: string, region: string}, instance?: Api.Instance, id?: string}} Subject `id` is the operation whose log is shown */

const HISTORY_LENGTH = 20;

/** @type {Record<string, string>} */
const STATUSES = {
  WAIT_IN_PROGRESS: 'waiting',
  OPERATION_IN_PROGRESS: 'running',
  OPERATION_COMPLETE: 'complete',
  OPERATION_FAILED: 'failed',
  CANCEL_COMPLETE: 'cancelled',
  INOPERABLE: 'inoperable',
};

/** @param {{instance: Api.Instance}} props */
function Summary({ instance }) {
  const status = STATUSES[instance.status];
  const hasFailed = status === 'failed' || status === 'inoperable';
  const checked = instance.drift_check_time
    ? html`${instance.drift_status === 'drifted' ? 'Found' : 'None'}, <${Time} time=${instance.drift_check_time} />`
    : 'Never checked';
  return html`<div class="row">
      <${Badge} status=${status} />
      ${instance.revision && instance.behind && html`<${Badge} status="behind" />`}
      ${instance.drift_status === 'drifted' && html`<${Badge} status="drifted" />`}
    </div>
    <${Facts} items=${[
      ['Account', html`<code>${instance.stack_domain_id}</code>`],
      ['Revision', instance.revision ?? 'None yet'],
      ['Resources', instance.resource_count],
      ['Drift', checked],
    ]} />
    ${instance.status_message && (hasFailed ? html`<section><h3>Error</h3><${Output} text=${instance.status_message} kind="bad" /></section>` : html`<p>${instance.status_message}</p>`)}
    ${status === 'inoperable' && html`<p>A job's outcome is unknown, so resources may be untracked. Compare <code>stackfan state pull</code> with the account, and then retry with force.</p>`}`;
}

/** @param {Subject} props */
function LastDrift({ name, place }) {
  /** @type {Resource<{drift: Api.Drift[]}>} */
  const resource = useApi(`${setPath(name)}/drift`, { ...place, limit: 10 }, () => PACE.slow);
  return loaded(resource, ({ drift }) =>
    drift.length
      ? html`<${Changes} changes=${drift[0].changes} open />`
      : html`<p class="muted">That check is no longer kept.</p>`,
  );
}

/** @param {Subject} props */
function Log({ name, place, id = '' }) {
  /** @type {Resource<{tasks: Api.Task[]}>} */
  const resource = useApi(id && `${operationPath(name, id)}/logs`, place, ({ tasks }) =>
    tasks[0] && !tasks[0].end_time ? PACE.live : PACE.never,
  );
  if (!id) return html`<p class="muted">No operation has been here.</p>`;
  return loaded(resource, ({ tasks: [task] }) => {
    const jobs = task?.jobs?.filter((job) => job.log) ?? [];
    const operation = html`<a href=${operationLink(name, id)}>operation <code>${shortId(id)}</code></a>`;
    if (jobs.length === 0)
      return html`<p class="muted">${task?.start_time ? 'No output is kept from ' : 'No job has run here in '}${operation}. ${task?.reason}</p>`;
    return jobs.map(
      (job) =>
        html`<p class="muted">${job.step === 'rollback' ? 'Its rollback:' : html`${job.step === 'check' ? 'The plan for its policy hooks, from' : 'From'} ${operation}:`}</p><${Output} text=${job.log} kind="log" />`,
    );
  });
}

/** @param {Subject} props */
function Outputs({ instance }) {
  const outputs = instance?.outputs ?? {};
  return Object.keys(outputs).length ? valueTable(outputs) : html`<p class="muted">It has none.</p>`;
}

/** @param {Subject} props */
function Variables({ name, place }) {
  /** @type {Resource<Api.Explanation>} */
  const resource = useApi(`${setPath(name)}/variables`, place, () => PACE.slow);
  return loaded(resource, ({ variables }) => {
    const rows = variables.map((variable) => [
      html`<code>${variable.name}</code>`,
      html`${'value' in variable && html`<${Value} value=${variable.value} />`}
        ${'deployed_value' in variable && html`<p class="warn toned">deployed: <${Value} value=${variable.deployed_value} /></p>`}`,
      html`${variable.source}${variable.overridden.map((layer) => html`<p class="muted">over ${layer.source}: <${Value} value=${layer.value} /></p>`)}`,
    ]);
    return rows.length ? table(['Name', 'Value', 'Source'], rows) : html`<p class="muted">The template has none.</p>`;
  });
}

/** @param {Subject} props */
function History({ name, place }) {
  /** @type {Resource<Api.Paged<{history: Api.Visit[]}>>} */
  const resource = useApi(`${setPath(name)}/history`, { ...place, limit: HISTORY_LENGTH });
  const row = (/** @type {Api.Visit} */ { task, operation }) => [
    html`<${OperationLink} operation=${operation} />`,
    html`<${Badge} status=${task.result} />`,
    html`<${Time} time=${task.end_time ?? operation.create_time} />`,
    task.start_time && html`<a href=${here({ show: 'log', log: operation.stack_set_operation_id })}>Show</a>`,
  ];
  return loaded(
    resource,
    (page) =>
      html`${table(['Operation', 'Result', 'When', 'Log'], page.history.map(row))}${page.page_info?.next_marker && html`<p class="muted">These are the newest ${HISTORY_LENGTH}.</p>`}`,
  );
}

/** Each with the permission that it needs. @type {[string, string, import('preact').ComponentType<Subject>, string][]} */
const TABS = [
  ['drift', 'Drift', LastDrift, 'stackfan:changes:show'],
  ['log', 'Log', Log, 'rf:stackSet:listLogs'],
  ['outputs', 'Outputs', Outputs, 'rf:stackSet:listOutputs'],
  ['variables', 'Variables', Variables, 'rf:stackSet:showInstance'],
  ['history', 'History', History, 'rf:stackSet:showOperation'],
];

/** @param {{name: string, address: string, operationId?: string}} props */
function Drawer({ name, address, operationId }) {
  const { show, log } = useParams();
  const can = useCan();
  const [region, account = ''] = address.split('/');
  /** @type {Resource<Api.Instance>} */
  const resource = useApi(path`v1/stack-sets/${name}/stack-instances/${address}`, {}, ({ status }) =>
    status.endsWith('_IN_PROGRESS') ? PACE.live : PACE.calm,
  );
  const instance = resource.data;
  useRefreshOn(instance?.update_time);
  const id = log ?? operationId ?? instance?.latest_stack_set_operation_id;
  const tabs = TABS.filter(([tab]) => tab !== 'drift' || instance?.drift_status === 'drifted');
  const [current, , View, action] = tabs.find(([tab]) => tab === show) ?? tabs[0];
  return html`<${Dialog} kind="drawer" title="${instance?.account_name ?? account} in ${region}" onClose=${() => setParams({ at: undefined, show: undefined, log: undefined })}>
    ${
      resource.error?.status === 404
        ? html`<p>The set has no instance here. <code>stackfan instances create</code> or <code>stackfan reconcile</code> makes one.</p>`
        : loaded(resource, () => html`<${Summary} instance=${instance} />`)
    }
    ${
      (instance || (resource.error && id)) &&
      html`<${Tabs} label="Of the instance" tabs=${tabs} current=${current} href=${(/** @type {string} */ tab) => here({ show: tab })} />
      <section>${can(action) ? html`<${View} name=${name} place=${{ stack_domain_id: account, region }} instance=${instance} id=${id} />` : html`<${Needs} action=${action} />`}</section>`
    }
  <//>`;
}

/** The log is that of `operationId`, if the page is an operation's. @param {{name: string, operationId?: string}} props */
export function InstanceDrawer(props) {
  const { at } = useParams();
  return at && html`<${Drawer} key=${at} ...${props} address=${at} />`;
}
