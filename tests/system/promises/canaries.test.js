// A canary that is lost, fails or has nothing to change does not let a change past its wave.
import assert from 'node:assert/strict';
import test from 'node:test';
import { DEV, expectGate, idOfOperation, PromiseSite, revisions, suite } from '../../harness/promises.js';

const DEV_AND_PROD = { a1: 'dev', a2: 'prod' };
const CHECKED = '--wave ou=/dev,health=smoke';
const GATED = '--wave ou=/dev,gate';
const waves = [{ ou: '/dev', gate: true }];

function expectNothingProved(site, operation) {
  assert.match(operation.status_message, /Wave 1 has proved nothing/);
  assert.doesNotMatch(site.reached('bad'), /a2/);
}

suite('a wave needs its canary', () => {
  test('a canary that has moved out proves nothing', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, CHECKED);
    site.write('sick', '');
    await site.cli('deploy s --var value=bad', 1);
    site.place({ a1: 'out' });
    await site.cli('reconcile s');
    expectNothingProved(site, await site.json('deploy s', 1));
    assert.equal(await revisions(site), '2/1');
  });

  test('a canary that was deleted with --retain proves nothing', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    const held = await site.json('deploy s --var value=bad', 4);
    await site.reject(held);
    await site.cli(`instances delete s ${DEV} --retain --yes`);
    expectNothingProved(site, await site.json(`op retry s ${idOfOperation(held)}`, 1));
  });

  test("a canary that failed within its wave's tolerance proves nothing", async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--tolerance 1 --wave ou=/dev,tolerance=1,health=smoke');
    site.write('fail.a1', '');
    expectNothingProved(site, await site.json('deploy s --var value=bad', 1));
  });

  test('a canary that moves on while its revision is unproved is left waiting', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD);
    await site.cli('deploy s --when ou=/prod --var value=PROD');
    site.write('sick', '');
    await site.cli(`deploy s --var value=bad ${CHECKED}`, 1);
    site.takeWork();
    site.place({ a1: 'prod' });
    const { out, err } = await site.cli('reconcile s', 4);
    assert.deepEqual(site.takeWork(), []);
    assert.match(out + err, /has not passed its waves\.\s+a1/);
    assert.equal(await site.live(), 'a1=bad a2=PROD');
  });

  test('a manifest with a new value and a new target waits at the gate', async (t) => {
    const site = new PromiseSite(t, DEV_AND_PROD);
    site.manifest('one', { waves, targets: [{ ou: '/dev', regions: ['r1'] }] });
    await site.cli('apply -f m.yaml');
    site.manifest('two', { waves });
    await site.cli('apply -f m.yaml', 4);
    assert.equal(site.reached('two'), 'a1');
    const held = (await site.operations()).at(-1);
    expectGate(held, 1);
    await site.approve(held);
    assert.equal(await site.live(), 'a1=two a2=two');
  });

  test("a manifest's rule that leaves the canary as it is waits at the gate", async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    site.manifest('one', { waves, rules: [{ ou: '/prod', vars: { value: 'two' } }] });
    await site.cli('apply -f m.yaml', 4);
    assert.equal(site.reached('two'), '');
    expectGate((await site.operations()).at(-1), 1);
  });

  test('a deployed rule that leaves the canary as it is waits at the gate', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    const held = await site.json('deploy s --when ou=/prod --var value=two --skip-unchanged', 4);
    expectGate(held, 1);
    assert.equal(site.reached('two'), '');
    await site.approve(held);
    assert.equal(await site.live(), 'a1=one a2=two');
  });

  test('the command says so when a wave with pauses matches no instance', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave tag:canary=yes,gate');
    for (const command of ['deploy s --var value=two', 'op show s']) {
      const { out, err } = await site.cli(command);
      assert.match(out + err, /Wave 1 matches none of the instances/, `${command}: ${out}${err}`);
    }
  });
});
