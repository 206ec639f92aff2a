// Jobs stop and recover in the sandbox as they do outside it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, countIn, crash, expectHas, expectResults, suite, waitUntil } from '../../harness/cli.js';

// Starts a rollout whose one job waits in the sandbox while the file "hold" exists.
async function startSandboxed(site, tofuSettings) {
  site.useSandbox(tofuSettings);
  await site.probeSet();
  site.touch('hold');
  return site.startCreating('a1', 1);
}

suite('stops and kills in the sandbox', () => {
  test('stop --now interrupts once and saves the state', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site);
    await site.cli('op stop s --now --wait');
    expectResults((await run.exits(1)).json, { cancelled: 1 });
    assert.equal((await site.state('a1')).resources[0].name, 'probe');
    assert.equal(countIn((await site.cli('op logs s')).out, 'Interrupt received'), 1);
  });

  test('a shutdown that signals every process saves the state', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site);
    site.signalJob('bwrap', 'SIGTERM');
    await waitUntil(() => !site.jobProcess('bwrap'));
    site.signalJob('sf-runner', 'SIGTERM');
    site.signalJob('tofu', 'SIGTERM');
    expectResults((await run.exits(1)).json, { cancelled: 1 });
    assert.equal((await site.state('a1')).resources[0].name, 'probe');
  });

  test('the kill after the grace period reaches tofu', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site, { stop_grace: '1s' });
    site.signalJob('tofu', 'SIGSTOP');
    await site.cli('op stop s --now --wait', 1);
    expectHas((await run.exits(1)).err, 'did not stop within the grace period');
    assert.equal(site.jobProcess('tofu'), undefined);
  });

  test('a job survives a crash of Stackfan', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site);
    await crash(run);
    site.remove('hold');
    expectResults(await site.json('op resume s'), { complete: 1 });
    assert.equal(site.ledger('begin'), 1);
  });

  test('a killed tofu makes the instance inoperable', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site);
    site.signalJob('tofu', 'SIGKILL');
    expectHas((await run.exits(1)).err, 'killed by signal 9');
    assert.equal(await site.statuses(), 'a1/r1=INOPERABLE');
  });

  test('a killed runner leaves no sandbox behind', async (t) => {
    const site = new CliSite(t, 1);
    const run = await startSandboxed(site);
    site.signalJob('sf-runner', 'SIGKILL');
    expectHas((await run.exits(1)).err, 'runner was killed');
    await waitUntil(() => !site.jobProcess('tofu') && !site.jobProcess('probe.sh'));
  });
});
