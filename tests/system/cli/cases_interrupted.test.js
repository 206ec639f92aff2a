// Situations that broke other fleet tools: stops, kills and stray processes.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, countIn, crash, CREATE_ALL, expectHas, expectResults, suite, waitUntil } from '../../harness/cli.js';

async function startSlowApply(site) {
  await site.probeSet();
  site.touch('hold');
  return site.spawnUntilBegun(`${CREATE_ALL} --json`, 1);
}

async function expectSavedAndRedeployable(site, operation) {
  assert.equal(operation.status, 'STOP_COMPLETE');
  expectResults(operation, { cancelled: 2 });
  assert.equal((await site.state('a1')).resources[0].instances[0].status, 'tainted');
  assert.equal(site.ledger('begin'), 1, 'a stopped job does not roll back');
  site.remove('hold');
  expectResults(await site.json('deploy s'), { complete: 2 });
}

suite('cases of interruption', () => {
  test('case 10: stop --now saves the state', async (t) => {
    const site = new CliSite(t, 2);
    const run = await startSlowApply(site);
    await site.cli('op stop s --now');
    await expectSavedAndRedeployable(site, (await run.exits(1)).json);
  });

  test('case 10: a second Ctrl-C interrupts and saves the state', async (t) => {
    const site = new CliSite(t, 2);
    const run = await startSlowApply(site);
    run.kill('SIGINT');
    await waitUntil(() => run.printed.includes('Ctrl-C again'));
    run.kill('SIGINT');
    await expectSavedAndRedeployable(site, (await run.exits(1)).json);
  });

  test('case 10: one Ctrl-C lets the running job finish', async (t) => {
    const site = new CliSite(t, 2);
    const run = await startSlowApply(site);
    run.kill('SIGINT');
    await waitUntil(() => run.printed.includes('Ctrl-C again'));
    site.remove('hold');
    expectResults((await run.exits(1)).json, { complete: 1, cancelled: 1 });
    assert.equal(await site.statuses(), 'a1/r1=OPERATION_COMPLETE a2/r1=CANCEL_COMPLETE');
    expectResults(await site.json('deploy s'), { complete: 2 });
    assert.equal(site.ledger('begin create a1'), 1);
  });

  test('case 11: kill -9 with five applies running loses nothing', async (t) => {
    const site = new CliSite(t, 9);
    await site.probeSet();
    site.touch('hold.a3', 'hold.a4', 'hold.a5', 'hold.a6', 'hold.a7');
    const run = site.spawn('instances create s --ou /prod --region r1 --max-concurrent 5 --soft');
    await waitUntil(() => site.ledger('begin') === 7 && site.ledger('end') === 2);
    await crash(run);

    // Two jobs end while nobody is there; three still run when it is resumed.
    site.remove('hold.a3', 'hold.a4');
    await waitUntil(() => site.ledger('end') === 4);
    assert((await site.json('op show s')).interrupted);
    expectHas((await site.cli('op watch s', 1)).out, 'stackfan op resume s');
    await site.refused('deploy s', "was interrupted. Finish it with 'stackfan op resume s'");
    assert.equal(site.ledger('begin'), 7, 'commands that read deploy nothing');

    const resume = site.spawn('op resume s --json');
    await waitUntil(() => site.ledger('end') === 6);
    await site.shell('rm hold.*');
    expectResults((await resume.exits(0)).json, { complete: 9 });
    for (let i = 1; i <= 9; i++) {
      assert.equal(site.ledger(`begin create a${i} `), 1);
      assert.equal((await site.state(`a${i}`)).resources[0].name, 'probe');
    }
    assert.equal(site.countFiles('home/jobs'), 0);
  });

  test('case 12: no background process survives the job', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(`resource "terraform_data" "x" {
  provisioner "local-exec" {
    command = <<-EOT
      sleep 600 >/dev/null 2>&1 &
      echo $! >>${site.dir}/pids
      setsid env -i /bin/sh -c 'trap "" TERM INT HUP; sleep 600' >/dev/null 2>&1 &
      echo $! >>${site.dir}/pids
    EOT
  }
}
`);
    await site.cli('instances create s --account a1 --region r1');
    assert.equal(countIn(site.read('pids'), '\n'), 2);
    await site.shell('for pid in $(cat pids); do test ! -e /proc/$pid || exit 1; done');
    assert.equal(site.jobProcess('sleep'), undefined);
  });
});
