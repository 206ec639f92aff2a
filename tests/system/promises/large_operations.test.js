// A large operation starts over several commits, and is still all or nothing. A trigger in the
// database makes a chosen write fail, which leaves the home as a crash there would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { FleetSite, suite } from '../../harness/fleet.js';
import { run } from '../../harness/program.js';

const REGIONS = Array.from({ length: 100 }, (_, i) => `r${i + 1}`).join(',');
const CREATE = `instances create s --ou /a --region ${REGIONS} --var days=7`;

class LargeSite extends FleetSite {
  static async withSet(t, accounts, settings) {
    const site = new LargeSite(
      t,
      Object.fromEntries(Array.from({ length: accounts }, (_, i) => [`a${i + 1}`, 'a'])),
      settings,
    );
    await site.cli('set create s --template t --executor noop --max-concurrent 100% --soft --parallel-regions');
    return site;
  }

  async sql(statement, home = 'home') {
    return (await run(['sqlite3', `${this.dir}/${home}/stackfan.db`, statement])).trim();
  }

  failAt(name, event) {
    return this.sql(`CREATE TRIGGER ${name} AFTER ${event} BEGIN SELECT raise(ABORT, 'planted'); END`);
  }

  rows(table, home) {
    return this.sql(`SELECT count(*) FROM ${table}`, home).then(Number);
  }
}

suite('large operations', () => {
  test('a request that fails among its tasks leaves nothing that can be seen, and then nothing at all', async (t) => {
    const site = await LargeSite.withSet(t, 51);
    const before = await site.json('set show s');
    await site.failAt('late_task', 'INSERT ON tasks WHEN new.id > 5050');
    await site.failAt('clean_up', 'DELETE ON tasks');
    assert.match((await site.cli(CREATE, 1)).err, /planted/);
    assert((await site.rows('tasks')) > 1000, 'no page was committed');
    assert.deepEqual([await site.operations(), await site.places(), await site.json('set show s')], [[], '', before]);
    assert.equal((await site.json('set list')).stack_sets.length, 1);

    await site.sql('DROP TRIGGER late_task; DROP TRIGGER clean_up');
    await site.cli('instances create s --account a1 --region r1');
    assert.deepEqual(
      [await site.rows('tasks'), await site.rows('operations'), await site.rows('stack_sets')],
      [1, 1, 1],
    );
  });

  async function halfAccepted(t) {
    const site = await LargeSite.withSet(t, 11);
    await site.failAt('late_instance', 'INSERT ON instances WHEN new.id > 1050');
    assert.match((await site.cli(CREATE, 1)).err, /planted/);
    assert.equal(await site.rows('instances'), 1000);
    await site.sql('DROP TRIGGER late_instance');
    return site;
  }

  test('a stop of a half accepted operation comes after the whole acceptance', async (t) => {
    const site = await halfAccepted(t);
    await site.cli('op stop s --wait', [0, 1]);
    assert.equal(await site.rows("instances WHERE status = 'CANCEL_COMPLETE'"), 1100);
    assert.deepEqual((await site.json('instances show s --account a11 --region r100')).overrides, { days: '7' });
  });

  test('another request sees the whole acceptance', async (t) => {
    const site = await halfAccepted(t);
    await site.cli('drift s --account a11 --region r100', [0, 1]);
    assert.equal(await site.rows('instances'), 1100);
    assert.equal((await site.json('op resume s')).counts.complete, 1100);
  });

  /** Leaves a check unfinished, and then has a large creation fail at its 1,051st instance. */
  async function createBeside(t, check) {
    const site = await LargeSite.withSet(t, 11);
    await site.cli('instances create s --account a1 --region first');
    await site.failAt('no_job', 'UPDATE OF status ON tasks');
    assert.match((await site.cli(check, 1)).err, /planted/);
    await site.sql('DROP TRIGGER no_job');
    await site.failAt('late_instance', 'INSERT ON instances WHEN new.id > 1051');
    assert.match((await site.cli(CREATE, 1)).err, /planted/);
    await site.sql('DROP TRIGGER late_instance');
    return site;
  }

  test('an unfinished drift check does not make a large operation start in one commit', async (t) => {
    const site = await createBeside(t, 'drift s');
    assert.equal(await site.rows('instances'), 1001);
    const [, check, creation] = (await site.operations()).map((each) => each.stack_set_operation_id);
    assert.equal((await site.json(`op resume s ${check}`)).counts.complete, 1);
    assert.equal((await site.json(`op resume s ${creation}`)).counts.complete, 1100);
  });

  test('one that may lead to a repair does', async (t) => {
    const site = await createBeside(t, 'drift s --repair');
    assert.deepEqual([await site.rows('instances'), await site.rows('operations')], [1, 2]);
  });

  test('instances that differ only in their overrides are each rolled back and deleted as they are', async (t) => {
    const site = await LargeSite.withSet(t, 11);
    await site.cli(CREATE);
    await site.cli('instances update s --account a3 --region r50 --var days=9');
    await site.cli('deploy s --var token=b');
    assert.equal((await site.json('rollback s --to 1 --yes')).counts.complete, 1100);
    const daysIn = async (region) =>
      (await site.json(`instances show s --account a3 --region ${region}`)).overrides.days;
    assert.deepEqual([await daysIn('r49'), await daysIn('r50')], ['7', '9']);
    assert.doesNotMatch(await site.places(), /@2/);
    const { out } = await site.cli(`instances delete s --ou /a --region ${REGIONS} --yes`);
    assert.match(out, /^a3 +\S+ +r50 +0$/m);
    assert.match(out, /This deletes 1100 instances/);
    assert.equal(await site.rows('instances'), 0);
  });

  test('a restore completes the acceptance', async (t) => {
    const site = await halfAccepted(t);
    await site.cli('backup b.zip');
    fs.copyFileSync(`${site.dir}/home/secret.key`, `${site.dir}/kept.key`);
    await site.cli(`restore b.zip --key kept.key --home ${site.dir}/restored`);
    assert.equal(await site.rows("instances WHERE status = 'CANCEL_COMPLETE'", 'restored'), 1100);
  });

  test('a large set is trimmed by large operations, and not by each small one', async (t) => {
    const site = await LargeSite.withSet(t, 11, 'retention: {operations: 1, revisions: 1, states: 1, logs: 1}');
    await site.cli(CREATE);
    for (const token of ['b', 'c', 'd']) await site.cli(`deploy s --var token=${token}`);
    // The last operation has added to what it found trimmed.
    assert.deepEqual(
      [await site.rows('operations'), await site.rows('tasks'), await site.rows('earlier_inputs')],
      [2, 2200, 2200],
    );
    assert.deepEqual([await site.rows('inputs'), await site.rows('stack_sets')], [3 * 11, 1]);
    await site.cli('deploy s --account a1 --region r1');
    assert.equal(await site.rows('earlier_inputs'), 2200);
  });
});
