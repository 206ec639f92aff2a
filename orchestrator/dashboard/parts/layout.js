// What every page is made of.
import { useContext, useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { valueOf } from '../core/events.js';
import { capitalized, localTime, number, relativeTime, valueText } from '../core/format.js';
import { html } from '../core/html.js';
import { here, RouteContext, setParams, useParams, useTitle } from '../core/router.js';
import { Icon } from './icon.js';

/** @typedef {import('../core/html.js').Content} Content */

/** @param {{title: string, trail?: [string, string][], badge?: Content, note?: Content, children?: Content}} props */
export function Heading({ title, trail = [], badge, note, children }) {
  useTitle([title, ...trail.slice(1).map(([label]) => label)].join(' · '));
  return html`<div class="heading">
    <div>
      ${trail.length > 0 && html`<nav class="trail" aria-label="Breadcrumb">${trail.map(([label, href]) => html`<a href=${href}>${label}</a><${Icon} name="chevron" />`)}</nav>`}
      <div class="row"><h1>${title}</h1>${badge}</div>
      ${note && html`<p class="muted">${note}</p>`}
    </div>
    <div class="row">${children}</div>
  </div>`;
}

/** Shows a script's error in place of its children, until the address changes. @param {{children: Content}} props */
export function ErrorBoundary({ children }) {
  const [error, reset] = useErrorBoundary((thrown) => reportError(thrown));
  useLayoutEffect(() => (error ? reset() : undefined), [useContext(RouteContext)]);
  if (!error) return children;
  return html`<${Notice} tone="bad" role="alert">
    <strong>This part cannot be shown</strong><p>${error.message}</p><button type="button" onClick=${reset}>Try again</button>
  <//>`;
}

/** @param {{title: string, aside?: Content, children: Content}} props */
export const Card = ({ title, aside, children }) =>
  html`<section class="card" aria-label=${title}><header><h2>${title}</h2>${aside}</header><${ErrorBoundary}>${children}<//></section>`;

/** @param {{title: string, command?: string, children?: Content}} props */
export const Empty = ({ title, command, children }) =>
  html`<div class="empty"><strong>${title}</strong>${children && html`<p>${children}</p>`}${command && html`<code>${command}</code>`}</div>`;

/** @param {{tone: import('./status.js').Tone, icon?: import('./icon.js').IconName, role?: string, children: Content}} props */
export const Notice = ({ tone, icon = 'alert', role, children }) =>
  html`<div class="notice ${tone}" role=${role}><${Icon} name=${icon} /><div>${children}</div></div>`;

/** A refusal has many causes, so only the server's message can give its remedy. @type {Record<number, [string, string]>} */
const FAILURES = {
  0: ['No connection', 'Check that stackfan serve is running. This page keeps trying.'],
  403: ['Not allowed', ''],
  404: ['Not found', 'It may have been deleted, or belong to another account or call identity.'],
};

/** @param {{error: import('../core/client.js').ApiError}} props */
export function Failure({ error }) {
  const [title, advice] = FAILURES[error.status] ?? [
    'That did not work',
    error.isPassing ? 'This page keeps trying.' : '',
  ];
  return html`<${Notice} tone="bad" role="alert" icon=${error.status === 403 ? 'lock' : 'alert'}>
    <strong>${title}</strong><p>${capitalized(error.message).replace(/\.?$/, '.')} ${advice}</p>
  <//>`;
}

/** Calls `view` while it is drawn itself, so that the nearest boundary gets any error. @param {{view: () => Content}} props */
const Deferred = ({ view }) => view();

/**
 * What `view` makes of the data, or why there is none.
 * @template T
 * @param {import('../core/resource.js').Resource<T>} resource @param {(data: T) => Content} view
 */
export function loaded({ data, error }, view) {
  if (data !== undefined) return html`<${ErrorBoundary}><${Deferred} view=${() => view(data)} /><//>`;
  return error
    ? html`<${Failure} error=${error} />`
    : html`<p class="loading" role="status"><${Icon} name="spin" />Loading</p>`;
}

/** Why a part or a button is withheld from the user, and the remedy. @param {{action: string, id?: string, purpose?: string}} props */
export const Needs = ({ action, id, purpose = 'This' }) =>
  html`<p id=${id} class="muted needs"><${Icon} name="lock" /><span>${purpose} needs the permission <code>${action}</code>. Ask the home's owner for it.</span></p>`;

/** @param {{time?: string, exact?: boolean}} props */
export const Time = ({ time, exact }) =>
  time &&
  html`<time datetime=${time} title=${exact ? relativeTime(time) : localTime(time)}>${exact ? localTime(time) : relativeTime(time)}</time>`;

/** A name from outside cannot turn the text around it. @param {{account: {account_name?: string, stack_domain_id: string}}} props */
export const AccountName = ({ account }) => html`<bdi>${account.account_name || account.stack_domain_id}</bdi>`;

/** Text that may be long, and so can take the focus to be scrolled. @param {{text: string, kind?: string}} props */
export const Output = ({ text, kind = '' }) => html`<pre class="output ${kind}" tabindex="0">${text}</pre>`;

/** @param {{value: unknown}} props */
export const Value = ({ value }) => html`<code class="value">${valueText(value)}</code>`;

/** Those with no value are left out. @param {{items: [string, Content][]}} props */
export const Facts = ({ items }) =>
  html`<dl class="facts">${items.filter(([, value]) => value || value === 0).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;

/** On a phone, a table of more than two columns shows each row as a list of labelled values. @param {string[]} columns @param {Content[][]} rows */
export const table = (columns, rows) =>
  html`<div class="table ${columns.length > 2 ? 'wide' : ''}" tabindex="0"><table>
    <thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell, i) => html`<td data-label=${columns[i]}>${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;

/** @param {Record<string, unknown>} values */
export const valueTable = (values) =>
  table(
    ['Name', 'Value'],
    Object.entries(values).map(([name, value]) => [html`<code>${name}</code>`, html`<${Value} value=${value} />`]),
  );

/** The page is in the parameter that `param` names. @param {{page: Api.Paged<{}>, param?: string}} props */
export function Pager({ page, param = 'marker' }) {
  const next = page.page_info?.next_marker;
  const marker = useParams()[param];
  return (
    (marker || next) &&
    html`<nav class="pager" aria-label="Pages">
    ${marker && html`<a class="button" href=${here({ [param]: undefined })}>First page</a>`}
    ${next && html`<a class="button" href=${here({ [param]: next })}>Next page<${Icon} name="arrow" /></a>`}
  </nav>`
  );
}

/**
 * The first few of a list that may be very long, and a button for more.
 * @template T
 * @param {T[]} items @param {number} first
 * @returns {[T[], Content]}
 */
export function useFirst(items, first) {
  const [limit, setLimit] = useState(first);
  const left = items.length - limit;
  return [
    items.slice(0, limit),
    left > 0 && html`<button class="plain more" onClick=${() => setLimit(limit * 5)}>${number(left)} more</button>`,
  ];
}

/** Sets the parameter "q". @param {{label: string}} props */
export const Search = ({ label }) =>
  html`<label class="search"><${Icon} name="search" />
    <input type="search" aria-label=${label} placeholder=${label} value=${useParams().q ?? ''} onInput=${(/** @type {Event} */ event) => setParams({ q: valueOf(event) })} />
  </label>`;

/** Sets a parameter. One that a link has set shows even if it is no option. @param {{name: string, label: string, all: string, options: string[]}} props */
export function Filter({ name, label, all, options }) {
  const value = useParams()[name] ?? '';
  const shown = !value || options.includes(value) ? options : [value, ...options];
  return html`<select aria-label=${label} value=${value} onChange=${(/** @type {Event} */ event) => setParams({ [name]: valueOf(event), marker: undefined })}>
    <option value="">${all}</option>${shown.map((option) => html`<option value=${option}>${option}</option>`)}
  </select>`;
}

/** @param {{label: string, tabs: [string, string][], current: string, href: (tab: string) => string}} props */
export const Tabs = ({ label, tabs, current, href }) =>
  html`<nav class="tabs" aria-label=${label}>${tabs.map(([tab, text]) => html`<a href=${href(tab)} aria-current=${tab === current ? 'page' : undefined}>${text}</a>`)}</nav>`;
