import { html } from '../core/html.js';

/** Strokes in a box of 16. */
const PATHS = {
  check: 'M3 8.5 6.5 12 13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
  wave: 'M2 6c2-3 4 3 6 0s4 3 6 0M2 11c2-3 4 3 6 0s4 3 6 0',
  back: 'M13 8H3m4-4L3 8l4 4',
  ring: 'M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3',
  spin: 'M13 8a5 5 0 1 1-5-5',
  dots: 'M3.5 8h.1M8 8h.1M12.5 8h.1',
  dash: 'M4 8h8',
  equal: 'M4 6h8M4 10h8',
  skip: 'M3.5 4l4 4-4 4M8.5 4l4 4-4 4',
  stop: 'M4 4h8v8H4z',
  pause: 'M5.5 4v8M10.5 4v8',
  clock: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 5v3l2 1.5',
  alert: 'M8 2.5 14 13H2zM8 7v2M8 11v.1',
  plus: 'M8 3.5v9M3.5 8h9',
  swap: 'M3 5.5h10L10.5 3M13 10.5H3L5.5 13',
  arrow: 'M3 8h10M9 4l4 4-4 4',
  chevron: 'M6 4l4 4-4 4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14',
  lock: 'M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5',
  snow: 'M8 2v12M2.8 5l10.4 6M2.8 11l10.4-6',
  ban: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M4.1 4.1l7.8 7.8',
  theme: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M10 3.5v9M11.5 5v6',
  keys: 'M1.5 4h13v8h-13zM4.5 6.5h.1M8 6.5h.1M11.5 6.5h.1M5.5 9.5h5',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{name: IconName}} props */
export const Icon = ({ name }) =>
  html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
