import assert from 'node:assert/strict';
import { createHash, createHmac, randomUUID } from 'node:crypto';
import test from 'node:test';
import {
  DOCUMENT,
  expectStatus,
  newSet,
  ORG,
  PROD,
  ROUTES,
  send,
  SETS,
  Site,
  waitUntil,
} from '../../harness/server.js';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const stamp = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString().replace(/[-:]|\.\d+/g, '');
const resolve = (node) =>
  node.$ref
    ?.split('/')
    .slice(1)
    .reduce((target, key) => target[key], DOCUMENT) ?? node;

// Signs only the headers given, as the Go SDK and the Terraform provider do.
function signedBy(key, method, pathname, headers, payloadHash) {
  const names = Object.keys(headers).sort();
  const lines = names.map((name) => `${name}:${headers[name]}\n`).join('');
  const canonical = [method, `${pathname}/`, '', lines, names.join(';'), payloadHash].join('\n');
  const toSign = `SDK-HMAC-SHA256\n${headers['x-sdk-date'] ?? ''}\n${sha256(canonical)}`;
  const signature = createHmac('sha256', key.secret_key).update(toSign).digest('hex');
  return {
    ...headers,
    authorization: `SDK-HMAC-SHA256 Access=${key.access_key}, SignedHeaders=${names.join(';')}, Signature=${signature}`,
  };
}

test('signatures of each official client are accepted, and any change to a request is not', async (t) => {
  const site = await Site.start(t);
  const key = await site.key('boss');
  const base = (minutes = 0) => ({ 'client-request-id': randomUUID(), 'x-sdk-date': stamp(minutes) });
  const get = (headers, hash = sha256(''), extra = {}) =>
    send(site.url + SETS, 'GET', { ...signedBy(key, 'GET', SETS, headers, hash), ...extra });

  expectStatus(
    await get({ ...base(), 'x-project-id': 'p', 'x-sdk-content-sha256': 'UNSIGNED-PAYLOAD' }, 'UNSIGNED-PAYLOAD'),
    200,
  );
  const provider = {
    ...base(),
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': 'terraform-provider-iac',
  };
  expectStatus(await get(provider, sha256(''), { 'x-project-id': 'p', 'x-domain-id': 'a2' }), 200);
  for (const minutes of [-14, 14]) expectStatus(await get(base(minutes)), 200);
  for (const minutes of [-16, 16]) expectStatus(await get(base(minutes)), 401, 'RF.10012001', '15 minutes');
  expectStatus(
    await get({ 'client-request-id': randomUUID() }, sha256(''), { 'x-sdk-date': stamp(0) }),
    401,
    undefined,
    'must be signed',
  );

  const body = JSON.stringify(newSet('s').body);
  const swapped = body.replace('"s"', '"t"');
  expectStatus(await send(site.url + SETS, 'POST', signedBy(key, 'POST', SETS, base(), sha256(body)), swapped), 401);
  const declared = signedBy(key, 'POST', SETS, { ...base(), 'x-sdk-content-sha256': sha256(body) }, sha256(body));
  expectStatus(await send(site.url + SETS, 'POST', declared, swapped), 401, undefined, 'hash of the body');
  expectStatus(await send(`${site.url}${SETS}?limit=10`, 'GET', signedBy(key, 'GET', SETS, base(), sha256(''))), 401);
  for (const tamper of [
    (headers) => (headers['Client-Request-Id'] = randomUUID()),
    (headers) => delete headers['content-type'],
    (headers) => (headers.Authorization = 'Basic eDp5'),
    (headers) => (headers['X-Sdk-Content-Sha256'] = 'UNSIGNED-PAYLOAD'),
  ])
    expectStatus(await site.call(key, 'GET', SETS, { tamper }), 401);
  expectStatus(await site.call({ ...key, secret_key: 'wrong' }, 'GET', SETS), 401);
  assert.equal((await site.audit('--account boss'))[0].principal, `unproved:${key.access_key}`);

  const { projects } = expectStatus(
    await site.call(key, 'GET', '/v3/projects', { query: { name: 'cn-north-4' } }),
    200,
  );
  assert.match(projects[0].id, /^[0-9a-f]{32}$/);
  assert.equal(expectStatus(await site.call(key, 'GET', '/v3/auth/domains'), 200).domains[0].id, 'boss');
  await site.cli(`key revoke ${key.access_key}`);
  expectStatus(await site.call(key, 'GET', SETS), 401, undefined, 'revoked');
  assert(!(await site.cli('key list --json')).out.includes(key.secret_key));
});

const PASSWORD = { PASSWORD: 'correct horse' };
const logIn = (site, name, password, domain = { name: 'headquarters' }) =>
  site.call(null, 'POST', '/v3/auth/tokens', {
    body: {
      auth: {
        identity: { methods: ['password'], password: { user: { name, password, domain } } },
        scope: { project: { name: 'r1' } },
      },
    },
  });
const tokenOf = (answer) => expectStatus(answer, 201) && { token: answer.headers['x-subject-token'] };

test('users log in for tokens, which can be revoked, and guessing is braked', async (t) => {
  const site = await Site.start(t);
  for (const name of ['ci', 'ops'])
    await site.cli(`user create ${name} --account boss --allow rf:stackSet:list --password-env PASSWORD`, 0, PASSWORD);
  await site.cli('user create ci --account boss --password-env PASSWORD', 2, PASSWORD);
  await site.cli('user create weak --account boss --password-env PASSWORD', 2, { PASSWORD: 'short' });
  const first = tokenOf(await logIn(site, 'ci', PASSWORD.PASSWORD));
  const second = tokenOf(await logIn(site, 'ci', PASSWORD.PASSWORD, { id: 'boss' }));
  expectStatus(await site.call(first, 'GET', SETS), 200);
  expectStatus(await site.call(first, 'POST', SETS, newSet('s')), 403, undefined, 'not allowed rf:stackSet:create');
  expectStatus(await logIn(site, 'ci', PASSWORD.PASSWORD, { id: 'a1' }), 401);

  const revoke = (who, whose) =>
    site.call(who, 'DELETE', '/v3/auth/tokens', { headers: { 'X-Subject-Token': whose.token } });
  expectStatus(await revoke(await site.key('boss'), first), 404);
  expectStatus(await revoke(first, first), 204);
  expectStatus(await site.call(first, 'GET', SETS), 401);
  expectStatus(await site.call(second, 'GET', SETS), 200);
  await site.cli('user revoke ci --account boss');
  expectStatus(await site.call(second, 'GET', SETS), 401);

  const guesses = await Promise.all(Array.from({ length: 8 }, (_, i) => logIn(site, 'ops', `guess ${i}`)));
  assert.deepEqual(guesses.map((answer) => answer.status).sort(), [401, 401, 401, 401, 401, 429, 429, 429]);
  expectStatus(await logIn(site, 'ops', PASSWORD.PASSWORD), 429, 'RF.10014001');
  const everything = site.log + JSON.stringify(await site.audit());
  for (const secret of ['correct horse', 'guess 1', first.token]) assert(!everything.includes(secret));
});

test('a token expires', async (t) => {
  const site = await Site.start(t, '', 'token_lifetime: 1s, rate_limit: 100000');
  await site.cli('user create ci --account boss --allow * --password-env PASSWORD', 0, PASSWORD);
  const answer = await logIn(site, 'ci', PASSWORD.PASSWORD);
  await waitUntil(() => Date.now() > Date.parse(answer.body.token.expires_at));
  expectStatus(await site.call(tokenOf(answer), 'GET', SETS), 401, undefined, 'expired');
});

// The least that a schema accepts. The values aim at the set "s", and change nothing in it.
const SAMPLES = {
  stack_set_name: 's',
  new_name: 's',
  stack_instance_addr: 'r1%2Fa1',
  stack_domain_id: 'a1',
  region: 'r1',
  regions: ['r1'],
  password: 'long enough',
  stack_instances: [{ stack_domain_id: 'a1', region: 'r1', state_mark: 'x' }],
};
Object.assign(SAMPLES, { version_id: 'V1', hook_version: '1.0.0', module_version: '1.0.0', provider_version: '1.0.0' });
function sample(name, node) {
  const schema = resolve(node);
  if (name === 'deployment_targets') return { regions: ['r1'], organizational_unit_ids: ['ou-unknown'] };
  if (schema.type === 'object')
    return Object.fromEntries((schema.required ?? []).map((key) => [key, sample(key, schema.properties[key])]));
  return SAMPLES[name] ?? schema.enum?.[0] ?? (schema.type === 'array' ? [] : 'x');
}

function requestFor(route, identity, operationId, projectId) {
  const parameters = (route.parameters ?? []).map(resolve);
  const schema = route.requestBody && resolve(route.requestBody.content['application/json'].schema);
  const required = (place) =>
    parameters.filter((each) => each.in === place && each.required && each.name !== 'Client-Request-Id');
  const fill = (place) =>
    Object.fromEntries(required(place).map((each) => [each.name, sample(each.name, each.schema)]));
  const options = { query: fill('query'), headers: fill('header'), body: schema && sample('', schema) };
  const holder = schema?.properties.call_identity
    ? options.body
    : parameters.some((each) => each.name === 'call_identity') && options.query;
  if (schema?.properties.policy_body) options.body.policy_body = 'x';
  if (schema?.properties.archive_base64) options.body.archive_base64 = 'x';
  if (schema?.properties.until) options.body.reason = 'x';
  if (holder) holder.call_identity = identity;
  if (schema?.properties.permission_model) options.body.permission_model = 'SERVICE_MANAGED';
  if (schema?.properties.deployment_targets && schema.properties.template_files)
    options.body.deployment_targets = sample('deployment_targets', {});
  const values = { ...fill('path'), stack_set_operation_id: operationId, project_id: projectId };
  return {
    takesIdentity: Boolean(holder),
    request: [route.method, route.pattern.replace(/{(\w+)}/g, (_, name) => values[name]), options],
  };
}

const ALSO_NEEDED = {
  'rf:stack:createExecutionPlan': ['rf:stack:deployStack'],
  'stackfan:schedule:change': ['rf:stackSet:deploy'],
  'stackfan:autoDeploy:reconcile': ['rf:stackSet:createInstances', 'rf:stackSet:deleteInstances'],
  'stackfan:state:pull': ['rf:stackSet:showTemplate', 'stackfan:lock:change', 'stackfan:state:push'],
  'stackfan:review:create': ['rf:stackSet:deploy'],
  'stackfan:manifest:plan': ['rf:stackSet:deploy', 'rf:stackSet:showMetadata'],
};

// For a member account, which owns nothing and may own nothing.
function verdictOnStranger({ method, pattern }) {
  if (pattern.includes('{project_id}')) return 403;
  if (pattern.includes('{stack_set_name}')) return 404;
  if (method === 'POST' && /exemptions|known-drift/.test(pattern)) return 404;
  // It looks for these among its own.
  if (/{(review|freeze|exemption|known_drift|lock)_id}/.test(pattern)) return 'admitted';
  return /^GET (?!.*organization)|reconciliations|private-\w+\/{/.test(`${method} ${pattern}`) ? 'admitted' : 403;
}

test('every route, for every kind of caller, in both identities', async (t) => {
  const site = await Site.start(t);
  await site.probeSet('--executor noop');
  const operationId = (await site.cli('instances create s --ou /prod --region r1 --json')).json.stack_set_operation_id;
  const keys = {
    boss: await site.key('boss'),
    admin: await site.key('admin'),
    member: await site.key('member'),
    powerless: await site.key('boss', ''),
  };
  const projectId = (await site.call(keys.boss, 'GET', '/v3/projects', { query: { name: 'r1' } })).body.projects[0].id;
  const only = {};
  const allBut = {};
  const isTurnedAway = (answer) => answer.body?.error_code === 'RF.10012507' || /no stack set named/.test(answer.text);
  let calls = 0;

  for (const route of ROUTES.filter((each) => each['x-access'] !== 'public')) {
    const action = route['x-action'];
    for (const identity of ['SELF', 'DELEGATED_ADMIN']) {
      const { takesIdentity, request } = requestFor(route, identity, operationId, projectId);
      const check = async (who, label, verdict) => {
        const answer = await site.call(who, ...request);
        const got = answer.status === 401 ? 'unauthenticated' : isTurnedAway(answer) ? answer.status : 'admitted';
        assert.equal(got, verdict, `${route.operationId} by ${label} as ${identity}: ${answer.text}`);
        assert(answer.status < 500 && answer.body?.error_code !== 'RF.10011001', answer.text);
        calls++;
      };
      if (!takesIdentity && identity !== 'SELF') continue;
      await check(null, 'nobody', 'unauthenticated');
      if (route['x-access']) {
        for (const [label, key] of Object.entries(keys))
          await check(key, label, route['x-access'] === 'owner' ? 403 : 'admitted');
        continue;
      }
      const stranger = verdictOnStranger(route);
      const self = identity === 'SELF';
      only[action] ??= await site.quickKey('boss', [action, ...(ALSO_NEEDED[action] ?? [])]);
      allBut[action] ??= await site.quickKey('boss', ['*', action], [action]);
      await check(keys.boss, 'the management account', self ? 'admitted' : 403);
      await check(keys.admin, 'the delegated administrator', self ? stranger : 'admitted');
      await check(keys.member, 'a member', self ? stranger : 403);
      await check(keys.powerless, 'a key with no grants', 403);
      await check(only[action], 'a key with just this action', self ? 'admitted' : 403);
      await check(allBut[action], 'a key denied this action', 403);
    }
  }
  assert(calls > 400, `${calls} calls`);
  assert.deepEqual((await site.call(keys.member, 'GET', SETS)).body.stack_sets, []);
  const own = (await site.call(keys.member, 'GET', '/stackfan/v1/audit')).body.entries;
  assert.deepEqual([...new Set(own.map((entry) => entry.account_id))], ['member']);

  site.write('org.yaml', ORG.replace('[admin]', '[]'));
  expectStatus(await site.call(keys.admin, 'GET', SETS, { query: { call_identity: 'DELEGATED_ADMIN' } }), 403);
  await site.cli('key create --account boss --allow * --deny rf:stackSet:delte', 2);
});

const MEMBER_SET = newSet('s', {
  permission_model: 'SELF_MANAGED',
  administration_agency_name: 'mine',
  managed_agency_name: 'deployer',
});

test("members' sets are off by default", async (t) => {
  const site = await Site.start(t);
  expectStatus(await site.call(await site.key('member'), 'POST', SETS, MEMBER_SET), 403, undefined, 'member_sets');
});

test("a member's set reaches only accounts that have granted it the agency", async (t) => {
  const site = await Site.start(t, 'member_sets: true');
  const [member, boss] = [await site.key('member'), await site.key('boss')];
  expectStatus(await site.call(member, 'POST', SETS, MEMBER_SET), 201);
  const add = (id) =>
    site.call(member, 'POST', `${SETS}/s/stack-instances`, {
      body: { deployment_targets: { regions: PROD.regions, domain_ids: [id] } },
    });
  for (const id of ['a2', 'boss', 'member', 'headquarters'])
    expectStatus(await add(id), 403, undefined, 'has not granted');
  assert.equal((await site.finish(member, 's', await add('a1'))).status, 'OPERATION_COMPLETE');
  expectStatus(await site.call(boss, 'GET', `${SETS}/s/metadata`), 404);
  const state = { stack_domain_id: 'a2', region: 'r1', state: '{"version": 4, "lineage": "x"}' };
  expectStatus(await site.call(member, 'PUT', '/stackfan/v1/stack-sets/s/state', { body: state }), 403);

  site.write('org.yaml', ORG.replace('[member]', '[]'));
  expectStatus(
    await site.call(member, 'POST', '/stackfan/v1/stack-sets/s/deployments', { body: {} }),
    403,
    undefined,
    'has not granted',
  );
});

test('retrying a deletion needs the right to delete', async (t) => {
  const site = await Site.start(t);
  await site.probeSet();
  await site.cli('instances create s --account a1 --region r1');
  site.write('fail.a1', '');
  await site.cli('instances delete s --account a1 --region r1 --yes', 1);
  const key = await site.key('boss', '--allow * --deny rf:stackSet:delete*');
  const answer = await site.call(key, 'POST', '/stackfan/v1/stack-sets/s/operations/latest/retry', { body: {} });
  expectStatus(answer, 403, undefined, 'denied rf:stackSet:deleteInstances');
});

test("a member's template never sees the operator's passed variables", async (t) => {
  const site = await Site.start(t, 'member_sets: true');
  const template_body = `variable "v" {
  validation {
    condition     = var.v == "fine" || !strcontains(file("/proc/self/environ"), "operators-own")
    error_message = "Seen."
  }
}
output "seen" { value = strcontains(file("/proc/self/environ"), "operators-own") }`;
  for (const [account, seen] of [
    ['boss', true],
    ['member', false],
  ]) {
    const key = await site.key(account);
    const create = (name, vars_body) =>
      site.call(key, 'POST', SETS, { body: { ...MEMBER_SET.body, stack_set_name: name, template_body, vars_body } });
    expectStatus(await create('probing', 'v = "look"'), seen ? 400 : 201);
    expectStatus(await create('s', 'v = "fine"'), 201);
    const body = { deployment_targets: { regions: ['r1'], domain_ids: ['a1'] } };
    await site.finish(key, 's', await site.call(key, 'POST', `${SETS}/s/stack-instances`, { body }));
    assert.equal((await site.call(key, 'GET', `${SETS}/s/stack-instances/r1%2Fa1`)).body.outputs.seen, seen);
  }
});

test('no answer tells a caller what it may not read', async (t) => {
  const site = await Site.start(t, 'member_sets: true');
  await site.probeSet();
  await site.cli('instances create s --account a1 --region r1');
  const key = await site.key('boss', '--allow rf:stackSet:show*');
  const instance = expectStatus(await site.call(key, 'GET', `${SETS}/s/stack-instances/r1%2Fa1`), 200);
  assert.deepEqual([instance.outputs, instance.stack_events], [undefined, undefined]);
  assert.doesNotMatch((await site.call(key, 'GET', `${SETS}/S/metadata`)).text, /Did you mean/);

  const member = await site.key('member');
  await site.call(member, 'POST', SETS, MEMBER_SET);
  for (const id of ['a2', 'no-such']) {
    const body = { deployment_targets: { regions: ['r1'], domain_ids: [id] }, retain_all_resources: true };
    expectStatus(
      await site.call(member, 'POST', '/stackfan/v1/stack-sets/s/stack-instances/deletion-preview', { body }),
      403,
    );
  }
  site.write('org.yaml', `${ORG}  - {id: acquisition, parent: typo}`);
  assert.doesNotMatch(expectStatus(await logIn(site, 'x', 'y'), 503).error_msg, /acquisition/);
});
