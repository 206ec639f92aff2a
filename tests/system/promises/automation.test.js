// Automation never hides a failure or orphans a resource.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { FleetSite } from '../../harness/fleet.js';
import {
  at,
  causes,
  idOfOperation,
  inDev,
  isFinished,
  PromiseSite,
  showOperation,
  suite,
  waitUntil,
} from '../../harness/promises.js';

// A second probe, of the value "top", which is destroyed before the first.
const withTop = (text) =>
  text +
  text
    .match(/^resource .*^}\n/ms)[0]
    .replace('"probe" {', '"top" {\n  depends_on = [terraform_data.probe]')
    .replace('${var.value}', 'top')
    .replace('var.value', '"top"');

// A file in the site, which drifts when a test removes it.
const withFile = (text) => `${text}
resource "local_file" "note" {
  filename = "\${var.dir}/note.\${var.stackfan_account_id}"
  content  = "kept"
}
`;

// Serves until the schedule has run once with all that follows from it, and returns that first run.
async function runSchedule(site, task) {
  await site.cli(`schedule add s --cron @every\t1s --do ${task}`);
  await site.serve();
  // A run starts only when the one before has ended.
  await waitUntil(() => site.logged('schedule_started').length >= 2);
  await site.cli('schedule remove s');
  await waitUntil(async () => (await site.operations()).every(isFinished));
  return showOperation(site, idOfOperation(site.logged('schedule_started')[0]));
}

// a2 has left the scope, and its destruction has failed with one of two resources gone.
async function halfDestroyed(t) {
  const site = new PromiseSite(t, inDev(2));
  site.template('pair', withTop);
  await site.probed('s', '--auto-deploy --leavers destroy', 'pair');
  site.write('fail.one', '');
  site.place({ a2: 'out' });
  const [deletion] = (await site.json('reconcile', 1)).operations;
  site.remove('fail.one');
  assert.equal(await site.live(), 'a1=one a1=top a2=one');
  site.takeWork();
  return { site, deletion };
}

async function expectFailed(site, account) {
  assert.equal((await site.instance(account)).status, 'OPERATION_FAILED');
  const row = (await site.json('report')).accounts.find((each) => each.account_name === account);
  assert.deepEqual([row.compliant, row.instances[0].state], [false, 'failed']);
}

suite('automation never hides a failure or orphans a resource', () => {
  for (const task of ['redeploy', 'repair'])
    test(`a scheduled ${task} leaves a failed deletion as it is, for a retry to finish`, async (t) => {
      const { site, deletion } = await halfDestroyed(t);
      const run = await runSchedule(site, task);
      assert.deepEqual(site.takeWork(), []);
      assert.deepEqual(causes(run), ['a2 deleting']);
      await expectFailed(site, 'a2');

      await site.cli(`op retry s ${idOfOperation(deletion)} --yes`);
      assert.deepEqual(site.takeWork(), ['destroy a2 one']);
      assert.equal(await site.places(), 'a1/r1@1');
    });

  for (const command of ['drift s', 'drift s --repair', 'deploy s'])
    test(`"${command}" skips a failed deletion, and exits 1`, async (t) => {
      const { site } = await halfDestroyed(t);
      const { code, json } = await site.cli(`${command} --json`, [0, 1]);
      assert.deepEqual(site.takeWork(), []);
      assert.deepEqual(causes(json), ['a2 deleting']);
      assert.equal(code, 1);
      await expectFailed(site, 'a2');
      assert.notEqual((await site.instance('a2')).drift_status, 'clean');
    });

  for (const task of ['redeploy', 'repair'])
    test(`a scheduled ${task} does not make a failed update read as complete`, async (t) => {
      const site = new PromiseSite(t, inDev(2));
      site.template('filed', withFile);
      await site.probed('s', '', 'filed');
      site.write('fail.two', '');
      await site.cli(`instances update s ${at('a2')} --var value=two`, 1);
      await expectFailed(site, 'a2');
      for (const account of ['a1', 'a2']) site.remove(`note.${account}`);

      await runSchedule(site, task);
      assert.equal(site.read('note.a1'), 'kept');
      assert.equal(await site.live(), 'a1=one a2=one');
      await expectFailed(site, 'a2');
    });

  test('an account that a tag took out of a manifest gets its retained state back', async (t) => {
    const site = new PromiseSite(t, inDev(2));
    site.manifest('one', { targets: [{ ou: '/dev', regions: ['r1'], exclude_tags: { exempt: 'yes' } }] });
    await site.cli('apply -f m.yaml');
    const before = await site.state('a2');
    site.takeWork();
    site.place({ a2: { tags: { exempt: 'yes' } } });
    await site.cli('apply -f m.yaml --yes');
    assert.equal(await site.places(), 'a1/r1@1');

    site.place({ a2: { tags: {} } });
    await site.cli('apply -f m.yaml');
    assert.deepEqual(site.takeWork(), []);
    const after = await site.state('a2');
    assert.deepEqual([after.lineage, after.resources], [before.lineage, before.resources]);
    assert.equal(await site.compliant(), 'a1 a2');
  });

  test('after a restore, new instances wait for reconcile --yes', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(1), '--auto-deploy');
    await site.cli('backup backup.zip');
    await site.join('a2');
    assert.deepEqual(site.takeWork(), ['create a2 one']);

    site.env.STACKFAN_HOME = `${site.dir}/restored`;
    await site.cli('restore backup.zip --key home/secret.key');
    await site.serve();
    const { code, json } = await site.cli('reconcile --json', [0, 4]);
    await waitUntil(async () => (await site.operations()).every(isFinished));
    assert.deepEqual(site.takeWork(), []);
    assert.equal(code, 4);
    assert.deepEqual(
      json.waiting.map((each) => `${each.stack_set_name} ${each.domain_ids}`),
      ['s a2'],
    );
    assert.equal(await site.places(), 'a1/r1@1');

    await site.cli('reconcile --yes');
    await site.settles('a1/r1@1 a2/r1@1');
    assert.deepEqual(site.takeWork(), ['create a2 one']);
  });

  for (const commands of [['reconcile --yes'], ['reconcile app --yes', 'reconcile net --yes', 'reconcile']])
    test(`after a restore, '${commands[0]}' lets no set go before the one that it depends on`, async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      site.write('v/main.tf', 'variable "value" { default = "A" }\noutput "o" { value = var.value }\n');
      for (const name of ['app', 'net', 'idle']) await site.cli(`set create ${name} --template v`);
      for (const [name, values] of [
        ['net', '--when ou=/b --var value=B'],
        ['app', '--var-from value=net.o'],
      ]) {
        await site.cli(`instances create ${name} --ou /a,/b --region r1`);
        await site.cli(`deploy ${name} ${values}`);
        await site.cli(`set update ${name} --auto-deploy`);
      }
      await site.cli('backup backup.zip');
      site.env.STACKFAN_HOME = `${site.dir}/restored`;
      await site.cli('restore backup.zip --key home/secret.key');
      site.place({ a1: 'b' });
      for (const command of commands) await site.cli(command, [0, 4]);
      assert.deepEqual((await site.json('outputs app')).instances[0].outputs, { o: 'B' });
      const consented = (await site.audit()).filter((entry) => entry.note?.endsWith('after a restore'));
      assert.equal(
        consented
          .map((entry) => entry.resource)
          .sort()
          .join(),
        commands[1] ? 'app,net' : 'app,idle,net',
      );
    });

  for (const leavers of ['destroy', 'retain'])
    test(`after a restore, an old organization's file makes auto-deploy ${leavers} nothing`, async (t) => {
      const site = new FleetSite(t, { a1: 'a', a2: 'out', b1: 'b' });
      await site.deployed('s', `--auto-deploy --leavers ${leavers}`, { targets: '--ou /a,/b --region r1' });
      site.place({ a2: 'a', a3: 'a', b1: 'a' });
      await site.cli('reconcile');
      await site.cli('backup backup.zip');
      const before = (await site.operations('s')).length;

      site.place({ a2: 'out', a3: null, b1: 'b' });
      site.env.STACKFAN_HOME = `${site.dir}/restored`;
      const restored = await site.json('restore backup.zip --key home/secret.key');
      assert.match(site.read(path.relative(site.dir, restored.other_organization_file)), /"a3"/);
      const { operations, waiting } = await site.json('reconcile', 4);
      assert.deepEqual(operations, []);
      assert.deepEqual(waiting.map((each) => `${each.reason} ${each.domain_ids.sort()}`).sort(), [
        'consent a2,a3',
        'consent b1',
      ]);
      assert.match(waiting[0].message, leavers === 'destroy' ? /would be destroyed/ : /would stay/);

      site.place({ a2: 'a', a3: 'a', b1: 'a' });
      await site.cli('reconcile --yes');
      assert.equal((await site.operations('s')).length, before);
      site.place({ a2: 'out' });
      await site.cli('reconcile');
      assert.equal(await site.places(), 'a1/r1@1 a3/r1@1 b1/r1@1');
    });
});
