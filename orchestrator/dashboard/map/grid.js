// The heat map's cells. Only the rows in view exist, so the page is as light for any fleet.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { number, plural } from '../core/format.js';
import { html } from '../core/html.js';
import { addressOf, here } from '../core/router.js';
import { Icon } from '../parts/icon.js';
import { LongName } from '../parts/long_name.js';
import { lookOf } from '../parts/status.js';
import { Minimap } from './minimap.js';
import { nextProblem } from './model.js';

/** @typedef {import('./model.js').Row} Row */
/** @typedef {{table: import('./model.js').Table, states: string[], foldedUnits: Set<string>, onFold: (path: string) => void}} Props */

const ROW_HEIGHT = 28;
const SPARE_ROWS = 4;
/** With more regions than this, cells have only their icons. */
const ROOMY_REGIONS = 6;

/** @param {number} row @param {number | 'name'} column */
const cellId = (row, column) => `cell-${row}-${column}`;

/** @typedef {{row: Row, index: number, cursor: number, table: Props['table'], states: string[], isFolded: boolean}} RowProps */

/** Scrolling builds only the rows that come into view. @param {RowProps} props */
const GridRow = (props) => useMemo(() => drawRow(props), Object.values(props));

/** @param {RowProps} props */
function drawRow({ row, index, cursor, table, states, isFolded }) {
  const { account, group, counts } = row;
  const unit = group.path || 'No OU';
  const cells = table.regions.map((region, column) => {
    const state = states[row.marks[column]];
    const look = state ? lookOf(state) : undefined;
    const text = !look ? 'No instance' : counts ? `${number(counts[column])} ${look.label.toLowerCase()}` : look.label;
    const label = `${account ? account.account_name : unit} in ${region}: ${text}`;
    const isShown = look && (account || isFolded);
    return html`<div role="gridcell" id=${cellId(index, column)} class="cell ${isShown ? `${look.tone} is-${state}` : ''} ${column === cursor ? 'cursor' : ''}" title=${label}>
      ${isShown && html`<${Icon} name=${look.icon} />${table.regions.length <= ROOMY_REGIONS && text}`}
    </div>`;
  });
  return html`<div role="row" class="map-row ${account ? '' : 'unit'}" aria-rowindex=${index + 2} style=${{ top: `${index * ROW_HEIGHT}px` }}>
    ${
      account
        ? html`<div role="rowheader" class="lead" title="${account.account_name} (${account.stack_domain_id})"><${LongName} text=${account.account_name || account.stack_domain_id} />${account.account_name !== account.stack_domain_id && html`<code class="muted">${account.stack_domain_id}</code>`}</div>`
        : html`<div role="rowheader" id=${cellId(index, 'name')} class="lead fold" aria-expanded=${!isFolded} title=${unit}><${Icon} name="chevron" /><${LongName} text=${unit} /><span class="muted">${plural(row.size ?? 0, 'account')}</span></div>`
    }
    ${cells}
  </div>`;
}

/** Where a key takes the cursor. @param {KeyboardEvent} event @param {number[]} from @param {number} page @returns {number[] | undefined} */
function moved({ key, ctrlKey }, [row, column], page) {
  const moves = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - page, column],
    PageDown: [row + page, column],
    Home: [ctrlKey ? 0 : row, 0],
    End: [ctrlKey ? Infinity : row, Infinity],
  };
  return new Map(Object.entries(moves)).get(key);
}

/** The scrolling element, and which of its rows are in view. */
function useWindow() {
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const [first, setFirst] = useState(0);
  const [count, setCount] = useState(0);
  const measure = () => {
    setFirst(Math.floor((scroller.current?.scrollTop ?? 0) / ROW_HEIGHT));
    setCount(Math.ceil((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT));
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  return { scroller, first, count, measure };
}

/** @param {Props} props */
export function Grid({ table, states, foldedUnits, onFold }) {
  const { rows, regions } = table;
  const { scroller, first, count, measure } = useWindow();
  const [wanted, setWanted] = useState([1, 0]);
  const [row, column] = [rows.length, regions.length].map((size, axis) =>
    Math.max(0, Math.min(wanted[axis], size - 1)),
  );
  useLayoutEffect(() => {
    if (document.activeElement === scroller.current)
      document.getElementById(cellId(row, column))?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [wanted]);

  const open = (/** @type {number} */ at, /** @type {number} */ across) => {
    const { account, group, marks } = rows[at];
    if (!account) onFold(group.path);
    else if (states[marks[across]]) location.hash = here({ at: addressOf({ ...account, region: regions[across] }) });
  };
  const onClick = (/** @type {Event} */ event) => {
    const [, at, across] =
      /** @type {Element} */ (event.target)
        .closest('[id^=cell-]')
        ?.id.split('-')
        .map((part) => Number(part) || 0) ?? [];
    if (at === undefined) return;
    setWanted([at, across]);
    open(at, across);
  };
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.altKey || event.metaKey) return;
    const next =
      event.key === 'n'
        ? nextProblem(rows, [row, column], states.indexOf('check_failed'))
        : moved(event, [row, column], Math.max(count - 4, 1));
    if (next) setWanted(next);
    else if (event.key === 'Enter' || event.key === ' ') open(row, column);
    else return;
    event.preventDefault();
  };
  const onSeek = (/** @type {number} */ fraction) =>
    scroller.current?.scrollTo({ top: (fraction * rows.length - count / 2) * ROW_HEIGHT });

  // The cursor's row always exists, for screen readers and to be scrolled to.
  const start = Math.max(0, Math.min(first, rows.length - count) - SPARE_ROWS);
  const inView = Array.from({ length: Math.min(count + 2 * SPARE_ROWS, rows.length - start) }, (_, i) => start + i);
  const indices = [...new Set([row, ...inView])].sort((a, b) => a - b);
  return html`<div class="map ${regions.length > ROOMY_REGIONS ? 'dense' : ''}" style=${{ '--regions': String(regions.length), '--row': `${ROW_HEIGHT}px` }}>
    <div ref=${scroller} role="grid" tabindex="0" aria-label="Accounts by region" aria-rowcount=${rows.length + 1} aria-activedescendant=${cellId(row, column)}
      onScroll=${measure} onClick=${onClick} onKeyDown=${onKeyDown}>
      <div role="row" class="map-head" aria-rowindex="1">
        <div role="columnheader" class="lead">${plural(table.accountCount, 'account')}</div>
        ${regions.map((region) => html`<div role="columnheader" title=${region}><span>${region}</span></div>`)}
      </div>
      <div role="rowgroup" style=${{ height: `${rows.length * ROW_HEIGHT}px` }}>
        ${indices.map((index) => html`<${GridRow} key=${index} row=${rows[index]} index=${index} cursor=${index === row ? column : -1} table=${table} states=${states} isFolded=${foldedUnits.has(rows[index].group.path)} />`)}
      </div>
    </div>
    ${count > 0 && rows.length > 2 * count && html`<${Minimap} rows=${rows} states=${states} top=${first / rows.length} height=${count / rows.length} onSeek=${onSeek} />`}
  </div>`;
}
