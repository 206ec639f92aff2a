// The routes that sum up a fleet, and how the dashboard's files are served.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite } from '../../harness/fleet.js';
import { expectStatus, send, Site } from '../../harness/server.js';

const SET = '/stackfan/v1/stack-sets/s';

// Such as {a1: "current failed"}, with "-" where there is no cell.
const rowsOf = ({ accounts, regions, cells, states }) =>
  Object.fromEntries(
    accounts.map((each, row) => [
      each.stack_domain_id,
      regions.map((_, column) => states[cells[row * regions.length + column]] ?? '-').join(' '),
    ]),
  );

test("the breakdown gives each exemption's own reason", async (t) => {
  const site = new FleetSite(t);
  await site.deployed('s');
  for (const id of ['a1', 'a2']) await site.cli(`exempt add s --account ${id} --for 1h --reason for-${id}`);
  await site.cli('deploy s');
  await site.serve();
  const answer = await site.call(await site.key('boss'), 'GET', `${SET}/operations/latest/breakdown`);
  assert.deepEqual(
    answer.body.causes.map(({ tasks }) => tasks.map((task) => /for-a\d/.exec(task.reason)[0])),
    [['for-a1'], ['for-a2']],
  );
});

test('the overview, the heat map and the breakdown agree with the report', async (t) => {
  const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a', b1: 'b' });
  await site.serve();
  const key = await site.key('boss');
  const get = async (route, query, who = key) => expectStatus(await site.call(who, 'GET', route, { query }), 200);
  await site.deployed('s', '--max-concurrent 4 --tolerance 4 --no-auto-rollback', { probe: true });
  await site.cli('instances create s --ou /b --region r2');
  site.write('fail.a1', '');
  await site.cli('deploy s --var value=two --account a1,b1', 1);
  site.place({ a3: { status: 'suspended' }, b2: 'b' });

  const map = await get(`${SET}/heat-map`);
  assert.deepEqual(rowsOf(map), {
    a1: 'failed -',
    a2: 'behind -',
    a3: 'inactive -',
    b1: '- current',
    b2: '- not_deployed',
  });
  const { accounts } = await site.json('report');
  assert.deepEqual(accounts.map((account) => account.stack_domain_id).sort(), Object.keys(rowsOf(map)).sort());
  for (const { stack_domain_id: id, account_status: status, instances } of accounts)
    assert.equal(rowsOf(map)[id].replace(/ ?- ?/, ''), status === 'active' ? instances[0].state : 'inactive');
  assert.equal((await get(`${SET}/heat-map`, { layout: map.layout })).accounts, undefined);
  site.place({ a2: { name: 'renamed' } });
  assert.deepEqual((await get(`${SET}/heat-map`, { layout: map.layout })).accounts[1], {
    stack_domain_id: 'a2',
    account_name: 'renamed',
    ou_path: '/a',
  });

  const [health] = (await get('/stackfan/v1/overview')).sets;
  assert.deepEqual(health.counts, {
    failed: 1,
    drifted: 0,
    not_deployed: 1,
    behind: 1,
    check_failed: 0,
    running: 0,
    waiting: 0,
    current: 1,
    inactive: 1,
    exempt: 0,
    checked_out: 0,
  });
  assert.deepEqual(
    health.problems.map((each) => `${each.state} ${each.accounts.first} ${each.ou_paths.first}`),
    ['failed a1 /a', 'not_deployed b2 /b', 'behind renamed /a'],
  );
  assert.match(health.problems[0].reason, /quota exceeded/);
  assert.equal(health.promotion_hold.revision, 2);
  const narrow = await site.key('boss', '--allow rf:stackSet:list');
  assert.deepEqual(Object.keys((await get('/stackfan/v1/overview', {}, narrow)).sets[0]), ['stack_set']);
  assert.deepEqual((await get('/stackfan/v1/caller', {}, narrow)).actions, ['rf:stackSet:list']);

  const { spans, causes } = await get(`${SET}/operations/latest/breakdown`);
  assert.deepEqual(
    spans.map((each) => `${each.region} ${each.result} ${each.count}`),
    ['r1 failed 1', 'r2 complete 1'],
  );
  assert.deepEqual(
    causes.map((each) => [each.count, each.tasks[0].stack_domain_id]),
    [[1, 'a1']],
  );
  const { history } = await get(`${SET}/history`, { stack_domain_id: 'a1', region: 'r1' });
  assert.deepEqual(
    history.map((each) => [each.operation.revision, each.task.result]),
    [
      [2, 'failed'],
      [1, 'complete'],
    ],
  );
});

test("a member's map does not show the organization's shape", async (t) => {
  const site = await Site.start(t, 'member_sets: true');
  await site.probeSet('--executor noop --as-account member --permission-model SELF_MANAGED --managed-agency deployer');
  await site.cli('instances create s --as-account member --account a1 --region r1');
  const { accounts } = expectStatus(await site.call(await site.key('member'), 'GET', `${SET}/heat-map`), 200);
  assert.deepEqual(accounts, [{ stack_domain_id: 'a1', account_name: 'a1' }]);
});

test('a preview awaits a review until it is rejected or overtaken', async (t) => {
  const site = new FleetSite(t, { a1: 'a' });
  await site.serve();
  const key = await site.key('boss');
  const open = async () =>
    (await site.call(key, 'GET', '/stackfan/v1/overview')).body.sets[0].open_operations.map(
      (each) => each.stack_set_operation_id,
    );
  await site.cli('set create s --template t');
  const { stack_set_operation_id: first } = await site.json('preview s --ou /a --region r1');
  const { stack_set_operation_id: second } = await site.json('preview s --ou /a --region r2');
  assert.deepEqual(await open(), [second, first]);
  assert.match((await site.cli(`op stop s ${first}`)).out, /Rejected by owner:/);
  assert.match(await site.refusal(`approve s ${first}`), /is STOP_COMPLETE/);
  assert.match(await site.refusal(`op stop s ${first}`), /has already ended/);
  assert.deepEqual(await open(), [second]);
  await site.cli('instances create s --ou /a --region r2');
  assert.deepEqual(await open(), []);
});

test("the dashboard's files need no login or allowance, and other sites cannot write", async (t) => {
  const site = await Site.start(t, '', 'rate_limit: 3');
  const page = await send(`${site.url}/`, 'GET');
  assert.match(
    page.headers['content-security-policy'],
    /^default-src 'none'; script-src 'self' 'sha256-[^']+'; style-src 'self';/,
  );
  const files = [...page.text.matchAll(/"(?:\.\/)?(dashboard\/[^"]+)"/g)].map((match) => match[1]);
  assert(files.length > 6);
  for (const file of files)
    assert.match(
      (await send(`${site.url}/${file}`, 'GET')).headers['content-type'],
      /^(text\/(css|javascript)|image\/svg)/,
      file,
    );
  expectStatus(await send(`${site.url}/dashboard/package.json`, 'GET'), 404);

  const logIn = (headers) => send(`${site.url}/v3/auth/tokens`, 'POST', headers, '{}');
  for (const headers of [{ 'sec-fetch-site': 'same-site' }, { origin: 'http://example.com' }, { origin: 'null' }])
    expectStatus(await logIn(headers), 403, undefined, 'another site');
  for (const headers of [
    { origin: site.url },
    { origin: 'https://proxy.example.com', 'sec-fetch-site': 'same-origin' },
  ])
    expectStatus(await logIn(headers), 400);
});
