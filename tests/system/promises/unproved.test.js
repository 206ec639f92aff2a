// A revision or an override that has not passed its waves stays unproved, whatever is tried in between.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  at,
  BOTH,
  causes,
  DEV,
  idOfOperation,
  expectGate,
  inDev,
  PromiseSite,
  revisions,
  suite,
} from '../../harness/promises.js';

const DEV_AND_PROD = { a1: 'dev', a2: 'prod' };
const CHECKED = '--wave ou=/dev,health=smoke';
const GATED = '--wave ou=/dev,gate';

// The check "smoke" fails, and so has `command`.
async function failedSite(t, settings, command = 'deploy s --var value=bad', accounts = DEV_AND_PROD) {
  const site = await PromiseSite.withSet(t, accounts, settings);
  site.write('sick', '');
  await site.cli(command, 1);
  return site;
}

suite('what has not passed its waves stays unproved', () => {
  test('a revision is not promoted when a failed fix is rolled back to it', async (t) => {
    const site = await failedSite(t, '--wave rest,health=smoke', 'deploy s --var value=bad', inDev(1));
    await site.cli('deploy s --var value=fix --rollback-on-failure', 1);
    assert.equal(await revisions(site), '2/1');
    await site.join('a2');
    assert.equal(await site.live(), 'a1=bad a2=one');
  });

  test('a plain deploy still inherits the waves after a failed fix is rolled back', async (t) => {
    const site = await failedSite(t, '', 'deploy s --var value=bad --wave 1,health=smoke');
    await site.cli('deploy s --var value=fix --rollback-on-failure --wave 1,health=smoke', 1);
    await site.cli('deploy s', 1);
    assert.equal(site.reached('bad'), 'a1');
    assert.equal(site.checks().at(-1), 'revision 2 wave 1: a1');
    assert.equal(await revisions(site), '2/1');
  });

  test('set promote is still refused after a fix that reached no instance', async (t) => {
    const site = await failedSite(t, CHECKED);
    await site.cli('deploy s --var value=fix --ou /prod', 1);
    assert.match(await site.refusal('set promote s'), /revision 2 has not passed wave 1/);
    assert.equal(await revisions(site), '2/1');
  });

  test('set promote --revision refuses one that failed its wave, though its fix passed', async (t) => {
    const site = await failedSite(t, CHECKED);
    site.remove('sick');
    await site.cli('deploy s --var value=fix --ou /dev');
    site.write('fail.a2', '');
    await site.cli('deploy s', 1);
    assert.match(await site.refusal('set promote s --revision 2'), /revision 2 has not passed wave 1/);
    assert.equal(await revisions(site), '3/1');
  });

  test('set promote --revision refuses one that would close a cycle', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    await site.probed('b');
    await site.cli('deploy s --depends-on b --var value=two --account a1');
    await site.cli('deploy s --drop-dependency b --account a1');
    await site.cli('deploy b --depends-on s');
    assert.match(await site.refusal('set promote s --revision 2'), /cycle/);
    assert.equal(await revisions(site), '3/1');
  });

  test('a rollback to a failed revision goes through the waves that its command gave it', async (t) => {
    const site = await failedSite(t, '', 'deploy s --var value=bad --wave 1,health=smoke');
    await site.cli('rollback s --yes');
    await site.cli('rollback s --to 2 --yes', 1);
    assert.equal(site.reached('bad'), 'a1');
    assert.deepEqual(site.checks(), Array(2).fill('revision 2 wave 1: a1'));
  });

  test('rollback --to does not spread overrides that failed their health check', async (t) => {
    const site = await failedSite(t, CHECKED, `instances update s ${BOTH} --var value=bad`);
    const rollback = await site.json('rollback s --to 1 --yes', 1);
    assert.equal(site.reached('bad'), 'a1');
    assert.deepEqual(causes(rollback), ['a2 staged']);
  });

  test('rollback --to does not spread overrides that were rejected at their gate', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    await site.approve(await site.json('deploy s --var value=two', 4));
    await site.reject(await site.json(`instances update s ${BOTH} --var value=bad`, 4));
    const rollback = await site.json('rollback s --to 1 --yes', 1);
    assert.equal(site.reached('bad'), 'a1');
    assert.deepEqual(causes(rollback), ['a2 staged']);
  });

  test('an override that failed in one OU does not get through in the next', async (t) => {
    const site = await failedSite(t, CHECKED, `instances update s ${DEV} --var value=bad`);
    await site.cli('instances update s --ou /prod --region r1 --var value=bad', 1);
    assert.equal(site.reached('bad'), 'a1');
  });

  test('a rejected gate is asked again while the account behind it is suspended', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    await site.reject(await site.json('deploy s --var value=bad', 4));
    site.place({ a2: { status: 'suspended' } });
    expectGate(await site.json('deploy s', 4), 1);
    assert.equal(await revisions(site), '2/1');
  });

  test('an override that is taken back from its canary goes no further until it is asked for again', async (t) => {
    const site = await failedSite(t, CHECKED, `instances update s ${BOTH} --var value=bad`);
    site.remove('sick');
    await site.cli(`instances update s ${DEV} --var value=one`);
    assert.deepEqual(causes(await site.json('deploy s', 1)), ['a2 staged']);
    assert.equal(site.reached('bad'), 'a1');
    await site.cli(`instances update s ${BOTH} --var value=fix`);
    assert.equal(await site.live(), 'a1=fix a2=fix');
  });

  test('overrides keep the waves of a command that was stopped in the queue', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3), '--parallel-operations');
    const first = await site.json('deploy s --var value=two --wave 1,gate', 4);
    const queued = await site.json(`instances update s ${DEV} --var value=bad --wave 1,health=smoke`, 4);
    await site.reject(queued);
    assert.equal(await site.compliant(), '');
    await site.approve(first);
    site.write('sick', '');
    await site.cli('deploy s', 1);
    assert.equal(site.reached('bad'), 'a1');
  });

  test('a rollback takes other waves, or none, and the audit entry says so', async (t) => {
    const site = await failedSite(t, CHECKED);
    await site.cli('rollback s --yes');
    const { revisions: listed } = await site.json('set revisions s');
    assert.deepEqual(
      listed.map((each) => [each.revision, each.withdrawn]),
      [
        [2, true],
        [1, undefined],
      ],
    );
    await site.cli('rollback s --to 2 --no-waves --yes');
    assert.equal(await site.live(), 'a1=bad a2=bad');
    assert.match(
      (await site.cli('audit list --json')).out,
      /went round the waves of an unfinished change, with no waves/,
    );
    expectGate(await site.json('rollback s --to 1 --wave 1,gate --yes', 4), 1);
    assert.equal(await site.live(), 'a1=one a2=bad');
  });

  test('a revision that reaches nobody leaves the fleet compliant', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, CHECKED);
    const failed = await site.json('deploy s --var value=two --ou /prod', 1);
    assert.match(failed.status_message, /proved nothing/);
    assert.equal(await site.compliant(), 'a1 a2');
    await site.cli(`op retry s ${idOfOperation(failed)}`, 1);
    assert.equal(site.reached('two'), '');
  });

  test('a wave whose OU has been deleted is not passed over', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, '--wave ou=/out,gate');
    site.orgFields.units.pop();
    site.place({});
    assert.match(await site.refusal('deploy s --var value=bad'), /wave 1 is for the OU out, which no longer exists/);
    await site.cli('deploy s --var value=two --no-waves');
  });

  test("a joiner takes no output from another set's failed canary", async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, CHECKED);
    await site.probed('b', '--var-from value=s.value@a1 --auto-deploy');
    site.write('sick', '');
    await site.cli('deploy s --var value=bad', 1);
    site.place({ a3: 'prod' });
    await site.cli('reconcile b', 4);
    assert.equal(site.reached('bad'), 'a1');
    await site.cli(`instances show b ${at('a3')}`, 2);
  });
});
