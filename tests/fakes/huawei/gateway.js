// Routes, authenticates and checks each call, and carries out the faults.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProblem, Refusal, Violation } from './checks.js';
import { parseAuthorization, parseDate, sha256, signature, splitTarget } from './signing.js';

const MAX_SKEW = 15 * 60_000;
const MAX_BODY = 12 * 2 ** 20;
const TURNED_AWAY = {
  throttle: new Refusal(429, 'APIGW.0308', 'too many calls'),
  fail: new Refusal(500, 'APIGW.0500', 'the service broke down'),
  garbage: { status: 502, body: '<html><body>Bad Gateway</body></html>' },
};

// Finds the key that may act, whether it came with a signature or in a job's report.
export function findKey(world, access, token) {
  const key = world.keys.get(access);
  if (!key) throw new Violation(401, 'APIGW.0301', `ak ${access} not exist`);
  if (token !== key.token) throw new Violation(401, 'APIGW.0301', 'decrypt token fail');
  if (key.revoked) throw new Refusal(401, 'APIGW.0301', `ak ${access} not exist`);
  if (key.expires <= Date.now()) throw new Refusal(401, 'APIGW.0301', 'the security token has expired');
  return key;
}

function authenticate(world, call) {
  const { method, target, headers, claim, bytes } = call;
  const refuse = (message) => new Violation(401, 'APIGW.0301', message);
  if (!claim) throw refuse('no signature');
  if (!claim.names.includes('x-sdk-date') || claim.names.some((name) => !(name in headers)))
    throw refuse('a signed header is missing');
  if (!(Math.abs(parseDate(headers['x-sdk-date']) - Date.now()) <= MAX_SKEW)) throw refuse('signature expired');
  const key = findKey(world, claim.access, headers['x-security-token']);
  if (signature({ method, target, headers, body: bytes }, claim.names, key.secret) !== claim.signature)
    throw refuse('verify aksk signature fail');
  const hash = headers['x-sdk-content-sha256'] ?? 'UNSIGNED-PAYLOAD';
  if (hash !== 'UNSIGNED-PAYLOAD' && hash !== sha256(bytes)) throw refuse('wrong body hash');
  // The holder of misissued keys cannot know whose they are.
  if (!key.misissued && (headers['x-domain-id'] ?? key.account.id) !== key.account.id)
    throw refuse("X-Domain-Id is not the key's");
  return key;
}

function checkInput(call, route) {
  const refuse = (message) => new Violation(400, call.service.badRequest, message);
  if (call.bytes.length > MAX_BODY) throw new Violation(413, 'APIGW.0201', 'the body is too large');
  if (Object.keys(call.query).length < splitTarget(call.target).query.length) throw refuse('a parameter is repeated');
  const inQuery = findProblem(call.query, route.query ?? {});
  if (inQuery) throw refuse(`query: ${inQuery}`);
  if (!route.body) {
    if (call.bytes.length > 0) throw refuse('this call takes no body');
    return;
  }
  if (!/^application\/json\b/.test(call.headers['content-type'])) throw refuse('the body must be application/json');
  const inBody = findProblem(call.body, route.body);
  if (inBody) throw refuse(`body: ${inBody}`);
}

function parseJson(bytes) {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    return undefined;
  }
}

function send(response, { status, body }) {
  const isText = typeof body === 'string';
  const payload = isText ? body : (JSON.stringify(body) ?? '');
  const headers = { 'x-request-id': randomUUID(), 'content-length': Buffer.byteLength(payload) };
  if (payload) headers['content-type'] = isText ? 'text/html' : 'application/json';
  response.writeHead(status, headers).end(payload);
}

// A service has a `name`, a path `prefix`, an error code `badRequest`, and `routes`: each with a `name`,
// "METHOD PATH" as `at`, rules for its `query` and `body`, a `status`, and `run(call)` to give the answer.
export class Gateway {
  #cloud;
  #routes;
  #open = new Map();

  constructor(cloud, services) {
    this.#cloud = cloud;
    this.#routes = services.flatMap((service) =>
      service.routes.map((route) => {
        const [method, path] = route.at.split(' ');
        const pattern = (service.prefix + path).replaceAll('.', '\\.').replace(/{(\w+)}/g, '(?<$1>[^/]+)');
        return { ...route, service, pattern: new RegExp(`^${method} ${pattern}$`) };
      }),
    );
  }

  handle(request, response) {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const { method, headers, url: target } = request;
      const { path, query } = splitTarget(target);
      const claim = parseAuthorization(headers.authorization);
      const call = {
        method,
        target,
        path,
        headers,
        claim,
        query: Object.fromEntries(query),
        bytes: Buffer.concat(chunks),
      };
      this.#serve(call, response).catch((error) => send(response, this.#refuse(call, error)));
    });
  }

  async #serve(call, response) {
    const cloud = this.#cloud;
    const line = `${call.method} ${call.path}`;
    const route = this.#routes.find((each) => each.pattern.test(line));
    if (!route) throw new Violation(404, 'APIGW.0101', 'no such API');
    const params = Object.entries(route.pattern.exec(line).groups ?? {}).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ]);
    Object.assign(call, { service: route.service, operation: route.name, params: Object.fromEntries(params) });
    call.region = call.params.region;
    call.body = route.body && parseJson(call.bytes);
    if (route.service.isOutside) return send(response, { status: 200, body: await route.run(call) });

    call.key = cloud.world.keys.get(call.claim?.access);
    call.account = call.key?.account.name;
    call.inFlight = this.#countOpen(call, response);
    cloud.calls.push(call);
    if (cloud.latency) await sleep(cloud.latency);
    let fault = cloud.faults.isOverLimit(call, cloud.rateLimit) ? 'throttle' : cloud.faults.pick(call);
    if (typeof fault === 'function') fault = void (await fault(call));
    let answer = typeof fault === 'object' ? fault : TURNED_AWAY[fault];
    if (!answer && fault !== 'reset' && fault !== 'stall') answer = this.#act(call, route);
    if (fault === 'timeout') answer = new Refusal(504, 'APIGW.0203', 'the service took too long');
    if (fault === 'reset' || fault === 'drop') return response.destroy();
    if (fault === 'stall' || fault === 'mute') return;
    call.status = answer.status;
    send(response, answer);
  }

  #countOpen(call, response) {
    const bucket = `${call.service.name} ${call.region}`;
    const add = (step) => this.#open.set(bucket, (this.#open.get(bucket) ?? 0) + step).get(bucket);
    response.once('close', () => add(-1));
    return add(1);
  }

  #act(call, route) {
    try {
      authenticate(this.#cloud.world, call);
      checkInput(call, route);
      route.service.admit?.(call);
      return { status: route.status ?? 200, body: route.run(call) };
    } catch (error) {
      return this.#refuse(call, error);
    }
  }

  #refuse(call, error) {
    const refusal =
      error instanceof Refusal ? error : new Violation(500, 'APIGW.0500', `the fake failed: ${error.stack}`);
    if (refusal instanceof Violation) this.#cloud.report(`${call.method} ${call.target}: ${refusal.message}`);
    return refusal;
  }
}
