// What goes on while `tofu init` takes its time.
import assert from 'node:assert/strict';
import test from 'node:test';
import { BASELINE, CliSite, countIn, expectHas, expectResults, SOURCE, suite, waitUntil } from '../../harness/cli.js';

// Makes `tofu init` wait while the file "slow" exists.
const SLOW_INIT = `if [ $1 = init ]; then
  while [ -e $dir/slow ]; do touch $dir/initializing; sleep 0.02; done
fi`;

suite('a slow init', () => {
  test('a holder that is kept by a slow request can still be told to stop', async (t) => {
    const site = new CliSite(t, 3);
    site.wrapTofu(SLOW_INIT);
    await site.probeSet('--parallel-operations');
    site.touch('hold.a1', 'hold.a2', 'slow');
    const holder = await site.startCreating('a1', 1);
    const follower = await site.startCreating('a2,a3', 2);
    const slow = site.spawn(`set create t --template '${BASELINE}'`);
    await waitUntil(() => site.exists('initializing'));
    site.remove('hold.a1');
    await waitUntil(() => holder.printed.includes('OPERATION_COMPLETE'));
    await site.cli('op stop s');
    site.remove('hold.a2', 'slow');
    expectResults((await follower.exits(1)).json, { complete: 1, cancelled: 1 });
    await slow.exits(0);
    await holder.exits(0);
  });

  test('Ctrl-C during the checks changes nothing', async (t) => {
    const site = new CliSite(t, 1);
    site.wrapTofu(SLOW_INIT);
    await site.probeSet();
    site.touch('slow');
    const run = site.spawn(`deploy s --template '${BASELINE}' --unset-var dir`);
    await waitUntil(() => site.exists('initializing'));
    run.kill('SIGINT');
    expectHas((await run.exits(2)).err, 'interrupted');
    assert.equal((await site.json('set show s')).latest_revision, 1);
  });

  test('a slow init holds up no other template', async (t) => {
    const site = new CliSite(t, 1);
    site.wrapTofu(SLOW_INIT);
    site.touch('slow');
    const first = site.spawn(`set create s --template '${BASELINE}'`);
    await waitUntil(() => site.countFiles('home/cache/staging') === 1);
    const second = site.spawn(`set create t --template '${SOURCE}/examples/demo/baseline'`);
    await waitUntil(() => site.countFiles('home/cache/staging') === 2);
    site.remove('slow');
    await second.exits(0);
    await first.exits(0);
    assert.equal(countIn(await site.shell("find home -name 'terraform-provider-*'"), '\n'), 2);
  });
});
