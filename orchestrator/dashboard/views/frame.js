// What surrounds every page: the sections, the caller, the theme and the keyboard's shortcuts.
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { send, TIMEOUT } from '../core/client.js';
import { useEvent, valueOf } from '../core/events.js';
import { capitalized } from '../core/format.js';
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { PACE, refresh, useLoaded, useStaleness } from '../core/resource.js';
import { link, RouteContext } from '../core/router.js';
import { CallerContext, changeSession, session } from '../core/session.js';
import { Dialog } from '../parts/dialog.js';
import { Icon } from '../parts/icon.js';
import { Notice, table } from '../parts/layout.js';
import { signOut } from './sign_in.js';

const SECTIONS = [
  { path: '/', label: 'Overview', key: 'o' },
  { path: '/reviews', label: 'Reviews', key: 'v' },
  { path: '/organization', label: 'Organization', key: 'r' },
  { path: '/drift', label: 'Drift', key: 'd' },
  { path: '/freezes', label: 'Freezes', key: 'f' },
  { path: '/schedules', label: 'Schedules', key: 's' },
  { path: '/stacks', label: 'Stacks', key: 't' },
  { path: '/audit', label: 'Audit log', key: 'a' },
];

const SHORTCUTS = [
  ...SECTIONS.map(({ key, label }) => [`g ${key}`, `Go to ${label}`]),
  ['/', 'Search'],
  ['← ↑ → ↓', 'Move in the heat map; also Home, End, Page Up and Page Down'],
  ['n', 'In the heat map, go to the next cell that needs attention'],
  ['Enter', 'Open the cell, or fold the OU'],
  ['Esc', 'Close'],
];

/** Milliseconds for which "g" waits for its second key. */
const SEQUENCE_TIMEOUT = 1500;

/** A choice that matches the system's is not kept, so the page then follows the system again. */
function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (session().theme ?? system) === 'dark' ? 'light' : 'dark';
  changeSession({ theme: next === system ? undefined : next });
}

/** @param {() => void} showHelp */
function useShortcuts(showHelp) {
  const sequenceEnd = useRef(0);
  useEvent(document, 'keydown', (/** @type {KeyboardEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest('input, select, textarea, dialog')) return;
    const section = performance.now() < sequenceEnd.current && SECTIONS.find(({ key }) => key === event.key);
    const search = event.key === '/' && document.querySelector('input[type=search]');
    sequenceEnd.current = event.key === 'g' ? performance.now() + SEQUENCE_TIMEOUT : 0;
    if (section) location.hash = link(section.path);
    else if (search instanceof HTMLElement) search.focus();
    else if (event.key === '?') showHelp();
    else return;
    event.preventDefault();
  });
}

/** A change leads to the section's first page, and so never to another set of the same name. @param {{identity?: string, section: string}} props */
const IdentityChoice = ({ identity, section }) =>
  html`<select aria-label="Call identity" value=${identity} onChange=${(/** @type {Event} */ event) => (location.hash = link(section, { call_identity: valueOf(event) }))}>
    <option value="DELEGATED_ADMIN">The organization's sets</option>
    <option value="SELF">This account's sets</option>
  </select>`;

/** @param {{onSkip: () => void}} props */
export function TopBar({ onSkip }) {
  const caller = useContext(CallerContext);
  const { path, params } = useContext(RouteContext);
  const [helping, setHelping] = useState(false);
  useShortcuts(() => setHelping(true));
  const current = SECTIONS.findLast((section) => path.replace('/accounts/', '/organization/').startsWith(section.path));
  return html`<header class="top">
    <button class="skip" onClick=${onSkip}>Skip to the page</button>
    <a class="brand" href=${link('/')}><img src="dashboard/icon.svg" alt="" />Stackfan</a>
    <nav aria-label="Main">${SECTIONS.map((section) => html`<a href=${link(section.path)} aria-current=${section === current ? 'page' : undefined}>${section.label}</a>`)}</nav>
    <div class="row caller">
      ${(caller?.role === 'delegated_admin' || params.call_identity === 'DELEGATED_ADMIN') && html`<${IdentityChoice} identity=${params.call_identity} section=${current?.path ?? '/'} />`}
      ${caller && html`<span class="muted" title="Account ${caller.account_id}">${personName(caller.principal + '@')} in <bdi>${caller.account_name}</bdi></span>`}
    </div>
    <div class="row">
      <button class="plain" aria-label="Keyboard shortcuts" title="Keyboard shortcuts" onClick=${() => setHelping(true)}><${Icon} name="keys" /></button>
      <button class="plain" aria-label="Switch between light and dark" title="Switch between light and dark" onClick=${switchTheme}><${Icon} name="theme" /></button>
      <button onClick=${signOut}>Sign out</button>
    </div>
    ${
      helping &&
      html`<${Dialog} title="Keyboard shortcuts" onClose=${() => setHelping(false)}>
      ${table(
        ['Keys', 'Do'],
        SHORTCUTS.map(([keys, purpose]) => [keys.split(' ').map((key) => html`<kbd>${key}</kbd>`), purpose]),
      )}
    <//>`
    }
  </header>`;
}

/** @param {Api.Grant} grant */
function grantText({ roles = [], sets = [], ous = [] }) {
  const where = [
    sets.length > 0 && `the sets ${sets.join(', ')}`,
    ous.length > 0 && `the accounts in ${ous.join(', ')}`,
  ];
  return `${roles.join(' and ') || 'access'} for ${where.filter(Boolean).join(' and ') || 'everything'}`;
}

/** Else a part of the fleet could pass for all of it. @param {{caller: Api.Caller}} props */
export function LimitsNote({ caller: { grants = [] } }) {
  const isLimited = grants.length > 0 && grants.every(({ sets, ous }) => sets || ous);
  return (
    isLimited &&
    html`<p class="muted" role="note">You have ${grants.map(grantText).join('; ')}. Lists and counts leave out the rest.</p>`
  );
}

/** Pages keep what they last saw, so this says when that is no longer live. */
export function ServerTrouble() {
  const health = useLoaded(
    'healthz',
    (signal) => send('GET', 'healthz', { signal, timeout: TIMEOUT.brief }),
    () => PACE.calm,
  );
  const staleness = useStaleness();
  const isDown = Boolean(health.error);
  // Every view looks again as soon as the server is back.
  useEffect(() => (isDown ? () => void refresh() : undefined), [isDown]);
  const error = health.error ?? staleness;
  return (
    error &&
    html`<${Notice} tone="bad" role="alert"><strong>${capitalized(error.message)}.</strong> What you see may be out of date. The page keeps trying.<//>`
  );
}
