// Says, above a page, what is frozen now.
import { html } from '../core/html.js';
import { useApi } from '../core/resource.js';
import { link } from '../core/router.js';
import { useCan } from '../core/session.js';
import { ErrorBoundary, Notice, useFirst } from '../parts/layout.js';
import { Creator, Reason, Scope, Targets, Until } from './words.js';

const FIRST_FREEZES = 3;

/** None for a caller who may not list them. @returns {import('../core/resource.js').Resource<Api.Restriction[]>} */
export function useFreezesInForce() {
  /** @type {import('../core/resource.js').Resource<{freezes: Api.Restriction[]}>} */
  const { data, error } = useApi(useCan()('stackfan:freeze:list') && 'stackfan/v1/freezes');
  return { data: data?.freezes.filter((freeze) => freeze.in_force), error };
}

/** The set that a page is about, if any, as it is written in the address. @param {import('../core/address.js').Route} route */
const setOf = ({ path, params }) =>
  /^\/sets\/([^/]+)/.exec(path)?.[1] ?? (path === '/drift' && encodeURIComponent(params.set ?? ''));

/** @param {Api.Restriction} freeze */
const line = (freeze) =>
  html`<div key=${freeze.freeze_id}>
    <p><strong><${Scope} of=${freeze} /> is frozen${freeze.has_targets && freeze.covers === 'set' && ' in part'}</strong> by <${Creator} of=${freeze} /> <${Until} time=${freeze.period_end_time} />.${freeze.has_targets && html` It covers <${Targets} of=${freeze} />.`}</p>
    <${Reason} of=${freeze} />
  </div>`;

/** @param {{route: import('../core/address.js').Route}} props */
function Freezes({ route }) {
  const { data, error } = useFreezesInForce();
  const set = setOf(route);
  const freezes = (data ?? [])
    .filter(({ stack_set_name: name }) => !name || encodeURIComponent(name) === set)
    .sort((a, b) => Number(a.has_targets) - Number(b.has_targets));
  const [first, more] = useFirst(freezes, FIRST_FREEZES);
  // The page itself reports a server that is down, and a refusal of the caller.
  if (!data && error && error.status >= 500)
    return html`<p class="muted" role="note">Whether anything is frozen is not known: ${error.message}.</p>`;
  return (
    freezes.length > 0 &&
    html`<section class="freeze-banner" aria-label="Freezes in force"><${Notice} tone="busy" icon="snow" role="status"><div class="stack tight">
      ${first.map(line)}${more}
      <p>No job that changes anything starts there. Previews and drift checks go on. <a href=${link('/freezes')}>All freezes</a></p>
    </div><//></section>`
  );
}

/** @param {{route: import('../core/address.js').Route}} props */
export const FreezeBanner = ({ route }) => html`<${ErrorBoundary}><${Freezes} route=${route} /><//>`;
