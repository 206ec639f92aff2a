// Calls of the public API.
import { callIdentity } from './address.js';
import { changeSession, session } from './session.js';

/** @typedef {Record<string, string | number | undefined>} Query */
/** @typedef {{query?: Query, body?: object, headers?: Record<string, string>, signal?: AbortSignal, timeout?: number}} Options */

/** Milliseconds to wait for an answer. A write may have to wait for tofu to check a template. */
export const TIMEOUT = { brief: 5000, read: 30_000, write: 120_000 };

export class ApiError extends Error {
  /** @param {number} status 0 if there was no answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same call may work later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** @param {Query} query */
export function queryText(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value ? [`${name}=${encodeURIComponent(value)}`] : [],
  );
  return pairs.length ? `?${pairs.join('&')}` : '';
}

/** A tag for paths, which escapes each value. @param {TemplateStringsArray} parts @param {string[]} values */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} name */
export const setPath = (name) => path`stackfan/v1/stack-sets/${name}`;

/** @param {string} name @param {string} id */
export const operationPath = (name, id) => setPath(name) + path`/operations/${id}`;

// crypto.randomUUID is missing over plain HTTP.
const newRequestId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(18)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** A number in an output or a diff must not be rounded, or get an exponent. @param {string} _ @param {unknown} value @param {{source: string}} [context] */
const keepDigits = (_, value, context) =>
  context &&
  typeof value === 'number' &&
  (context.source.length > 15 || String(value).includes('e')) &&
  String(value) !== context.source
    ? Reflect.get(JSON, 'rawJSON')(context.source)
    : value;

/** @param {string} text @returns {any} undefined if it is not JSON, as a proxy's error page is not */
function parse(text) {
  try {
    return JSON.parse(text, /[:,[]-?([\d.]{16}|0\.0{6})/.test(text) ? keepDigits : undefined);
  } catch {
    return undefined;
  }
}

/** @param {string} method @param {string} route @param {Options} [options] */
export async function send(method, route, { query = {}, body, headers, signal, timeout = TIMEOUT.read } = {}) {
  const { token } = session();
  const all = {
    'Client-Request-Id': newRequestId(),
    'Content-Type': 'application/json',
    ...(token && { 'X-Auth-Token': token }),
    ...headers,
  };
  const deadline = AbortSignal.timeout(timeout);
  let response, answer;
  try {
    response = await fetch(route + queryText(query), {
      method,
      headers: all,
      body: JSON.stringify(body),
      signal: AbortSignal.any(signal ? [signal, deadline] : [deadline]),
    });
    answer = parse(await response.text());
  } catch {
    throw new ApiError(0, `the server does not answer${deadline.aborted ? ' in time' : ''}`);
  }
  if (response.status === 401 && token && token === session().token)
    changeSession({ token: undefined, notice: 'Your session has ended. Sign in again to carry on where you were.' });
  if (!response.ok) throw new ApiError(response.status, answer?.error_msg ?? `the server answered ${response.status}`);
  return { answer, headers: response.headers };
}

/** Routes about the caller's own account take no call identity. @param {string} route */
const identityFor = (route) => (/^(stackfan\/v1\/(?!caller)|v1\/stack-sets)/.test(route) ? callIdentity() : undefined);

/** @param {string} route @param {Query} [query] @param {AbortSignal} [signal] */
export async function get(route, query, signal) {
  return (await send('GET', route, { query: { ...query, call_identity: identityFor(route) }, signal })).answer;
}

let currentReason = '';

/** Sends `reason` with the writes that `run` makes, so that no view has to pass it on. @param {string} reason @param {() => Promise<unknown>} run */
export async function withReason(reason, run) {
  currentReason = reason;
  try {
    return await run();
  } finally {
    currentReason = '';
  }
}

/** @param {string} method @param {string} route @param {Options} options */
async function write(method, route, options) {
  const { answer } = await send(method, route, {
    ...options,
    headers: currentReason ? { 'X-Stackfan-Reason': encodeURIComponent(currentReason) } : {},
    timeout: TIMEOUT.write,
  });
  return answer;
}

/** @param {string} route @param {object} [body] */
export const post = (route, body) => write('POST', route, { body: { ...body, call_identity: identityFor(route) } });

/** @param {string} route */
export const remove = (route) => write('DELETE', route, { query: { call_identity: identityFor(route) } });
