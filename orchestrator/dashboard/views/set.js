// One set: its heat map, operations, drift and settings.
import { path, setPath } from '../core/client.js';
import { duration, exactDuration, number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { countsOf, isFinished, isMoving, preferencesText, statusOf } from '../core/operations.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { link, setLink, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { CheckDrift } from '../map/check_drift.js';
import { HeatMap } from '../map/heat_map.js';
import { Card, Empty, Facts, Failure, Heading, loaded, Pager, table, Tabs, Time, valueTable } from '../parts/layout.js';
import { OpenOperation, OperationLink, starterOf } from '../parts/operation_line.js';
import { Promote, PromotionNotice } from '../parts/promotion.js';
import { Provenance } from '../parts/provenance.js';
import { ReviewMention } from '../parts/review_mention.js';
import { Badge, Tally, TASK_RESULTS } from '../parts/status.js';
import { VersionChanges, Versions } from '../parts/versions.js';
import { useWaveTexts } from '../parts/waves.js';
import { Restrictions } from '../restrictions/lists.js';
import { DriftHistory } from './drift.js';
import { InstanceDrawer } from './instance.js';
import { Rehearsal, useOverview } from './overview.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */

/** @param {{name: string}} props */
function Operations({ name }) {
  /** @type {Resource<Api.Paged<{stack_set_operations: Api.Operation[]}>>} */
  const resource = useApi(`${setPath(name)}/operations`, { limit: 25, marker: useParams().marker }, (page) =>
    page.stack_set_operations.some(isMoving) ? PACE.live : PACE.calm,
  );
  const row = (/** @type {Api.Operation} */ operation) => [
    html`<${OperationLink} operation=${operation} />`,
    html`<${Badge} status=${statusOf(operation)} />`,
    html`<${Tally} counts=${countsOf(operation)} order=${TASK_RESULTS} />`,
    operation.revision,
    html`${starterOf(operation)}${operation.review_id && html`<p class="muted">review <${ReviewMention} id=${operation.review_id} /></p>`}`,
    html`<${Time} time=${operation.create_time} exact />`,
    isFinished(operation) && duration(Date.parse(operation.update_time) - Date.parse(operation.create_time)),
  ];
  return html`<div class="card">${loaded(resource, (page) =>
    page.stack_set_operations.length
      ? html`${table(['Operation', 'Status', 'Instances', 'Revision', 'By', 'Started', 'Took'], page.stack_set_operations.map(row))}<${Pager} page=${page} />`
      : html`<${Empty} title="No operations yet">Rollouts, previews and drift checks appear here.<//>`,
  )}</div>`;
}

/** The server leaves out a setting that has its default. @param {Api.SetDetails} set @returns {[string, import('../core/html.js').Content][]} */
const retrySettingsOf = ({
  retries = 0,
  retry_on: patterns = [],
  retry_delay_seconds: delay = 2,
  retry_joiners_for_seconds: patience = 86_400,
  auto_deploy: autoDeploy,
}) => [
  [
    'A passing error',
    retries
      ? `Is retried up to ${plural(retries, 'time')}, first after ${exactDuration(delay)}. The pause then doubles`
      : 'Is not retried',
  ],
  [
    'Also counts as passing',
    patterns.length > 0 && patterns.map((pattern) => html`<p><code class="value">${pattern}</code></p>`),
  ],
  [
    'A joiner with such an error',
    retries > 0 && autoDeploy?.enabled && `Is tried again for up to ${exactDuration(patience)}`,
  ],
];

/** @param {Api.SetDetails} set @param {string[]} waves @returns {[string, import('../core/html.js').Content][]} */
const settingsOf = (set, waves) => [
  ['Executor', set.executor],
  ['Engine', set.engine ?? 'default'],
  ['Permission model', set.permission_model],
  ['Regions', set.regions.join(', ')],
  ['Home region', set.home_region ?? 'None'],
  ['A region that is not enabled', set.skip_disabled_regions ? 'Is skipped' : 'Fails'],
  ['Pace', preferencesText(set.default_operation_preferences)],
  ['Waves', waves.length ? waves.map((text, i) => html`<p>${i + 1}. ${text}</p>`) : 'None'],
  ['Approval', `${set.approval ?? 'never'}${set.separate_approver ? ', by someone other than the requester' : ''}`],
  [
    'Promotes',
    set.promote === 'tolerance'
      ? 'When failures are within the tolerance, and under half'
      : 'When every instance has the revision',
  ],
  ...retrySettingsOf(set),
  ['A failed instance', set.enable_auto_rollback ? 'Rolls back' : 'Stays as it is'],
  ['A failed rollout', set.rollback_on_failure ? 'Rolls back' : 'Stays as it is'],
  [
    'Auto-deploy',
    set.auto_deploy?.enabled
      ? `On, and leavers are ${set.auto_deploy.leavers === 'destroy' ? 'destroyed' : 'retained'}`
      : 'Off',
  ],
  [
    'Removed from its manifest',
    set.on_removal === 'retain' ? 'An instance keeps its resources' : 'An instance is destroyed',
  ],
  [
    'Depends on',
    set.dependencies.length > 0 &&
      set.dependencies.map((other) => html`<p><a href=${setLink(other.set)}>${other.set}</a></p>`),
  ],
  ['Memory for a job', Boolean(set.job_memory_mib) && `Up to ${set.job_memory_mib} MiB`],
  ['Manifest', set.manifest],
  [
    'First name',
    set.first_name &&
      html`<bdi>${set.first_name}</bdi><p class="muted">Its template still gets this as <code>stackfan_set_name</code>.</p>`,
  ],
];

/** @param {{name: string}} props */
function Settings({ name }) {
  /** @type {Resource<Api.SetDetails>} */
  const details = useApi(path`v1/stack-sets/${name}/metadata`, {}, () => PACE.slow);
  /** @type {Resource<Api.Paged<{revisions: Api.Revision[]}>>} */
  const revisions = useApi(
    details.data && `${setPath(name)}/revisions`,
    { limit: 10, marker: useParams().marker },
    () => PACE.slow,
  );
  const waves = useWaveTexts(details.data?.waves ?? []);
  const row = (/** @type {Api.Revision} */ each) => [
    html`${each.revision} ${each.latest && html`<span class="tag">latest</span>`} ${each.promoted && html`<span class="tag">promoted</span>`} ${each.withdrawn && html`<span class="tag">withdrawn</span>`}`,
    number(each.instance_count),
    html`<${Time} time=${each.create_time} exact /><${Provenance} of=${each.provenance} />`,
    html`<${VersionChanges} changes=${each.version_changes} />`,
  ];
  return loaded(
    details,
    (set) => html`<div class="columns even">
    <${Card} title="Settings"><${Facts} items=${settingsOf(set, waves)} /><//>
    <div class="stack">
      <${Card} title="Variables">${Object.keys(set.variables).length ? valueTable(set.variables) : html`<p class="item muted">The template's defaults apply.</p>`}<//>
      ${set.rules.map((rule) => html`<${Card} title="Variables where ${rule.label}">${valueTable(rule.variables)}<//>`)}
      <${Versions} set=${set} />
      <${Card} title="Revisions">${loaded(revisions, (page) => html`${table(['Revision', 'Instances', 'Made', 'Changed versions'], page.revisions.map(row))}<${Pager} page=${page} />`)}<//>
    </div>
  </div>`,
  );
}

/** @type {[string, string, import('preact').ComponentType<{name: string}>][]} */
const TABS = [
  ['', 'Heat map', HeatMap],
  ['operations', 'Operations', Operations],
  ['drift', 'Drift history', DriftHistory],
  ['freezes', 'Freezes and exemptions', Restrictions],
  ['settings', 'Settings', Settings],
];

/** @param {{name: string}} props */
export function SetPage({ name }) {
  const { tab, q, state, region, ou, cause } = useParams();
  const filters = { q, state, region, ou, cause };
  const listsSets = useCan()('rf:stackSet:list');
  const { data, error } = useOverview(name, listsSets);
  const health = data?.sets[0];
  useRefreshOn(health?.open_operations?.map((operation) => operation.stack_set_operation_id + operation.status).join());
  const [current, , View] = TABS.find(([each]) => each === tab) ?? TABS[0];
  const set = health?.stack_set;
  const latest = health?.latest_operation;
  const trail = [['Overview', link('/')]];
  if (error && !data) return html`<${Heading} title=${name} trail=${trail} /><${Failure} error=${error} />`;
  return html`<${Heading} title=${name} trail=${trail} note=${set?.stack_set_description} badge=${set && html`<span class="tag">revision ${set.latest_revision}</span><${Rehearsal} set=${set} />`}>
      ${latest && isFinished(latest) && html`<span class="muted">Latest:</span><${OperationLink} operation=${latest} /><${Badge} status=${statusOf(latest)} />`}
      <${Promote} name=${name} hold=${set?.status === 'IDLE' ? health?.promotion_hold : undefined} offer=${health?.actions?.promote} />
      <${CheckDrift} name=${name} filters=${View === HeatMap ? filters : {}} actions=${health?.actions} />
    <//>
    ${health?.promotion_hold && html`<${PromotionNotice} hold=${health.promotion_hold} />`}
    ${Boolean(health?.open_operations?.length) && html`<div class="card open-operations">${health?.open_operations?.map((operation) => html`<${OpenOperation} operation=${operation} />`)}</div>`}
    <${Tabs} label="Of the set" tabs=${TABS} current=${current} href=${(/** @type {string} */ each) => setLink(name, { tab: each, ...filters })} />
    <${View} name=${name} />
    <${InstanceDrawer} name=${name} />`;
}
