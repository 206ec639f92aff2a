// Until it is approved a request changes nothing, and a change that went nowhere does not stay the latest.
import assert from 'node:assert/strict';
import test from 'node:test';
import { at, causes, DEV, inDev, PromiseSite, revisions, suite } from '../../harness/promises.js';

async function views(site) {
  const shown = {};
  for (const command of ['set show s', 'set revisions s', 'instances list s', 'report'])
    shown[command] = await site.json(command);
  return shown;
}

suite('what is refused leaves no trace', () => {
  test('a rejected deploy leaves the latest revision and the report as they were', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(4), '--approval always');
    const standing = async () => [await revisions(site), await site.compliant()];
    const before = await views(site);
    const held = await site.json('deploy s --var value=two', 4);
    const meanwhile = await standing();
    await site.reject(held);
    assert.deepEqual(await standing(), ['1/1', 'a1 a2 a3 a4']);
    assert.deepEqual(meanwhile, ['1/1', 'a1 a2 a3 a4']);
    assert.deepEqual(await views(site), before);
    await site.cli('deploy s --skip-unchanged');
    assert.deepEqual(site.takeWork(), []);
  });

  const requests = {
    creation: 'instances create s --ou /out --region r1',
    update: `instances update s ${DEV} --var value=two`,
    deletion: `instances delete s ${DEV} --yes`,
  };
  for (const [name, command] of Object.entries(requests))
    test(`a rejected ${name} leaves the set, its instances and the report as they were`, async (t) => {
      const site = await PromiseSite.withSet(t, { a1: 'dev', a2: 'prod', a3: 'out' }, '--approval always');
      const before = await views(site);
      await site.reject(await site.json(command, 4));
      assert.deepEqual((await site.instance('a1')).overrides, {});
      assert.deepEqual(await views(site), before);

      // Nothing is left for automation or the next deploy to pick up.
      assert.deepEqual(await site.json('reconcile s'), { operations: [], waiting: [] });
      await site.cli('deploy s');
      assert.deepEqual(site.takeWork(), []);
      assert.equal(await site.live(), 'a1=one a2=one');
    });

  test('after a rejected rollback, joiners still get the newer revision', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(1));
    await site.cli('deploy s --var value=two');
    await site.cli('set update s --approval always');
    const before = await views(site);
    await site.reject(await site.json('rollback s --yes', 4));
    const after = await views(site);
    await site.cli('set update s --approval never');
    await site.join('a2');
    assert.equal(await site.live(), 'a1=two a2=two');
    assert.deepEqual(after, before);
  });

  test('when a retry fails and is rolled back, the set goes back too', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3));
    site.write('fail.a3', '');
    await site.reject(await site.json('deploy s --var value=two --rollback-on-failure --wave 1,gate', 4));
    const failed = await site.approve(await site.json('op retry s', 4), 1);
    assert.equal(failed.follow_up.kind, 'rollback');
    assert.equal(site.reached('two'), 'a1 a2');
    assert.equal(await revisions(site), '1/1');
    assert.equal(await site.live(), 'a1=one a2=one a3=one');
  });

  test('a revision whose every task was skipped does not stay the latest', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    site.place({ a2: { status: 'suspended' } });
    assert.deepEqual(causes(await site.json(`deploy s --var value=two ${at('a2')}`)), ['a2 suspended']);
    assert.equal(await revisions(site), '1/1');
    site.place({ a2: { status: 'active' } });
    await site.cli('deploy s');
    assert.deepEqual(site.takeWork(), []);
  });
});
