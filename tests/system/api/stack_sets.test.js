import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { expectStatus, newSet, PROD, send, SETS, Site, SOURCE } from '../../harness/server.js';

const S = `${SETS}/s`;
const TWO_VARIABLES =
  'variable "a" {}\nvariable "b" { sensitive = true }\nvariable "c" { default = 0 }\noutput "a" { value = var.a }';

test('a delegated administrator rolls a set out and deletes it, and the audit log shows everyone', async (t) => {
  const site = await Site.start(t);
  const [admin, boss, member] = [await site.key('admin'), await site.key('boss'), await site.key('member')];
  const as = { call_identity: 'DELEGATED_ADMIN' };
  const template_body = fs.readFileSync(`${SOURCE}/tests/bench/baseline/main.tf`, 'utf8');
  const vars_body = `out = "${site.dir}/out"`;
  const { stack_set_id } = expectStatus(
    await site.call(admin, 'POST', SETS, newSet('s', { template_body, vars_body, ...as })),
    201,
  );

  const body = { deployment_targets: PROD, stack_set_id, ...as };
  const created = await site.finish(admin, 's', await site.call(admin, 'POST', `${S}/stack-instances`, { body }), as);
  assert.deepEqual(
    [created.status, created.action, created.caller_domain_id],
    ['OPERATION_COMPLETE', 'CREATE_STACK_INSTANCES', 'admin'],
  );
  assert.deepEqual(fs.readdirSync(`${site.dir}/out`), ['a1.r1.json', 'a2.r1.json']);

  const seen = expectStatus(await site.call(boss, 'GET', `${S}/metadata`), 200);
  assert.deepEqual(
    [seen.stack_set_id, seen.vars_body, seen.organizational_unit_ids],
    [stack_set_id, vars_body, ['ou-prod']],
  );
  expectStatus(
    await site.call(boss, 'PATCH', S, { body: { stack_set_description: '基线', initial_stack_description: 'x' } }),
    204,
  );
  expectStatus(await site.call(member, 'GET', `${S}/metadata`, { query: as }), 403, 'RF.10012507');
  expectStatus(await site.call(member, 'POST', SETS, newSet('t')), 403);
  expectStatus(await site.call(admin, 'DELETE', S, { query: as }), 403);

  const one = { deployment_targets: { ...PROD, domain_ids: ['a1'], domain_id_filter_type: 'INTERSECTION' }, ...as };
  await site.finish(admin, 's', await site.call(admin, 'DELETE', `${S}/stack-instances`, { body: one }), as);
  await site.finish(admin, 's', await site.call(admin, 'POST', `${S}/stack-instances/deletion`, { body }), as);
  assert.deepEqual(fs.readdirSync(`${site.dir}/out`), []);
  expectStatus(await site.call(admin, 'DELETE', S, { query: as, body: { call_identity: 'SELF' } }), 204);
  expectStatus(await site.call(boss, 'GET', `${S}/metadata`), 404);

  const entries = (await site.audit('--resource s')).reverse();
  assert.deepEqual(
    entries.map((entry) => `${entry.account_id} ${entry.call_identity} ${entry.action.split(':')[2]} ${entry.result}`),
    [
      'admin DELEGATED_ADMIN create success',
      'admin DELEGATED_ADMIN createInstances success',
      'boss SELF update success',
      'member DELEGATED_ADMIN showMetadata denied',
      'admin DELEGATED_ADMIN delete refused',
      'admin DELEGATED_ADMIN deleteInstances success',
      'admin DELEGATED_ADMIN deleteInstances success',
      'admin DELEGATED_ADMIN delete success',
    ],
  );
  assert.deepEqual(
    [entries[1].principal, entries[1].source, entries[1].detail],
    [`key:${admin.access_key}`, '127.0.0.1', created.stack_set_operation_id],
  );
  assert.equal(entries[1].request_id.length, 36);
});

test('a deployment replaces all variables, and overrides name each one once', async (t) => {
  const site = await Site.start(t);
  const boss = await site.key('boss');
  const change = (method, route, fields) =>
    site.call(boss, method, `${S}/${route}`, { body: { deployment_targets: PROD, ...fields } });
  const show = async (address) => expectStatus(await site.call(boss, 'GET', `${S}/stack-instances/${address}`), 200);
  await site.call(
    boss,
    'POST',
    SETS,
    newSet('s', { template_body: TWO_VARIABLES, vars_body: 'a = "1"\nb = "s3cret"', vars_uri: null, unheard_of: null }),
  );
  assert.equal((await site.call(boss, 'GET', `${S}/metadata`)).body.vars_body, 'a = "1"\nb = "s3cret"');

  for (const [var_overrides, message] of [
    [{ vars_body: 'a = "2"' }, "must name 'b'"],
    [{ vars_body: 'a = "2"\nc = 1', use_stack_set_vars: ['b'] }, "names 'c', for which the set has no value"],
    [{ vars_body: 'a = "2"', use_stack_set_vars: ['a', 'b'] }, "'a'"],
    [{ use_stack_set_vars: ['a', 'b', 'b'] }, "names 'b' twice"],
  ])
    expectStatus(await change('POST', 'stack-instances', { var_overrides }), 400, undefined, message);
  const var_overrides = { vars_body: 'a="2" # why', use_stack_set_vars: ['b'] };
  await site.finish(boss, 's', await change('POST', 'stack-instances', { var_overrides }));
  await site.finish(boss, 's', await change('PATCH', 'stack-instances', { var_overrides: null }));
  assert.deepEqual((await show('r1%2Fa1')).var_overrides, var_overrides);
  assert.equal((await show('r1%252Fa2')).outputs.a, '2');

  const template_body = TWO_VARIABLES.replace('"a" {}', '"a" { default = "d" }');
  expectStatus(
    await change('POST', 'deployments', { template_body, vars_body: 'b = "other"' }),
    400,
    undefined,
    "overrides 'a'",
  );
  expectStatus(await change('POST', 'deployments', {}), 400, 'RF.10011056');
  await site.finish(
    boss,
    's',
    await change('PATCH', 'stack-instances', { var_overrides: { use_stack_set_vars: ['a', 'b'] } }),
  );
  assert.equal((await show('r1%2Fa1')).outputs.a, '1');
  await site.finish(boss, 's', await change('POST', 'deployments', { template_body, vars_body: 'b = "other"' }));
  assert.equal((await show('r1%2Fa1')).outputs.a, 'd');
});

test('bad requests get the 4xx and code of RFS, and name the field', async (t) => {
  const site = await Site.start(t);
  const boss = await site.key('boss');
  await site.call(boss, 'POST', SETS, newSet('s'));
  const create = (fields) => ['POST', SETS, newSet('t', fields)];
  const raw = (text) => ['POST', SETS, { raw: text }];
  const add = (fields) => ['POST', `${S}/stack-instances`, { body: { deployment_targets: PROD, ...fields } }];
  const list = (query) => ['GET', `${S}/operations`, { query }];
  const rows = [
    [['GET', SETS, { headers: { 'Client-Request-Id': undefined } }], '10011001', 'Client-Request-Id'],
    [['GET', SETS, { headers: { 'Client-Request-Id': 'short' } }], '10011006', 'Client-Request-Id'],
    [['POST', SETS, {}], '10011032', 'body'],
    [raw('{"a":'), '10011033', 'not valid JSON'],
    [raw('['.repeat(5000)), '10011033', '64 levels'],
    [raw('['.repeat(100) + ']'.repeat(100)), '10011033', '64 levels'],
    [raw('{"a":1,"a":2}'), '10011093', 'duplicate'],
    [raw('{"stack_set_name":"a\\u0000"}'), '10011033', 'not valid JSON'],
    [raw('7'), '10011038', 'must be an object'],
    [create({ stack_set_name: null }), '10011001', 'stack_set_name'],
    [create({ stack_set_name: '' }), '10011037', 'stack_set_name'],
    [create({ stack_set_name: '9 lives' }), '10011010', '9 lives'],
    [create({ stack_set_name: 7 }), '10011038', 'stack_set_name'],
    [create({ stack_set_description: 'x'.repeat(1025) }), '10011005', 'stack_set_description'],
    [create({ executor: 'noop' }), '10011002', 'executor'],
    [create({ permission_model: 'OTHER' }), '10011027', 'permission_model'],
    [create({ permission_model: null }), '10011028', 'managed_agency_name'],
    [create({ template_uri: 'https://example.invalid/a.tf' }), '10011003', 'template_uri'],
    [create({ template_body: '' }), '10011037', 'template_body'],
    [create({ template_body: null }), '10011056', 'template_body'],
    [create({ template_body: '#'.repeat(51201) }), '10011005', 'template_body'],
    [create({ template_body: 'resource {' }), '10011074', 'main.tf:1'],
    [create({ template_body: '\uFEFF{}' }), '10011120', 'BOM'],
    [create({ vars_body: 'a = [' }), '10011051', 'vars_body:1'],
    [create({ vars_body: '#'.repeat(51201) }), '10011141', 'vars_body'],
    [['PATCH', S, { body: { stack_set_description: null } }], '10011084', 'nothing to update'],
    [['GET', `${S}/metadata`, { query: { stack_set_id: randomUUID() } }], '10011015', 'stack_set_id'],
    [add({ stack_set_id: randomUUID() }), '10011015', 'stack_set_id'],
    [add({ deployment_targets: { organizational_unit_ids: ['ou-prod'] } }), '10011001', 'deployment_targets.regions'],
    [add({ deployment_targets: { ...PROD, regions: [] } }), '10011055', 'regions'],
    [add({ deployment_targets: { regions: ['r1'], domain_ids: ['a1'] } }), '10011028', 'organizational_unit_ids'],
    [add({ operation_preferences: { max_concurrent_count: 1.5 } }), '10011036', 'max_concurrent_count'],
    [
      add({ operation_preferences: { max_concurrent_count: 1, max_concurrent_percentage: 5 } }),
      '10011028',
      'max_concurrent_percentage',
    ],
    [list({ limit: 5 }), '10011028', 'limit'],
    [list({ marker: 'x' }), '10011028', 'marker'],
    [list({ sort_key: 'create_time' }), '10011028', 'sort_dir'],
    [list({ sort_key: 'name', sort_dir: 'asc' }), '10011027', 'sort_key'],
    [list({ filter: 'region==r1' }), '10011087', 'region'],
    [list({ filter: 'status==STOP_FAILED|action==DEPLOY_STACK_SET' }), '10011087', 'one name'],
    [list({ filter: 'status' }), '10011088', 'status'],
    [list({ filter: 'status==DONE' }), '10011089', 'DONE'],
    [list({ colour: 'red' }), '10011002', 'colour'],
  ];
  for (const [request, code, message] of rows)
    expectStatus(await site.call(boss, ...request), 400, `RF.${code}`, message);
  expectStatus(await site.call(boss, 'POST', SETS, newSet('s')), 409, 'RF.10013502');
  for (const missing of [
    'operations/latest/metadata',
    `operations/${randomUUID()}/metadata`,
    'stack-instances/r1%2Fa1',
    'nothing',
  ])
    expectStatus(await site.call(boss, 'GET', `${S}/${missing}`), 404);
  assert.equal((await site.call(boss, 'GET', SETS)).body.stack_sets.length, 1);
});

test('lists page, filter and sort', async (t) => {
  const site = await Site.start(t);
  const boss = await site.key('boss');
  const regions = Array.from({ length: 10 }, (_, i) => `cn-${i}`);
  await site.probeSet('--executor noop');
  await site.cli(`instances create s --ou /prod --region ${regions}`);
  await site.cli('deploy s');
  const get = async (route, query) => expectStatus(await site.call(boss, 'GET', route, { query }), 200);
  const places = (page) => page.stack_instances.map((each) => `${each.region}/${each.stack_domain_id}`);
  const oldestFirst = regions.flatMap((region) => [`${region}/a1`, `${region}/a2`]);

  for (const [sort, wanted] of [
    [{}, [...oldestFirst].reverse()],
    [{ sort_key: 'create_time', sort_dir: 'asc' }, oldestFirst],
  ]) {
    const first = await get(`${S}/stack-instances`, { limit: 10, marker: '', ...sort });
    const second = await get(`${S}/stack-instances`, { limit: 10, marker: first.page_info.next_marker, ...sort });
    assert.deepEqual([...places(first), ...places(second)], wanted);
    assert.deepEqual([second.page_info.current_count, second.page_info.next_marker], [10, undefined]);
    const marker = second.page_info.previous_marker;
    assert.deepEqual(await get(`${S}/stack-instances`, { limit: 10, marker, ...sort }), first);
  }
  assert.deepEqual(
    places(await get(`${S}/stack-instances`, { filter: 'region==cn-1|region==cn-3,stack_domain_id==a2' })),
    ['cn-3/a2', 'cn-1/a2'],
  );
  assert.equal(places(await get(`${S}/stack-instances`, { filter: 'a;b' })).length, 20);
  const { stack_set_operations } = await get(`${S}/operations`, {
    filter: 'action==DEPLOY_STACK_SET,status==OPERATION_COMPLETE',
  });
  assert.deepEqual(
    stack_set_operations.map((each) => each.operation_id.length),
    [36],
  );
  assert.deepEqual((await get(SETS, { filter: 'permission_model==SELF_MANAGED' })).stack_sets, []);
});

test('a repeated write gets the first answer and starts nothing, even after a restart', async (t) => {
  const site = await Site.start(t);
  const [boss, other] = [await site.key('boss'), await site.key('boss')];
  const headers = { 'Client-Request-Id': randomUUID() };
  const answers = await Promise.all([1, 2, 3].map(() => site.call(boss, 'POST', SETS, { ...newSet('s'), headers })));
  assert.equal(new Set(answers.map((answer) => expectStatus(answer, 201).stack_set_id)).size, 1);
  expectStatus(await site.call(other, 'POST', SETS, { ...newSet('s'), headers }), 409);
  expectStatus(await site.call(boss, 'POST', SETS, { ...newSet('t'), headers }), 201);

  const add = () => site.call(boss, 'POST', `${S}/stack-instances`, { body: { deployment_targets: PROD }, headers });
  const first = await site.finish(boss, 's', await add());
  await site.stop('SIGKILL');
  await site.serve();
  assert.equal(expectStatus(await add(), 202).stack_set_operation_id, first.stack_set_operation_id);
  assert.equal((await site.call(boss, 'GET', `${S}/operations`)).body.stack_set_operations.length, 1);
});

test('a template is downloaded through a link that needs no credentials', async (t) => {
  const site = await Site.start(t);
  const boss = await site.key('boss');
  await site.call(boss, 'POST', SETS, newSet('基线'));
  await site.probeSet('--executor noop');
  const link = async (name, query) => {
    const answer = await site.call(boss, 'GET', `${SETS}/${encodeURIComponent(name)}/templates`, { query });
    expectStatus(answer, 307);
    return answer.headers.location;
  };
  const location = await link('基线');
  assert.equal((await send(location, 'GET', {})).text, 'output "x" { value = 1 }');
  expectStatus(
    await send(
      location.replace(/(downloads\/)(.)/, (_, start, c) => start + (c === 'A' ? 'B' : 'A')),
      'GET',
      {},
    ),
    403,
  );
  assert(!site.log.includes(location.split('/').pop()));

  const zip = await send(await link('s', { access_control_source_ips: ['10.0.0.0/8', '127.0.0.0/8'] }), 'GET', {});
  site.write('back.zip', zip.bytes);
  assert.equal((await site.cli('deploy s --template back.zip --json')).json.revision, 1);
  expectStatus(await send(await link('s', { access_control_source_ips: '10.0.0.0/8' }), 'GET', {}), 403);
  expectStatus(await site.call(boss, 'GET', `${S}/templates`, { query: { access_control_source_vpc_ids: 'v' } }), 400);
});
