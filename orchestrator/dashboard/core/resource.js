// Data that a view shows, and keeps fresh.
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, get, queryText } from './client.js';
import { useEvent } from './events.js';

/** @template T @typedef {{data?: T, error?: ApiError}} Resource */

/** Milliseconds between looks. */
export const PACE = { live: 1000, calm: 5000, slow: 30_000, never: Infinity };
/** A slow answer is asked for less often, so that it keeps the server busy a fifth of the time. */
const REST_PER_WORK = 4;
/** One very slow answer must not leave the page stale for long. */
const LONGEST_REST = 10_000;

const changes = new EventTarget();

/** Makes every view look again now. */
export const refresh = () => changes.dispatchEvent(new Event('change'));

document.addEventListener('visibilitychange', () => document.hidden || refresh());

/** Why each view that still shows its last data could not renew it. @type {Map<object, ApiError>} */
const stale = new Map();

/** @param {object} view @param {ApiError} [error] */
function markStale(view, error) {
  if (error) stale.set(view, error);
  else if (!stale.delete(view)) return;
  changes.dispatchEvent(new Event('stale'));
}

/** Why some data on the page is out of date, if any is. */
export function useStaleness() {
  const [error, setError] = useState(/** @type {ApiError | undefined} */ (undefined));
  useEvent(changes, 'stale', () => setError([...stale.values()][0]));
  return error;
}

/**
 * Loads anew when `key` changes, and not at all while it is empty. Data outlasts a passing error.
 * @template T
 * @param {string} key
 * @param {(signal: AbortSignal, previous?: T) => Promise<T>} load
 * @param {(data: T) => number} pace
 * @returns {Resource<T>}
 */
export function useLoaded(key, load, pace) {
  const [state, setState] = useState(/** @type {Resource<T> & {key?: string}} */ ({}));
  const latestPace = useRef(pace);
  latestPace.current = pace;
  useEffect(() => {
    if (!key) return;
    let attempt = new AbortController();
    let timer = 0;
    /** @type {T | undefined} */
    let data;
    const cancel = () => {
      attempt.abort();
      clearTimeout(timer);
    };
    const look = async () => {
      cancel();
      const { signal } = (attempt = new AbortController());
      const start = performance.now();
      /** @type {Resource<T>} */
      const result = await load(signal, data).then(
        (fresh) => ({ data: fresh }),
        (error) => ({ data: error.isPassing ? data : undefined, error }),
      );
      if (signal.aborted) return;
      data = result.data;
      setState({ key, ...result });
      markStale(look, data === undefined ? undefined : result.error);
      if (result.error && !(result.error instanceof ApiError)) reportError(result.error);
      const wait = result.error
        ? result.error.isPassing
          ? PACE.calm
          : PACE.never
        : latestPace.current(/** @type {T} */ (data));
      if (wait !== PACE.never)
        timer = setTimeout(
          () => document.hidden || look(),
          Math.max(wait, Math.min(REST_PER_WORK * (performance.now() - start), LONGEST_REST)),
        );
      else if (result.error) changes.removeEventListener('change', look);
    };
    changes.addEventListener('change', look);
    look();
    return () => {
      cancel();
      markStale(look);
      changes.removeEventListener('change', look);
    };
  }, [key]);
  return state.key === key ? state : {};
}

/**
 * One route's answer.
 * @template T
 * @param {string | false | undefined} route
 * @param {import('./client.js').Query} [query]
 * @param {(data: T) => number} [pace]
 * @returns {Resource<T>}
 */
export function useApi(route, query = {}, pace = () => PACE.calm) {
  return useLoaded(route ? route + queryText(query) : '', (signal) => get(String(route), query, signal), pace);
}

/** Looks again whenever `mark` has changed: for one resource that says when others are stale. @param {string | undefined} mark */
export function useRefreshOn(mark) {
  const [seen] = useState({ mark });
  useEffect(() => {
    if (seen.mark !== undefined && mark !== undefined) refresh();
    seen.mark = mark;
  }, [mark]);
}
