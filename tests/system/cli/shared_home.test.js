// Several commands on one home.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, countIn, crash, expectHas, expectLacks, expectResults, suite, waitUntil } from '../../harness/cli.js';

async function startQueued(site, command) {
  const started = site.spawn(`${command} --json`);
  await waitUntil(() => started.printed.includes('Queued behind'));
  return started;
}

suite('commands that share a home', () => {
  test('a second terminal watches, reads logs and stops', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet();
    site.touch('hold');
    const first = await site.startCreating('a1,a2,a3', 1);
    const watcher = site.spawn('op watch s --json');
    await waitUntil(() => watcher.printed.includes('create 3 instances'));
    await waitUntil(async () => (await site.cli('op logs s --account a1')).out.includes('probe is at work'));
    assert.equal(await site.statuses(), 'a1/r1=OPERATION_IN_PROGRESS a2/r1=WAIT_IN_PROGRESS a3/r1=WAIT_IN_PROGRESS');
    assert.equal((await site.json('set show s')).status, 'OPERATION_IN_PROGRESS');
    await site.refused('deploy s', 'is in progress');
    await site.refused('set update s --soft', 'is in progress');
    await site.refused('op retry s', 'is in progress');
    site.write('state', '{"version": 4, "lineage": "x"}');
    await site.refused('state push s --account a2 --region r1 <state', 'is in progress');

    // A half-saved organization file must not keep anyone from stopping.
    site.write('org.yaml', 'accounts: [');
    assert.equal((await site.json('op stop s')).status, 'STOP_IN_PROGRESS');
    site.writeOrg(3);
    site.remove('hold');
    expectResults((await first.exits(1)).json, { complete: 1, cancelled: 2 });
    expectResults((await watcher.exits(1)).json, { complete: 1, cancelled: 2 });
    await site.refused('op stop s', 'has already ended');
  });

  test('a follower takes over when the holder finishes', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet('--parallel-operations');
    site.touch('hold.a1', 'hold.a2');
    const holder = await site.startCreating('a1', 1);
    const follower = await site.startCreating('a2,a3', 2);
    site.remove('hold.a1');
    await holder.exits(0);
    site.remove('hold.a2');
    expectResults((await follower.exits(0)).json, { complete: 2 });
    assert.equal(site.ledger('begin'), 3);
  });

  test('a follower takes over only its own operation after a crash', async (t) => {
    const site = new CliSite(t, 4);
    await site.probeSet('--parallel-operations');
    site.touch('hold');
    const holder = await site.startCreating('a1,a2', 1);
    const follower = await site.startCreating('a3,a4', 2);
    await crash(holder);
    site.remove('hold');
    await follower.exits(0);
    assert.equal(site.ledger('begin create a2'), 0);
    expectHas((await site.cli('op list s')).out, 'INTERRUPTED');
    expectResults(await site.json('op resume s'), { complete: 2 });
    assert.equal(site.ledger('begin'), 4);
  });

  test("Ctrl-C stops that command's operation and no other", async (t) => {
    const site = new CliSite(t, 4);
    await site.probeSet('--parallel-operations');
    site.touch('hold.a1', 'hold.a3');
    const holder = await site.startCreating('a1,a2', 1);
    const other = await site.startCreating('a3,a4', 2);
    holder.kill('SIGINT');
    await waitUntil(() => holder.printed.includes('Ctrl-C again'));
    site.remove('hold.a1');
    expectResults((await holder.exits(1)).json, { complete: 1, cancelled: 1 });
    site.remove('hold.a3');
    expectResults((await other.exits(0)).json, { complete: 2 });
  });

  test('operations that share an instance run in request order', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet('--parallel-operations');
    site.touch('hold.a1');
    const create = await site.startCreating('a1', 1);
    const update = await startQueued(site, 'instances update s --account a1 --region r1 --var value=two');
    const deletion = await startQueued(site, 'instances delete s --account a1 --region r1 --yes');
    const orphaned = await startQueued(site, 'deploy s --account a1');
    const again = await startQueued(site, 'instances create s --account a1 --region r1');
    const last = await startQueued(site, 'instances update s --account a1 --region r1 --var value=three');
    assert.equal((await site.json('op show s')).status, 'QUEUE_IN_PROGRESS');
    await site.cli('instances create s --account a2 --region r1');

    site.remove('hold.a1');
    for (const command of [create, update, deletion, orphaned, again, last])
      expectResults((await command.exits(0)).json, command === orphaned ? { skipped: 1 } : { complete: 1 });
    assert.equal(
      await site.shell('awk \'$1 == "end" && $3 == "a1" { printf "%s-%s ", $2, $5 }\' ledger'),
      'create-one destroy-one create-two destroy-two create-one destroy-one create-three ',
    );
    assert.deepEqual((await site.instance('a1')).overrides, { value: 'three' });
  });

  test('a set holds ten operations and a queued one can be stopped', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet('--parallel-operations');
    site.touch('hold');
    const first = await site.startCreating('a1', 1);
    const queued = [];
    for (let i = 0; i < 9; i++) queued[i] = await startQueued(site, 'deploy s --skip-unchanged');
    await site.refused('deploy s', 'at most 10 unfinished operations');
    await site.cli('op stop s');
    expectResults((await queued[8].exits(1)).json, { cancelled: 1 });
    assert.equal(await site.statuses(), 'a1/r1=OPERATION_IN_PROGRESS');
    site.remove('hold');
    await first.exits(0);
    for (let i = 0; i < 8; i++) expectResults((await queued[i].exits(0)).json, { unchanged: 1 });
  });

  test('workers are shared fairly', async (t) => {
    const site = new CliSite(t, 6);
    await site.probeSet('--parallel-operations --max-concurrent 4 --soft');
    site.env.STACKFAN_WORKERS = '2';
    site.touch('hold.a1', 'hold.a2', 'hold.a3', 'hold.a4', 'hold.a5');
    const big = await site.startCreating('a1,a2,a3,a4', 2);
    const small = site.spawn('instances create s --account a5 --region r1');
    await waitUntil(() => small.printed.includes('create 1 instance'));
    assert.equal(site.ledger('begin'), 2);
    site.remove('hold.a1');
    await waitUntil(() => site.ledger('begin') === 3);
    assert.equal(site.ledger('begin create a5'), 1, 'the free worker goes to the operation that has none');
    await site.shell('rm hold.*');
    expectHas((await big.exits(0)).err, 'At most 2 jobs run at once here, not 4');
    await small.exits(0);
  });

  test('commands that start together all get served', async (t) => {
    const site = new CliSite(t, 8);
    await site.probeSet('--parallel-operations');
    const all = [];
    for (let i = 1; i <= 8; i++)
      all.push(site.spawn(`instances create s --account a${i} --region r1,r2`), site.spawn('instances list s'));
    for (const command of all) await command.exits(0);
    assert.equal(countIn(await site.statuses(), 'OPERATION_COMPLETE'), 16);
    assert.equal(site.ledger('begin'), 16);
  });

  test("jobs never get another command's passed variables", async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet('--parallel-operations');
    site.touch('hold');
    site.env.PASSED = 'first';
    const holder = await site.startCreating('a1', 1);
    site.env.PASSED = 'second';
    await site.refused('instances create s --account a2 --region r1', 'pass_env values, which differ');
    await site.cli('op stop s --now');
    await holder.exits(1);
  });

  test('stop finds the unfinished operation and names the others', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet('--parallel-operations');
    site.touch('hold.a1', 'hold.a2');
    const first = await site.startCreating('a1', 1);
    const second = await site.startCreating('a2', 2);
    await site.cli('instances create s --account a3 --region r1');
    expectHas((await site.cli('op stop s --now --wait')).err, 'Another operation of this set is not stopped');
    await second.exits(1);
    expectLacks((await site.cli('op stop s --now')).err, 'Another');
    await first.exits(1);
  });
});
