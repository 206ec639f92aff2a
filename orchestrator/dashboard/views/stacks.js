// The stacks in the caller's own account, region by region.
import { path } from '../core/client.js';
import { html } from '../core/html.js';
import { PACE, useApi } from '../core/resource.js';
import { link, useParams } from '../core/router.js';
import { Empty, Heading, loaded, Pager, table, Tabs, Time } from '../parts/layout.js';
import { Badge, wordsOf } from '../parts/status.js';

/** @template T @typedef {import('../core/resource.js').Resource<T>} Resource */

/** RFS's statuses of stacks, resources, events and plans. The first pattern that matches gives the look. @type {[RegExp, string][]} */
const LOOKS = [
  [/FAILED$|^ERROR$/, 'failed'],
  [/IN_PROGRESS$/, 'running'],
  [/^ROLLBACK/, 'behind'],
  [/^DRIFT$/, 'drifted'],
  [/COMPLETE$|^APPLIED$/, 'complete'],
  [/^AVAILABLE$/, 'approval'],
];

/** @param {{status: string}} props */
export const RfsBadge = ({ status }) =>
  html`<${Badge} status=${LOOKS.find(([pattern]) => pattern.test(status))?.[1] ?? status} label=${wordsOf(status)} />`;

/** @param {{status: string}} item */
export const isBusy = ({ status }) => status.endsWith('_IN_PROGRESS');

/** A project is a region that the account uses. @returns {Resource<{projects: Api.Project[]}>} */
export const useProjects = () => useApi('v3/projects', {}, () => PACE.slow);

/** @param {{region: string}} props */
const None = ({ region }) =>
  html`<${Empty} title="There are no stacks here" command="stackfan stack create NAME --region ${region} --template PATH">A stack is one template, deployed in one region of your own account.<//>`;

/** @param {{project: Api.Project}} props */
function Listed({ project }) {
  /** @type {Resource<Api.Paged<{stacks: Api.Stack[]}>>} */
  const resource = useApi(path`v1/${project.id}/stacks`, { limit: 50, marker: useParams().marker }, ({ stacks }) =>
    stacks.some(isBusy) ? PACE.live : PACE.calm,
  );
  const row = (/** @type {Api.Stack} */ stack) => [
    html`<a href=${link(path`/stacks/${project.name}/${stack.stack_name}`)}>${stack.stack_name}</a>`,
    html`<${RfsBadge} status=${stack.status} />`,
    stack.stack_set_name ? html`Managed by the set ${stack.stack_set_name}` : stack.description,
    html`<${Time} time=${stack.update_time} />`,
  ];
  return loaded(resource, (page) =>
    page.stacks.length
      ? html`${table(['Stack', 'Status', 'Description', 'Changed'], page.stacks.map(row))}<${Pager} page=${page} />`
      : html`<${None} region=${project.name} />`,
  );
}

export function StacksPage() {
  const { region } = useParams();
  return html`<${Heading} title="Stacks" note="Those in your own account." />${loaded(useProjects(), ({ projects }) => {
    const project = region ? projects.find((each) => each.name === region) : projects[0];
    return html`${projects.length > 0 && html`<${Tabs} label="Regions" tabs=${projects.map(({ name }) => [name, name])} current=${project?.name} href=${(/** @type {string} */ name) => link('/stacks', { region: name })} />`}
      <div class="card">${project ? html`<${Listed} project=${project} />` : html`<${None} region="REGION" />`}</div>`;
  })}`;
}
