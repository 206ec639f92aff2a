// One instance, over the page that names it in the parameter "at".
import { operationPath, path, setPath } from '../core/client.js';
import { html } from '../core/html.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { accountLink, here, setLink, setParams, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Changes } from '../parts/changes.js';
import { Dialog } from '../parts/dialog.js';
import { DriftFact, FactBadges, OperationMention, Outstanding } from '../parts/facts.js';
import { JobLogs } from '../parts/job_logs.js';
import { Facts, loaded, Needs, Output, Pager, table, Tabs, Time, Value, valueTable } from '../parts/layout.js';
import { OperationLink } from '../parts/operation_line.js';
import { Badge, TaskBadge, wordsOf } from '../parts/status.js';
import { AddExemption } from '../restrictions/add.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */
/** @typedef {{name: string, place: {stack_domain_id: string, region: string}, instance?: Api.Instance, id?: string, showsReason?: boolean}} Subject `id` is the operation whose log is shown */

const HISTORY_LENGTH = 20;

/** @param {{name: string, instance: Api.Instance}} props */
function Summary({ name, instance }) {
  const { facts, stack_domain_id: id } = instance;
  return html`<div class="spread"><${FactBadges} facts=${facts} />${!facts.exemption && html`<${AddExemption} name=${name} place=${instance} />`}</div>
    <${Facts} items=${[
      ['Account', html`<a href=${accountLink(id)}><code>${id}</code></a>`],
      ['Revision', instance.revision ?? 'None yet'],
      [
        'Last job',
        facts.last_job_operation_id
          ? html`${wordsOf(facts.last_job)}, in <${OperationMention} name=${name} id=${facts.last_job_operation_id} />`
          : wordsOf(facts.last_job),
      ],
      ['Resources', instance.resource_count],
      ['Drift', html`<${DriftFact} facts=${facts} time=${instance.drift_check_time} />`],
      ['Overrides', Object.keys(instance.overrides ?? {}).join(', ')],
    ]} />
    <${Outstanding} name=${name} facts=${facts} />
    ${facts.adopted && html`<p>Next: <code>stackfan preview ${name} --account ${id} --region ${instance.region} --diff</code></p>`}
    ${instance.status === 'CANCEL_COMPLETE' && !facts.adopted && instance.status_message && html`<p class="muted">The latest request for it was not carried out: ${instance.status_message}</p>`}
    ${instance.status === 'INOPERABLE' && html`<p><${Badge} status="inoperable" /> A job's outcome is unknown, so resources may be untracked. Compare <code>stackfan state pull</code> with the account, and then retry with force.</p>`}`;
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

/** One task: its operation, result and reason, and the logs of its jobs. @param {Subject} props */
function Log({ name, place, id = '', showsReason }) {
  /** @type {Resource<{tasks: Api.Task[]}>} */
  const resource = useApi(id && `${operationPath(name, id)}/logs`, place, ({ tasks }) =>
    tasks[0] && !tasks[0].end_time ? PACE.live : PACE.never,
  );
  if (!id) return html`<p class="muted">No operation has been here.</p>`;
  return loaded(resource, ({ tasks: [task] }) => {
    return html`<div class="row"><h3>In <${OperationMention} name=${name} id=${id} /></h3>${task && html`<${TaskBadge} task=${task} /><span class="muted"><${Time} time=${task.end_time} exact /></span>`}</div>
      ${task?.reason && showsReason && (task.result === 'failed' ? html`<${Output} text=${task.reason} kind="bad" />` : html`<p>${task.reason}</p>`)}
      ${task?.retry_time && !task.end_time && html`<p>Attempt ${Number(task.retries) + 1} starts at <${Time} time=${task.retry_time} exact />.</p>`}
      <${JobLogs} task=${task} />`;
  });
}

/** @param {Subject} props */
function Outputs({ instance }) {
  const outputs = instance?.outputs ?? {};
  return Object.keys(outputs).length
    ? valueTable(outputs)
    : html`<p class="muted">${instance?.facts.inputs === 'none' ? 'It has none yet, as no deployment has succeeded.' : 'It has none.'}</p>`;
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
  const resource = useApi(`${setPath(name)}/history`, { ...place, limit: HISTORY_LENGTH, marker: useParams().older });
  const row = (/** @type {Api.Visit} */ { task, operation }) => [
    html`<${OperationLink} operation=${operation} />`,
    html`<${TaskBadge} task=${task} />`,
    html`<${Time} time=${task.end_time ?? operation.create_time} />`,
    task.start_time && html`<a href=${here({ show: 'log', log: operation.stack_set_operation_id })}>Show</a>`,
  ];
  return loaded(
    resource,
    (page) =>
      html`${table(['Operation', 'Result', 'When', 'Log'], page.history.map(row))}<${Pager} page=${page} param="older" />`,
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

/** It shows either the instance as it is now, or one operation's task there, and never mixes the two. @param {{name: string, address: string, operationId?: string}} props */
function Drawer({ name, address, operationId }) {
  const { show, log } = useParams();
  const can = useCan();
  const [region, account = ''] = address.split('/');
  /** @type {Resource<Api.Instance>} */
  const resource = useApi(path`v1/stack-sets/${name}/stack-instances/${address}`, {}, ({ facts }) =>
    facts.activity === 'running' || facts.activity === 'waiting' ? PACE.live : PACE.calm,
  );
  const instance = resource.data;
  const facts = instance?.facts;
  useRefreshOn(instance?.update_time);
  const place = { stack_domain_id: account, region };
  const chosenId = log ?? (show || !can('rf:stackSet:listLogs') ? undefined : operationId);
  const id =
    (facts?.activity === 'running' && facts.activity_operation_id) ||
    facts?.last_job_operation_id ||
    instance?.latest_stack_set_operation_id;
  const tabs = TABS.filter(([tab]) => tab !== 'drift' || facts?.drift === 'found');
  const [current, , View, action] = tabs.find(([tab]) => tab === show) ?? tabs[0];
  const task = html`<section class="stack tight"><${Log} key=${chosenId} name=${name} place=${place} id=${chosenId} showsReason /></section>
    <p><a href=${here({ show: log ? 'history' : 'drift', log: undefined })}>Show the instance as it is now</a></p>`;
  const present = html`${
    resource.error?.status === 404
      ? html`<p>The set has no instance here. <code>stackfan instances create</code> or <code>stackfan reconcile</code> makes one.</p>`
      : loaded(resource, () => html`<${Summary} name=${name} instance=${instance} />`)
  }
    ${
      instance &&
      html`<${Tabs} label="Of the instance" tabs=${tabs} current=${current} href=${(/** @type {string} */ tab) => here({ show: tab, older: undefined })} />
      <section class="stack tight">${can(action) ? html`<${View} name=${name} place=${place} instance=${instance} id=${id} />` : html`<${Needs} action=${action} />`}</section>`
    }`;
  return html`<${Dialog} kind="drawer" title="${instance?.account_name ?? account} in ${region}" onClose=${() => setParams({ at: undefined, show: undefined, log: undefined, older: undefined })}>
    <p class="muted">Set <a href=${setLink(name)}>${name}</a></p>
    ${chosenId ? task : present}
  <//>`;
}

/** On an operation's page, it opens on that operation's task. @param {{name: string, operationId?: string}} props */
export function InstanceDrawer(props) {
  const { at } = useParams();
  return at && html`<${Drawer} key="${props.name} ${at}" ...${props} address=${at} />`;
}
