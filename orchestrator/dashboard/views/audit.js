import { useContext } from 'preact/hooks';
import { callIdentity } from '../core/address.js';
import { fieldsOf } from '../core/events.js';
import { localTime, number, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { here, link, setParams, useParams } from '../core/router.js';
import { CallerContext } from '../core/session.js';
import { Empty, Heading, loaded, Pager, table, useFirst } from '../parts/layout.js';
import { Provenance } from '../parts/provenance.js';
import { Badge } from '../parts/status.js';

/** Each filter's label and example. */
const TEXTS = {
  principal: ['Who', 'ann'],
  account_id: ['Account id', ''],
  action: ['Action', 'deploy'],
  resource: ['Resource', "A set's name"],
  operation_id: ['Operation', 'The start of its id'],
};
const TIMES = { since: 'From', until: 'Before' };
const RESULTS = ['success', 'denied', 'refused', 'failed'];
const FILTERS = [...Object.keys(TEXTS), ...Object.keys(TIMES), 'result'];

const ZONE = new Intl.DateTimeFormat('en', { timeZoneName: 'shortOffset' });

/** The viewer's offset at that time, such as "UTC+8". @param {string | number} time */
const zoneAt = (time) => ZONE.format(new Date(time)).replace(/.*GMT(\+0$)?/, 'UTC');

/** A value narrows the log to itself. @param {string} name @param {string} [value] */
const narrowing = (name, value, text = value) =>
  value && html`<a class="quiet" href=${here({ [name]: value, marker: undefined })}><bdi>${text}</bdi></a>`;

/** @param {Api.AuditChange} change */
function changeItem({ field, before, after, instances = [], instance_count: count = 0, proposed }) {
  const places =
    instances.join(', ') + (count > instances.length ? ` and ${number(count - instances.length)} more` : '');
  return html`<li class="diff">
    <bdi>${field}</bdi>${places && html` <span class="muted">in ${places}</span>`}${proposed && html` <span class="muted">(proposed)</span>`}
    ${before !== undefined && html`<del>${JSON.stringify(before)}</del>`}${after !== undefined && html`<ins>${JSON.stringify(after)}</ins>`}
  </li>`;
}

/** @param {{entry: Api.AuditEntry}} props */
function Details({ entry: { reason, note, detail, operation_id: operation, changes = [], provenance } }) {
  const [first, more] = useFirst(changes, 4);
  return html`${reason && html`<p><span class="muted">Reason:</span> <bdi>${reason}</bdi></p>`}
    ${note && html`<p>${note}</p>`}
    ${changes.length > 0 && html`<ul>${first.map(changeItem)}</ul>${more}`}
    ${operation && html`<p class="muted">Operation <code>${narrowing('operation_id', operation, shortId(operation))}</code></p>`}
    ${detail && detail !== operation && html`<code class="muted">${detail}</code>`}
    <${Provenance} of=${provenance} />`;
}

/** @param {Api.AuditEntry} entry */
const row = (entry) => [
  html`<time datetime=${entry.time}>${localTime(entry.time).slice(0, 19)} <span class="muted">${zoneAt(entry.time)}</span></time>`,
  html`<${Badge} status=${entry.result} />`,
  html`${narrowing('principal', entry.principal)}
    <p class="muted">${entry.account_id && html`in ${narrowing('account_id', entry.account_id)}, `}from ${entry.source}</p>
    ${entry.call_identity === 'DELEGATED_ADMIN' && html`<p class="muted">as delegated admin</p>`}`,
  html`<code>${narrowing('action', entry.action)}</code><p>${narrowing('resource', entry.resource)}</p>`,
  html`<${Details} key=${entry.time + entry.request_id} entry=${entry} />`,
];

/** The address holds times in UTC, so that a shared link means the same everywhere. @param {Event} event */
function applyFilters(event) {
  const fields = fieldsOf(event);
  for (const name of FILTERS) fields[name] = fields[name].trim();
  for (const name of Object.keys(TIMES)) fields[name] &&= new Date(fields[name]).toISOString();
  setParams({ ...fields, marker: undefined });
}

/** @param {string} [time] */
const inputTime = (time = '') => (Date.parse(time) ? localTime(time).slice(0, 19).replace(' ', 'T') : '');

/** Choosing a result applies all that has been typed. @param {{filters: Record<string, string | undefined>}} props */
const Filters = ({ filters }) =>
  html`<form class="audit-filters" onSubmit=${applyFilters}>
    ${Object.entries(TEXTS).map(([name, [label, example]]) => html`<label>${label}<input key=${filters[name]} type="search" name=${name} placeholder=${example} defaultValue=${filters[name]} /></label>`)}
    ${Object.entries(TIMES).map(([name, label]) => html`<label>${label} (${zoneAt(Date.now())})<input key=${filters[name]} type="datetime-local" step="1" max="9999-12-31T23:59" name=${name} defaultValue=${inputTime(filters[name])} /></label>`)}
    <label>Result<select name="result" aria-label="Result" value=${filters.result ?? ''} onChange=${(/** @type {Event} */ event) => /** @type {HTMLSelectElement} */ (event.currentTarget).form?.requestSubmit()}>
      <option value="">Any result</option>${RESULTS.map((result) => html`<option value=${result}>${result}</option>`)}
    </select></label>
    <div class="row"><button>Filter</button>${Object.values(filters).some(Boolean) && html`<a href=${link('/audit')}>Clear</a>`}</div>
  </form>`;

/** Says whose entries the server lists for this caller. @param {Api.Caller} [caller] */
function coverage(caller) {
  if (caller?.role === 'management') return 'Every write, denial and read of a secret, newest first.';
  return callIdentity() === 'DELEGATED_ADMIN'
    ? "This account's writes, denials and reads of secrets, and everyone's on the organization's sets, newest first."
    : "This account's own writes, denials and reads of secrets, newest first.";
}

export function AuditPage() {
  const params = useParams();
  const filters = Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
  /** @type {import('../core/resource.js').Resource<Api.Paged<{entries: Api.AuditEntry[]}>>} */
  const resource = useApi('stackfan/v1/audit', { ...filters, limit: 50, marker: params.marker });
  return html`<${Heading} title="Audit log" note=${coverage(useContext(CallerContext))} />
    <${Filters} filters=${filters} />
    <div class="card audit">${loaded(resource, (page) =>
      page.entries.length
        ? html`${table(['Time', 'Result', 'Who', 'Action and resource', 'Details'], page.entries.map(row))}<${Pager} page=${page} />`
        : html`<${Empty} title="No entry matches">A filter takes a whole name. In Who, Action and Resource, * stands for anything.<//>`,
    )}</div>`;
}
