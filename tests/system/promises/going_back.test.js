// Going back to an earlier revision or template never destroys by surprise.
import assert from 'node:assert/strict';
import test from 'node:test';
import { causes, inDev, PROBE, PromiseSite, revisions, suite } from '../../harness/promises.js';

const MOVED = 'moved {\n  from = terraform_data.probe\n  to   = terraform_data.renamed\n}\n';

// Revision 2 has the value "two", and revision 3 moves the resource.
async function reshapedSite(t) {
  const site = await PromiseSite.withSet(t, inDev(2));
  await site.cli('deploy s --var value=two');
  site.takeWork();
  site.template('renamed', (text) => text.replace('"probe"', '"renamed"') + MOVED);
  await site.cli('deploy s --template renamed');
  assert.deepEqual(site.takeWork(), []);
  return site;
}
const resourceIn = async (site, account) =>
  (await site.state(account)).resources.map((resource) => resource.name).join();

suite('going back never destroys by surprise', () => {
  test('a rollback gives an account the rules for where it stands now', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    await site.cli('deploy s --when ou=/prod --var value=PROD');
    await site.cli('deploy s --var value=two');
    site.place({ a2: 'prod' });
    await site.cli('reconcile s');
    assert.equal(await site.live(), 'a1=two a2=PROD');
    site.takeWork();

    await site.cli('rollback s --yes');
    assert.equal(await site.live(), 'a1=one a2=PROD');
    assert.deepEqual(site.takeWork(), ['create a1 one', 'destroy a1 two']);
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');
    assert.equal(await site.compliant(), 'a1 a2');
  });

  test('a rollback that skips every instance as reshaped leaves the set where it is', async (t) => {
    const site = await reshapedSite(t);
    assert.deepEqual(causes(await site.json('rollback s --yes', 1)), ['a1 reshaped', 'a2 reshaped']);
    const after = await revisions(site);
    await site.cli('deploy s');
    assert.deepEqual(site.takeWork(), []);
    assert.equal(after, '3/3');
    assert.equal(await resourceIn(site, 'a1'), 'renamed');

    await site.cli('rollback s --yes --force');
    assert.equal(await resourceIn(site, 'a1'), 'probe');
    assert.equal(await revisions(site), '2/2');
  });

  test('the template from before a moved block is skipped as a new revision too, until it is forced', async (t) => {
    const site = await reshapedSite(t);
    const older = await site.cli(`deploy s --template ${PROBE} --json`, [0, 1]);
    assert.deepEqual(site.takeWork(), []);
    assert.equal(older.code, 1);
    assert.deepEqual(causes(older.json), ['a1 reshaped', 'a2 reshaped']);
    assert.equal(await resourceIn(site, 'a1'), 'renamed');

    await site.cli('op retry s --force --yes');
    // Tofu runs no provisioner of a resource that the template no longer has, so the ledger has only the creations.
    assert.deepEqual(site.takeWork(), ['create a1 two', 'create a2 two']);
    for (const account of ['a1', 'a2']) assert.equal(await resourceIn(site, account), 'probe');
  });

  test('a rollback that would close a cycle of dependencies is refused', async (t) => {
    const site = new PromiseSite(t, inDev(1));
    await site.probed('beta', '--var value=beta');
    await site.probed('alpha', '--var value=alpha --depends-on beta');
    await site.cli('deploy alpha --drop-dependency beta');
    await site.cli('deploy beta --depends-on alpha');
    for (const command of ['rollback alpha --yes', 'rollback alpha --to 1 --yes']) {
      const message = await site.refusal(command);
      for (const word of [/cycle/, /alpha/, /beta/]) assert.match(message, word);
    }
    assert.equal(await revisions(site, 'alpha'), '2/2');

    site.place({ a2: 'dev' });
    for (const set of ['alpha', 'beta']) await site.cli(`reconcile ${set}`);
    assert.deepEqual([site.reached('alpha'), site.reached('beta')], ['a1 a2', 'a1 a2']);
  });

  test('a rollback past a moved block also skips a joiner that began on the new template', async (t) => {
    const site = await reshapedSite(t);
    await site.join('a3');
    site.takeWork();
    assert.deepEqual(causes(await site.json('rollback s --yes', 1)), ['a1 reshaped', 'a2 reshaped', 'a3 reshaped']);
    assert.deepEqual(site.takeWork(), []);
    assert.equal(await resourceIn(site, 'a3'), 'renamed');
  });
});
