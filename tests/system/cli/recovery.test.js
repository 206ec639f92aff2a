// Crashes, signals and a failing database.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  CliSite,
  countIn,
  crash,
  CREATE_ALL,
  CREATE_ONE,
  expectHas,
  expectLacks,
  expectResults,
  PROBE,
  PROGRAM,
  suite,
  waitUntil,
} from '../../harness/cli.js';

async function expectInoperableAfterKilling(t, victim, explanation) {
  const site = new CliSite(t, 1);
  await site.probeSet();
  await site.cli(CREATE_ONE);
  site.touch('hold');
  const run = await site.spawnUntilBegun('deploy s --var value=two', 2);
  site.signalJob(victim, 'SIGKILL');
  expectHas((await run.exits(1)).out, explanation);
  expectHas(run.out, '--force');
  assert.equal(site.jobProcess('tofu') ?? site.jobProcess('probe.sh'), undefined, 'nothing of the job lives on');
  assert.equal(await site.statuses(), 'a1/r1=INOPERABLE');
  assert.equal((await site.state('a1')).outputs.value.value, 'one');

  site.remove('hold');
  expectResults(await site.json('deploy s', 1), { skipped: 1 });
  expectResults(await site.json('instances delete s --account a1 --region r1 --yes', 1), { skipped: 1 });
  expectResults(await site.json('deploy s', 1), { skipped: 1 });
  expectResults(await site.json('op retry s', 1), { skipped: 1 });
  assert.equal(site.ledger('begin'), 2);
  expectResults(await site.json('op retry s --force'), { complete: 1 });
  assert.equal((await site.instance('a1')).outputs.value, 'two');
}

suite('recovery', () => {
  test('stopping an interrupted operation collects its jobs', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    site.touch('hold');
    await crash(await site.startCreating('a1,a2', 1));
    assert.equal((await site.json('op stop s --now')).status, 'STOP_COMPLETE');
    assert.equal(await site.statuses(), 'a1/r1=CANCEL_COMPLETE a2/r1=CANCEL_COMPLETE');
    assert.equal((await site.state('a1')).resources[0].name, 'probe');
  });

  test('resume skips an account suspended meanwhile', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    site.touch('hold');
    await crash(await site.startCreating('a1,a2', 1));
    site.writeOrg(2, ['a2']);
    site.remove('hold');
    expectResults(await site.json('op resume s'), { complete: 1, skipped: 1 });
  });

  test('a rollback goes on after a crash', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(`resource "terraform_data" "made" {
  provisioner "local-exec" {
    when = destroy
    command = "'${PROBE}/probe.sh' destroy ${site.dir} a1 r1 x"
  }
}
resource "terraform_data" "broken" {
  depends_on = [terraform_data.made]
  provisioner "local-exec" { command = "false" }
}
`);
    site.touch('hold');
    await crash(await site.startCreating('a1', 1));
    site.remove('hold');
    expectHas((await site.cli('op resume s', 1)).out, 'Rolled back: what it had created is destroyed.');
    assert.deepEqual((await site.state('a1')).resources, []);
    assert.equal(site.ledger('begin'), 1);
  });

  test('a killed tofu makes the instance inoperable', async (t) => {
    await expectInoperableAfterKilling(t, 'tofu', 'Tofu was killed by signal 9');
  });

  test('a killed runner makes the instance inoperable', async (t) => {
    await expectInoperableAfterKilling(t, 'sf-runner', 'runner was killed');
  });

  test('a tofu that will not stop is killed after the grace period', async (t) => {
    const site = new CliSite(t, 1);
    site.configure({ tofu: { stop_grace: '1s' } });
    await site.probeSet();
    site.touch('hold');
    const run = await site.startCreating('a1', 1);
    site.signalJob('tofu', 'SIGSTOP');
    assert.equal((await site.json('op stop s --now --wait', 1)).status, 'STOP_FAILED');
    expectHas((await run.exits(1)).err, 'did not stop within the grace period');
    assert.equal(await site.statuses(), 'a1/r1=INOPERABLE');
  });

  // Wherever a crash lands, each instance is created exactly once.
  test('crashes at many moments repeat nothing', async (t) => {
    const site = new CliSite(t, 24);
    await site.probeSet('--max-concurrent 3 --soft');
    let run = site.spawn(CREATE_ALL);
    for (const [i, jobs] of [1, 3, 4, 7, 9, 10, 13, 14, 16, 19].entries()) {
      await waitUntil(() => site.ledger(i % 2 ? 'begin' : 'end') >= jobs && run.printed.includes('Operation '));
      run.kill('SIGKILL');
      await run.ended;
      run = site.spawn('op resume s');
    }
    await run.exits(0);
    expectResults(await site.json('op show s'), { complete: 24 });
    for (let i = 1; i <= 24; i++) assert.equal(site.ledger(`begin create a${i} `), 1);
  });

  test('a closed pipe does not end a rollout', async (t) => {
    const site = new CliSite(t, 4);
    await site.probeSet();
    await site.shell(`'${PROGRAM}' instances create s --ou /prod --region r1 | head -n 1`);
    expectResults(await site.json('op show s'), { complete: 4 });
  });

  test('a shutdown that signals every process saves the state', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    site.touch('hold');
    const run = await site.startCreating('a1', 1);
    const runner = site.jobProcess('sf-runner');
    const tofu = site.jobProcess('tofu');
    assert(runner > 0 && tofu > 0);
    process.kill(runner, 'SIGTERM');
    process.kill(tofu, 'SIGTERM');
    expectResults((await run.exits(1)).json, { cancelled: 1 });
    assert.equal((await site.state('a1')).resources[0].name, 'probe');
    expectLacks((await site.cli('op logs s')).out, 'Two interrupts');
  });

  test('a signal to either process alone is a stop and no failure', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    site.touch('hold');
    for (const [i, victim] of ['tofu', 'sf-runner'].entries()) {
      const run = await site.startCreating(`a${i + 1}`, i + 1);
      site.signalJob(victim, 'SIGTERM');
      expectResults((await run.exits(1)).json, { cancelled: 1 });
    }
    assert.equal(countIn((await site.cli('instances list s --json')).out, '"resource_count": 1'), 2);
  });

  test('when the database fails, no more jobs start and nothing is lost', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet();
    site.touch('hold');
    const run = await site.startCreating('a1,a2,a3', 1);
    await site.sql("CREATE TRIGGER sabotage BEFORE INSERT ON states BEGIN SELECT raise(FAIL, 'disk is full'); END");
    site.remove('hold');
    expectHas((await run.exits(1)).err, 'disk is full');
    assert.equal(site.ledger('begin'), 1);
    await site.sql('DROP TRIGGER sabotage');
    expectResults(await site.json('op resume s'), { complete: 3 });
    assert.equal(site.ledger('begin'), 3);
  });
});
