// A change cannot loosen its own guard.
import assert from 'node:assert/strict';
import test from 'node:test';
import { AS_ADMIN, at, idOfOperation, inDev, suite } from '../../harness/promises.js';
import { APPLY, headings, ReviewingSite, target, waitingIn } from '../../harness/reviewing_site.js';

const GATE = [{ count: 1, gate: true }];
const LAST = 'weaken its guards after the other steps';
const loosened = ({ steps }) => steps.flatMap((step) => step.loosens ?? []).map((guard) => guard.field);

suite('a change cannot loosen its own guard', () => {
  for (const option of ['', ' --reviewed auto'])
    test(`approval: never and a replacement in one edit need two approvals, with apply${option}`, async (t) => {
      const site = new ReviewingSite(t, { a1: 'prod' });
      await site.applied(site.probe('one', { approval: 'destructive' }));
      site.declare(site.probe('two', { approval: 'never' }));
      if (option) {
        const { steps } = await site.review();
        assert.deepEqual(steps.at(-1).loosens, [{ field: 'approval', before: 'destructive', after: 'never' }]);
        assert(steps.at(-1).needs_approval);
      }
      const first = await site.json(`${APPLY}${option} --keep-going`, 4);
      assert.deepEqual(site.takeWork(), []);
      assert.equal(first.steps.at(-1).result, 'left_out');
      await site.approve(waitingIn(first));
      assert.deepEqual(site.takeWork(), ['create a1 two', 'destroy a1 one']);

      const weakening = waitingIn(await site.json(APPLY + option, 4));
      const again = waitingIn(await site.json(APPLY + option, 4));
      assert.equal(idOfOperation(again), idOfOperation(weakening));
      assert.equal((await site.guards()).approval, 'destructive');
      await site.approve(weakening);
      assert.equal((await site.guards()).approval ?? 'never', 'never');
      assert.deepEqual((await site.json(APPLY + option)).steps, []);
    });

  test('waves, the separate approver and leavers hold for the run, and for their own weakening', async (t) => {
    const site = new ReviewingSite(t, inDev(3));
    await site.applied(site.idle(1));
    await site.applied(site.idle(1, { waves: GATE, separate_approver: true, auto_deploy: true }));
    const strict = await site.guards();
    site.place({ a3: 'out' });
    site.declare(site.idle(2, { auto_deploy: { leavers: 'destroy' } }));
    const first = await site.json(`${APPLY} --yes`, 4);
    assert.deepEqual(loosened(first).sort(), ['auto_deploy', 'separate_approver', 'waves']);
    assert.match(headings(first)[0], /^forget/);
    await site.approve(waitingIn(first, 'gate'), 2);
    await site.approve(waitingIn(first, 'gate'), 0, AS_ADMIN);

    const rejected = waitingIn(await site.json(APPLY, 4));
    await site.approve(rejected, 2);
    await site.reject(rejected);
    assert.deepEqual(await site.guards(), strict);
    await site.approve(waitingIn(await site.json(APPLY, 4)), 0, AS_ADMIN);
    const { waves = [], separate_approver, auto_deploy } = await site.guards();
    assert.deepEqual([waves, Boolean(separate_approver), auto_deploy.leavers], [[], false, 'destroy']);
    assert.deepEqual((await site.json(APPLY)).steps, []);
  });

  test('a waiting weakening is withdrawn by a revert, and by a further change', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.idle(1, { approval: 'destructive' }));
    site.declare(site.idle(1));
    const first = waitingIn(await site.json(APPLY, 4));
    site.declare(site.idle(2));
    const further = await site.json(APPLY, 4);
    assert.deepEqual(
      further.steps.map((step) => `${step.description.split(' ')[0]} ${step.result}`),
      ['withdraw done', 'deploy done', 'weaken waiting'],
    );
    await site.approve(first, 2);

    site.declare(site.idle(2, { approval: 'destructive' }));
    assert.match(headings(await site.json(APPLY)).join(), /^withdraw [^,]*, which asks to weaken its guards$/);
    await site.approve(waitingIn(further), 2);
    assert.equal((await site.guards()).approval, 'destructive');
    assert.deepEqual((await site.json(APPLY)).steps, []);
  });

  test('a waiting weakening is withdrawn before its set is renamed or dropped', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.idle(1, { approval: 'destructive' }));
    const verbs = ({ steps }) => steps.map((step) => step.description.split(' ')[0]);
    site.declare(site.idle(1));
    await site.json(APPLY, 4);
    // A set's name must not be taken for the action of a step.
    site.declare(site.idle(1, { name: 'stop', renamed_from: 's' }));
    const renamed = await site.json(APPLY, 4);
    assert.deepEqual(verbs(renamed), ['withdraw', 'rename', 'weaken']);
    assert.equal(renamed.steps.at(-1).result, 'waiting');

    site.declare();
    const dropped = await site.json(`${APPLY} --yes --keep-going`, [0, 4]);
    assert.equal(`${verbs(dropped)[0]} ${dropped.steps[0].result}`, 'withdraw done');
    assert.notEqual(dropped.steps[1].result, 'refused');
  });

  test('a set named like an action is held to its review', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.idle(1, { name: 'stop' }));
    await site.reviewOf(site.idle(2, { name: 'stop' }));
    await site.cli('set update stop --description since');
    assert.match((await site.cli(`${APPLY} --reviewed auto`, 2)).err, /did not show this step/);
  });

  test('a stricter guard holds at once, and one that asks for no person is weakened last', async (t) => {
    const site = new ReviewingSite(t, inDev(2));
    await site.applied(site.idle(1));
    site.declare(site.idle(2, { waves: [{ count: 1, health: 'smoke' }] }));
    assert.deepEqual(loosened(await site.json(APPLY)), []);
    assert.equal(site.checks().length, 1);

    site.write('sick', '');
    site.declare(site.idle(3));
    await site.cli(`${APPLY} --keep-going`, 1);
    assert.equal(await site.places(), 'a1/r1@3 a2/r1@2');
    site.remove('sick');
    assert.equal(headings(await site.json(APPLY)).at(-1), LAST);
    assert.equal(site.checks().length, 3);
    assert.deepEqual((await site.guards()).waves ?? [], []);
  });

  test('a wave for a deleted OU is replaced first, and takes no other guard with it', async (t) => {
    const site = new ReviewingSite(t, inDev(3));
    await site.applied(site.idle(1));
    await site.applied(site.idle(1, { waves: [{ ou: '/out', gate: true }, ...GATE] }));
    site.orgFields.units.pop();
    site.place({});
    await site.reviewOf(site.idle(2));
    const first = await site.applyReviewed(4);
    assert.deepEqual(headings(first), [
      'replace waves that can no longer be used',
      'deploy the new revision 2 to 3 instances',
      LAST,
    ]);
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1 a3/r1@1');
    await site.approve(waitingIn(first, 'gate'));
    assert.deepEqual(headings(await site.applyReviewed()), [LAST]);
  });

  test('a wave for a deleted OU keeps its gate in the new OU, and its replacement needs approval', async (t) => {
    const site = new ReviewingSite(t, { a1: 'dev', a2: 'prod' });
    await site.applied(site.idle(1));
    await site.applied(site.idle(1, { waves: [{ ou: '/out', gate: true }], approval: 'destructive' }));
    site.orgFields.units.pop();
    site.place({});
    site.declare(site.idle(2, { waves: [{ ou: '/dev' }], approval: 'destructive' }));
    await site.approve(waitingIn(await site.json(APPLY, 4)));
    waitingIn(await site.json(APPLY, 4), 'gate');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@1');
  });

  test('a set that is dropped and put back keeps the guards of the resources that it retained', async (t) => {
    const site = new ReviewingSite(t, { a1: 'prod' });
    const drop = (...others) => {
      site.declare(...others);
      return site.cli(`${APPLY} --yes`);
    };
    await site.applied(site.probe('one', { approval: 'destructive', on_removal: 'retain' }));
    await drop();
    // A later set with no guards comes by the name, and leaves states under it too.
    const other = site.idle(1, { name: 'other', on_removal: 'retain', targets: target('r2') });
    await site.applied(other);
    await drop({ ...other, targets: [] });
    await site.cli('set rename other s');
    await drop();

    assert.deepEqual(loosened(await site.reviewOf(site.probe('two'))).sort(), ['approval', 'on_removal']);
    const replacement = waitingIn(await site.applyReviewed(4));
    assert.deepEqual(site.takeWork(), []);
    await site.approve(replacement);
    assert.deepEqual(site.takeWork(), ['create a1 two', 'destroy a1 one']);
    await site.approve(waitingIn(await site.applyReviewed(4)));
    assert.deepEqual((await site.applyReviewed()).steps, []);
  });

  test('the end of long waves is shown to the approver, and compared with the review', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const waves = (last) => [...Array(8).fill({ count: 1, tolerance: 1, gate: true }), { count: last }];
    const set = (last) => site.idle(1, { targets: [], approval: 'always', waves: waves(last) });
    await site.applied(set(2));
    await site.reviewOf(set(1));
    await site.applied(set(1));
    await site.reviewOf(set(3));
    const weakening = waitingIn(await site.applyReviewed(4));
    assert.match(weakening.notices[0], /^waves: .{200,}"count": ?1}] -> .{200,}"count": ?3}]$/);
    await site.approve(weakening);
    site.declare(set(1));
    assert.match(await site.refusal(`${APPLY} --reviewed auto`), /did not show this step .*"count": ?3}] ->/);
  });

  test('nothing waits in the set for a weakening to release it, and other sets go on', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const user = site.idle(1, { name: 'user', depends_on: 's' });
    await site.applied(site.idle(1, { approval: 'always', parallel_operations: true }), user);
    site.declare(site.idle(1, { parallel_operations: true }), user);
    const weakening = waitingIn(await site.json(APPLY, 4));
    const refusal = await site.refusal(`instances update s ${at('a1')} --var days=2`);
    assert.match(refusal, new RegExp(`${idOfOperation(weakening).slice(0, 8)} of 's' waits for approval`));
    assert.doesNotMatch(refusal, /at most/);
    await site.promptly('deploy user --var days=2', 0);
  });
});
