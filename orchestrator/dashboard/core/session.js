// Who is signed in. The token goes in a header and never in a cookie, so no other site can use it.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

/** @typedef {{token?: string, account?: string, user?: string, notice?: string, theme?: string}} Session */

const KEY = 'stackfan.session';

/** For a browser that refuses storage. @type {Session} */
let unstored = {};

/** @returns {Session} */
export function session() {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? '{}') ?? {};
  } catch {
    return unstored;
  }
}

/** Tells this tab by the event that other tabs get from the browser. @param {Session} changes */
export function changeSession(changes) {
  const changed = { ...session(), ...changes };
  try {
    localStorage.setItem(KEY, JSON.stringify(changed));
  } catch {
    unstored = changed;
  }
  dispatchEvent(new Event('storage'));
}

export const CallerContext = createContext(/** @type {Api.Caller | undefined} */ (undefined));

/** Each denial is written to the audit log, so views ask before they call. */
export function useCan() {
  const caller = useContext(CallerContext);
  return (/** @type {string} */ action) => Boolean(caller?.actions.includes(action));
}
