// A heat map's rows, from its cells and the viewer's filters. It knows nothing of the page.
import { byText, sum } from '../core/format.js';
import { ranked, searchable } from '../core/search.js';

/** @typedef {{account: Api.MapAccount, index: number} & import('../core/search.js').Searchable} Member */
/** @typedef {{path: string, members: Member[]}} Group */
/** @typedef {{q?: string, state?: string, region?: string, ou?: string, cause?: string}} Filters */
/**
 * An account, or an OU's heading. Each of its `marks` is an index into its table's states, or NONE. A
 * heading has the gravest state of each column, and in `counts` how many accounts are in it.
 * @typedef {{group: Group, marks: Uint8Array, account?: Api.MapAccount, counts?: Uint32Array, size?: number}} Row
 */
/** @typedef {{rows: Row[], states: string[], regions: string[], counts: Api.Counts, accountCount: number}} Table */

/** A table's states, gravest first. One that is left alone must not hide behind those that are current. @type {Api.CellState[]} */
const RANKED = [
  'failed',
  'drifted',
  'not_deployed',
  'behind',
  'check_failed',
  'checked_out',
  'running',
  'waiting',
  'exempt',
  'current',
  'inactive',
];
export const NONE = RANKED.length;
const ZERO = '0'.charCodeAt(0);
const NO_ATTENTION = '@'.charCodeAt(0);
/** A cell is counted and found under these states even while it shows another. @type {Api.CellState[]} */
const LASTING = ['failed', 'drifted', 'check_failed'];

/** A drift check skips these. */
const UNCHECKED = ['inactive', 'exempt', 'checked_out'];

/** @param {Filters} filters */
export const isFiltered = (filters) => Object.values(filters).some(Boolean);

/** The groups come in the order of their first members. @param {Member[]} members @returns {Group[]} */
const gather = (members) =>
  [...Map.groupBy(members, ({ account }) => account.ou_path ?? '')].map(([path, own]) => ({ path, members: own }));

/** @param {Api.MapAccount[]} accounts @returns {Group[]} */
export function groupByUnit(accounts) {
  const members = accounts.map((account, index) => ({
    account,
    index,
    ...searchable(account.account_name, account.stack_domain_id, account.ou_path ?? ''),
  }));
  members.sort((a, b) => byText(a.account.account_name, b.account.account_name));
  return gather(members).sort((a, b) => byText(a.path, b.path));
}

/** Each OU that has accounts, and those above it. @param {Group[]} groups */
export const unitPaths = (groups) =>
  [
    ...new Set(groups.flatMap(({ path }) => path.split('/').map((_, i, names) => names.slice(0, i + 1).join('/')))),
  ].filter((path) => path.length > 1);

/** The states come gravest first. @param {Group} group @param {Row[]} rows @returns {Row} */
function headingOf(group, rows) {
  const marks = new Uint8Array(rows[0].marks.length).fill(NONE);
  const counts = new Uint32Array(marks.length);
  for (const row of rows) {
    for (let column = 0; column < marks.length; column++) {
      if (row.marks[column] < marks[column]) [marks[column], counts[column]] = [row.marks[column], 0];
      if (row.marks[column] === marks[column]) counts[column]++;
    }
  }
  return { group, marks, counts, size: rows.length };
}

/**
 * An account shows if any of its cells has a chosen state. The counts ignore that one filter.
 * A search puts the best match first, with its OU.
 * @param {Api.HeatMap} map @param {Group[]} groups @param {Filters} filters @param {Set<string>} foldedUnits
 * @param {(account: Api.MapAccount, region: string) => void} [onMatch] hears of each cell that passes every filter itself
 * @returns {Table}
 */
export function tabulate(map, groups, { q, state, region, ou }, foldedUnits, onMatch) {
  const columns = map.regions.flatMap((each, column) => (!region || each === region ? [column] : []));
  const ranks = map.states.map((each) => RANKED.indexOf(each));
  const chosen = RANKED.map((each) => !state || state.split(',').includes(each));
  const within = groups.filter(({ path }) => !ou || `${path}/`.startsWith(`${ou}/`));
  const found = q
    ? gather(
        ranked(
          within.flatMap((group) => group.members),
          q,
        ),
      )
    : within;
  const lasting = sum(LASTING.map((each) => 1 << map.states.indexOf(each)));
  const tally = new Uint32Array(NONE + 1);
  const all = new Uint8Array(map.accounts.length * columns.length);
  /** @type {Row[]} */
  const rows = [];
  let accountCount = 0;
  for (const group of found) {
    const own = [];
    for (const { account, index } of group.members) {
      const marks = all.subarray(index * columns.length, (index + 1) * columns.length);
      let isChosen = false;
      for (let i = 0; i < columns.length; i++) {
        const at = index * map.regions.length + columns[i];
        const mark = map.cells.charCodeAt(at) - ZERO;
        marks[i] = mark >= 0 ? ranks[mark] : NONE;
        tally[marks[i]]++;
        let matches = chosen[marks[i]];
        const hidden = (map.attention.charCodeAt(at) - NO_ATTENTION) & lasting & ~(1 << mark);
        for (let other = 0; hidden >> other; other++) {
          if (!((hidden >> other) & 1)) continue;
          tally[ranks[other]]++;
          matches ||= chosen[ranks[other]];
        }
        isChosen ||= matches;
        if (matches) onMatch?.(account, map.regions[columns[i]]);
      }
      if (isChosen) own.push({ group, account, marks });
    }
    accountCount += own.length;
    if (own.length) rows.push(headingOf(group, own));
    if (!foldedUnits.has(group.path)) for (const row of own) rows.push(row);
  }
  return {
    rows,
    states: RANKED,
    accountCount,
    regions: columns.map((column) => map.regions[column]),
    counts: Object.fromEntries(RANKED.map((each, mark) => [each, tally[mark]])),
  };
}

/** Each cell that passes the filters, as "REGION/ACCOUNT". Its neighbours show too, but are not among these. @param {Api.HeatMap} map @param {Filters} filters */
export function matchingAddresses(map, filters) {
  const addresses = new Set();
  tabulate(map, groupByUnit(map.accounts), filters, new Set(), (account, region) =>
    addresses.add(`${region}/${account.stack_domain_id}`),
  );
  return addresses;
}

/**
 * What a drift check of the filtered map would plan: how many instances, and in which accounts and regions.
 * @param {Api.HeatMap} map @param {Filters} filters
 */
export function checkable(map, filters) {
  const { rows, regions } = tabulate(map, groupByUnit(map.accounts), filters, new Set());
  const undeployed = map.states.indexOf('not_deployed');
  const columns = regions.map((region) => map.regions.indexOf(region));
  const indexes = new Map(map.accounts.map((account, index) => [account, index]));
  const accounts = [];
  let count = 0;
  for (const { account, marks } of rows) {
    if (!account) continue;
    const start = (indexes.get(account) ?? 0) * map.regions.length;
    // A failure can hide that an instance has never been deployed, and so cannot be checked.
    const isDeployed = (/** @type {number} */ i) =>
      !(((map.attention.charCodeAt(start + columns[i]) - NO_ATTENTION) >> undeployed) & 1);
    const own = marks.filter((mark, i) => mark !== NONE && !UNCHECKED.includes(RANKED[mark]) && isDeployed(i)).length;
    if (!own) continue;
    accounts.push(account.stack_domain_id);
    count += own;
  }
  return { count, accounts, regions };
}

/**
 * All rows in at most `height` lines. Each line keeps the gravest state of its rows, so one failure
 * among thousands still shows.
 * @param {Row[]} rows @param {number} height
 */
export function shrink(rows, height) {
  const lines = Array.from({ length: Math.min(height, rows.length) }, () =>
    new Uint8Array(rows[0].marks.length).fill(NONE),
  );
  rows.forEach((row, index) => {
    const line = lines[Math.floor((index * lines.length) / rows.length)];
    const isUnfoldedHeading = !row.account && rows[index + 1]?.account;
    if (!isUnfoldedHeading)
      for (let column = 0; column < line.length; column++) line[column] = Math.min(line[column], row.marks[column]);
  });
  return lines;
}

/**
 * The next account's cell after [row, column] whose mark is at most `limit`, going round.
 * @param {Row[]} rows @param {number[]} from @param {number} limit
 */
export function nextProblem(rows, [row, column], limit) {
  const width = rows[0].marks.length;
  for (let step = 1; step <= rows.length * width; step++) {
    const cell = (row * width + column + step) % (rows.length * width);
    const { account, marks } = rows[Math.floor(cell / width)];
    if (account && marks[cell % width] <= limit) return [Math.floor(cell / width), cell % width];
  }
  return undefined;
}
