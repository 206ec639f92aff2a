// The fake itself, called through Huawei's own signer. Other tests mean little unless it is strict.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import signer from '@huaweicloud/huaweicloud-sdk-core/auth/AKSKSigner.js';
import { expectStatus, send, SOURCE, waitUntil } from '../../harness/server.js';
import { FakeHuawei } from '../../fakes/huawei/cloud.js';
import { parseAuthorization, signature } from '../../fakes/huawei/signing.js';
import { readVariables } from '../../fakes/huawei/template.js';
import { ACCESS_AGENCY, idOf, projectOf } from '../../fakes/huawei/world.js';

const TEMPLATE = ['main', 'variables']
  .map((name) => fs.readFileSync(`${SOURCE}/tests/templates/native/${name}.tf`))
  .join('');
const STACKS = `/rfs/cn-north-4/v1/${projectOf(idOf('a1'), 'cn-north-4')}/stacks`;
const ACCOUNTS = '/organizations/v1/organizations/accounts';

const input = (value, account = 'a1') => ({
  template_body: TEMPLATE,
  vars_body: `# a comment\nstackfan_account_id = "${idOf(account)}"\nstackfan_region = "cn-north-4"\nvalue = "${value}"`,
});

async function start(t) {
  const cloud = await FakeHuawei.start();
  t.after(() => cloud.close());
  cloud.world.addProd(5);
  const keyOf = (name, fields) => cloud.world.issueKey(cloud.world.account(name), fields);
  const call = (key, method, path, { query = {}, body, headers } = {}) => {
    const token = key.token && { 'X-Security-Token': key.token };
    const all = { 'content-type': 'application/json', 'Client-Request-Id': randomUUID(), ...token, ...headers };
    const request = { method, endpoint: cloud.url + path, headers: all, queryParams: { ...query }, data: body };
    const signed = signer.AKSKSigner.sign(request, { getAk: () => key.access, getSk: () => key.secret });
    return send(`${cloud.url}${path}?${new URLSearchParams(query)}`, method, signed, body && JSON.stringify(body));
  };
  return { cloud, keyOf, call };
}

test('the verifier agrees with the signing vectors', () => {
  const { secret_key, vectors } = JSON.parse(fs.readFileSync(`${SOURCE}/tests/unit/signing-vectors.json`));
  assert(vectors.length > 0);
  for (const { name, method, url, body, authorization, ...vector } of vectors) {
    const headers = Object.fromEntries(
      Object.entries(vector.headers).map(([header, value]) => [header.toLowerCase(), value]),
    );
    const claim = parseAuthorization(authorization);
    const target = url.replace(/^https:\/\/[^/?]+/, '');
    assert.equal(signature({ method, target, headers, body }, claim.names, secret_key), claim.signature, name);
  }
});

test("a faulty client's calls are refused and recorded", async (t) => {
  const { cloud, keyOf, call } = await start(t);
  const [boss, a1, temporary] = [keyOf('boss'), keyOf('a1'), keyOf('boss', { lifetime: 3_600_000 })];
  const assume = {
    agency_urn: `iam::${idOf('a1')}:agency:${ACCESS_AGENCY}`,
    agency_session_name: 'test',
    duration_seconds: 3601,
  };
  for (const [status, ...request] of [
    [401, { ...boss, secret: 'wrong' }, 'GET', ACCOUNTS],
    [401, { ...temporary, token: undefined }, 'GET', ACCOUNTS],
    [401, boss, 'GET', ACCOUNTS, { headers: { 'X-Sdk-Date': '20200102T030405Z' } }],
    [401, boss, 'GET', ACCOUNTS, { headers: { 'X-Domain-Id': idOf('a1') } }],
    [400, boss, 'GET', ACCOUNTS, { query: { page: '2' } }],
    [400, boss, 'GET', ACCOUNTS, { query: { marker: 'made-up' } }],
    [404, boss, 'GET', '/organizations/v1/accounts'],
    [400, temporary, 'POST', '/sts/cn-north-4/v5/agencies/assume', { body: assume }],
    [401, boss, 'POST', STACKS, { body: { stack_name: 's' } }],
    [400, a1, 'POST', STACKS, { body: { stack_name: 's' }, headers: { 'Client-Request-Id': 'short' } }],
    [400, a1, 'POST', STACKS, { body: { stack_name: 's', template_body: '#'.repeat(51201) } }],
    [201, a1, 'POST', STACKS, { body: { stack_name: 's', ...input('one', 'a2') } }],
  ]) {
    expectStatus(await call(...request), status);
    assert.equal(cloud.violations.splice(0).length, 1, JSON.stringify(request.slice(1)));
  }
});

test('trust, expiry and paging', async (t) => {
  const { cloud, keyOf, call } = await start(t);
  const assume_role = { domain_id: idOf('a1'), agency_name: ACCESS_AGENCY };
  const request = [
    'POST',
    '/iam/v3.0/OS-CREDENTIAL/securitytokens',
    { body: { auth: { identity: { methods: ['assume_role'], assume_role } } } },
  ];
  expectStatus(await call(keyOf('admin'), ...request), 403);
  const key = cloud.world.keys.get(expectStatus(await call(keyOf('boss'), ...request), 201).credential.access);
  assert.equal(
    expectStatus(await call(key, 'GET', '/iam/v3/projects', { query: { name: 'cn-north-4' } }), 200).projects[0]
      .domain_id,
    idOf('a1'),
  );
  expectStatus(await call(key, 'GET', ACCOUNTS), 401, 'Organizations.1002');
  key.expires = Date.now();
  expectStatus(await call(key, 'GET', '/iam/v3/projects'), 401, 'APIGW.0301');

  const sizes = [];
  for (let query = {}; query;) {
    const { accounts, page_info } = expectStatus(await call(keyOf('admin'), 'GET', ACCOUNTS, { query }), 200);
    sizes.push(accounts.length);
    query = page_info.next_marker && { marker: page_info.next_marker };
  }
  assert.deepEqual(sizes, [2, 0, 5]);
  assert.deepEqual(cloud.violations, []);
});

test('a plan shows changes and drift, and a deployment expires it', async (t) => {
  const { cloud, keyOf, call } = await start(t);
  const a1 = keyOf('a1');
  const PLANS = `${STACKS}/s/execution-plans`;
  cloud.faults.add('drop', { when: 'CreateStack' });
  await assert.rejects(call(a1, 'POST', STACKS, { body: { stack_name: 's', ...input('one') } }));
  const stack = cloud.stacks.find('a1', 'cn-north-4');
  await waitUntil(() => stack.status === 'DEPLOYMENT_COMPLETE');
  cloud.stacks.tamper(stack, 'huaweicloud_smn_topic.alerts', null);

  for (const name of ['p', 'q'])
    expectStatus(await call(a1, 'POST', PLANS, { body: { execution_plan_name: name, ...input('two') } }), 202);
  await waitUntil(async () => (await call(a1, 'GET', `${PLANS}/q/metadata`)).body.status === 'AVAILABLE');
  const items = expectStatus(await call(a1, 'GET', `${PLANS}/p`), 200).execution_plan_items;
  assert.deepEqual(
    items.map((item) => `${item.action} ${item.resource_name} ${item.drifted}`),
    ['DELETE alerts true', 'UPDATE main false', 'ADD alerts false'],
  );
  assert.deepEqual(items[1].attributes, [{ name: 'description', previous_value: 'one', target_value: 'two' }]);

  expectStatus(await call(a1, 'POST', `${PLANS}/p`, { body: {} }), 202);
  await waitUntil(() => stack.plans.get('p').status === 'APPLIED');
  assert.equal(expectStatus(await call(a1, 'GET', `${STACKS}/s/outputs`), 200).outputs[0].value, '"two"');
  expectStatus(await call(a1, 'POST', `${PLANS}/q`, { body: {} }), 403, 'RF.10012545');
  expectStatus(await call(a1, 'DELETE', `${PLANS}/q`), 204);
  assert.equal(expectStatus(await call(a1, 'GET', PLANS), 200).execution_plans.length, 1);
  assert.deepEqual(cloud.ledger.lines('deploy'), ['a1 cn-north-4 one', 'a1 cn-north-4 two']);
  assert.deepEqual(cloud.violations, []);
});

test('tfvars of every shape are read', () => {
  const text =
    'a = "x\\n$${y} #"\nb = [1, true,\n null]\nc = {\n  k = "v"\n  "l m": {}\n} // note\nd = <<EOT\nline\nEOT\n';
  assert.deepEqual(readVariables(text), { a: 'x\n${y} #', b: [1, true, null], c: { k: 'v', 'l m': {} }, d: 'line\n' });
  for (const bad of ['{"a": 1}', 'a = "x', 'a = 1\na = 2', 'a = ['])
    assert.throws(() => readVariables(bad), SyntaxError, bad);
});
