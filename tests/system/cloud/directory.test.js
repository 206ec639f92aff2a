import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';
import {
  answer,
  at,
  atOnce,
  CloudSite,
  expectCounts,
  idOf,
  PROD,
  ROOT,
  STACK_SETS,
  suite,
  waitUntil,
} from '../../harness/cloud.js';

const reads = (cloud) => cloud.callsTo('ShowOrganization').filter((call) => call.status === 200).length;
const isWholeList = (call) => call.operation === 'ListAccounts' && !call.query.parent_id;
const describeChanges = ({ changes }) =>
  changes.map(({ kind, change, name }) => `${kind} ${change} ${kind === 'organization' ? '' : name}`.trim()).sort();

// Makes the snapshot older than the site's `max_age` of an hour. A short one could lapse again during the operation.
function ageSnapshot(site) {
  execFileSync('sqlite3', [
    `${site.env.STACKFAN_HOME}/stackfan.db`,
    'UPDATE organization SET read_time = read_time - 7200000',
  ]);
}

suite('the directory of Huawei Cloud', () => {
  test('the whole tree is read, through short and empty pages', async (t) => {
    const site = await CloudSite.start(t, { accounts: 7, caller: 'admin' });
    const { world } = site.cloud;
    const tags = { tier: 'gold', empty: '', 部门: 'a "b" & c', d: '4', e: '5' };
    const twins = [world.addUnit('twin'), world.addUnit('twin')];
    world.addAccount('deep', { parent: world.addUnit('eu/west', world.addUnit('生产', site.prod)), tags });
    world.addAccount('closing', { parent: twins[0], status: 'pending_closure' });
    world.addAccount('closed', { parent: twins[1], status: 'suspended' });
    world.addAccount('auditor', { delegatedFor: ['service.CTS'] });

    const org = await site.json('org show');
    assert.match(org.source, /huawei/i);
    assert.deepEqual([org.root, org.management_account, org.trusted_service], [ROOT, idOf('boss'), true]);
    assert.deepEqual(org.delegated_admins, [idOf('admin')]);
    assert.deepEqual(
      org.units.map((unit) => unit.path).sort(),
      ['/prod', '/prod/生产', '/prod/生产/eu_west', ...twins.map((id) => `/twin~${id}`)].sort(),
    );
    const accounts = await site.accounts();
    assert.deepEqual(
      Object.values(accounts)
        .map((account) => account.id)
        .sort(),
      [...world.accounts.keys()].sort(),
    );
    assert.deepEqual([accounts.deep.tags, accounts.deep.ou_path], [tags, '/prod/生产/eu_west']);
    assert.deepEqual(
      [accounts.a7.status, accounts.closing.status, accounts.closed.status],
      ['active', 'suspended', 'suspended'],
    );
    assert.match((await site.cli('org show')).out, /\bago\b|just now/);
    assert.equal(reads(site.cloud), 1);
  });

  test('service_principal chooses whose administrators and trust count, and tags can be left out', async (t) => {
    const site = await CloudSite.start(t, { directory: { huawei: { service_principal: 'service.CTS', tags: false } } });
    site.cloud.world.addAccount('auditor', { delegatedFor: ['service.CTS'] });
    assert.deepEqual((await site.json('org show')).delegated_admins, [idOf('auditor')]);
    assert.deepEqual((await site.accounts()).a1.tags, {});
    assert.deepEqual(site.cloud.callsTo('ListTagsForResource'), []);
    site.cloud.world.trustedServices = [STACK_SETS];
    await site.cli('org sync');
    await assert.rejects(site.createSet('rfs'), /exit 2[^]*trusted/);
  });

  test("an ordinary member's keys cannot read it", async (t) => {
    const site = await CloudSite.start(t, { caller: 'a1' });
    assert.match((await site.cli('org sync', [1, 2])).err, /Organizations\.1002/);
  });

  test('org sync prints what changed', async (t) => {
    const site = await CloudSite.start(t, { accounts: 4 });
    const { world } = site.cloud;
    const [old, moving] = [world.addUnit('old'), world.addUnit('moving')];
    await site.cli('org sync');
    assert.deepEqual((await site.json('org sync')).changes, []);

    world.addAccount('newcomer', { parent: world.addUnit('new') });
    world.units.delete(old);
    world.units.get(moving).parent = site.prod;
    world.account('a1').parent = ROOT;
    world.account('a2').name = 'second';
    world.account('a3').status = 'suspended';
    world.account('a4').tags.tier = 'gold';
    world.account('admin').delegatedFor = [];
    world.trustedServices = [];
    const synced = await site.json('org sync');
    assert.deepEqual(describeChanges(synced), [
      'account added newcomer',
      'account delegated_admin admin',
      'account moved a1',
      'account renamed second',
      'account status a3',
      'account tags a4',
      'organization trusted_service',
      'ou added new',
      'ou moved moving',
      'ou removed old',
    ]);
    const { id, from, to } = synced.changes.find((each) => each.name === 'a1');
    assert.deepEqual([id, from, to], [idOf('a1'), '/prod', '/']);
    assert.deepEqual([synced.account_count, synced.missing], [7, []]);
    assert.equal((await site.json('org show')).read_time, synced.read_time);

    world.account('a1').parent = site.prod;
    assert.match((await site.cli('org sync')).out, /moved.*a1|a1.*moved/);
  });

  test('a change reads a stale snapshot again, once, and is refused if that fails; a read does not', async (t) => {
    const site = await CloudSite.start(t);
    const { cloud } = site;
    await site.createSet('rfs');
    cloud.world.addAccount('late', { parent: site.prod });
    ageSnapshot(site);
    for (const command of ['set list', 'org show', 'instances list s']) await site.cli(command);
    assert.equal(reads(cloud), 1);

    const fault = cloud.faults.add(answer(403, 'Organizations.1007'), { when: 'ListRoots', times: Infinity });
    assert.match(await site.refusal(`instances create s ${PROD}`), /Organizations\.1007/);
    assert.deepEqual((await site.json('op list s')).stack_set_operations, []);
    fault.clear();
    cloud.calls.length = 0;
    expectCounts(await site.json(`instances create s ${PROD} ${atOnce(3)}`), { complete: 3 });
    assert.equal(reads(cloud), 1);

    cloud.world.account('admin').delegatedFor = [];
    ageSnapshot(site);
    await site.refusal(`deploy s --as-account ${idOf('admin')} --call-identity DELEGATED_ADMIN`);
  });

  test('serve reads it at its start and at every refresh, and outlasts a failure', async (t) => {
    const site = await CloudSite.start(t, { directory: { refresh: '1s' } });
    const { cloud } = site;
    await site.cli('org sync');
    const key = await site.key(idOf('admin'));
    const list = async () =>
      (await site.call(key, 'GET', '/v1/stack-sets', { query: { call_identity: 'DELEGATED_ADMIN' } })).status;
    await site.serve();
    await waitUntil(() => reads(cloud) >= 2);
    const fault = cloud.faults.add(answer(403, 'Organizations.1007'), { when: 'ListRoots', times: Infinity });
    await waitUntil(() => site.log.includes('Organizations.1007'));
    assert.equal(await list(), 200);
    fault.clear();
    cloud.world.account('admin').delegatedFor = [];
    await waitUntil(async () => (await list()) === 403);
  });

  test('an account that moves during the read is read again, up to three times', async (t) => {
    const site = await CloudSite.start(t, { directory: { huawei: { tags: false } }, fake: { pageSizes: [200] } });
    const { cloud } = site;
    const a1 = cloud.world.account('a1');
    // It is always in the OU that is not being listed.
    const dodge = (call) => (a1.parent = call.query.parent_id === ROOT ? site.prod : ROOT);
    const when = (call) => call.operation === 'ListAccounts' && call.query.parent_id;
    cloud.faults.add(dodge, { when, times: 2 });
    assert.equal((await site.json('org sync')).account_count, 4);
    assert.equal(cloud.calls.filter(isWholeList).length, 2);

    const before = await site.json('org show');
    cloud.calls.length = 0;
    cloud.faults.add(dodge, { when, times: Infinity });
    await site.cli('org sync', [1, 2]);
    assert.equal(cloud.calls.filter(isWholeList).length, 3);
    assert.deepEqual(await site.json('org show'), before);
  });

  test('case 14: a listing that fails on page two is discarded', async (t) => {
    const site = await CloudSite.start(t, { accounts: 48, huawei: { attempts: 2 } });
    const before = await site.json('org show');
    site.cloud.world.addAccount('newcomer');
    const fault = site.cloud.faults.add('fail', {
      when: (call) => call.query.parent_id === site.prod && call.query.marker,
      times: Infinity,
    });
    await site.cli('org sync', [1, 2]);
    assert.equal(fault.hits.length, 2);
    assert.deepEqual(await site.json('org show'), before);
  });

  test('case 14: accounts that go unlisted are missing until they return or someone consents', async (t) => {
    const site = await CloudSite.start(t, { accounts: 48 });
    const { cloud } = site;
    const list = (listed) => ['a1', 'a2'].forEach((name) => (cloud.world.account(name).listed = listed));
    await site.createSet('rfs', atOnce(3));
    await site.cli(`instances create s ${at('a1')} --account ${idOf('a2')},${idOf('a3')}`);
    const key = await site.key(idOf('a1'));

    list(false);
    for (let i = 0; i < 2; i++)
      assert.deepEqual((await site.json('org sync', 4)).missing.sort(), [idOf('a1'), idOf('a2')].sort());
    assert.equal((await site.accounts()).a1.status, 'missing');
    const deployed = await site.json('deploy s --var value=two');
    expectCounts(deployed, { complete: 1, skipped: 2 });
    assert.match(site.reasons(deployed.skipped_tasks).a1, /missing|no longer list/);
    await site.cli(`state pull s ${at('a1')}`);
    await site.serve();
    assert.equal((await site.call(key, 'GET', '/v1/stack-sets')).status, 403);
    await site.stop('SIGTERM');

    list(true);
    assert.deepEqual((await site.json('org sync')).missing, []);
    expectCounts(await site.json('deploy s --skip-unchanged'), { complete: 2, unchanged: 1 });

    list(false);
    await site.cli('org sync', 4);
    cloud.world.account('a3').listed = false;
    const consented = await site.json('org sync --yes', 4);
    assert.deepEqual(describeChanges(consented), ['account removed a1', 'account removed a2', 'account status a3']);
    assert.deepEqual(consented.missing, [idOf('a3')]);
    cloud.world.account('a3').listed = true;
    assert.equal((await site.json('org sync')).account_count, 48);
    assert.equal((await site.json('instances list s')).stack_instances.length, 3);
    assert.deepEqual(cloud.ledger.lines('delete'), []);
  });

  test('another management account needs consent', async (t) => {
    const site = await CloudSite.start(t, { caller: 'admin' });
    await site.cli('org sync');
    site.cloud.world.management = site.cloud.world.account('a1');
    await site.cli('org sync --yes', [2, 4]);
    assert.equal((await site.json('org show')).management_account, idOf('boss'));
    assert.deepEqual(describeChanges(await site.json(`org sync --management-account ${idOf('a1')}`)), [
      'organization management_account',
    ]);
    assert.equal((await site.json('org show')).management_account, idOf('a1'));
  });

  test('a page that holds no list is not an empty one', async (t) => {
    const site = await CloudSite.start(t);
    await site.cli('org sync');
    for (const body of [{}, { tags: [], page_info: { next_marker: 7 } }]) {
      site.cloud.faults.add({ status: 200, body }, { when: (call) => call.target.includes(`${idOf('a1')}/tags`) });
      assert.match(await site.refusal('org sync'), /does not hold what it says/);
      assert.deepEqual((await site.accounts()).a1.tags, { number: '1' });
    }
  });

  test('org sync does not settle for a reading that began before it', async (t) => {
    const site = await CloudSite.start(t, { directory: { refresh: '1s' } });
    await site.serve();
    let release;
    const slow = site.cloud.faults.add(() => new Promise((resolve) => (release = resolve)), {
      when: (call) => call.target.includes('/tags'),
    });
    await waitUntil(() => slow.hits.length);
    site.cloud.world.addAccount('new', { parent: site.prod });
    const sync = site.json('org sync');
    await site.cli('set list');
    release();
    assert.equal((await sync).account_count, 5);
  });

  test('init --huawei writes a home that needs only endpoints and keys', async (t) => {
    const site = await CloudSite.start(t);
    site.remove('home/config.yaml');
    await site.cli('init --huawei');
    site.write(
      'home/config.yaml',
      `${site.read('home/config.yaml')}huawei: ${JSON.stringify({ endpoints: site.cloud.endpoints })}\n`,
    );
    assert.equal((await site.json('org sync')).account_count, 4);
    assert.match(await site.refusal('init --huawei --org org.yaml'), /--huawei.*--org/);
  });

  test('case 15: 1,000 accounts are read once for an operation, at 5 calls a second', async (t) => {
    const site = await CloudSite.start(t, { accounts: 4, directory: { huawei: { tags: false } } });
    const { cloud } = site;
    const units = ['a', 'b', 'c'].map((name) => cloud.world.addUnit(name));
    for (let i = cloud.world.accounts.size; i < 1000; i++)
      cloud.world.addAccount(`b${i}`, { parent: units[i % units.length] });
    await site.createSet('rfs');
    ageSnapshot(site);
    Object.assign(cloud, { rateLimit: 5, calls: [] });
    expectCounts(await site.json(`instances create s ${PROD} --max-concurrent 4 --soft --tolerance 0`), {
      complete: 4,
    });
    assert.equal(reads(cloud), 1);
    assert(cloud.calls.some((call) => call.status === 429));
    assert.equal((await site.json('org show')).accounts.length, 1000);
  });

  test('tags are read concurrently, and at the rate that the service accepts', async (t) => {
    const site = await CloudSite.start(t, {
      accounts: 300,
      huawei: { rate_limit: 1000, concurrency: 6 },
      fake: { rateLimit: 60, latency: 10 },
    });
    const { calls } = site.cloud;
    const accounts = await site.accounts();
    for (let i = 1; i <= 300; i++) assert.deepEqual(accounts[`a${i}`].tags, { number: `${i}` });
    const throttled = calls.filter((call) => call.status === 429).length;
    assert(throttled > 0 && throttled < calls.length / 2, `${throttled} of ${calls.length} calls were throttled`);
    const most = Math.max(...calls.map((call) => call.inFlight));
    assert(most > 1 && most <= 6, `${most} calls at once`);
  });
});
