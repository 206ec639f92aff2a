// Changes to a set's guards: approval, waves, and what removal and auto-deploy may destroy.
import { html } from '../core/html.js';

/** @typedef {{field: string, before?: string, after?: string}} GuardChange its values are JSON */

/** @param {GuardChange} change */
const row = ({ field, before = '(none)', after = '(none)' }) =>
  html`<tr><th scope="row">${field}</th><td><del>${before}</del><ins>${after}</ins></td></tr>`;

/** @param {{changes: GuardChange[]}} props */
export const GuardChanges = ({ changes }) =>
  html`<div class="change guards"><table class="diff"><tbody>${changes.map(row)}</tbody></table></div>`;

/** Reads "field: before -> after". One with an arrow in a value could be split in two ways, and is not read. @param {string} notice @returns {GuardChange | undefined} */
function readNotice(notice) {
  const [, field, values = ''] = /^(\w+): (.*)$/s.exec(notice) ?? [];
  const sides = values.split(' -> ');
  return sides.length === 2 ? { field, before: sides[0], after: sides[1] } : undefined;
}

/** The names of the guards that an operation of the kind "settings" changes. @param {Api.Operation} operation */
export const guardNames = ({ notices }) => notices.flatMap((notice) => /^\w+(?=: )/.exec(notice) ?? []);

/** What such an operation changes. A notice of any other form shows as it is. @param {{operation: Api.Operation}} props */
export function ProposedGuards({ operation: { notices } }) {
  const changes = notices.flatMap((notice) => readNotice(notice) ?? []);
  return html`${changes.length > 0 && html`<${GuardChanges} changes=${changes} />`}
    ${notices.filter((notice) => !readNotice(notice)).map((notice) => html`<p class="value">${notice}</p>`)}`;
}
