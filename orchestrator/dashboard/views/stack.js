// One stack: its resources, events, outputs and execution plans.
import { path } from '../core/client.js';
import { html } from '../core/html.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { here, link, setParams, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Changes } from '../parts/changes.js';
import { Dialog } from '../parts/dialog.js';
import {
  Card,
  Empty,
  Facts,
  Heading,
  loaded,
  Needs,
  Output,
  Pager,
  table,
  Tabs,
  Time,
  Value,
} from '../parts/layout.js';
import { Badge } from '../parts/status.js';
import { isBusy, RfsBadge, useProjects } from './stacks.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */
/** @typedef {{tab: string, label: string, action: string, key: string, whileBusy?: string, columns: string[], row: (item: any) => import('../core/html.js').Content[]}} List */

/** A tab is also the end of its route, and `key` is the list in the answer. `whileBusy` stands for an empty list during a job. @type {List[]} */
const LISTS = [
  {
    tab: 'resources',
    label: 'Resources',
    action: 'rf:stack:listStackResources',
    key: 'stack_resources',
    whileBusy: 'Resources show once the running job has ended',
    columns: ['Resource', 'Status', 'Id'],
    row: (/** @type {Api.StackResource} */ each) => [
      html`<code>${each.address ?? `${each.logical_resource_type}.${each.logical_resource_name}${each.index_key ? `[${each.index_key}]` : ''}`}</code>`,
      html`<${RfsBadge} status=${each.resource_status} /><p class="muted">${each.status_message}</p>`,
      html`<code class="value">${each.physical_resource_id}</code>`,
    ],
  },
  {
    tab: 'events',
    label: 'Events',
    action: 'rf:stack:listStackEvents',
    key: 'stack_events',
    columns: ['Time', 'Event', 'Message'],
    row: (/** @type {Api.StackEvent} */ each) => [
      html`<${Time} time=${each.time} exact />`,
      html`<${RfsBadge} status=${each.event_type} />`,
      html`<code class="value">${each.event_message}</code>`,
    ],
  },
  {
    tab: 'outputs',
    label: 'Outputs',
    action: 'rf:stack:listStackOutputs',
    key: 'outputs',
    whileBusy: 'Outputs show once the running job has ended',
    columns: ['Name', 'Value', 'Description'],
    row: (/** @type {Api.StackOutput} */ each) => [
      html`<code>${each.name}</code>`,
      html`<${Value} value=${each.value} />`,
      each.description,
    ],
  },
  {
    tab: 'execution-plans',
    label: 'Execution plans',
    action: 'rf:stack:listExecutionPlans',
    key: 'execution_plans',
    columns: ['Plan', 'Status', 'Made'],
    row: (/** @type {Api.ExecutionPlan} */ each) => [
      html`<a href=${here({ plan: each.execution_plan_name })}>${each.execution_plan_name}</a><p class="muted">${each.description}</p>`,
      html`${each.expired ? html`<${Badge} status="inactive" label="Expired" />` : html`<${RfsBadge} status=${each.status} />`}<p class="muted clamp">${each.status_message}</p>`,
      html`<${Time} time=${each.create_time} />`,
    ],
  },
];

/** @type {Record<string, string>} */
const ACTIONS = {
  ADD: 'create',
  UPDATE: 'update',
  DELETE: 'delete',
  ADD_THEN_DELETE: 'replace',
  DELETE_THEN_ADD: 'replace',
};

/** @param {Api.PlanItem} item */
function actionOf({ action, drifted, imported, invoked, forgotten, moved }) {
  if (drifted) return action === 'DELETE' ? 'deleted' : 'changed';
  if (ACTIONS[action]) return ACTIONS[action];
  if (invoked) return 'invoke';
  if (forgotten) return 'forget';
  return imported ? 'import' : moved ? 'move' : 'unchanged';
}

/** @param {Api.PlanItem} item @returns {Api.Change} */
const changeOf = (item) => ({
  address: item.address ?? `${item.resource_type}.${item.resource_name}`,
  action: actionOf(item),
  deposed: item.deposed,
  attributes: item.attributes?.map((each) => ({
    name: each.name,
    before: each.previous_value,
    after: each.target_value,
  })),
});

/** One item can forget an object and create its successor. @param {Api.PlanItem} item @returns {Api.Change[]} */
const changesOf = (item) =>
  item.forgotten && item.action === 'ADD'
    ? [{ ...changeOf(item), action: 'forget', attributes: [] }, changeOf(item)]
    : [changeOf(item)];

/** What changed outside comes first, and then what the plan does. @param {{route: string}} props */
function PlanItems({ route }) {
  /** @type {Resource<{execution_plan_items?: Api.PlanItem[]}>} */
  const resource = useApi(route, {}, () => PACE.never);
  /** @param {string} title @param {Api.PlanItem[]} items */
  const section = (title, items) =>
    items.length > 0 &&
    html`<section aria-label=${title}><h3>${title}</h3><${Changes} changes=${items.flatMap(changesOf)} open untyped /></section>`;
  return loaded(resource, ({ execution_plan_items: items = [] }) => {
    const planned = items.filter((item) => !item.drifted);
    const drifted = items.filter((item) => item.drifted);
    return html`${section('Changed outside', drifted)}${section('Planned', planned) || html`<${Empty} title="It changes nothing" />`}`;
  });
}

/** @param {{route: string, name: string}} props */
function Plan({ route, name }) {
  const own = route + path`/execution-plans/${name}`;
  /** @type {Resource<Api.ExecutionPlan>} */
  const resource = useApi(`${own}/metadata`, {}, (plan) => (isBusy(plan) ? PACE.live : PACE.never));
  return html`<${Dialog} kind="drawer" title="Execution plan ${name}" onClose=${() => setParams({ plan: undefined })}>
    ${loaded(resource, (plan) => {
      if (isBusy(plan)) return html`<${Empty} title="It is being made" />`;
      return plan.status === 'CREATION_FAILED'
        ? html`<section><h3>The plan failed</h3><${Output} text=${plan.status_message ?? 'It gave no reason.'} kind="bad" /></section>`
        : html`<${PlanItems} route=${own} />`;
    })}
  <//>`;
}

/** @param {{route: string, list: List, live: boolean}} props */
function Listed({ route, list, live }) {
  const allowed = useCan()(list.action);
  /** @type {Resource<Api.Paged<Record<string, unknown[]>>>} */
  const resource = useApi(allowed && `${route}/${list.tab}`, { limit: 50, marker: useParams().marker }, () =>
    live ? PACE.live : PACE.calm,
  );
  if (!allowed) return html`<${Needs} action=${list.action} />`;
  return loaded(resource, (page) =>
    page[list.key].length
      ? html`${table(list.columns, page[list.key].map(list.row))}<${Pager} page=${page} />`
      : html`<${Empty} title=${(live && list.whileBusy) || `It has no ${list.label.toLowerCase()}`} />`,
  );
}

/** @param {{route: string, address: string, stack: Api.Stack}} props */
function Body({ route, address, stack }) {
  const { tab, plan } = useParams();
  const list = LISTS.find((each) => each.tab === tab) ?? LISTS[0];
  return html`${stack.status_message && html`<${Output} text=${stack.status_message} kind="bad" />`}
    <${Tabs} label="Of the stack" tabs=${LISTS.map((each) => [each.tab, each.label])} current=${list.tab} href=${(/** @type {string} */ each) => link(address, { tab: each })} />
    <div class="columns">
      <div class="card"><${Listed} route=${route} list=${list} live=${isBusy(stack)} /></div>
      <${Card} title="Details"><${Facts} items=${[
        ['Id', html`<code>${stack.stack_id}</code>`],
        ['Stack set', stack.stack_set_name],
        ['Made', html`<${Time} time=${stack.create_time} exact />`],
        ['Changed', html`<${Time} time=${stack.update_time} exact />`],
        ['Auto rollback', stack.enable_auto_rollback ? 'On' : 'Off'],
        ['Engine', stack.engine],
        ['Protected', stack.enable_deletion_protection ? 'From deletion' : 'No'],
      ]} /><//>
    </div>
    ${plan && html`<${Plan} key=${plan} route=${route} name=${plan} />`}`;
}

/** @param {{region: string, name: string}} props */
export function StackPage({ region, name }) {
  const projects = useProjects();
  const project = projects.data?.projects.find((each) => each.name === region);
  const route = project && path`v1/${project.id}/stacks/${name}`;
  /** @type {Resource<Api.Stack>} */
  const resource = useApi(route && `${route}/metadata`, {}, (stack) => (isBusy(stack) ? PACE.live : PACE.calm));
  const stack = resource.data;
  useRefreshOn(stack?.status);
  return html`<${Heading} title=${name} trail=${[
    ['Stacks', link('/stacks')],
    [region, link('/stacks', { region })],
  ]} note=${stack?.description} badge=${stack && html`<${RfsBadge} status=${stack.status} />`} />
    ${loaded(projects, () =>
      project
        ? loaded(
            resource,
            () => html`<${Body} route=${route} address=${path`/stacks/${region}/${name}`} stack=${stack} />`,
          )
        : html`<div class="card"><${Empty} title="Your account has no stacks in that region">A link to a stack works only within its account.<//></div>`,
    )}`;
}
