import assert from 'node:assert/strict';
import test from 'node:test';
import { CloudSite, idOf, PROD } from '../../harness/cloud.js';
import { expectCounts, FleetSite, suite, waitUntil } from '../../harness/fleet.js';

const DESTROYS = '--auto-deploy --leavers destroy';
const NOTHING = { operations: [], waiting: [] };
const waits = ({ waiting }) => waiting.map((each) => `${each.stack_set_name} ${each.reason} ${each.domain_ids.sort()}`);
const actions = ({ operations }) => operations.map((each) => `${each.stack_set_name} ${each.action.split('_')[0]}`);
const days = async (site) =>
  Object.fromEntries((await site.json('outputs s')).instances.map((each) => [each.stack_domain_id, each.outputs.days]));

suite('auto-deploy', () => {
  test('case 14: two accounts that go unlisted keep their instances, even after consent to their leaving', async (t) => {
    const site = await CloudSite.start(t, { accounts: 3 });
    const { cloud } = site;
    await site.createSet('rfs', `${DESTROYS} --max-concurrent 3 --soft`);
    await site.cli(`instances create s ${PROD}`);
    for (const name of ['a1', 'a2']) cloud.world.account(name).listed = false;
    await site.cli('org sync', 4);
    assert.deepEqual(await site.json('reconcile --yes'), NOTHING);

    await site.cli('org sync --yes');
    expectCounts((await site.json('reconcile')).operations[0], { complete: 2 });
    assert.deepEqual(
      (await site.json('instances list s')).stack_instances.map((each) => each.stack_domain_id),
      [idOf('a3')],
    );
    assert.deepEqual(cloud.ledger.lines('delete'), []);
  });

  test('tags that are no longer read are not tags that were lost', async (t) => {
    const site = await CloudSite.start(t);
    site.cloud.world.account('a1').tags.tier = 'gold';
    await site.createSet('noop', DESTROYS);
    await site.cli(`instances create s ${PROD} --tag tier=gold`);
    site.configure({ directory: { huawei: { tags: false } } });
    assert.match(await site.refusal('reconcile'), /set 's'.*tags/);
    assert.equal((await site.json('instances list s')).stack_instances.length, 1);
  });

  test('case 19: a move within the scope keeps the state, and runs no job', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('s', DESTROYS, { targets: '--ou /a,/b --region r1', probe: true });
    const state = async () => (await site.cli('state pull s --account a1 --region r1')).out;
    const before = await state();
    site.place({ a1: 'child' });
    expectCounts((await site.json('reconcile')).operations[0], { unchanged: 1 });
    assert.equal(await state(), before);
    assert.deepEqual(site.work(), ['create a1 r1 one']);
    assert.deepEqual(await site.json('reconcile'), NOTHING);
  });

  test('case 20: an account that goes A, B, A has its removals first, and ends with A only', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('B', `${DESTROYS} --var value=B`, { targets: '--ou /b --region r1', probe: true });
    await site.deployed('A', `${DESTROYS} --var value=A`, { probe: true });
    await site.serve();
    site.place({ a1: 'b' });
    await waitUntil(() => site.ledger('end create a1 r1 B'));
    site.write('hold', '');
    site.place({ a1: 'a' });
    await waitUntil(() => site.ledger('begin destroy a1 r1 B'));
    assert.deepEqual(waits(await site.json('reconcile', 4)), ['A removal a1']);
    site.remove('hold');
    await site.settles('a1/r1@1', 'A');
    assert.equal(await site.places('B'), '');
    const order = ['create a1 r1 A', 'destroy a1 r1 A', 'create a1 r1 B', 'destroy a1 r1 B', 'create a1 r1 A'];
    assert.deepEqual(
      site.read('ledger').trim().split('\n'),
      order.flatMap((line) => [`begin ${line}`, `end ${line}`]),
    );
  });

  test("case 21: a joiner gets its OU's value, and keeps it through a template update", async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.cli('set create s --template t --auto-deploy');
    await site.cli('deploy s --when ou=/b --var days=365');
    await site.cli('instances create s --ou /a,/b --region r1');
    site.place({ b1: 'child' });
    await site.cli('reconcile');
    site.write('t/more.tf', 'output "more" { value = 1 }');
    await site.cli('deploy s --template t');
    assert.deepEqual(await days(site), { a1: 30, b1: 365 });
    const { variables } = await site.json('vars explain s --account b1 --region r1');
    assert.match(variables.find((each) => each.name === 'days').source, /ou=\/b/);
  });

  test('case 25: one account that joins 800 in 8 regions makes exactly 8 tasks', async (t) => {
    const site = new FleetSite(t, Object.fromEntries(Array.from({ length: 800 }, (_, i) => [`a${i}`, 'a'])));
    await site.deployed('s', '--auto-deploy --max-concurrent 100% --soft --parallel-regions', {
      targets: '--ou /a --region r1,r2,r3,r4,r5,r6,r7,r8',
    });
    site.place({ joiner: 'a' });
    const { operations } = await site.json('reconcile');
    assert.deepEqual(
      operations.map((each) => [each.counts.total, each.counts.complete]),
      [[8, 8]],
    );
  });

  test('joiners and movers get the promoted revision, and a canary keeps its own', async (t) => {
    const site = new FleetSite(t);
    await site.deployed('s', '--auto-deploy', { targets: '--ou /a,/b --region r1' });
    await site.cli('deploy s --var days=7 --account a1');
    site.place({ a1: 'b', a2: 'b', a3: 'a' });
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1 a3/r1@1');
    assert.equal((await site.json('set show s')).promoted_revision, 1);
  });

  test('a leaver is retained, and gets its state and overrides back', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('s', '--auto-deploy', { targets: '--ou /a --region r1 --var value=own', probe: true });
    for (const away of ['out', null]) {
      site.place({ a1: away });
      await site.cli('reconcile');
      assert.equal(await site.places(), '');
      site.place({ a1: 'a' });
      expectCounts((await site.json('reconcile')).operations[0], { complete: 1 });
    }
    assert.deepEqual(site.work(), ['create a1 r1 own']);
  });

  test('a deployment in between does not hide a leaver', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('s', '--auto-deploy');
    await site.cli('instances create s --ou /b --region r2');
    site.place({ a1: 'b' });
    await site.cli('deploy s');
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r2@1');
  });

  test('the cap counts a whole day, and holds no joiner back', async (t) => {
    const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: { parent: 'a', tags: { keep: 'yes' } } });
    await site.deployed('s', `${DESTROYS} --max-destroy 2`, { targets: '--ou /a --region r1,r2 --exclude-tag exempt' });
    site.place({ a1: 'out' });
    await site.cli('reconcile');
    site.place({ a2: 'out', a3: { tags: { exempt: 'yes' } }, a4: 'a' });
    const capped = await site.json('reconcile', 4);
    assert.deepEqual([actions(capped), waits(capped)], [['s CREATE'], ['s consent a2,a3']]);
    await site.cli('reconcile s --yes');
    assert.equal(await site.places(), 'a4/r1@1 a4/r2@1');
  });

  test('a failure is acted on once, and op retry finishes it', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('s', DESTROYS, { probe: true });
    site.write('fail.a1', '');
    site.place({ a1: 'out' });
    assert.deepEqual(actions(await site.json('reconcile', 1)), ['s DELETE']);
    assert.deepEqual(await site.json('reconcile'), NOTHING);
    site.remove('fail.a1');
    await site.cli('op retry s --yes');
    assert.equal(await site.places(), '');
  });

  test('a suspended account catches up, and one that was deleted on purpose stays deleted', async (t) => {
    const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a' });
    await site.deployed('s', DESTROYS);
    await site.cli('instances delete s --account a3 --region r1 --yes');
    site.place({ a2: { status: 'suspended' }, a3: { name: 'renamed' }, a4: { parent: 'a', status: 'suspended' } });
    await site.cli('deploy s --var days=7');
    assert.deepEqual(await site.json('reconcile'), NOTHING);
    site.place({ a2: { status: 'active' }, a4: { status: 'active' } });
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2 a4/r1@2');
  });

  test('a catch-up waits for approval, and is not asked for again once refused', async (t) => {
    const site = new FleetSite(t, { a1: { parent: 'a', status: 'suspended' } });
    await site.deployed('s', '--auto-deploy', { probe: true });
    await site.cli('set update s --approval always');
    site.place({ a1: { status: 'active' } });
    assert.equal((await site.json('reconcile', 4)).operations[0].hold, 'approval');
    await site.cli('op stop s');
    assert.deepEqual(await site.json('reconcile'), NOTHING);
    assert.deepEqual(site.work(), []);
  });

  test('a catch-up whose plan fails runs once', async (t) => {
    const site = new FleetSite(t, { a1: { parent: 'a', status: 'suspended' } });
    site.write('t/bad.tf', 'output "bad" { value = tonumber(var.stackfan_account_id) }');
    await site.cli('set create s --template t --auto-deploy');
    await site.cli('instances create s --ou /a --region r1');
    await site.cli('set update s --approval destructive');
    site.place({ a1: { status: 'active' } });
    assert.deepEqual(actions(await site.json('reconcile', 1)), ['s CREATE']);
  });

  test('a set is made after the one that it depends on, and destroyed before it', async (t) => {
    const site = new FleetSite(t);
    await site.deployed('network', DESTROYS);
    await site.deployed('s', `${DESTROYS} --depends-on network`);
    site.place({ a1: 'out', a3: 'a' });
    const order = actions(await site.json('reconcile'));
    assert.deepEqual(
      order.filter((each) => each.endsWith('DELETE')),
      ['s DELETE', 'network DELETE'],
    );
    assert.deepEqual([await site.places('network'), await site.places()], ['a2/r1@1 a3/r1@1', 'a2/r1@1 a3/r1@1']);
  });

  test('a set waits for the one that it depends on, even if that was made later', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.deployed('s', '--auto-deploy');
    await site.deployed('network', '--auto-deploy');
    await site.cli('deploy s --depends-on network');
    site.place({ a1: { name: 'renamed' }, a2: 'a' });
    assert.deepEqual(waits(await site.json('reconcile s', 4)), ['s busy a1,a2']);
    assert.deepEqual(actions(await site.json('reconcile')), ['network CREATE', 's CREATE']);
  });

  test('only a set that has it on, or is named, follows the organization', async (t) => {
    const site = new FleetSite(t);
    await site.deployed('s');
    site.place({ a1: 'out', a3: 'a' });
    assert.deepEqual(await site.json('reconcile'), NOTHING);
    assert.deepEqual(actions(await site.json('reconcile s')), ['s DELETE', 's CREATE']);
  });

  test('serve acts as whoever turned it on, until that key is revoked', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.serve();
    await site.deployed('s');
    const weak = await site.key('boss', '--allow * --deny rf:stackSet:deleteInstances');
    assert.match((await site.as(weak, 'set update s --auto-deploy', 2)).err, /deleteInstances/);
    const key = await site.key('admin');
    await site.as(key, 'set update s --auto-deploy --call-identity DELEGATED_ADMIN');
    site.place({ a2: 'a' });
    await site.settles('a1/r1@1 a2/r1@1');

    await site.cli(`key revoke ${key.access_key}`);
    site.place({ a3: 'a' });
    await waitUntil(() => site.logged('automation_refused').length);
    assert.match(site.logged('automation_refused')[0].message, /revoked/);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
    const entries = (await site.audit()).filter((entry) => entry.source === 'auto-deploy');
    assert.deepEqual(
      [...new Set(entries.map((entry) => `${entry.call_identity} ${entry.result}`))],
      ['DELEGATED_ADMIN denied', 'DELEGATED_ADMIN success'],
    );

    await site.cli('set update s --auto-deploy');
    await site.settles('a1/r1@1 a2/r1@1 a3/r1@1');
  });
});
