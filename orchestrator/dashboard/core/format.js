// Numbers, times and values as people read them.

const NUMBER = new Intl.NumberFormat('en');
const RELATIVE = new Intl.RelativeTimeFormat('en');
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

export const number = NUMBER.format;
export const byText = COLLATOR.compare;

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {Iterable<number>} values */
export const sum = (values) => [...values].reduce((total, value) => total + value, 0);

/** Never 100 while anything is left. @param {number} part @param {number} whole */
export const percent = (part, whole) => `${whole ? Math.floor((100 * part) / whole) : 0}%`;

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} id */
export const shortId = (id) => id.slice(0, 8);

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${(Math.max(milliseconds, 0) / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  const [large, small, units] =
    seconds < 3600 ? [seconds / 60, seconds % 60, 'ms'] : [seconds / 3600, (seconds / 60) % 60, 'hm'];
  return `${Math.floor(large)}${units[0]}${Math.floor(small) ? ` ${Math.floor(small)}${units[1]}` : ''}`;
}

/** A length that someone has set, such as "2d 12h", with nothing rounded away. @param {number} seconds */
export const exactDuration = (seconds) =>
  [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60]
    .flatMap((count, i) => (count >= 1 ? [`${Math.floor(count)}${'dhms'[i]}`] : []))
    .join(' ') || '0s';

export const viewerZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string} time */
export function relativeTime(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? 'in under a minute' : 'just now';
  if (Math.abs(minutes) < 90) return RELATIVE.format(Math.round(minutes), 'minute');
  return Math.abs(minutes) < 36 * 60
    ? RELATIVE.format(Math.round(minutes / 60), 'hour')
    : RELATIVE.format(Math.round(minutes / 1440), 'day');
}

/** Such as "2026-01-02 03:04:05", in the viewer's time zone. @param {string | number} time */
export function localTime(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/** A string as it is, and anything else as JSON. @param {unknown} value */
export function valueText(value) {
  if (typeof value === 'string') return value || '""';
  const line = JSON.stringify(value ?? null);
  return line.length > 60 ? JSON.stringify(value, null, 2) : line;
}

/** What a search compares: no letter case, and full-width forms as plain ones. @param {string} text */
export const folded = (text) => text.normalize('NFKC').toLowerCase();

/** A test for folded text, which must hold every word of the search. @param {string} [search] */
export function matcher(search = '') {
  const words = folded(search).split(/\s+/).filter(Boolean);
  return (/** @type {string} */ text) => words.every((word) => text.includes(word));
}
