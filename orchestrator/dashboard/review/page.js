// One review: all that a manifest would do.
import { path, post } from '../core/client.js';
import { number, plural, shortId } from '../core/format.js';
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { PACE, useApi, useRefreshOn } from '../core/resource.js';
import { link } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Action, StandingContext } from '../parts/dialog.js';
import { Card, Facts, Failure, Heading, loaded, Needs, Notice, Time } from '../parts/layout.js';
import { Provenance } from '../parts/provenance.js';
import { lookOf } from '../parts/status.js';
import { Appliers, Command } from './applying.js';
import { Destruction, WeakenedGuards } from './risks.js';
import { Sets } from './sets.js';
import { hasExpired, isPlanned, ReviewBadges, ReviewCounts, statusOf } from './standing.js';

/** @param {string} id */
const reviewPath = (id) => path`stackfan/v1/manifest-reviews/${id}`;

const trail = () => [
  ['Overview', link('/')],
  ['Reviews', link('/reviews')],
];

/** What keeps it from showing everything, or that there is nothing to show. @param {Api.Review} review */
function situationOf({ status, counts, steps }) {
  const progress = `${number(counts.total - counts.unfinished)} of ${plural(counts.total, 'instance')} done`;
  if (status === 'planning') return `It is being planned: ${progress}.`;
  if (status === 'interrupted') return `Nothing is driving its planning, with ${progress}. Resume it, or stop it.`;
  if (status === 'stopped') return 'Its planning was stopped, so it does not show every change.';
  if (status === 'incomplete') return 'Some instances could not be planned, so it does not show every change.';
  return steps?.length === 0 && 'The sets matched the manifest, so there is nothing to apply.';
}

/** @param {{review: Api.Review}} props */
function Controls({ review }) {
  const steer = (/** @type {string} */ verb) => () => post(`${reviewPath(review.review_id)}/${verb}`);
  return html`<${Action} label="Stop" kind="danger" question="Stop planning this review?" permission="stackfan:review:create" run=${steer('stop')}>
      <p>Running plans are interrupted, and no more start. The review keeps the plans that it has.</p>
    <//>
    ${
      review.status === 'interrupted' &&
      html`<${Action} label="Resume" kind="primary" question="Resume planning this review?" permission="stackfan:review:create" run=${steer('resume')}>
      <p>It makes the plans that are missing, and applies nothing.</p>
    <//>`
    }`;
}

/** @param {{review: Api.Review}} props */
const Details = ({ review }) =>
  html`<${Card} title="Details"><${Facts} items=${[
    ['Manifest', review.manifest_name && html`<bdi>${review.manifest_name}</bdi>`],
    ['Made', html`<${Time} time=${review.create_time} exact />`],
    ['Asked for by', html`<bdi>${personName(review.requester)}</bdi>`],
    ['Reason', review.reason && html`<bdi>${review.reason}</bdi>`],
    [hasExpired(review) ? 'Plans expired' : 'Plans expire', html`<${Time} time=${review.plans_expire_time} exact />`],
    ['Source', review.provenance && html`<${Provenance} of=${review.provenance} />`],
  ]} /><//>`;

/** @param {{review: Api.Review}} props */
function Body({ review }) {
  const { tone, icon, label } = lookOf(statusOf(review));
  const situation = situationOf(review);
  return html`<${Heading} title="Review ${shortId(review.review_id)}" trail=${trail()} badge=${html`<span role="status"><${ReviewBadges} review=${review} /></span>`}>
      <${StandingContext.Provider} value=${label}>${!isPlanned(review) && html`<${Controls} review=${review} />`}<//>
    <//>
    ${situation && html`<${Notice} tone=${tone} icon=${icon}><strong>${situation}</strong><//>`}
    ${hasExpired(review) && html`<${Notice} tone="idle" icon="clock">Its saved plans have expired, and the accounts may have changed since. Applying it plans every instance again.<//>`}
    <div class="columns review">
      <div class="stack">
        <${WeakenedGuards} review=${review} />
        <${Destruction} review=${review} />
        <${Sets} review=${review} />
      </div>
      <div class="stack">
        <${Card} title="Instances"><div class="item"><${ReviewCounts} counts=${review.counts} /></div><//>
        <${Command} review=${review} />
        <${Appliers} review=${review} />
        <${Details} review=${review} />
      </div>
    </div>`;
}

/** A planned review is costly to show, and only its operations change. @param {Api.Review} review */
function paceOf(review) {
  if (review.status === 'planning') return PACE.live;
  const isBusy = review.operations?.some(({ status }) => status.endsWith('_IN_PROGRESS'));
  return isBusy || !isPlanned(review) ? PACE.calm : PACE.slow;
}

/** @param {{id: string}} props `id` may be the start of one */
export function ReviewPage({ id }) {
  const allowed = useCan()('stackfan:review:show');
  /** @type {import('../core/resource.js').Resource<Api.Review>} */
  const resource = useApi(allowed && reviewPath(id), {}, paceOf);
  const { data, error } = resource;
  useRefreshOn(data?.operations?.map(({ status }) => status).join());
  if (!allowed || (error && !data))
    return html`<${Heading} title="Review ${shortId(id)}" trail=${trail()} />
      ${error ? html`<${Failure} error=${error} />` : html`<${Needs} action="stackfan:review:show" />`}`;
  return loaded(resource, (review) => html`<${Body} key=${review.review_id} review=${review} />`);
}
