// Single sign-on: the visit to the identity provider, and the return from it.
import { send } from './client.js';
import { changeSession } from './session.js';

// Only this tab has it, so an answer that was meant for another browser signs nobody in here.
const KEY = 'stackfan.signOn';

export async function leaveForProvider() {
  const { answer } = await send('POST', 'stackfan/v1/sign-on/code-requests');
  sessionStorage.setItem(
    KEY,
    JSON.stringify({ state: answer.state, verifier: answer.code_verifier, address: location.hash }),
  );
  location.assign(answer.authorization_url);
}

/** @returns {{state?: string, verifier?: string, address?: string}} */
function takePending() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
  } finally {
    sessionStorage.removeItem(KEY);
  }
}

/** @param {URLSearchParams} query */
async function finish(query) {
  const { state, verifier, address = '' } = takePending();
  // The code leaves the address bar and the history before anything else happens.
  history.replaceState(null, '', location.pathname + address);
  if (!state || query.get('state') !== state) throw new Error('this sign-on was not started in this tab; try again');
  if (!query.has('code'))
    throw new Error(`the identity provider refused: ${query.get('error_description') ?? query.get('error')}`);
  const body = { code: query.get('code'), code_verifier: verifier };
  const { answer } = await send('POST', 'stackfan/v1/sign-on/code', { body });
  changeSession({ token: answer.token, notice: undefined });
}

/** Finishes a sign-on, if the provider has just sent the browser back. Returns why that failed, or "". */
export async function returnFromProvider() {
  const query = new URLSearchParams(location.search);
  if (!query.has('state')) return '';
  return finish(query).then(
    () => '',
    (error) => String(error.message),
  );
}
