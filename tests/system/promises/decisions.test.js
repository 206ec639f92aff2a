// An approval or rejection names what it decides, and is refused if the operation has moved on.
import assert from 'node:assert/strict';
import test from 'node:test';
import { expectStatus } from '../../harness/server.js';
import { OWN } from '../../harness/changes.js';
import {
  AS_ADMIN,
  DEV,
  expectGate,
  idOfOperation,
  inDev,
  PROBE,
  PromiseSite,
  showOperation,
  suite,
  waitUntil,
} from '../../harness/promises.js';

const TWO_GATES = 'deploy s --var value=two --wave 1,gate --wave 2,gate';
const decided = (operation) =>
  operation.decisions?.map((each) => [each.decision, each.hold, each.wave].join(' ').trim());

// The commands that a waiting operation's output offers, as a reviewer would copy them.
function offered({ out, err }) {
  const [approve, reject] = [/stackfan (approve .*)/, /stackfan (op stop .*)/].map(
    (pattern) => (out + err).match(pattern)[1],
  );
  return { approve, reject };
}

suite('a decision names what it decides', () => {
  test('a second approval of the first gate does not open the second', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4));
    const first = offered(await site.cli(TWO_GATES, 4));
    const second = offered(await site.cli(first.approve, 4));
    const late = await site.cli(`${first.approve} ${AS_ADMIN}`, [0, 2]);
    assert.equal(site.reached('two'), 'a1 a2 a3');
    assert.equal(late.code, 2);
    assert.match(late.err, /wave 1 was approved by .*owner:/);
    expectGate(await showOperation(site), 2);
    assert.match(first.approve, /--at-wave 1$/);
    assert.match(second.approve, /--at-wave 2$/);

    await site.cli(second.approve);
    assert.equal(await site.live(), 'a1=two a2=two a3=two a4=two');
    assert.deepEqual(decided(await showOperation(site)), ['approved gate 1', 'approved gate 2']);
  });

  test('a rejection that comes after the approval does not stop the rollout', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3));
    const { approve, reject } = offered(await site.cli('deploy s --var value=two --wave 1,gate', 4));
    site.write('hold.a2', '');
    const approval = site.cli(approve, [0, 1]);
    await waitUntil(() => site.ledger('begin destroy a2'));
    const late = await site.cli(`${reject} ${AS_ADMIN}`, [0, 2]);
    site.remove('hold.a2');
    const { code } = await approval;
    assert.equal(await site.live(), 'a1=two a2=two a3=two');
    assert.deepEqual([code, late.code], [0, 2]);
    assert.match(late.err, /wave 1 was approved by .*owner:/);
    assert.match(reject, /--at-wave 1$/);
    assert.deepEqual(decided(await showOperation(site)), ['approved gate 1']);
  });

  test('a second approval of the plans does not open the first gate', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2), '--approval always');
    const { approve, reject } = offered(await site.cli('deploy s --var value=two --wave 1,gate', 4));
    await site.cli(approve, 4);
    const late = await site.cli(approve, [0, 2]);
    assert.equal(site.reached('two'), 'a1');
    assert.equal(late.code, 2);
    assert.match(late.err, /approved by/);
    assert.match(await site.refusal(reject), /approved by/);
    for (const command of [approve, reject]) assert.match(command, /--at-wave 0$/);
    const held = await showOperation(site);
    expectGate(held, 1);
    assert.deepEqual(decided(held), ['approved approval']);
  });

  test('a gate cannot be decided before it is reached', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4));
    const held = await site.json(TWO_GATES, 4);
    for (const command of ['approve', 'op stop']) await site.refusal(`${command} s ${idOfOperation(held)} --at-wave 2`);
    assert.equal(site.reached('two'), 'a1');
    expectGate(await site.approve(held, 4, '--at-wave 1'), 2);
  });

  test('every decision is kept, with who, when and which gate, and a rejection reads as one', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4), '--approval always');
    const held = await site.json(TWO_GATES, 4);
    await site.approve(held, 4);
    await site.approve(held, 4, AS_ADMIN);
    await site.reject(held);
    assert.equal(await site.live(), 'a1=two a2=two a3=two a4=one');

    const ended = await showOperation(site, idOfOperation(held));
    assert.deepEqual(decided(ended), ['approved approval', 'approved gate 1', 'rejected gate 2']);
    assert.deepEqual(
      ended.decisions.map((each) => each.by.split('@').at(-1)),
      ['boss', 'admin', 'boss'],
    );
    const times = [held.create_time, ...ended.decisions.map((each) => each.time)].map(Date.parse).concat(Date.now());
    assert(
      times.slice(1).every((time, i) => time >= times[i]),
      JSON.stringify(ended.decisions),
    );
    assert.match(ended.outcome, /^Rejected by owner:/);
  });

  test('over HTTP, a decision is refused unless its wave and its hold are the present ones', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4));
    await site.serve();
    const [early, late] = [await site.key('boss'), await site.key('boss')];
    const id = idOfOperation(await site.json(TWO_GATES, 4));
    const decide = (key, route, body) => site.call(key, 'POST', `${OWN}/operations/${id}/${route}`, { body });
    const expectRefused = (answer, message) => {
      assert(answer.status >= 400 && answer.status < 500, answer.text);
      assert.match(answer.body.error_msg, message);
    };

    expectStatus(await decide(early, 'approval', { at_wave: 1, at_hold: 'gate' }), 202);
    expectGate(await site.json(`op watch s ${id}`, 4), 2);
    for (const route of ['approval', 'stop']) {
      expectRefused(
        await decide(late, route, { at_wave: 1, at_hold: 'gate' }),
        new RegExp(`wave 1 was approved by .*${early.access_key}`),
      );
      expectRefused(await decide(late, route, { at_wave: 2, at_hold: 'approval' }), /wave|gate|approval/);
    }
    expectGate(await showOperation(site), 2);

    expectStatus(await decide(late, 'stop', { at_wave: 2, at_hold: 'gate' }), 202);
    const ended = await site.json(`op watch s ${id}`, 1);
    assert.deepEqual(decided(ended), ['approved gate 1', 'rejected gate 2']);
    assert.match(ended.outcome, new RegExp(`^Rejected by .*${late.access_key}`));
    assert.equal(site.reached('two'), 'a1 a2 a3');
  });

  test("with a separate approver, the author cannot approve another's retry of the request", async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2), '--separate-approver');
    await site.serve();
    const [author, retrier, third] = [await site.key('boss'), await site.key('boss'), await site.key('boss')];
    await site.reject((await site.as(author, 'deploy s --var value=two --wave 1,gate --json', 4)).json);
    const approve = `approve s ${idOfOperation((await site.as(retrier, 'op retry s --json', 4)).json)}`;
    for (const key of [author, retrier])
      assert.match((await site.as(key, approve, 2)).err, /someone other than the requester/);
    assert.equal(site.reached('two'), 'a1');
    await site.as(third, approve, 0);
    assert.equal(site.reached('two'), 'a1 a2');
  });

  test('a creation that was rejected can be retried and approved', async (t) => {
    const site = new PromiseSite(t, inDev(2));
    await site.cli(`set create s --template ${PROBE} --var dir=${site.dir} --approval always`);
    await site.reject(await site.json(`instances create s ${DEV}`, 4));
    const retry = await site.json('op retry s', 4);
    assert.equal(await site.places(), '');
    await site.approve(retry);
    assert.equal(await site.live(), 'a1=one a2=one');
  });

  test('with no server, watching an operation that is queued behind a gate ends with exit 4', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2), '--parallel-operations');
    const held = await site.json('deploy s --var value=two --wave 1,gate', 4);
    const queued = await site.promptly('deploy s', 4);
    assert.notEqual(idOfOperation(queued), idOfOperation(held));
    assert.equal((await site.promptly(`op watch s ${idOfOperation(queued)}`, 4)).status, 'QUEUE_IN_PROGRESS');
    await site.cli(`op watch s ${idOfOperation(queued)}`, 4);
    assert.equal(site.reached('two'), 'a1');
  });
});
