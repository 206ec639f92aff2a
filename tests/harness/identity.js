// Issuers of ID tokens, on loopback: the real oidc-provider for people, and a signer like a forge's for pipelines.
import assert from 'node:assert/strict';
import { constants, createHmac, generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
export const claimsOf = (token) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));
export const seconds = () => Math.floor(Date.now() / 1000);

export function newKey(type = 'ec', modulusLength = 2048) {
  const pair = generateKeyPairSync(type, { namedCurve: 'P-256', modulusLength });
  const kid = randomUUID();
  const jwk = (key) => ({ ...key.export({ format: 'jwk' }), kid });
  return {
    ...pair,
    kid,
    alg: type === 'ec' ? 'ES256' : 'RS256',
    public: jwk(pair.publicKey),
    private: jwk(pair.privateKey),
  };
}

// With HS256 the secret is the public key, as in the classic confusion of algorithms.
export function jwt(key, claims, header = {}) {
  const { alg } = (header = { alg: key.alg, kid: key.kid, typ: 'JWT', ...header });
  const signed = `${encode(header)}.${encode(claims)}`;
  const padding = alg === 'PS256' ? { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 } : {};
  const signature =
    alg === 'none'
      ? Buffer.alloc(0)
      : alg === 'HS256'
        ? createHmac('sha256', key.publicKey.export({ type: 'spki', format: 'pem' }))
            .update(signed)
            .digest()
        : sign('sha256', Buffer.from(signed), { key: key.privateKey, dsaEncoding: 'ieee-p1363', ...padding });
  return `${signed}.${signature.toString('base64url')}`;
}

async function listen(t, handle) {
  const server = http.createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export class ForgeIssuer {
  keys = [newKey()];
  fetches = 0;
  #jobs = new Map();

  static async start(t) {
    const issuer = new this();
    issuer.url = await listen(t, (request, response) => {
      const body = issuer.#answer(request, new URL(request.url, issuer.url));
      response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body ?? {}));
    });
    return issuer;
  }

  #answer(request, url) {
    if (url.pathname === '/.well-known/openid-configuration') return { issuer: this.url, jwks_uri: `${this.url}/keys` };
    if (url.pathname === '/keys') return ++this.fetches && { keys: this.keys.map((key) => key.public) };
    const claims = this.#jobs.get(request.headers.authorization?.replace(/^bearer /i, ''));
    return (
      claims &&
      url.searchParams.has('api-version') && { value: this.token({ ...claims, aud: url.searchParams.get('audience') }) }
    );
  }

  token(claims, { key = this.keys.at(-1), header } = {}) {
    const standard = { iss: this.url, sub: 'repo:acme/fleet', aud: 'stackfan', iat: seconds(), exp: seconds() + 300 };
    return jwt(key, { ...standard, jti: randomUUID(), ...claims }, header);
  }

  // The variables with which a job on GitHub asks for a token with these claims.
  requestVariables(claims) {
    const secret = randomUUID();
    this.#jobs.set(secret, claims);
    return {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${this.url}/token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: secret,
    };
  }
}

const page = (form) => `<!doctype html><html lang="en"><title>Provider</title>${form}`;
export const CLIENT_SECRET = 'a secret: with +odd% characters';

export class IdentityProvider {
  // Each login's claims. They are given only by the userinfo endpoint, as the standard has it.
  people = {};
  key = newKey('rsa');
  isDown = false;
  // May replace the next ID token. It gets that token's claims.
  tamper;
  #handle;

  static async start(t) {
    const provider = new this();
    provider.url = await listen(t, (request, response) =>
      provider.isDown ? request.destroy() : provider.#handle(request, response),
    );
    return provider;
  }

  // The lines of config.yaml below `sso`.
  settings(site) {
    site.write('home/client.secret', `${CLIENT_SECRET}\n`);
    return `  issuer: ${this.url}\n  client_id: stackfan\n  client_secret_file: client.secret\n  scopes: [email, groups]\n`;
  }

  // Starts the provider afresh with its present key, for a Stackfan at `url`.
  async register(url) {
    const { default: Provider } = await import('oidc-provider');
    const lifetimes = ['AccessToken', 'DeviceCode', 'Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'];
    const show = (context, form) =>
      (context.body = page(`${form}<button form="op.deviceConfirmForm">Confirm</button>`));
    const provider = new Provider(this.url, {
      clients: [
        {
          client_id: 'stackfan',
          client_secret: CLIENT_SECRET,
          redirect_uris: [`${url}/`],
          grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'],
        },
      ],
      jwks: { keys: [this.key.private] },
      cookies: { keys: ['fake'] },
      pkce: { required: () => true },
      claims: { email: ['email', 'email_verified'], groups: ['groups'] },
      ttl: Object.fromEntries(lifetimes.map((name) => [name, 600])),
      rotateRefreshToken: true,
      findAccount: (_, sub) => this.people[sub] && { accountId: sub, claims: () => ({ sub, ...this.people[sub] }) },
      renderError: (context, out) => (context.body = page(out.error)),
      features: {
        devInteractions: { enabled: false },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context) => (context.body = page('Refused')),
          userCodeConfirmSource: show,
          successSource: (context) => (context.body = page('Done')),
        },
      },
    });
    provider.use(async (context, next) => {
      await next();
      // A client waits five seconds between attempts, unless it is told otherwise.
      if (context.body?.device_code) context.body.interval = 1;
      if (context.body?.id_token && this.tamper) context.body.id_token = this.tamper(claimsOf(context.body.id_token));
    });
    const callback = provider.callback();
    this.#handle = (request, response) =>
      request.url.startsWith('/interaction/')
        ? this.#interact(provider, request, response)
        : callback(request, response);
  }

  async #interact(provider, request, response) {
    const { params } = await provider.interactionDetails(request, response);
    if (request.method === 'GET')
      return response
        .writeHead(200, { 'content-type': 'text/html' })
        .end(page('<form method="post"><label>Login <input name="login"></label><button>Go</button></form>'));
    const accountId = new URLSearchParams(Buffer.concat(await request.toArray()).toString()).get('login');
    if (!this.people[accountId])
      return provider.interactionFinished(request, response, {
        error: 'access_denied',
        error_description: '<b>who?</b>',
      });
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  // Goes through the provider's pages as a browser would. Returns the address at which it leaves them, if it does.
  async visit(address, login) {
    const cookies = new Map();
    for (let body, step = 0; address.startsWith(this.url); step++) {
      assert(step < 20, `the provider's pages go round at ${address}`);
      const headers = { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') };
      const response = await fetch(address, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
      for (const line of response.headers.getSetCookie()) cookies.set(.../^([^=]*)=([^;]*)/.exec(line).slice(1));
      const text = await response.text();
      const next = response.headers.get('location');
      if (!next && !text.includes('<form')) return undefined;
      const hidden = [...text.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1));
      body = next ? undefined : new URLSearchParams([...hidden, ['login', login]]);
      address = new URL(next ?? /action="([^"]*)"/.exec(text)?.[1] ?? address, address).href;
    }
    return new URL(address);
  }
}
