// What a freeze, an exemption, a lock or a rule for known drift covers, and when, in words.
import { useContext } from 'preact/hooks';
import { callIdentity } from '../core/address.js';
import { exactDuration, number } from '../core/format.js';
import { html } from '../core/html.js';
import { personName } from '../core/operations.js';
import { setLink } from '../core/router.js';
import { CallerContext } from '../core/session.js';
import { Time } from '../parts/layout.js';
import { useUnitPaths } from '../parts/units.js';

const SHOWN_NAMES = 10;

/** What the caller's freeze covers if it names no set. @param {Api.Caller} [caller] */
export function widestScope(caller) {
  if (caller?.role === 'management') return 'The whole home';
  return callIdentity() === 'DELEGATED_ADMIN' ? 'Every service-managed set' : 'Every set of this account';
}

/** A freeze of all sets needs a grant with no limits. No role has that permission, so only a grant with patterns counts. @param {Api.Caller} [caller] */
export const mayChangeWideFreezes = (caller) =>
  !caller?.grants || caller.grants.some(({ allow, sets, ous }) => allow?.length && !sets?.length && !ous?.length);

/** The management account sees "own_sets" only in what a delegated administrator has added. @param {{of: Api.Restriction}} props */
export function Scope({ of: { covers, stack_set_name: name = '', has_targets: isPart } }) {
  const caller = useContext(CallerContext);
  if (covers === 'set') return html`<a href=${setLink(name)}>${name}</a>`;
  if (covers === 'home') return isPart ? 'Part of the home' : 'The whole home';
  const sets = caller?.role === 'management' ? 'Every service-managed set' : widestScope(caller);
  return isPart ? `Part of ${sets.toLowerCase()}` : sets;
}

/** @param {string} noun @param {string[]} [names] */
function listed(noun, names = []) {
  const rest = names.length - SHOWN_NAMES;
  return (
    names.length > 0 &&
    html`${noun}${names.length > 1 && 's'} ${names.slice(0, SHOWN_NAMES).map((name, i) => html`${i > 0 && ', '}<bdi>${name}</bdi>`)}${rest > 0 && ` and ${number(rest)} more`}`
  );
}

/** What goes between OUs and accounts. @type {Record<string, string>} */
const JOINTS = { UNION: ', and also ', INTERSECTION: ', but only ', DIFFERENCE: ', except ' };

/** Such as "OU /prod; region r1". Only for one that has targets. @param {{of: Api.Restriction}} props */
export function Targets({ of: { deployment_targets: targets, unused_tags: unused } }) {
  const pathOf = useUnitPaths(Boolean(targets?.organizational_unit_ids));
  if (!targets) return 'some accounts or regions, which you may not see';
  const units = listed('OU', targets.organizational_unit_ids?.map(pathOf));
  const accounts = listed('account', targets.domain_ids);
  const parts = [
    units && accounts ? html`${units}${JOINTS[targets.domain_id_filter_type ?? '']}${accounts}` : units || accounts,
    listed('accounts with the tag', targets.tags),
    listed('accounts without the tag', targets.excluded_tags),
    listed('region', targets.regions),
    unused && html`<strong>${listed('none of your accounts has the tag', unused)}</strong>`,
  ];
  return parts.filter(Boolean).map((part, i) => html`${i > 0 && '; '}${part}`);
}

/** @param {{time?: string}} props */
export const Until = ({ time }) =>
  time ? html`until <${Time} time=${time} exact /> (<${Time} time=${time} />)` : 'until someone ends it';

/** The present period, or else the next, and the rule of one that recurs. @param {{of: Api.Restriction}} props */
export function Periods({ of }) {
  const { cron, time_zone: zone, period_start_time: start, period_end_time: end } = of;
  const period = of.in_force
    ? html`Now, <${Until} time=${end} />`
    : start
      ? html`From <${Time} time=${start} exact /> (<${Time} time=${start} />) ${end ? html`until <${Time} time=${end} exact />` : html`<${Until} />`}`
      : 'No period is left';
  return html`<p>${period}</p>
    ${cron && html`<p class="muted">Recurs at <code>${cron}</code>${!cron.startsWith('CRON_TZ') && ` in ${zone ?? 'UTC'}`}, for ${exactDuration(of.duration_seconds ?? 0)} each time, <${Until} time=${of.end_time} /></p>`}`;
}

/** @param {{of: Api.RestrictionInForce}} props */
export const Creator = ({ of }) => html`<bdi>${personName(of.creator)}</bdi>`;

/** A checkout needs no reason. @param {{of: Api.RestrictionInForce}} props */
export const Reason = ({ of }) => of.reason && html`<p class="reason">Reason: <bdi>${of.reason}</bdi></p>`;
