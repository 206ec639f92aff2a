// Timing is tested with an injected clock, in tests/unit/schedules_test.c.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, suite, waitUntil } from '../../harness/fleet.js';

const OFTEN = '--cron @every\t1s';

suite('schedules', () => {
  test('they are added, listed with their next runs, and removed', async (t) => {
    const site = new FleetSite(t);
    await site.deployed('s');
    assert.match((await site.cli('schedule add s --rate 6h --do drift')).err, /only while 'stackfan serve'/);
    await site.cli('schedule add s --cron @daily --time-zone Asia/Shanghai --do drift');
    const [rate, daily] = (await site.json('schedule list')).schedules;
    assert.deepEqual([rate.schedule_name, daily.schedule_name], ['drift', 'drift-2']);
    assert.equal(Date.parse(rate.next_runs[2]) - Date.parse(rate.next_runs[0]), 12 * 3600_000);
    assert.deepEqual(
      daily.next_runs.map((time) => new Date(time).getUTCHours()),
      [16, 16, 16],
    );

    for (const [options, message] of [
      ['--rate 6h --name drift', /already has/],
      ['--rate 6h --cron @daily', /one of/],
      ['--rate 31d', /30d/],
      ['--cron @daily --time-zone Mars/Olympus', /Mars/],
      ['--rate 6h --region-order r1', /region order/],
    ])
      assert.match(await site.refusal(`schedule add s --do drift ${options}`), message);
    assert.match(await site.refusal('schedule remove s'), /has 2 schedules/);
    await site.cli('schedule remove s drift-2');
    await site.cli('schedule remove s');
    assert.deepEqual((await site.json('schedule list')).schedules, []);
  });

  test("serve runs one as its creator, with each instance's own revision", async (t) => {
    const site = new FleetSite(t);
    await site.serve();
    await site.deployed('s');
    await site.cli('deploy s --var days=7 --account a1');
    const weak = await site.key('boss', '--allow * --deny rf:stackSet:deploy');
    for (const task of ['redeploy', 'repair'])
      assert.match((await site.as(weak, `schedule add s --rate 1h --do ${task}`, 2)).err, /rf:stackSet:deploy/);
    const key = await site.key('admin');
    await site.as(key, `schedule add s ${OFTEN} --do redeploy --call-identity DELEGATED_ADMIN`);
    await waitUntil(() => site.logged('schedule_started').length >= 2);
    const run = await site.json(`op show s ${site.logged('schedule_started')[0].stack_set_operation_id}`);
    assert.deepEqual(
      [run.kind, run.schedule, run.call_identity, run.caller_domain_id, run.counts.complete],
      ['redeploy', 'redeploy', 'DELEGATED_ADMIN', 'admin', 2],
    );
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1');
    assert.equal((await site.json('set show s')).promoted_revision, 1);

    site.orgFields = { delegated_admins: [] };
    site.place({});
    await waitUntil(() => site.logged('automation_refused').length);
    assert.match((await site.cli('schedule list')).out, /was refused: .*delegated/);
    assert((await site.audit('--result denied')).some((entry) => entry.source === 'schedule:redeploy'));
  });
});
