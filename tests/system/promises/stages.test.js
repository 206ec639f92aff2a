// A change reaches a later wave only after the earlier waves' pauses have passed for that change.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  AS_ADMIN,
  DEV,
  expectGate,
  idOfOperation,
  inDev,
  PromiseSite,
  revisions,
  suite,
  WIDE,
} from '../../harness/promises.js';

const DEV_AND_PROD = { a1: 'dev', a2: 'prod' };

suite('no way round a stage', () => {
  test('applying a manifest again repeats the health check that failed', async (t) => {
    const site = new PromiseSite(t, DEV_AND_PROD);
    const waves = [{ ou: '/dev', health: 'smoke' }];
    site.manifest('one', { waves });
    await site.cli('apply -f m.yaml');
    site.remove('checks');
    site.write('sick', '');
    site.manifest('bad', { waves });
    await site.cli('apply -f m.yaml', 1);

    const again = await site.cli('apply -f m.yaml', [0, 1]);
    assert.equal(site.reached('bad'), 'a1');
    assert.equal(again.code, 1);
    assert.deepEqual(site.checks(), Array(2).fill('revision 2 wave 1: a1'));
    assert.equal(await revisions(site), '2/1');

    site.remove('sick');
    await site.cli('apply -f m.yaml');
    assert.equal(site.checks().length, 3);
    assert.equal(await site.live(), 'a1=bad a2=bad');
    assert.equal(await revisions(site), '2/2');
  });

  test('each retry waits at the gate that was refused', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(7), `--separate-approver ${WIDE}`);
    let held = await site.json('deploy s --var value=two --wave 3,gate', 4);
    for (let round = 0; round < 2; round++) {
      await site.reject(held);
      held = await site.json('op retry s', [0, 4]);
      assert.equal(site.reached('two'), 'a1 a2 a3');
      expectGate(held, 1);
    }
    await site.refusal(`approve s ${idOfOperation(held)}`);
    await site.approve(held, 0, AS_ADMIN);
    assert.equal(site.reached('two'), 'a1 a2 a3 a4 a5 a6 a7');
  });

  const changes = ['deploy s --var value=two', `instances update s ${DEV} --var value=two`];
  for (const command of changes.flatMap((each) => [each, `${each} --skip-unchanged`]))
    test(`repeating "${command}" waits at the gate that was refused`, async (t) => {
      const site = await PromiseSite.withSet(t, inDev(4), WIDE);
      await site.reject(await site.json(`${command} --wave 3,gate`, 4));
      const again = await site.json(`${command} --wave 3,gate`, [0, 4]);
      assert.equal(site.reached('two'), 'a1 a2 a3');
      expectGate(again, 1);
      await site.approve(again);
      assert.equal(await site.live(), 'a1=two a2=two a3=two a4=two');
    });

  test('repeating a deletion waits at the gate that was refused', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4), WIDE);
    const command = `instances delete s ${DEV} --yes --wave 3,gate`;
    await site.reject(await site.json(command, 4));
    assert.deepEqual(site.takeWork(), ['destroy a1 one', 'destroy a2 one', 'destroy a3 one']);
    const again = await site.json(command, [0, 4]);
    assert.deepEqual(site.takeWork(), []);
    expectGate(again, 1);
    await site.approve(again);
    assert.deepEqual(site.takeWork(), ['destroy a4 one']);
  });

  test('a plain deploy inherits the waves of the change that it carries on', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3));
    await site.reject(await site.json('deploy s --var value=two --wave 1,gate', 4));
    const plain = await site.json('deploy s', [0, 4]);
    assert.equal(site.reached('two'), 'a1');
    expectGate(plain, 1);
    await site.approve(plain);
    assert.equal(await site.live(), 'a1=two a2=two a3=two');
  });

  test('deploying to the canary alone does not open its gate', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave ou=/dev,gate');
    await site.cli('deploy s --var value=two --ou /dev');
    const rest = await site.json('deploy s --skip-unchanged', [0, 4]);
    assert.equal(site.reached('two'), 'a1');
    expectGate(rest, 1);
    await site.approve(rest);
    assert.equal(await site.live(), 'a1=two a2=two');
  });

  test('targets that leave out the canary do not go round it', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave ou=/dev,gate');
    const { code, out, err } = await site.cli('deploy s --var value=three --ou /prod', [0, 1, 2]);
    assert.deepEqual(site.takeWork(), []);
    assert.notEqual(code, 0);
    assert.match(out + err, /wave/i);
    assert.equal(await site.live(), 'a1=one a2=one');
  });

  test('a rollback to a revision that failed its canary goes through the waves', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave ou=/dev,health=smoke');
    site.write('sick', '');
    await site.cli('deploy s --var value=bad', 1);
    await site.cli('rollback s --yes');
    assert.equal(await site.live(), 'a1=one a2=one');

    const forward = await site.cli('rollback s --to 2 --yes', [0, 1]);
    assert.equal(site.reached('bad'), 'a1');
    assert.equal(forward.code, 1);
    assert.deepEqual(site.checks(), Array(2).fill('revision 2 wave 1: a1'));
    assert.equal((await site.json('set show s')).promoted_revision, 1);
  });

  test('the retry of a later failure does not ask again for a gate that was approved', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3));
    site.write('fail.a2', '');
    await site.approve(await site.json('deploy s --var value=two --wave 1,gate', 4), 1);
    assert.equal(await site.live(), 'a1=two a2=one a3=one');
    site.remove('fail.a2');
    await site.cli('op retry s');
    assert.equal(await site.live(), 'a1=two a2=two a3=two');
    assert.equal(await revisions(site), '2/2');
  });

  const noteOf = async (site, operation) =>
    (await site.audit()).findLast((entry) => entry.detail === idOfOperation(operation)).note ?? '';
  for (const option of ['--no-waves', '--wave 2']) {
    test(`${option} goes round the set's waves, and the audit entry says so`, async (t) => {
      const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave ou=/dev,gate');
      const staged = await site.json('deploy s --var value=two', 4);
      await site.approve(staged);
      assert.doesNotMatch(await noteOf(site, staged), /wave/);
      const direct = await site.json(`deploy s --var value=three ${option}`);
      assert.equal(await site.live(), 'a1=three a2=three');
      assert.match(await noteOf(site, direct), /wave/);
    });

    test(`${option} goes round a gate that was refused, and the audit entry says so`, async (t) => {
      const site = await PromiseSite.withSet(t, DEV_AND_PROD);
      await site.reject(await site.json('deploy s --var value=two --wave 1,gate', 4));
      const direct = await site.json(`deploy s ${option}`);
      assert.equal(await site.live(), 'a1=two a2=two');
      assert.match(await noteOf(site, direct), /wave/);
    });
  }
});
