// What the server says of an operation is so: its result is the exit code, and its actions are what it accepts.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import test from 'node:test';
import { crash, idOfOperation as idOf, OWN } from '../../harness/changes.js';
import { FleetSite, suite, waitUntil } from '../../harness/fleet.js';
import { run } from '../../harness/program.js';
import { driftingSet, FAULTS, overtakenPreview, skipInoperable, WIDE } from '../../harness/results.js';
import { expectStatus, send } from '../../harness/server.js';

const CREATE = 'instances create s --ou /a --region r1';
const PREVIEW = 'preview s --ou /a --region r1';
const noop = (site, options = '') => site.cli(`set create s --template t --executor noop ${options}`.trim());
// The noop executor's plans change nothing, and so never need approval.
function planned(site, options = '') {
  site.write('p/main.tf', 'variable "days" { default = 1 }\nresource "terraform_data" "x" { input = var.days }');
  return site.cli(`set create s --template p ${WIDE} ${options}`.trim());
}
const allowedOf = ({ actions }) => Object.keys(actions).filter((name) => actions[name].allowed);

async function failed(site) {
  await site.probeSet(WIDE);
  site.write('fail.a1', '');
  return site.json('instances create s --account a1 --region r1', 1);
}

async function rejected(site) {
  await planned(site, '--approval always');
  const held = await site.json(CREATE, 4);
  await site.cli('op stop s');
  return held;
}

// Each state has the actions that work in it, a function that reaches it, and the caller's grants.
const STATES = {
  'a complete rollout': ['', (site) => noop(site).then(() => site.json(CREATE))],
  'a failed rollout': ['retry', failed],
  'a failed rollout, for a viewer': ['', failed, '--allow rf:*:show*'],
  'a rejected request of a set that is busy': [
    '',
    async (site) => {
      const stopped = await rejected(site);
      await site.cli(CREATE, 4);
      return stopped;
    },
  ],
  'a rollout that skipped an inoperable instance': ['retry', skipInoperable],
  'a baking rollout': [
    'stop',
    async (site) => {
      await noop(site, '--wave 1,bake=1h');
      await site.cli(`${CREATE} --no-wait`);
      return waitUntil(async () => (await site.operations()).find((each) => each.hold === 'bake'));
    },
  ],
  'a request for approval': [
    'stop approve reject',
    (site) => planned(site, '--approval always').then(() => site.json(CREATE, 4)),
  ],
  'the plans of a request for approval': [
    'approve',
    async (site) => {
      await planned(site, '--approval always');
      return { stack_set_operation_id: (await site.json(CREATE, 4)).preview_operation_id };
    },
  ],
  "the caller's own request, which needs another approver": [
    'stop reject',
    async (site, key) => {
      await planned(site, '--approval always --separate-approver');
      return (await site.as(key, `${CREATE} --json`, 4)).json;
    },
  ],
  'a gate': ['stop approve reject', (site) => noop(site, '--wave 1,gate').then(() => site.json(CREATE, 4))],
  'a rejected request': ['retry', rejected],
  'a rejected request for a revision that the set has passed': [
    '',
    async (site) => {
      await planned(site);
      await site.cli(CREATE);
      await site.cli('set update s --approval always');
      const held = await site.json('deploy s --var days=2', 4);
      await site.cli('op stop s');
      await site.cli('set update s --approval never');
      await site.cli('deploy s --var days=3');
      return held;
    },
  ],
  'a rollout whose key was revoked': [
    'stop resume',
    async (site) => {
      await noop(site, '--wave 1,gate');
      const key = await site.key('boss');
      const { json: operation } = await site.as(key, `${CREATE} --json`, 4);
      await site.cli(`key revoke ${key.access_key}`);
      await site.cli(`approve s ${idOf(operation)}`, 4);
      return operation;
    },
  ],
  'an open preview': ['stop approve reject', (site) => noop(site).then(() => site.json(PREVIEW))],
  'an approved preview': [
    '',
    async (site) => {
      await noop(site);
      const preview = await site.json(PREVIEW);
      await site.cli(`approve s ${idOf(preview)}`);
      return preview;
    },
  ],
  'a preview of a set that has been revised': [
    'stop reject',
    async (site) => {
      await site.deployed('s');
      const preview = await site.json('preview s --var days=2');
      await site.cli('deploy s --var days=3');
      return preview;
    },
  ],
  'a drift check': ['', (site) => site.deployed('s').then(() => site.json('drift s'))],
};

async function enter(t, reach, grants) {
  const site = new FleetSite(t);
  await site.serve();
  const key = await site.key('boss', grants);
  const route = `${OWN}/operations/${idOf(await reach(site, key))}`;
  const show = async () => expectStatus(await site.call(key, 'GET', `${route}/metadata`), 200);
  const operation = await show();
  const request = (action) =>
    site.call(key, 'POST', `${route}/${{ approve: 'approval', reject: 'stop' }[action] ?? action}`, {
      body: action === 'reject' ? { at_hold: operation.hold === 'gate' ? 'gate' : 'approval' } : {},
    });
  return { operation, show, request };
}

async function served(t) {
  const site = new FleetSite(t);
  await site.serve();
  const key = await site.key('boss');
  const health = async () => expectStatus(await site.call(key, 'GET', '/stackfan/v1/overview'), 200).sets[0];
  return { site, key, health };
}

suite('an action is offered just where it is accepted', () => {
  for (const [name, [expected, reach, grants]] of Object.entries(STATES))
    test(name, async (t) => {
      let state = await enter(t, reach, grants);
      const allowed = allowedOf(state.operation);
      assert.equal(allowed.join(' '), expected);
      for (const [action, offer] of Object.entries(state.operation.actions)) {
        if (offer.allowed) continue;
        const answer = await state.request(action);
        assert(offer.reason, action);
        // A resume is safe to repeat, so a needless one is accepted, and does nothing.
        if (action !== 'resume') assert(answer.status >= 400, `${action} was accepted`);
        if (action !== 'resume' && !grants) assert.equal(answer.body.error_msg, offer.reason);
        assert.deepEqual(await state.show(), state.operation);
      }
      for (const [index, action] of allowed.entries()) {
        if (index > 0) state = await enter(t, reach, grants);
        expectStatus(await state.request(action), 202);
      }
    });

  test('an interrupted rollout, with no server', async (t) => {
    const site = new FleetSite(t);
    await site.probeSet(WIDE);
    site.write('hold', '');
    await crash(site, CREATE, () => site.ledger('begin') === 2);
    const shown = await site.json('op show s');
    assert.deepEqual([shown.result, allowedOf(shown)], ['unfinished', ['stop', 'resume']]);
    site.remove('hold');
    assert.equal((await site.json('op resume s')).result, 'succeeded');
  });

  test('the next steps leave out a retry that would be refused', async (t) => {
    const site = new FleetSite(t);
    const id = idOf(await rejected(site));
    assert.match((await site.cli(`op show s ${id}`)).out, /stackfan op retry/);
    await site.cli(CREATE, 4);
    assert.doesNotMatch((await site.cli(`op show s ${id}`)).out, /stackfan op retry/);
    await site.cli(`op retry s ${id}`, 2);
  });

  test('promoting and repairing', async (t) => {
    const { site, key, health } = await served(t);
    await site.deployed('s');
    await site.cli('deploy s --var days=3 --account a1');
    assert.deepEqual(allowedOf(await health()), ['check_drift', 'repair', 'promote']);
    await site.as(key, 'set promote s');
    await site.cli('deploy s --var days=2 --wave 1,gate', 4);
    const expectRefused = async (message) => {
      const { promote } = (await health()).actions;
      assert.match(promote.reason, message);
      expectStatus(await site.call(key, 'POST', `${OWN}/promotion`, { body: {} }), 409, undefined, promote.reason);
    };
    await expectRefused(/waits for approval/);
    await site.cli('op stop s');
    await expectRefused(/has not passed wave 1/);
    await site.as(key, 'drift s --repair');

    const weak = await site.key('boss', '--allow * --deny rf:stackSet:deploy');
    const { sets } = expectStatus(await site.call(weak, 'GET', '/stackfan/v1/overview'), 200);
    assert.deepEqual([sets[0].actions.check_drift.allowed, sets[0].actions.repair.denied], [true, true]);
    await site.as(weak, 'drift s --repair', 2);
  });
});

suite('plans that have lapsed await no approval', () => {
  async function expectLapsed(site, preview, reason) {
    const shown = await site.json(`op show s ${idOf(preview)}`);
    assert.equal(shown.awaits_approval, false);
    assert.match(shown.lapse, reason);
    const listed = (await site.operations()).find((each) => idOf(each) === idOf(preview));
    assert.deepEqual([listed.awaits_approval, listed.actions], [false, undefined]);
    const { out } = await site.cli(`op show s ${idOf(preview)}`);
    assert.match(out, /^It has lapsed: /m);
    assert.doesNotMatch(out, /stackfan approve/);
  }

  test('after another approval, even if a redeployment or repair has followed', async (t) => {
    const { site, health } = await served(t);
    const preview = await overtakenPreview(site);
    assert.equal(preview.awaits_approval, true);
    await site.cli('drift s --repair');
    await expectLapsed(site, preview, /has overtaken/);
    assert.deepEqual((await health()).open_operations, []);
  });

  test('after a new revision, but not after a rollout to other accounts', async (t) => {
    const { site, health } = await served(t);
    await planned(site);
    const preview = await site.json('preview s --account a1 --region r1');
    await site.cli('instances create s --account a2 --region r1');
    assert.deepEqual((await health()).open_operations.map(idOf), [idOf(preview)]);
    await site.cli('deploy s --var days=2');
    await expectLapsed(site, preview, /from revision 1 to 2/);
  });

  test('once they have expired', async (t) => {
    const site = new FleetSite(t, undefined, 'retention: {plans: 1s}');
    await planned(site);
    const preview = await site.json(PREVIEW);
    await waitUntil(async () => (await site.json(`op show s ${idOf(preview)}`)).lapse);
    await expectLapsed(site, preview, /expired/);
    assert.deepEqual(allowedOf(await site.json(`op show s ${idOf(preview)}`)), ['stop', 'reject']);
  });

  test('in a request that waited while another was approved', async (t) => {
    const site = new FleetSite(t);
    await planned(site, '--parallel-operations');
    await site.cli(CREATE);
    await site.cli('set update s --approval always');
    const first = await site.json('deploy s --var days=2 --account a1', 4);
    const second = await site.json('deploy s --var days=3 --account a2', 4);
    await site.cli(`approve s ${idOf(first)}`);
    await expectLapsed(site, second, /from revision 1 to 2/);
  });
});

suite("a schedule's last run has a result", () => {
  const CASES = [
    ['drift', [], 'succeeded'],
    ['drift', ['drift'], 'drifted'],
    ['drift', ['a broken plan'], 'failed'],
    ['repair', ['drift'], 'repaired'],
    ['repair', ['drift', 'a failing repair'], 'failed'],
  ];
  for (const [task, faults, result] of CASES)
    test(`${task} with [${faults}] has ${result}`, async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      await driftingSet(site);
      for (const fault of faults) FAULTS[fault](site);
      // The run is made overdue, so that there is just one.
      await site.cli(`schedule add s --cron @every\t1h --do ${task}`);
      await run(['sqlite3', `${site.dir}/home/stackfan.db`, 'UPDATE schedules SET next_time = 1']);
      await site.serve();
      const key = await site.key('boss');
      const last = async () => (await site.call(key, 'GET', '/stackfan/v1/schedules')).body.schedules[0];
      await waitUntil(async () => (await last()).last_result === result);
      assert.match((await site.cli('schedule list')).out, new RegExp(` \\w{8} ${result} `));
      const code = { succeeded: 0, repaired: 0, drifted: 3, failed: 1 }[result];
      assert.equal((await site.json(`op watch s ${(await last()).last_operation_id}`, code)).result, result);
    });
});

test('a command has the same exit codes with a server that gives no result', async (t) => {
  const { site, key } = await served(t);
  await skipInoperable(site);
  const { url } = site;
  const older = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const answer = await send(url + request.url, request.method, request.headers, body);
    for (const field of ['result', 'actions']) delete answer.body.operation?.[field];
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(JSON.stringify(answer.body));
  });
  await once(older.listen(0, '127.0.0.1'), 'listening');
  t.after(() => older.close().closeAllConnections());
  site.url = `http://127.0.0.1:${older.address().port}`;
  assert.match((await site.as(key, 'deploy s', 1)).out, /stackfan op retry s \w+ --force/);
  await site.as(key, 'op retry s --force', 0);
});
