// What a review's status and counts come to, in words.
import { plural } from '../core/format.js';
import { html } from '../core/html.js';
import { Badge, Tally } from '../parts/status.js';

/** A complete review has only been planned, so its badge must not read as a finished rollout's. @type {Record<string, string>} */
const LOOKS = { planning: 'plans', complete: 'planned' };

const SHOWN_COUNTS = [
  'changing',
  'without_changes',
  'unchanged',
  'deferred',
  'failed',
  'skipped',
  'cancelled',
  'unfinished',
];

/** A key of the looks in parts/status.js. @param {Api.Review} review */
export const statusOf = ({ status }) => LOOKS[status] ?? status;

/** @param {Api.Review} review */
export const isPlanned = ({ status }) => status !== 'planning' && status !== 'interrupted';

/** @param {Api.Review} review */
export const hasExpired = ({ plans_expire_time: time }) => Date.parse(time) < Date.now();

/** The instances whose changes the review cannot show. @param {Api.Counts} counts */
export const unknownOf = (counts) => counts.deferred + counts.failed + counts.skipped + counts.cancelled;

/** @param {{review: Api.Review}} props */
export const ReviewBadges = ({ review }) =>
  html`<span class="row"><${Badge} status=${statusOf(review)} />${hasExpired(review) && html`<${Badge} status="expired" />`}</span>`;

/** @param {{counts: Api.Counts}} props */
export const ReviewCounts = ({ counts }) =>
  counts.total
    ? html`<div class="row">
      ${counts.destructive > 0 && html`<${Badge} status="destructive" label="Destroys in ${plural(counts.destructive, 'instance')}" />`}
      <${Tally} counts=${counts} order=${SHOWN_COUNTS} />
    </div>`
    : html`<span class="muted">No instance to plan</span>`;
