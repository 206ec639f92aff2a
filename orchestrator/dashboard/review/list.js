// The reviews, newest first.
import { shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { reviewLink, useParams } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Empty, Heading, loaded, Needs, Pager, table, Time } from '../parts/layout.js';
import { Provenance } from '../parts/provenance.js';
import { ReviewBadges, ReviewCounts } from './standing.js';

/** @param {Api.Review} review */
const row = (review) => [
  html`<a href=${reviewLink(review.review_id)}><bdi>${review.manifest_name ?? 'Review'}</bdi> <code>${shortId(review.review_id)}</code></a>
    ${review.reason && html`<p class="muted clamp"><bdi>${review.reason}</bdi></p>`}`,
  html`<${ReviewBadges} review=${review} />`,
  html`<${ReviewCounts} counts=${review.counts} />`,
  html`<bdi>${personName(review.requester)}</bdi><p class="muted"><${Time} time=${review.create_time} /></p>`,
  review.provenance && html`<${Provenance} of=${review.provenance} />`,
];

export function ReviewsPage() {
  const allowed = useCan()('stackfan:review:show');
  /** @type {import('../core/resource.js').Resource<Api.Paged<{reviews: Api.Review[]}>>} */
  const resource = useApi(
    allowed && 'stackfan/v1/manifest-reviews',
    { limit: 25, marker: useParams().marker },
    ({ reviews }) => (reviews.some(({ status }) => status === 'planning') ? PACE.live : PACE.calm),
  );
  const list = (/** @type {Api.Paged<{reviews: Api.Review[]}>} */ page) =>
    page.reviews.length
      ? html`${table(['Review', 'Status', 'Instances', 'Made by', 'Source'], page.reviews.map(row))}<${Pager} page=${page} />`
      : html`<${Empty} title="There are no reviews yet" command="stackfan apply -f FILE --preview">A review plans all that a manifest would do, and changes nothing.<//>`;
  return html`<${Heading} title="Reviews" note="What each previewed manifest would do, newest first." />
    <div class="card reviews">${allowed ? loaded(resource, list) : html`<${Needs} action="stackfan:review:show" />`}</div>`;
}
