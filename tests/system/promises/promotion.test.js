// Automation spreads only a revision that has been proved, and says what holds one back.
import assert from 'node:assert/strict';
import test from 'node:test';
import { at, causes, expectCounts, inDev, PromiseSite, revisions, suite } from '../../harness/promises.js';

// With no arguments: that nothing holds promotion back.
async function expectHold(site, revision, accounts) {
  const { promotion_hold: hold } = await site.json('set show s');
  const { promotion_holds: holds = [] } = await site.json('report s');
  if (!revision) return assert.deepEqual([hold ?? null, holds], [null, []]);
  assert(hold, 'set show names no promotion_hold');
  assert.deepEqual([hold.revision, hold.instance_count], [revision, accounts.length]);
  assert.deepEqual(hold.instances.map((instance) => instance.stack_domain_id).sort(), accounts);
  assert.deepEqual(
    holds.map((each) => [each.revision, each.message]),
    [[revision, hold.message]],
  );
  assert.match(hold.message, /\w/);
}

suite('automation spreads only what has been proved', () => {
  test('an instance that waits for another set holds promotion back', async (t) => {
    const site = new PromiseSite(t, inDev(2));
    await site.probed('base', '--var value=base');
    await site.probed('s', '--depends-on base');
    site.write('fail.broken', '');
    await site.cli(`instances update base ${at('a2')} --var value=broken`, 1);
    assert.deepEqual(causes(await site.json('deploy s --var value=two', 1)), ['a2 waiting']);
    assert.equal(await site.live(), 'a1=two a2=one');
    assert.equal(await revisions(site), '2/1');
    await expectHold(site, 2, ['a2']);

    await site.cli(`instances update base ${at('a2')} --use-set-var value`);
    await site.cli('deploy s --skip-unchanged');
    assert.equal(await site.live(), 'a1=two a2=two');
    assert.equal(await revisions(site), '2/2');
    await expectHold(site);
  });

  test('an instance in a suspended account does not', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    site.place({ a2: { status: 'suspended' } });
    assert.deepEqual(causes(await site.json('deploy s --var value=two')), ['a2 suspended']);
    assert.equal(await revisions(site), '2/2');
    await expectHold(site);
    await site.join('a3');
    assert.equal(await site.live(), 'a1=two a2=one a3=two');
  });

  test('one broken account keeps joiners on the old revision, visibly, until set promote', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3), '--tolerance 1');
    site.write('fail.a3', '');
    await site.cli('deploy s --var value=two', 1);
    await expectHold(site, 2, ['a3']);
    await site.join('a4');
    assert.equal(await site.live(), 'a1=two a2=two a3=one a4=one');

    site.takeWork();
    await site.refusal('set promote s --revision 9');
    await site.cli('set promote s');
    assert.deepEqual(site.takeWork(), []);
    assert.equal(await revisions(site), '2/2');
    await expectHold(site);
    await site.join('a5');
    assert.equal((await site.instance('a5')).outputs.value, 'two');
  });

  test('set promote --revision promotes one that is not the latest', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    site.write('fail.a2', '');
    for (const value of ['two', 'three']) await site.cli(`deploy s --var value=${value}`, 1);
    await site.cli('set promote s --revision 2');
    assert.equal(await revisions(site), '3/2');
    await site.join('a3');
    assert.equal(await site.live(), 'a1=three a2=one a3=two');
  });

  test('set promote is refused while the revision has stages left to pass', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    await site.reject(await site.json('deploy s --var value=two --wave 1,gate', 4));
    for (const command of ['set promote s', 'set promote s --revision 2'])
      assert.match(await site.refusal(command), /wave|stage|gate/);
    assert.equal(await revisions(site), '2/1');
    await site.join('a3');
    assert.equal(site.reached('two'), 'a1');
  });

  test('a revision that is everywhere is not promoted while its last health check fails', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(1), '--wave rest,health=smoke');
    site.write('sick', '');
    await site.cli('deploy s --var value=bad', 1);
    const again = await site.cli('deploy s --skip-unchanged', [0, 1]);
    await site.join('a2');
    assert.equal(await site.live(), 'a1=bad a2=one');
    assert.equal(await revisions(site), '2/1');
    assert.equal(again.code, 1);
  });

  const cases = [
    { name: 'promotes within the tolerance and under half', count: 3, tolerance: 1, failing: ['a3'], promoted: true },
    { name: 'does not promote at half', count: 4, tolerance: 2, failing: ['a3', 'a4'], promoted: false },
    { name: 'does not promote past the tolerance', count: 3, tolerance: 0, failing: ['a3'], promoted: false },
  ];
  for (const { name, count, tolerance, failing, promoted } of cases)
    test(`--promote tolerance ${name}`, async (t) => {
      const site = await PromiseSite.withSet(t, inDev(count), `--tolerance ${tolerance} --promote tolerance`);
      for (const account of failing) site.write(`fail.${account}`, '');
      expectCounts(await site.json('deploy s --var value=two', 1), { complete: 2, failed: failing.length });
      assert.equal(await revisions(site), promoted ? '2/2' : '2/1');
      await (promoted ? expectHold(site) : expectHold(site, 2, failing));
      await site.join('a9');
      assert.equal(site.reached('two'), promoted ? 'a1 a2 a9' : 'a1 a2');
      assert.equal((await site.instance('a9')).outputs.value, promoted ? 'two' : 'one');
    });
});
