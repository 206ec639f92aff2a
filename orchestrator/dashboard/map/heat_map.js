// A set's accounts by its regions, live, with its search and filters.
import { useMemo, useState } from 'preact/hooks';
import { get, setPath } from '../core/client.js';
import { number } from '../core/format.js';
import { html } from '../core/html.js';
import { PACE, useLoaded } from '../core/resource.js';
import { setLink, setParams, useParams } from '../core/router.js';
import { Icon } from '../parts/icon.js';
import { Empty, Filter, loaded, Search } from '../parts/layout.js';
import { CELL_STATES, lookOf } from '../parts/status.js';
import { Grid } from './grid.js';
import { groupByUnit, isFiltered, tabulate, unitPaths } from './model.js';
import { RetryShown } from './retry.js';

const ALWAYS_LISTED = ['current', 'behind', 'drifted', 'failed'];
/** The states in which an operation can leave an instance undone. */
const UNDONE = ['failed', 'behind', 'not_deployed'];
/** @type {Set<string>} */
const NO_UNITS = new Set();

/** The same object if nothing has changed, so that nothing is drawn again. @param {string} name @param {string | undefined} cause @param {AbortSignal} signal @param {Api.HeatMap} [previous] @returns {Promise<Api.HeatMap>} */
async function load(name, cause, signal, previous) {
  const map = await get(`${setPath(name)}/heat-map`, { layout: previous?.layout, cause }, signal);
  return previous &&
    !map.accounts &&
    map.cells === previous.cells &&
    map.attention === previous.attention &&
    `${map.regions}` === `${previous.regions}`
    ? previous
    : { ...previous, ...map };
}

/** @param {Api.HeatMap} map */
const paceOf = ({ cells, states }) =>
  states.some((state, mark) => (state === 'running' || state === 'waiting') && cells.includes(String(mark)))
    ? PACE.live
    : PACE.calm;

/** @template T @param {Iterable<T>} items @param {T} item */
function toggled(items, item) {
  const set = new Set(items);
  if (!set.delete(item)) set.add(item);
  return set;
}

/** The legend, whose entries filter. @param {{counts: Api.Counts}} props */
function Legend({ counts }) {
  const chosen = useParams().state?.split(',') ?? [];
  const listed = CELL_STATES.filter(
    (state) => counts[state] || ALWAYS_LISTED.includes(state) || chosen.includes(state),
  );
  return html`<div class="row legend" role="group" aria-label="Show accounts that have">${listed.map((state) => {
    const { tone, icon, label } = lookOf(state);
    return html`<button key=${state} class=${tone} aria-pressed=${chosen.includes(state)} onClick=${() => setParams({ state: [...toggled(chosen, state)].join() })}>
      <${Icon} name=${icon} />${label} <strong>${number(counts[state])}</strong>
    </button>`;
  })}</div>`;
}

/** @param {{name: string, map: Api.HeatMap}} props */
function Filtered({ name, map }) {
  const { q, state, region, ou, cause } = useParams();
  const filters = { q, state, region, ou, cause };
  // Each search starts unfolded, so that it shows its matches. Clearing it brings the earlier folds back.
  const [folds, setFolds] = useState(/** @type {Map<string, Set<string>>} */ (new Map()));
  const foldedUnits = folds.get(q ?? '') ?? NO_UNITS;
  const setFoldedUnits = (/** @type {Set<string>} */ units) => setFolds(new Map(folds).set(q ?? '', units));
  const groups = useMemo(() => groupByUnit(map.accounts), [map.accounts]);
  const paths = useMemo(() => unitPaths(groups), [groups]);
  const table = useMemo(
    () => tabulate(map, groups, { q, state, region, ou }, foldedUnits),
    [map, q, state, region, ou, foldedUnits],
  );
  const mayRetry =
    isFiltered(filters) && UNDONE.some((each) => table.counts[each] && (!state || state.split(',').includes(each)));
  // A new grid starts at its top.
  const [resets, setResets] = useState(0);
  const foldAll = () => {
    setFoldedUnits(new Set(foldedUnits.size ? [] : groups.map((group) => group.path)));
    setResets(resets + 1);
  };
  return html`<div class="spread">
      <div class="row">
        <${Search} label="Account name, id or OU" />
        ${paths.length > 0 && html`<${Filter} name="ou" label="OU" all="All OUs" options=${paths} />`}
        <${Filter} name="region" label="Region" all="All regions" options=${map.regions} />
        <button onClick=${foldAll}>${foldedUnits.size ? 'Unfold OUs' : 'Fold OUs'}</button>
        ${mayRetry && html`<${RetryShown} name=${name} map=${map} filters=${filters} />`}
      </div>
      <${Legend} counts=${table.counts} />
    </div>
    <div class="card">${
      table.rows.length
        ? html`<${Grid} key=${[q, state, region, ou, resets].join()} table=${table} states=${table.states} foldedUnits=${foldedUnits} onFold=${(/** @type {string} */ path) => setFoldedUnits(toggled(foldedUnits, path))} />`
        : html`<${Empty} title="No account matches"><a href=${setLink(name)}>Clear the search and filters</a><//>`
    }</div>`;
}

/** @param {{name: string}} props */
export function HeatMap({ name }) {
  const { cause } = useParams();
  return loaded(
    useLoaded(`${name} ${cause}`, (signal, previous) => load(name, cause, signal, previous), paceOf),
    (map) =>
      map.accounts.length || cause
        ? html`${cause && html`<p>Only the instances with one cause are shown. <a href=${setLink(name)}>Show all</a></p>`}<${Filtered} name=${name} map=${map} />`
        : html`<div class="card"><${Empty} title="This set has no instances yet" command="stackfan instances create ${name} --ou / --region REGION">Choose its accounts and regions on the command line:<//></div>`,
  );
}
