// Whether the fleet is healthy, and if not, where and why.
import { number, percent, plural, sum } from '../core/format.js';
import { html } from '../core/html.js';
import { awaitsPerson, awaitsResume, isMoving, statusOf, totalOf } from '../core/operations.js';
import { PACE, useApi } from '../core/resource.js';
import { addressOf, link, operationLink, setLink, useTitle } from '../core/router.js';
import { useCan } from '../core/session.js';
import { Icon } from '../parts/icon.js';
import { Card, Empty, loaded, Needs, Time, useFirst } from '../parts/layout.js';
import { OpenOperation, OperationLink } from '../parts/operation_line.js';
import { PromotionHolds } from '../parts/promotion.js';
import { Badge, Bar, CELL_STATES, lookOf, Tally } from '../parts/status.js';
import { useFreezesInForce } from '../restrictions/banner.js';

/** The states that need attention, the gravest first, each with what it means. */
const MEANINGS = new Map([
  ['failed', 'Its last job failed.'],
  ['drifted', 'Changed outside Stackfan since it was deployed.'],
  ['not_deployed', "In the set's scope, but never deployed."],
  ['behind', 'It lacks the inputs that it would get today.'],
  ['check_failed', 'Its last drift check failed, so it may have drifted.'],
]);
/** Causes that say more than their state does. */
const CAUSES = new Map([
  ['adopted', 'A state was pushed, and no preview has yet found it without changes.'],
  ['region_disabled', 'Skipped, since the account had not enabled a region that it needs.'],
]);
const GRAVEST_FIRST = [...MEANINGS.keys()];
/** These need no attention, yet are not current. */
const APART = ['checked_out', 'exempt'];

/**
 * Every set's health, or one's.
 * @param {string} [name]
 * @param {boolean} [wanted]
 * @returns {import('../core/resource.js').Resource<{sets: Api.SetHealth[]}>}
 */
export const useOverview = (name, wanted = true) =>
  useApi(wanted && 'stackfan/v1/overview', { stack_set_name: name }, ({ sets }) =>
    sets.some((set) => set.open_operations?.some(isMoving)) ? PACE.live : PACE.calm,
  );

/** The map's counts, in which a failure, drift or a failed check counts even where another state shows. @param {Api.SetHealth} set @returns {Api.Counts} */
const shownCounts = ({ counts, fact_counts: facts }) =>
  facts ? { ...counts, failed: facts.failed, drifted: facts.drifted, check_failed: facts.check_failed } : {};

/** The instances that could be current. @param {Api.Counts} counts */
const activeOf = (counts) => sum(Object.values(counts)) - (counts.inactive ?? 0);

/** The gravest state among their problems, if they have any. @param {Api.SetHealth[]} sets */
const worstOf = (...sets) =>
  GRAVEST_FIRST.find((state) => sets.some((set) => set.problems?.some((problem) => problem.state === state)));

/** @param {Api.SetHealth} set */
const rankOf = (set) => [...GRAVEST_FIRST, undefined].indexOf(worstOf(set));

/** @param {Api.SetHealth[]} sets @param {Api.Counts} counts @returns {[string, string]} a status and a headline */
function verdictOf(sets, counts) {
  const worst = worstOf(...sets);
  const troubled = sum(sets.map((set) => set.attention_count ?? 0));
  const where = plural(sets.filter((set) => worstOf(set)).length, 'set');
  if (worst) return [worst, `${plural(troubled, 'instance')} in ${where} need${troubled === 1 ? 's' : ''} attention`];
  if (counts.running || counts.waiting) return ['running', 'Rolling out, with no failures'];
  const apart = APART.filter((state) => counts[state]);
  if (apart.length) {
    const words = apart.map((state) => `${number(counts[state])} ${lookOf(state).label.toLowerCase()}`);
    return [apart[0], `${words.join(' and ')}, and nothing else needs attention`];
  }
  return counts.current ? ['current', 'Every instance is current'] : ['inactive', 'Nothing is deployed yet'];
}

/** @param {{sets: Api.SetHealth[]}} props */
function Verdict({ sets }) {
  const counts = totalOf(sets.map((set) => set.counts ?? {}));
  const facts = totalOf(sets.map(shownCounts));
  const current = sum(sets.map((set) => set.fact_counts?.current ?? 0));
  const [status, headline] = verdictOf(sets, counts);
  const unchecked = sum(sets.map((set) => set.never_checked ?? 0));
  const { tone, icon } = lookOf(status);
  return html`<section class="verdict ${tone}" aria-label="Health">
    <span class="emblem"><${Icon} name=${worstOf(...sets) ? 'alert' : icon} /></span>
    <div>
      <h1>${headline}</h1>
      <p class="muted">
        ${number(current)} of ${plural(activeOf(counts), 'instance')} current, across ${plural(sets.length, 'set')}.
        ${unchecked > 0 && html` <a href=${link('/drift')}>${number(unchecked)} never checked for drift.</a>`}
      </p>
    </div>
    <dl class="figures">
      ${[
        'failed',
        'drifted',
        'behind',
        ...['not_deployed', 'check_failed', 'waiting', ...APART].filter((state) => facts[state]),
        'current',
      ].map((state) => {
        const look = lookOf(state);
        return html`<div class=${facts[state] ? look.tone : 'idle'}><dt><${Icon} name=${look.icon} />${look.label}</dt><dd>${number(facts[state])}</dd></div>`;
      })}
    </dl>
  </section>`;
}

/** @param {Api.Names} names @param {string} noun */
const namesText = ({ count, first }, noun) =>
  count <= 3 ? first.map((name, i) => html`${i > 0 && ', '}<bdi>${name}</bdi>`) : plural(count, noun);

/** Tofu's errors have a summary, then a place in the template, and last what the provider said. Notes on its attempts and its rollback may follow. @param {string} reason */
function gist(reason) {
  const lines = reason
    .split(/^(?:It was tried \d|Rolled back|Not rolled back|The rollback did not finish)/m)[0]
    .split('\n')
    .filter((line) => /^\S/.test(line));
  return lines.length > 1 ? `${lines[0]} — ${lines.at(-1)?.replace(/^\+/, '')}` : (lines[0] ?? reason);
}

/** @param {{name: string, problem: Api.Problem, hasCheckouts: boolean}} props */
function Problem({ name, problem, hasCheckouts }) {
  const { state, cause, count, reason, stack_set_operation_id: id } = problem;
  // A checked-out cell is not found under these two states.
  const mayBeHidden = hasCheckouts && (state === 'behind' || state === 'not_deployed');
  const onMap = setLink(name, {
    state: mayBeHidden ? `${state},checked_out` : state,
    cause: cause === state ? undefined : cause,
    at: count === 1 && state !== 'not_deployed' ? addressOf(problem) : undefined,
  });
  const inOperation = state === 'failed' && id;
  const words =
    state === 'check_failed'
      ? 'could not be checked'
      : cause === 'repair_failed'
        ? 'still drifted'
        : lookOf(state).label.toLowerCase();
  const text = reason
    ? gist(reason)
    : cause
      ? (CAUSES.get(cause) ?? MEANINGS.get(state))
      : 'These have many different causes.';
  return html`<a class="item problem" href=${inOperation ? operationLink(name, id) : onMap}>
    <${Badge} status=${state} label="${number(count)} ${words}" />
    <div>
      <p>
        <strong>${name}</strong> in ${namesText(problem.accounts, 'account')}
        <span class="muted">${problem.ou_paths.count > 0 && html` · ${namesText(problem.ou_paths, 'OU')}`} · ${namesText(problem.regions, 'region')}</span>
      </p>
      <p class="muted clamp">${cause === 'repair_failed' && `${count === 1 ? 'Its repair' : 'Their repairs'} failed: `}${text}</p>
    </div>
    <${Icon} name="chevron" />
  </a>`;
}

/** @param {{sets: Api.SetHealth[]}} props */
function Problems({ sets }) {
  const all = sets.flatMap((set) =>
    (set.problems ?? []).map((problem) => ({
      name: set.stack_set.stack_set_name,
      problem,
      hasCheckouts: Boolean(set.counts?.checked_out),
    })),
  );
  all.sort(
    (a, b) =>
      GRAVEST_FIRST.indexOf(a.problem.state) - GRAVEST_FIRST.indexOf(b.problem.state) ||
      b.problem.count - a.problem.count,
  );
  const [first, more] = useFirst(all, 5);
  return (
    all.length > 0 &&
    html`<${Card} title="Needs attention">${first.map((props) => html`<${Problem} ...${props} />`)}${more}<//>`
  );
}

/** Its instances are current, yet nothing is in their accounts. @param {{set: Api.StackSet}} props */
export const Rehearsal = ({ set }) => set.executor === 'noop' && html`<span class="tag">noop: deploys nothing</span>`;

/** The banner has the wider freezes. @param {{freezes: Api.Restriction[]}} props */
const FrozenMark = ({ freezes }) =>
  freezes.length > 0 &&
  html` <${Badge} status="frozen" label=${freezes.every((each) => each.has_targets) ? 'Frozen in part' : 'Frozen'} />`;

/** @param {{set: Api.SetHealth, freezes?: Api.Restriction[]}} props */
function SetRow({ set: health, freezes = [] }) {
  const { stack_set: set, counts, fact_counts: facts = {}, latest_operation: latest } = health;
  const name = set.stack_set_name;
  return html`<div class="item set-row">
    <div><a href=${setLink(name)}><strong>${name}</strong></a> <${Rehearsal} set=${set} /><${FrozenMark} freezes=${freezes.filter((each) => each.stack_set_name === name)} /><p class="muted clamp">${set.stack_set_description ?? `Revision ${set.latest_revision}`}</p></div>
    <div>
      ${
        counts &&
        html`<div class="share"><${Bar} counts=${counts} order=${CELL_STATES} /><span title="Current">${activeOf(counts) ? percent(facts.current, activeOf(counts)) : ''}</span></div>
        <${Tally} counts=${shownCounts(health)} order=${CELL_STATES} href=${(/** @type {string} */ state) => setLink(name, { state })} />
        ${sum(Object.values(counts)) === 0 && html`<p class="muted">No instances yet</p>`}`
      }
    </div>
    <div>${latest && html`<${Badge} status=${statusOf(latest)} /><p class="muted"><${OperationLink} operation=${latest} /></p>`}</div>
  </div>`;
}

/** @param {{title: string, none?: string, operations: Api.Operation[]}} props */
function Operations({ title, none, operations }) {
  const [first, more] = useFirst(operations, 5);
  if (!useCan()('rf:stackSet:listOperations'))
    return html`<${Card} title=${title}><${Needs} action="rf:stackSet:listOperations" /><//>`;
  return html`<${Card} title=${title}>
    ${first.map((operation) => html`<${OpenOperation} key=${operation.stack_set_operation_id} operation=${operation} />`)}${more}
    ${operations.length === 0 && html`<p class="item muted">${none}</p>`}
  <//>`;
}

function NextRuns() {
  const allowed = useCan()('stackfan:schedule:list');
  /** @type {import('../core/resource.js').Resource<{schedules: Api.Schedule[]}>} */
  const resource = useApi(allowed && 'stackfan/v1/schedules');
  const list = (/** @type {{schedules: Api.Schedule[]}} */ { schedules }) => {
    const next = schedules
      .filter((each) => each.next_runs.length)
      .sort((a, b) => Date.parse(a.next_runs[0]) - Date.parse(b.next_runs[0]));
    if (next.length === 0) return html`<p class="item muted">Nothing is scheduled.</p>`;
    return next.slice(0, 5).map(
      (each) =>
        html`<a class="item spread" href=${link('/schedules')}>
        <span><strong>${each.stack_set_name}</strong> ${each.task === 'drift' ? 'drift check' : each.task}</span>
        ${each.last_error ? html`<${Badge} status="failed" label="Could not start" />` : html`<span class="muted"><${Time} time=${each.next_runs[0]} /></span>`}
      </a>`,
    );
  };
  return html`<${Card} title="Next scheduled runs">${allowed ? loaded(resource, list) : html`<${Needs} action="stackfan:schedule:list" />`}<//>`;
}

export function OverviewPage() {
  useTitle('Overview');
  const seesInstances = useCan()('rf:stackSet:listInstances');
  const freezes = useFreezesInForce().data;
  return loaded(useOverview(), ({ sets }) => {
    if (sets.length === 0)
      return html`<h1>Overview</h1><div class="card"><${Empty} title="There are no stack sets yet" command="stackfan set create NAME --template PATH">
        A set is one template, rolled out to many accounts and regions. Make one on the command line, and it appears here.
      <//></div>`;
    const open = sets.flatMap((set) => set.open_operations ?? []);
    const held = open.filter(awaitsResume);
    const running = open.filter(
      (operation) =>
        !awaitsPerson(operation) &&
        !awaitsResume(operation) &&
        !(operation.kind === 'preview' && operation.origin_operation_id),
    );
    return html`${seesInstances ? html`<${Verdict} sets=${sets} />` : html`<h1>Overview</h1><${Needs} action="rf:stackSet:listInstances" />`}
      <div class="columns">
        <div class="stack">
          <${Problems} sets=${sets} />
          <${Card} title="Stack sets">${sets.toSorted((a, b) => rankOf(a) - rankOf(b)).map((set) => html`<${SetRow} key=${set.stack_set.stack_set_name} set=${set} freezes=${freezes} />`)}<//>
        </div>
        <div class="stack">
          <${Operations} title="Pending approvals" none="Nothing waits for approval." operations=${open.filter(awaitsPerson)} />
          ${held.length > 0 && html`<${Operations} title="Waiting to be resumed" operations=${held} />`}
          <${Operations} title="Running" none="Nothing is running." operations=${running} />
          <${PromotionHolds} sets=${sets} />
          <${NextRuns} />
        </div>
      </div>`;
  });
}
