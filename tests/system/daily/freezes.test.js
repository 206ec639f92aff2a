import assert from 'node:assert/strict';
import test from 'node:test';
import { at, DailySite, expectCounts, idOf, skips, suite, waitUntil, WHY } from '../../harness/daily.js';
import { expectStatus } from '../../harness/server.js';

const THREE = { a1: 'a', a2: 'a', a3: 'a' };

suite('freezes', () => {
  test('frozen instances are skipped, keep their status, and are caught up afterwards', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    const id = await site.freeze('s --account a1');
    const held = await site.json('deploy s --var days=7', 4);
    assert.deepEqual([skips(held), held.result, held.catch_up_count], ['a1 frozen', 'waiting', 1]);
    assert.match(held.skipped_tasks[0].reason, /frozen by owner:\S+ until .* \(why\)/);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@2');
    const { status, facts } = await site.instance('a1');
    assert.deepEqual([status, facts.state, facts.freeze.freeze_id], ['OPERATION_COMPLETE', 'behind', id]);
    assert.equal(await site.revisions(), '2/1');

    expectCounts(await site.json('preview s'), { complete: 2 });
    expectCounts(await site.json('drift s'), { complete: 2 });
    assert.equal(skips(await site.json(`instances delete s ${at('a1')} --retain --yes`, 4)), 'a1 frozen');
    await site.cli('op stop s');
    await site.cli('deploy s --skip-unchanged', 4);
    assert.equal((await site.json('reconcile', 4)).waiting[0].reason, 'release');

    await site.cli(`freeze remove ${id.slice(0, 8)}`);
    const [caughtUp] = (await site.json('reconcile')).operations;
    assert(caughtUp.catches_up);
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');
    assert.equal(await site.revisions(), '2/2');
    assert.deepEqual(await site.json('reconcile'), { operations: [], waiting: [] });
  });

  test('bad input is refused with its cause', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    for (const [command, message] of [
      ['freeze add --for 1h', /say why/],
      [`freeze add ${WHY}`, /--for DURATION or --until/],
      [`freeze add --until 2020-01-01 ${WHY}`, /in the past/],
      [`freeze add --until soon ${WHY}`, /'soon', is neither a date/],
      [`freeze add --until 2h ${WHY}`, /give a length with --for/],
      [`freeze add --until 2999-01-01 ${WHY}`, /limit of 3660 days/],
      [`freeze add --for 1h --until 2030-01-01 ${WHY}`, /either/],
      [`freeze add --cron @daily ${WHY}`, /length of each period/],
      [`freeze add --cron @daily --for 1h --time-zone Mars/Olympus ${WHY}`, /Mars/],
      [`freeze add t --for 1h ${WHY}`, /no stack set named 't'/],
      [`freeze add --account a9 --for 1h ${WHY}`, /a9/],
      [`freeze add --ou /nowhere --for 1h ${WHY}`, /nowhere/],
      [`freeze add s --region r2 --for 1h ${WHY}`, /nothing in the region 'r2'/],
      [`exempt add s --for 1h ${WHY}`, /name what is exempt/],
      ['freeze remove 12345678', /no freeze has an id/],
      ['deploy s --break-freeze', /needs --reason/],
      ['set update s --retry-on none --retry-on quota', /'none' is no pattern/],
    ])
      assert.match(await site.refusal(command), message, command);
    assert.deepEqual((await site.json('freeze list')).freezes, []);
  });

  test('a tag that no account has is pointed out, for as long as that is so', async (t) => {
    const site = new DailySite(t, { a1: { parent: 'a', tags: { env: 'prod' } }, b1: 'b' });
    await site.deployed('s');
    const unused = /None of your accounts has the tag env=prd\b/;
    assert.match((await site.cli(`freeze add --tag env=prd --for 1h ${WHY}`)).err, unused);
    assert.equal((await site.cli(`freeze add --tag env=prod --for 1h ${WHY}`)).err, '');
    assert.match((await site.cli('freeze list')).err, unused);
    const exemption = await site.json(`exempt add s --ou /a --exclude-tag evn --for 1h ${WHY}`);
    assert.deepEqual(exemption.unused_tags, ['evn']);

    site.write(
      'm.yaml',
      'sets: [{name: m, template: t, targets: {ou: /a, regions: r1}, ' +
        'freezes: [{tags: [env=prd], for: 1h, reason: why}]}]\n',
    );
    assert.match((await site.cli('apply -f m.yaml --yes', 4)).err, unused);

    site.place({ b1: { tags: { env: 'prd' } } });
    assert.equal((await site.cli('freeze list')).err, '');
    // A limited caller learns nothing of other accounts' tags.
    const key = await site.key('boss', '--role viewer --ou /a');
    await site.serve();
    const { freezes } = expectStatus(
      await site.call(key, 'GET', '/stackfan/v1/freezes', { query: { stack_set_name: 'm' } }),
      200,
    );
    assert.deepEqual(freezes.at(-1).unused_tags, ['env=prd']);
  });

  test('a recurring freeze follows its time zone, and a later one is not yet in force', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    const day = new Date(Date.now() + 400 * 86400_000).toISOString().slice(0, 10);
    const zone = `--time-zone Asia/Shanghai ${WHY}`;
    const once = await site.json(`freeze add --start ${day} --until ${day} ${zone}`);
    assert.deepEqual([once.in_force, once.end_time], [false, `${day}T16:00:00.000Z`]);
    assert.equal(Date.parse(once.end_time) - Date.parse(once.start_time), 86400_000);
    const nightly = await site.json(`freeze add --start ${day} --cron 0\t22\t*\t*\t* --for 1h ${zone}`);
    assert.equal(nightly.period_start_time, `${day}T14:00:00.000Z`);
    await site.cli('deploy s');
    await site.cli(`freeze add --cron @hourly --for 2h ${WHY}`);
    assert.equal(skips(await site.json('deploy s', 4)), 'a1 frozen, a2 frozen');
    assert.match((await site.cli('freeze list')).out, /the whole home +yes .*'@hourly' UTC/);
  });

  test('a frozen canary holds later waves back, and they then pass their gate and approval', async (t) => {
    const site = new DailySite(t, THREE);
    await site.deployed('s', '--max-concurrent 3 --soft', { probe: true });
    await site.cli('set update s --wave account=a1,gate --approval always');
    const asked = await site.json('deploy s --var value=two', 4);
    const id = await site.freeze('--account a1');
    const held = await site.json(`approve s ${idOf(asked)}`, 4);
    assert.deepEqual([skips(held), held.held_back], ['a1 frozen, a2 held_back, a3 held_back', true]);
    await site.cli('reconcile', 4);
    assert.equal((await site.operations()).filter((each) => each.catches_up).length, 0);

    await site.cli(`freeze remove ${id}`);
    const [again] = (await site.json('reconcile', 4)).operations;
    assert.equal(again.hold, 'approval');
    assert.equal((await site.json(`approve s ${idOf(again)}`, 4)).hold, 'gate');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1 a3/r1@1');
    await site.cli(`approve s ${idOf(again)}`);
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2 a3/r1@2');
  });

  test('a running job finishes, no other starts, and a restarted server catches up', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s', '', { probe: true });
    await site.serve();
    site.write('hold', '');
    await site.cli('deploy s --var value=two --no-wait');
    await waitUntil(() => site.ledger('begin destroy') === 1);
    const id = await site.freeze();
    await site.stop('SIGKILL');
    site.remove('hold');
    await site.serve();
    assert.equal(skips(await site.json('op watch s', 4)), 'a2 frozen');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1');
    await site.cli(`freeze remove ${id}`);
    await site.settles('a1/r1@2 a2/r1@2');
  });

  test('automation waits: joiners, leavers and schedules follow once it has ended', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s', '--auto-deploy --leavers destroy');
    const id = await site.freeze();
    site.place({ a2: 'out', a3: 'a' });
    await site.serve();
    await site.cli('schedule add s --cron @every\t1s --do redeploy');
    await waitUntil(() => site.logged('schedule_started').length);
    await site.cli('schedule remove s');
    assert.match(skips(await site.json('op watch s', 4)), /a1 frozen/);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
    await site.cli(`freeze remove ${id}`);
    await site.settles('a1/r1@1 a3/r1@1');
  });

  test('what a rollback has taken back is not caught up', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    const id = await site.freeze('--account a1');
    await site.cli('deploy s --var days=7', 4);
    await site.cli('rollback s', [0, 4]);
    await site.cli(`freeze remove ${id}`);
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
    assert.equal(await site.states(), 'a1 current, a2 current');
  });

  test('breaking one needs its own permission and a reason, and is audited and notified', async (t) => {
    const site = await DailySite.withWebhook(t);
    await site.deployed('s');
    await site.serve();
    const id = await site.freeze();
    await site.exempt('a2');
    const [weak, strong] = [await site.key('boss', '--allow * --deny stackfan:freeze:break'), await site.key('boss')];
    const command = 'deploy s --var days=7 --break-freeze --reason outage --json';
    assert.match((await site.as(weak, command, 2)).err, /stackfan:freeze:break/);
    const bare = { body: {}, headers: { 'X-Stackfan-Break-Freeze': 'true' } };
    expectStatus(await site.call(strong, 'POST', '/stackfan/v1/stack-sets/s/deployments', bare), 400, null, 'say why');
    const broke = (await site.as(strong, command)).json;
    assert.deepEqual([skips(broke), broke.breaks_freezes], ['a2 exempt', true]);
    const [entry] = await site.audit(`--operation ${idOf(broke)}`);
    assert.deepEqual([entry.note, entry.reason], [`broke the freeze ${id.slice(0, 8)}`, 'outage']);
    const event = await waitUntil(() => site.events('freeze.broken')[0]);
    assert.deepEqual([event.reason, event.freezes[0].freeze_id, idOf(event)], ['outage', id, idOf(broke)]);
  });

  test("it stops stand-alone stacks and pushed states, and only the management account ends the home's", async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    await site.serve();
    const id = await site.freeze();
    assert.match(await site.refusal('stack create k --region r1 --template t'), /is frozen by/);
    const admin = await site.key('admin');
    const state = '{"version": 4, "lineage": "x", "serial": 1, "resources": []}';
    const body = { stack_domain_id: 'a1', region: 'r1', state, call_identity: 'DELEGATED_ADMIN' };
    expectStatus(await site.call(admin, 'PUT', '/stackfan/v1/stack-sets/s/state', { body }), 409, null, 'is frozen by');
    const asAdmin = (command, code) => site.as(admin, `${command} --call-identity DELEGATED_ADMIN`, code);
    assert.match((await asAdmin(`freeze remove ${id}`, 2)).err, /only the management account/);
    await site.cli(`freeze remove ${id}`);
    const own = (await asAdmin(`freeze add --for 1h ${WHY} --json`)).json;
    assert.equal(own.covers, 'own_sets');
    await site.cli('stack create k --region r1 --template t');
    await site.cli('deploy s', 4);
    await asAdmin(`freeze remove ${own.freeze_id}`);
    await site.cli('stack create far --region r9 --template t');
    await site.freeze('--region r9');
    assert.match(await site.refusal('stack delete far --region r9 --yes'), /is frozen by/);
  });

  test("catching up ends with its requester's rights, and holds up nobody else's", async (t) => {
    const site = new DailySite(t);
    await site.deployed('s');
    await site.serve();
    const id = await site.freeze();
    const key = await site.key('boss');
    await site.cli('deploy s --var days=7 --account a2 --break-freeze --reason why');
    await site.as(key, 'deploy s --account a1', 4);
    await site.cli(`instances update s ${at('a2')} --var days=8`, 4);
    await site.cli(`key revoke ${key.access_key}`);
    await site.cli(`freeze remove ${id}`);
    assert.match((await waitUntil(() => site.logged('automation_refused')[0])).message, /revoked/);
    assert.equal(await site.states(), 'a1 behind, a2 current');
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');
  });
});
