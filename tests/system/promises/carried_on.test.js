// A change stays behind its waves, and its author stays its author, whichever request carries it on.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  AS_ADMIN,
  BOTH,
  causes,
  expectGate,
  idOfOperation,
  inDev,
  PromiseSite,
  revisions,
  suite,
} from '../../harness/promises.js';

const DEV_AND_PROD = { a1: 'dev', a2: 'prod' };
const GATED = '--wave ou=/dev,gate';

// The set "s" takes its value from "up". The new value "bad" has been rejected at the gate of "s".
async function siteWithRejectedOutput(t) {
  const site = new PromiseSite(t, DEV_AND_PROD);
  await site.probed('up', '--auto-deploy');
  await site.probed('s', '--var-from value=up.value --auto-deploy');
  await site.cli(`set update s ${GATED}`);
  await site.cli('deploy up --var value=bad');
  await site.reject(await site.json('deploy s', 4));
  return site;
}

suite('a change is held back on every path', () => {
  test('apply destroys all regions in one operation, through the waves', async (t) => {
    const site = new PromiseSite(t, DEV_AND_PROD);
    const manifest = (ou, waves) => site.manifest('one', { targets: [{ ou, regions: ['r1', 'r2'] }], waves });
    const regionsOfA2 = async () =>
      (await site.json('instances list s')).stack_instances
        .filter((each) => each.stack_domain_id === 'a2')
        .map((each) => each.region);
    manifest(['/dev', '/prod']);
    await site.cli('apply -f m.yaml');
    manifest(['/dev'], [{ region: 'r1', health: 'smoke' }]);
    site.write('sick', '');
    await site.cli('apply -f m.yaml --yes', 1);
    await site.cli('apply -f m.yaml --yes', 1);
    assert.deepEqual(await regionsOfA2(), ['r2']);
    assert.equal(site.checks().length, 2);
    site.remove('sick');
    await site.cli('apply -f m.yaml --yes');
    assert.deepEqual(await regionsOfA2(), []);
  });

  test('a gate is asked if auto-deploy could take the revision further', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(1), `--auto-deploy ${GATED}`);
    const gated = await site.json('deploy s --var value=two', 4);
    expectGate(gated, 1);
    await site.reject(gated);
    await site.join('a2');
    assert.equal(await site.live(), 'a1=two a2=one');
    assert.equal(await revisions(site), '2/1');
  });

  test('a gate is asked if only suspended accounts are behind it', async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, GATED);
    site.place({ a2: { status: 'suspended' } });
    expectGate(await site.json('deploy s --var value=two', 4), 1);
  });

  test('auto-deploy does not spread an output that was rejected at a gate', async (t) => {
    const site = await siteWithRejectedOutput(t);
    site.place({ a2: { tags: { tier: 'gold' } }, a3: 'prod' });
    await site.cli('reconcile up');
    await site.cli('reconcile s', 4);
    assert.equal(await site.live(), 'a1=bad a2=one');
    await site.approve(await site.json('deploy s', 4));
    await site.cli('reconcile s');
    assert.equal(await site.live(), 'a1=bad a2=bad a3=bad');
  });

  test('a rollback does not spread an output that was rejected at a gate', async (t) => {
    const site = await siteWithRejectedOutput(t);
    assert.deepEqual(causes(await site.json('rollback s --to 1 --yes', 1)), ['a2 staged']);
    assert.equal(await site.live(), 'a1=bad a2=one');
  });

  test('a rejected revision that another has replaced cannot be retried', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(3), '--wave 1,gate');
    const first = await site.json('deploy s --var value=bad', 4);
    await site.reject(first);
    await site.reject(await site.json('deploy s --var value=fix', 4));
    assert.match(await site.refusal(`op retry s ${idOfOperation(first)}`), /revision 3 has taken its place/);
    assert.equal(site.reached('bad'), 'a1');
  });

  test('a request whose plans all fail fails, and changes nothing', async (t) => {
    const site = new PromiseSite(t, DEV_AND_PROD);
    const guard = 'lifecycle {\n precondition {\n condition = var.value != "bad"\n error_message = "Not that."\n}\n}\n';
    site.template('picky', (text) => text.replace('  triggers_replace', `${guard}  triggers_replace`));
    await site.probed('s', '', 'picky');
    await site.cli('set update s --approval always');
    const failed = await site.json(`instances update s ${BOTH} --var value=bad`, 1);
    assert.equal(failed.status, 'OPERATION_FAILED');
    assert.match(failed.status_message, /2 plans failed, so nothing was changed/);
    assert.equal((await site.json('deploy s --skip-unchanged')).counts.unchanged, 2);
  });

  test("the author cannot approve her change when someone else's deploy carries it on", async (t) => {
    const site = await PromiseSite.withSet(t, DEV_AND_PROD, `${GATED} --separate-approver`);
    await site.reject(await site.json('deploy s --var value=two', 4));
    const carried = await site.json(`deploy s --skip-unchanged ${AS_ADMIN}`, 4);
    assert.match(
      await site.refusal(`approve s ${idOfOperation(carried)}`),
      /who asked for the change that this operation carries on/,
    );
    assert.equal(site.reached('two'), 'a1');
  });
});
