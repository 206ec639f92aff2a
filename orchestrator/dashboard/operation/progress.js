// How an operation went: by region, by wave and in time.
import { duration, localTime, number, plural, sum } from '../core/format.js';
import { html } from '../core/html.js';
import { endedOf, isFinished, onlyReads, statusOf, totalOf } from '../core/operations.js';
import { Icon } from '../parts/icon.js';
import { Card, useFirst } from '../parts/layout.js';
import { Badge, Bar, Tally, TASK_RESULTS } from '../parts/status.js';
import { useWaveTexts } from '../parts/waves.js';

/** @typedef {{operation: Api.Operation, spans: Api.Span[]}} Props */

/** @param {Api.Span[]} spans */
const countsIn = (spans) => totalOf(spans.map((span) => ({ [span.result]: span.count })));

/** @param {Api.Region} region */
function toleranceOf({ counts, failure_tolerance: tolerance }) {
  if (counts.failed > tolerance)
    return html`<${Badge} status="failed" label="${number(counts.failed)} failed, past the tolerance of ${number(tolerance)}" />`;
  const text = `${number(counts.failed)} of ${plural(tolerance, 'tolerated failure')}`;
  return counts.failed
    ? html`<${Badge} status="with_failures" label=${text} />`
    : html`<span class="muted">${tolerance ? text : 'No failure is tolerated'}</span>`;
}

/** Those with failures first, so that a long list is not cut before them. @param {{operation: Api.Operation}} props */
export function Regions({ operation }) {
  const regions = operation.regions
    .filter(({ counts }) => counts.total)
    .sort((a, b) => Math.sign(b.counts.failed) - Math.sign(a.counts.failed));
  const [first, more] = useFirst(regions, 6);
  return html`${first.map(
    (each) => html`<div key=${each.region} class="item stack tight">
    <div class="spread"><strong>${each.region}</strong><span class="muted">${number(endedOf(each.counts))} of ${number(each.counts.total)}</span></div>
    <${Bar} counts=${each.counts} order=${TASK_RESULTS} />
    ${!onlyReads(operation) && html`<div>${toleranceOf(each)}</div>`}
  </div>`,
  )}${more}`;
}

/** @param {Props} props */
export function Waves({ operation, spans }) {
  const given = operation.waves ?? [];
  const endsWithRest = Object.keys(given.at(-1) ?? {}).length === 0;
  const items = useWaveTexts(endsWithRest ? given : [...given, {}]).map((text, index) => {
    const own = spans.filter((span) => span.wave === index + 1);
    // A wave whose instances are all complete may still be where the operation failed or stopped.
    const isPresent = operation.wave === index + 1 && operation.status !== 'OPERATION_COMPLETE';
    return html`<div class="item stack tight">
      <div class="spread">
        <p><strong>Wave ${index + 1}:</strong> <span class="muted">${text}</span></p>
        ${isPresent && html`<${Badge} status=${statusOf(operation)} />`}
      </div>
      ${own.length ? html`<${Tally} counts=${countsIn(own)} order=${TASK_RESULTS} />` : operation.wave && html`<p class="muted">${operation.partial ? 'It has none of your instances.' : 'It has no instances.'}</p>`}
    </div>`;
  });
  return html`<${Card} title="Waves">${items}<//>`;
}

/** From the first job's start to the last one's end, for each wave of each region. @param {Api.Span[]} spans @param {number} now */
function lanesOf(spans, now) {
  const worked = spans.filter((span) => span.start_time && span.result !== 'cancelled');
  const lanes = [...Map.groupBy(worked, (span) => `${span.wave} ${span.region}`).values()].map((own) => {
    const failure = own.find((span) => span.result === 'failed')?.first_end_time;
    return {
      region: own[0].region,
      wave: own[0].wave,
      counts: countsIn(own),
      start: Math.min(...own.map((span) => Date.parse(String(span.start_time)))),
      end: Math.max(...own.map((span) => (span.end_time ? Date.parse(span.end_time) : now))),
      failure: failure ? Date.parse(failure) : undefined,
    };
  });
  return lanes.sort((a, b) => a.start - b.start);
}

/** @param {Props} props */
export function Timeline({ operation, spans }) {
  const now = isFinished(operation) ? Date.parse(operation.update_time) : Date.now();
  const lanes = lanesOf(spans, now);
  const [first, more] = useFirst(lanes, 12);
  if (lanes.length === 0) return null;
  // From the first job, since an approval can take days.
  const { start } = lanes[0];
  const length = Math.max(now, ...lanes.map((lane) => lane.end), start + 1) - start;
  const share = (/** @type {number} */ milliseconds) => `${(100 * milliseconds) / length}%`;
  return html`<${Card} title="Timeline">
    <div class="timeline">
      ${first.map(
        (lane) => html`<span>${lane.wave && html`<span class="muted">Wave ${lane.wave} · </span>`}${lane.region}</span>
        <div class="lane">
          <div style=${{ left: share(lane.start - start), width: share(lane.end - lane.start) }} class=${lane.counts.running ? 'busy' : lane.failure ? 'bad' : 'good'}
            title="${localTime(lane.start)} to ${localTime(lane.end)}"></div>
          ${lane.failure && html`<span class="bad" style=${{ left: share(lane.failure - start) }} title="First failure, at ${localTime(lane.failure)}"><${Icon} name="cross" /></span>`}
        </div>
        <span class="muted">${plural(sum(Object.values(lane.counts)), 'job')}${lane.failure && `, ${number(lane.counts.failed)} failed`}${lane.counts.running && `, ${number(lane.counts.running)} running`} · ${duration(lane.end - lane.start)}</span>`,
      )}
      <span></span>
      <div class="spread muted"><span>${localTime(start).slice(11)}</span><span>${isFinished(operation) ? localTime(start + length).slice(11) : 'now'}</span></div>
    </div>
    ${more}
  <//>`;
}
