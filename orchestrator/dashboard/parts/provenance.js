// Where a request came from. Its caller states that, and nothing checks it.
import { html } from '../core/html.js';

const SHOWN_DIGITS = 12;

/** Undefined unless it is an http or https address. A user's name before the host could pass for a host, so it is dropped. @param {string} text */
function webAddress(text) {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  return Object.assign(new URL(text), { username: '', password: '' });
}

/** A link's text is its address as the browser reads it, so look-alike letters in a host show as Punycode. @param {{text: string}} props */
function Address({ text }) {
  const url = webAddress(text);
  return url
    ? html`<a href=${url.href} target="_blank" rel="noopener noreferrer"><strong>${url.host}</strong>${url.pathname}${url.search}</a>`
    : html`<bdi>${text}</bdi>`;
}

/** @param {{of?: Api.Provenance}} props */
export function Provenance({ of }) {
  if (!of) return null;
  const { repository, commit, dirty, pull_request: request } = of;
  return html`<div class="provenance">
    <p class="muted">As stated by the caller:</p>
    ${repository && html`<p>Repository <${Address} text=${repository} /></p>`}
    ${commit && html`<p>Commit <code title=${commit}><bdi>${commit.slice(0, SHOWN_DIGITS)}</bdi></code></p>`}
    ${dirty !== undefined && html`<p class=${dirty ? 'warn toned' : ''}>With ${dirty ? '' : 'no '}uncommitted changes</p>`}
    ${request && html`<p>Pull request <${Address} text=${request} /></p>`}
  </div>`;
}
