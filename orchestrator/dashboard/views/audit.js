import { fieldsOf } from '../core/events.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { here, link, setParams, useParams } from '../core/router.js';
import { Empty, Filter, Heading, loaded, Pager, table, Time } from '../parts/layout.js';
import { Badge } from '../parts/status.js';

const FIELDS = {
  principal: 'Who, such as user:ann',
  account_id: 'Account id',
  action: 'Action, such as *:deploy',
  resource: 'Resource',
};

/** A value narrows the log to itself. @param {string} name @param {string} [value] */
const narrowing = (name, value) =>
  value && html`<a class="quiet" href=${here({ [name]: value, marker: undefined })}><bdi>${value}</bdi></a>`;

/** @param {Api.AuditEntry} entry */
const row = (entry) => [
  html`<${Time} time=${entry.time} exact />`,
  html`${narrowing('principal', entry.principal)}<p class="muted">from ${entry.source}</p>`,
  html`${narrowing('account_id', entry.account_id)}${entry.call_identity === 'DELEGATED_ADMIN' && html`<p class="muted">as delegated admin</p>`}`,
  html`<code>${narrowing('action', entry.action)}</code>`,
  narrowing('resource', entry.resource),
  html`<${Badge} status=${entry.result} />`,
  html`<code class="muted">${entry.detail}</code>${entry.note && html`<p>${entry.note}</p>`}`,
];

export function AuditPage() {
  const params = useParams();
  const filters = Object.fromEntries([...Object.keys(FIELDS), 'result'].map((name) => [name, params[name]]));
  const isFiltered = Object.values(filters).some(Boolean);
  /** @type {import('../core/resource.js').Resource<Api.Paged<{entries: Api.AuditEntry[]}>>} */
  const resource = useApi('stackfan/v1/audit', { ...filters, limit: 50, marker: params.marker });
  return html`<${Heading} title="Audit log" note="Every write and every denial, newest first." />
    <form key=${JSON.stringify(filters)} class="row" onSubmit=${(/** @type {Event} */ event) => setParams({ ...fieldsOf(event), marker: undefined })}>
      ${Object.entries(FIELDS).map(([name, label]) => html`<input type="search" name=${name} aria-label=${label} placeholder=${label} defaultValue=${params[name]} />`)}
      <${Filter} name="result" label="Result" all="Any result" options=${['success', 'denied', 'refused', 'failed']} />
      <button>Filter</button>
      ${isFiltered && html`<a href=${link('/audit')}>Clear</a>`}
    </form>
    <div class="card">${loaded(resource, (page) =>
      page.entries.length
        ? html`${table(['Time', 'Who', 'Account', 'Action', 'Resource', 'Result', 'Detail'], page.entries.map(row))}<${Pager} page=${page} />`
        : html`<${Empty} title="No entry matches">Each filter takes a whole value. In an action, * stands for anything.<//>`,
    )}</div>`;
}
