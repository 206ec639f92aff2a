import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { at, expectCounts, idOf, NORTH, PROD, suite } from '../../harness/cloud.js';
import {
  AT_ONCE,
  crash,
  failOn,
  idOfOperation,
  live,
  revisions,
  rfsFleet,
  showOperation,
  takeWork,
  waitForHold,
  WIDE,
} from '../../harness/changes.js';
import { FleetSite, PROBE, waitUntil } from '../../harness/fleet.js';

// The check "smoke" notes each run in the file "checks". It waits while "hold" exists, and fails if "sick" does.
async function withHealth(t, settings) {
  const site = await rfsFleet(t, settings);
  site.script(
    'smoke.sh',
    `cd ${site.dir}
echo "$STACKFAN_SET_NAME $STACKFAN_REVISION $STACKFAN_WAVE $(cat "$STACKFAN_INSTANCES_FILE")" >>checks
while [ -e hold ]; do sleep 0.02; done
[ ! -e sick ] || { echo "the site is down" >&2; exit 1; }`,
  );
  site.configure({ health_checks: { smoke: { command: ['./smoke.sh'] } } });
  return site;
}
const checks = (site) => site.read('checks').split('\n').slice(0, -1);

suite(
  'waves',
  () => {
    test('a canary that is interrupted from outside has proved nothing', async (t) => {
      const site = new FleetSite(t);
      await site.cli(`set create s --template ${PROBE} --var dir=${site.dir} --wave 1`);
      site.write('hold', '');
      const creation = site.json('instances create s --ou /a --region r1', 1);
      await waitUntil(() => site.ledger('begin'));
      const [job] = fs.readdirSync(`${site.dir}/home/jobs`);
      fs.writeFileSync(`${site.dir}/home/jobs/${job}/control`, 's');
      await waitUntil(async () => (await site.json('op show s', [0, 1])).counts.cancelled);
      site.remove('hold');
      assert.equal((await creation).status, 'OPERATION_FAILED');
      assert.equal(site.ledger('begin'), 1);
    });

    test('each gate holds the rest back, and an empty wave is passed over', async (t) => {
      const site = await rfsFleet(t, {
        accounts: 5,
        options: '--wave tag:number=4,gate --wave tag:number=9,gate --wave 25%,gate',
      });
      const id = idOfOperation(await site.json('deploy s --var value=two', 4));
      assert.equal(takeWork(site), 'a4 two');
      assert.equal((await site.json(`approve s ${id}`, 4)).wave, 3);
      assert.equal(takeWork(site).split(',').length, 2);
      assert.equal(await revisions(site), '2/1');
      expectCounts(await site.json(`approve s ${id}`), { complete: 5 });
      assert.equal(await revisions(site), '2/2');
      expectCounts(await site.json(`deploy s --var value=three --no-waves ${WIDE}`), { complete: 5 });
    });

    test('the canary is an instance that the change reaches', async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      site.cloud.world.account('a1').status = 'suspended';
      await site.cli('org sync');
      await site.cli('deploy s --when tag:number=3 --var value=two --wave 1,gate', 4);
      assert.equal(takeWork(site), 'a3 two');
      const stopped = await site.json('op stop s');
      expectCounts(stopped, { complete: 1, skipped: 1, cancelled: 1 });
      assert.equal(takeWork(site), '');
    });

    test("a failed canary ends the rollout whatever its tolerance, unless the wave's own allows it", async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      site.cloud.ledger.failWhen = failOn('two', 'a2');
      const failed = await site.json('deploy s --var value=two --tolerance 100% --wave tag:number=2', 1);
      assert.match(failed.outcome, /^Wave 1 had 1 failure, and tolerates 0/);
      expectCounts(failed, { failed: 1, cancelled: 2 });
      expectCounts(await site.json('deploy s --wave tag:number=2,tolerance=1', 1), { failed: 1, cancelled: 2 });
      expectCounts(await site.json('deploy s --tolerance 1 --wave tag:number=2,tolerance=1', 1), {
        failed: 1,
        complete: 2,
      });
    });

    test('a canary whose approval lapses proves nothing', async (t) => {
      const site = await rfsFleet(t);
      const preview = await site.json('preview s --var value=two');
      site.cloud.stacks.tamper(site.cloud.stacks.find('a1', NORTH), 'huaweicloud_smn_topic.alerts', null);
      expectCounts(await site.json(`approve s ${idOfOperation(preview)} --wave tag:number=1`, 1), {
        skipped: 1,
        cancelled: 1,
      });
      assert.equal(takeWork(site), '');
    });

    test('a retry does not go round the health check that failed, or the gate that was refused', async (t) => {
      const site = await withHealth(t);
      site.write('sick', '');
      const failed = await site.json('deploy s --var value=two --wave tag:number=2,health=smoke,gate', 1);
      assert.match(failed.outcome, /health check after wave 1 failed.*the site is down/s);
      await site.cli('op retry s', 1);
      site.remove('sick');
      await site.cli('op retry s', 4);
      assert.deepEqual(checks(site), Array(3).fill(`s 2 1 ${idOf('a2')} ${NORTH}`));
      await site.cli('op stop s');
      const held = await site.json('op retry s', 4);
      assert.equal(takeWork(site), 'a2 two');
      await site.cli(`approve s ${idOfOperation(held)}`);
      assert.equal(takeWork(site), 'a1 two');
    });

    test('a health check that is cut short runs again, and a gate outlives a server', async (t) => {
      const site = await withHealth(t);
      site.write('hold', '');
      await crash(site, 'deploy s --var value=two --wave 1,health=smoke,gate', () => checks(site).length);
      site.remove('hold');
      await site.serve();
      await waitForHold(site, 'gate');
      await site.stop('SIGKILL');
      assert.equal(live(site), 'two one');
      await site.cli(`approve s ${idOfOperation(await showOperation(site))}`);
      assert.equal(takeWork(site), 'a1 two, a2 two');
      assert.equal(checks(site).length, 2);
    });

    test('a bake time keeps its end through a crash, and cannot be approved away', async (t) => {
      const site = await rfsFleet(t);
      await site.serve();
      const id = idOfOperation(await site.json('deploy s --var value=two --wave 1,bake=1h --no-wait'));
      await waitForHold(site, 'bake');
      const { hold_until } = await showOperation(site);
      await site.stop('SIGKILL');
      await site.serve();
      assert.match(await site.refusal(`approve s ${id}`), /not waiting for approval/);
      assert.equal((await showOperation(site)).hold_until, hold_until);
      expectCounts(await site.json('op stop s --wait'), { complete: 1, cancelled: 1 });

      await site.cli('deploy s --var value=three --wave 1,bake=1s');
      const [first, second] = (await site.json('op show s --tasks')).tasks;
      assert(Date.parse(second.start_time) - Date.parse(first.end_time) >= 1000, JSON.stringify([first, second]));
    });

    test('a failed health check after the last wave rolls everything back', async (t) => {
      const site = await withHealth(t);
      site.write('sick', '');
      const failed = await site.json('deploy s --var value=two --wave rest,health=smoke --rollback-on-failure', 1);
      expectCounts(failed.follow_up, { complete: 2 });
      assert.equal(live(site), 'one one');
      assert.equal(await revisions(site), '1/1');
    });

    test('a failed health check after the last wave is exit 1, and promotes nothing', async (t) => {
      const site = await withHealth(t, { accounts: 1 });
      site.write('sick', '');
      assert.equal(
        (await site.json('deploy s --var value=two --wave rest,health=smoke', 1)).status,
        'OPERATION_FAILED',
      );
      assert.equal(await revisions(site), '2/1');
    });

    test('deletions go in waves, and bad waves are refused', async (t) => {
      const site = await rfsFleet(t, { options: '--wave 1,gate' });
      const refused = [
        ['--wave rest --wave 1', /no wave can follow/],
        ['--wave 1,health=nope', /no health check named/],
        ['--wave 1,5%', /not both/],
        ['--wave ou=/nope', /nope/],
        ['--wave gate', /nothing comes after/],
        ['--wave=', /empty/],
        [`--wave 1 --no-waves ${at('a1')}`, /no-waves/],
      ];
      for (const [options, message] of refused)
        assert.match(await site.refusal(`deploy s --var value=two ${options}`), message);
      const held = await site.json(`instances delete s ${PROD} --yes`, 4);
      assert.equal(takeWork(site), 'a1 deleted');
      await site.cli(`approve s ${idOfOperation(held)}`);
      assert.equal(takeWork(site), 'a2 deleted');
    });
  },
  AT_ONCE,
);
