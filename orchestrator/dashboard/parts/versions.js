// The versions that a revision runs with, and what a later one changed.
import { html } from '../core/html.js';
import { Card, Facts } from './layout.js';

/** @param {Api.Source} item */
function describe(item) {
  const [kind, hash] = item.commit ? ['commit', item.commit] : ['checksum', item.checksum];
  return [item.source, item.version, hash && `(${kind} ${hash.slice(0, 12)})`].filter(Boolean).join(' ');
}

/** @param {{set: Api.SetDetails}} props */
export function Versions({ set }) {
  const { engine, template, providers, modules } = set.versions;
  /** @type {[string, import('../core/html.js').Content][]} */
  const items = [
    ['Template', template && describe(template)],
    ['Runs on', engine],
    ['Engine', set.engine_notice],
    ['Providers', providers.length > 0 && providers.map((each) => html`<p>${describe(each)}</p>`)],
    [
      'Modules',
      modules.length > 0 && modules.map((each) => html`<p><strong>${each.name}</strong> ${describe(each)}</p>`),
    ],
    ['Note', set.template_notices.length > 0 && set.template_notices.map((text) => html`<p>${text}</p>`)],
  ];
  return (
    items.some(([, value]) => value) &&
    html`<${Card} title="Versions"><div class="versions"><${Facts} items=${items} /></div><//>`
  );
}

/** @param {{changes: Api.VersionChange[]}} props */
export const VersionChanges = ({ changes }) =>
  html`<div class="versions">${changes.map(({ field, before = '(none)', after = '(none)' }) => html`<p>${field}: ${before} → ${after}</p>`)}</div>`;
