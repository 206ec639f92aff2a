import { useEffect, useRef, useState } from 'preact/hooks';
import { send, TIMEOUT } from '../core/client.js';
import { fieldsOf } from '../core/events.js';
import { capitalized } from '../core/format.js';
import { html } from '../core/html.js';
import { useTitle } from '../core/router.js';
import { changeSession, session } from '../core/session.js';
import { leaveForProvider } from '../core/sign_on.js';
import { Notice } from '../parts/layout.js';

/** @param {Record<string, string>} fields */
async function signIn(fields) {
  const [account, user] = [fields.account.trim(), fields.user.trim()];
  const identity = {
    methods: ['password'],
    password: { user: { name: user, password: fields.password, domain: { name: account } } },
  };
  const { headers } = await send('POST', 'v3/auth/tokens', { body: { auth: { identity } } });
  changeSession({ token: headers.get('X-Subject-Token') ?? '', account, user, notice: undefined });
}

let isSigningOut = false;

/** The server forgets the token too, if it can be reached. A token that it no longer knows needs no warning. */
export async function signOut() {
  const { token } = session();
  if (!token || isSigningOut) return;
  isSigningOut = true;
  const isRevoked = await send('DELETE', 'v3/auth/tokens', {
    headers: { 'X-Subject-Token': token },
    timeout: TIMEOUT.brief,
  }).then(
    () => true,
    (error) => error.status === 401,
  );
  isSigningOut = false;
  changeSession({
    token: undefined,
    notice: isRevoked
      ? undefined
      : 'You are signed out of this browser, but the server did not confirm that it has revoked the token.',
  });
}

/** Without an answer there is still the password. */
function useSingleSignOn() {
  const [isOffered, setOffered] = useState(false);
  useEffect(() => {
    send('GET', 'stackfan/v1/sign-on').then(
      ({ answer }) => setOffered(answer.single_sign_on),
      () => setOffered(false),
    );
  }, []);
  return isOffered;
}

/** @param {{refusal: string}} props */
export function SignIn({ refusal }) {
  useTitle('Sign in');
  const [state, setState] = useState({ busy: false, refusal });
  const hasProvider = useSingleSignOn();
  const leave = () => leaveForProvider().catch((error) => setState({ busy: false, refusal: error.message }));
  const { account, user, notice } = session();
  const password = useRef(/** @type {HTMLInputElement | null} */ (null));
  const submit = (/** @type {Event} */ event) => {
    const fields = fieldsOf(event);
    if (state.busy) return;
    setState({ busy: true, refusal: '' });
    signIn(fields).catch((error) => {
      setState({ busy: false, refusal: error.message });
      password.current?.focus();
      password.current?.select();
    });
  };
  return html`<main class="sign-in">
    <h1><img src="dashboard/icon.svg" alt="" />Stackfan</h1>
    <form class="card stack" onSubmit=${submit}>
      ${notice && !state.refusal && html`<${Notice} tone="busy" icon="clock" role="status">${notice}<//>`}
      ${state.refusal && html`<${Notice} tone="bad" role="alert">${capitalized(state.refusal)}<//>`}
      ${!isSecureContext && html`<${Notice} tone="warn">This connection has no TLS, so your password would cross the network in the clear.<//>`}
      ${hasProvider && html`<button type="button" class="primary" onClick=${leave}>Use single sign-on</button><p class="muted">Or sign in as one of the server's own users:</p>`}
      <label>Account<input name="account" required autofocus autocapitalize="none" placeholder="Its name or id" defaultValue=${account} /></label>
      <label>User<input name="user" required autocapitalize="none" autocomplete="username" defaultValue=${user} /></label>
      <label>Password<input ref=${password} name="password" type="password" required autocomplete="current-password" /></label>
      <button class=${hasProvider ? undefined : 'primary'} aria-disabled=${state.busy}>Sign in</button>
    </form>
    ${!state.refusal && !hasProvider && html`<p class="muted">No user yet? On the server's machine, run<br /><code>stackfan user create NAME --account ID --allow '*'</code></p>`}
  </main>`;
}
