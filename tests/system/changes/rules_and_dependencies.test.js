import assert from 'node:assert/strict';
import test from 'node:test';
import { ORG } from '../../harness/server.js';
import {
  at,
  CloudSite,
  expectCounts,
  expectHidden,
  idOf,
  PROD,
  ROOT,
  SOURCE,
  suite,
  waitUntil,
} from '../../harness/cloud.js';
import {
  AT_ONCE,
  causes,
  expectNotStored,
  failOn,
  idOfOperation,
  live,
  LocalSite,
  namesIn,
  rfsFleet,
  takeWork,
  WIDE,
} from '../../harness/changes.js';

async function explain(site, place, name = 'value') {
  const variable = (await site.json(`vars explain s ${place}`)).variables.find((each) => each.name === name);
  return [variable, ...variable.overridden].map((layer) => `${layer.source}: ${layer.value}`);
}

// The set "base", with no instances, and the set "s", whose `value` is base's output.
async function pair(t, from = '') {
  const site = await CloudSite.start(t);
  site.write('base.tf', 'variable "id" { default = "net-1" }\noutput "id" { value = var.id }\n');
  await site.cli(`set create base --executor rfs --template base.tf ${WIDE}`);
  await site.createSet('rfs', `--var-from value=base.id${from} ${WIDE}`);
  return site;
}

suite(
  'rules, dependencies and tags',
  () => {
    test('an account that joins /prod gets its rule, and keeps it through a new template', async (t) => {
      const site = await CloudSite.start(t, { accounts: 1 });
      site.cloud.world.addAccount('a2', { parent: ROOT });
      await site.createSet('rfs', `--var value=30 ${WIDE}`);
      await site.cli(`instances create s ${at('a1')} ${at('a2')}`);
      expectCounts(await site.json('deploy s --when ou=/prod --var value=365 --skip-unchanged'), {
        complete: 1,
        unchanged: 1,
      });
      site.cloud.world.addAccount('a3', { parent: site.prod });
      await site.cli('org sync');
      await site.cli(`instances create s ${at('a3')}`);
      site.write(
        'new.tf',
        'variable "value" { type = string }\nresource "huaweicloud_vpc" "main" { description = "${var.value}d" }\n',
      );
      await site.cli('deploy s --template new.tf');
      assert.equal(live(site), '365d 30d 365d');
      assert.deepEqual(await explain(site, at('a3')), ['rule ou=/prod: 365', 'set: 30']);
      site.write('bare.tf', 'output "x" { value = 1 }');
      assert.match(
        await site.refusal('deploy s --template bare.tf --unset-var value'),
        /the rule for ou=\/prod sets 'value'/,
      );
      await site.cli('deploy s --when ou=/prod --unset-var value');
      assert.equal(live(site), '30d 30d 30d');
      await site.cli('rollback s');
      assert.equal(live(site), '365d 30d 365d');
    });

    test('an override beats a tag, which beats a region, which beats an OU', async (t) => {
      const site = await rfsFleet(t, { options: WIDE });
      for (const [when, value] of [
        ['tag:number=2', 'tag'],
        ['region=cn-north-4', 'region'],
        ['ou=/prod', 'ou'],
      ])
        await site.cli(`deploy s --when ${when} --var value=${value} --skip-unchanged`);
      assert.equal(live(site), 'region tag');
      await site.cli(`instances update s ${at('a2')} --var value=own`);
      assert.deepEqual(await explain(site, at('a2')), [
        'override: own',
        'rule tag:number=2: tag',
        'rule region=cn-north-4: region',
        'rule ou=/prod: ou',
        'default: one',
      ]);
      for (const options of [
        '--when ou=/nope --var value=x',
        '--when ou=/prod --var nope=x',
        '--when ou=/ --unset-var value',
        '--when ou=/prod',
        '--when= --var value=x',
      ])
        await site.refusal(`deploy s ${options}`);
    });

    test('the rule of an OU that has been deleted can still be taken out', async (t) => {
      const site = new LocalSite(t);
      site.write('org.yaml', ORG.replace('units: [', 'units: [{id: ou-old, name: old, parent: r-1}, '));
      await site.deployed('s', 'variable "value" { default = "one" }', '--executor noop');
      await site.cli('deploy s --when ou=/old --var value=two');
      site.write('org.yaml', ORG);
      await site.cli('deploy s --when ou=ou-old --unset-var value');
      assert.doesNotMatch((await site.cli('set show s')).out, /ou-old/);
      await site.cli('deploy s --when ou=ou-old --var value=two', 2);
    });

    test('rules and waves that go by tags are refused once tags are no longer read', async (t) => {
      const site = await rfsFleet(t, { accounts: 1, options: '--wave tag:number=1' });
      await site.cli('deploy s --when tag:number=1 --var value=two');
      await site.cli('rollback s');
      site.configure({ directory: { huawei: { tags: false } } });
      await site.cli('org sync');
      for (const command of ['deploy s', 'rollback s --to 2']) assert.match(await site.refusal(command), /tags/);
      await site.cli('deploy s --no-waves');
    });

    test('tags narrow the targets, and one that matches nothing deploys nothing', async (t) => {
      const site = await CloudSite.start(t, { accounts: 3 });
      await site.createSet('rfs', WIDE);
      await site.cli(`instances create s ${PROD} --tag number --exclude-tag number=2`);
      assert.equal(takeWork(site), 'a1 one, a3 one');
      await site.cli('deploy s --var value=two --tag number=3');
      await site.cli('deploy s --tag number=9', [0, 2]);
      assert.equal(takeWork(site), 'a3 two');
      const preview = await site.json('preview s --tag number=1');
      assert.deepEqual(namesIn(preview.groups[0].instances), ['a1']);
      await site.cli(`approve s ${idOfOperation(preview)}`);
      await site.cli(`instances delete s ${PROD} --exclude-tag number=1 --yes`);
      assert.equal(takeWork(site), 'a1 two, a3 deleted');
    });

    test('an instance waits for the output that it needs, and no placeholder is planned or applied', async (t) => {
      const site = await pair(t);
      const preview = await site.json(`preview s ${PROD}`);
      assert.match(preview.skipped_tasks[0].reason, /waits for the set 'base', which is not deployed/);
      assert.deepEqual(causes(await site.json(`approve s ${idOfOperation(preview)}`, 1)), ['a1 waiting', 'a2 waiting']);
      assert.deepEqual(site.cloud.ledger.entries, []);
      await site.cli(`instances create base ${at('a1')}`);
      assert.deepEqual(causes(await site.json('op retry s', 1)), ['a2 waiting']);
      await site.cli(`instances create base ${at('a2')} --var id=net-2`);
      await site.cli('op retry s');
      assert.equal(live(site), 'net-1 net-2');
      assert.deepEqual(await explain(site, at('a2')), ['output base.id: net-2', 'default: one']);

      assert.match(await site.refusal('deploy base --depends-on s'), /cycle: base -> s -> base/);
      assert.match(await site.refusal('deploy s --depends-on nope'), /no stack set named/);
      await site.cli(`instances delete base ${PROD} --yes`);
      assert.match(await site.refusal('set delete base'), /depends on this one/);
    });

    test('a changed output reaches just those that take it, lapses their plans, and is not spread by a repair', async (t) => {
      const site = await pair(t);
      await site.cli(`instances create base ${PROD}`);
      await site.cli(`instances create s ${PROD}`);
      const preview = await site.json('preview s');
      await site.cli(`instances update base ${at('a2')} --var id=net-2`);
      assert.deepEqual(causes(await site.json(`approve s ${idOfOperation(preview)}`, 1)), ['a2 lapsed']);
      const { stacks } = site.cloud;
      stacks.tamper(
        stacks.all().find((stack) => stack.account === 'a2' && stack.live.size),
        'huaweicloud_vpc.main',
        null,
      );
      await site.cli('drift s --repair');
      assert.equal(live(site), 'net-1 net-1');
      expectCounts(await site.json('deploy s --skip-unchanged'), { complete: 1, unchanged: 1 });
      assert.equal(live(site), 'net-1 net-2');
    });

    test("a rollout queues behind the hub's, and waits if that fails", async (t) => {
      const site = await pair(t, `@${idOf('a1')}`);
      const { ledger, stacks } = site.cloud;
      await site.serve();
      const release = ledger.hold();
      await site.cli(`instances create base ${at('a1')} --no-wait`);
      await waitUntil(() => stacks.busy);
      assert.equal((await site.json(`instances create s ${PROD} --no-wait`)).waiting_for.stack_set_name, 'base');
      release();
      await site.cli('op watch s');
      assert.equal(live(site), 'net-1 net-1');
      ledger.failWhen = (entry) => entry.vars.id === 'net-2' && 'no quota';
      await site.cli('deploy base --var id=net-2', 1);
      assert.deepEqual(causes(await site.json('deploy s', 1)), ['a1 waiting', 'a2 waiting']);
    });

    test("a rollout that is queued behind the hub's also waits for its rollback", async (t) => {
      const site = await pair(t, `@${idOf('a1')}`);
      const { ledger, stacks } = site.cloud;
      await site.cli(`instances create base ${PROD}`);
      await site.cli(`instances create s ${PROD}`);
      await site.serve();
      ledger.failWhen = (entry) => entry.vars.id === 'net-2' && entry.account === 'a2' && 'no quota';
      const release = ledger.hold();
      await site.cli('deploy base --var id=net-2 --rollback-on-failure --no-wait');
      await waitUntil(() => stacks.busy);
      await site.cli('deploy s --no-wait');
      release();
      await site.cli('op watch s');
      assert.equal(live(site), 'net-1 net-1');
    });

    test('it waits for that rollback even while the rollback waits for a third set', async (t) => {
      const site = await pair(t, `@${idOf('a1')}`);
      const { ledger, stacks } = site.cloud;
      await site.cli('set create first --executor noop --template base.tf --var id=one');
      await site.cli(`instances create first ${PROD}`);
      await site.cli('set update base --parallel-operations');
      await site.cli(`instances create base ${PROD}`);
      await site.cli(`instances create s ${PROD}`);
      await site.cli('deploy base --depends-on first');
      await site.serve();
      ledger.failWhen = (entry) => entry.vars.id === 'net-2' && entry.account === 'a2' && 'no quota';
      const release = ledger.hold();
      const start = async (command) => (await site.json(`${command} --no-wait`)).stack_set_operation_id;
      const failing = await start('deploy base --var id=net-2 --rollback-on-failure');
      await waitUntil(() => stacks.busy);
      await start('deploy s');
      const held = await start('deploy first --var id=two --wave 1,gate');
      const between = await start('deploy base');
      release();
      await site.cli(`op watch base ${failing}`, [1, 4]);
      await site.cli('op watch s', 4);
      await site.cli(`op stop base ${between}`);
      await site.cli(`op stop first ${held}`);
      await site.cli('op watch s');
      assert.equal(live(site), 'net-1 net-1');
    });

    test('a sensitive output comes from tofu and stays a secret, and from rfs does not come', async (t) => {
      const site = await CloudSite.start(t, { accounts: 1 });
      site.write(
        'base.tf',
        'variable "key" {}\noutput "key" {\n  value = "${var.key}-derived"\n  sensitive = true\n}\n',
      );
      for (const executor of ['rfs', 'tofu']) {
        await site.cli(`set create on-${executor} --executor ${executor} --template base.tf --var-env key=KEY`, 0, {
          KEY: 'hunter2',
        });
        await site.cli(`instances create on-${executor} ${PROD}`);
      }
      await site.cli(
        `set create s --executor rfs --template ${SOURCE}/tests/templates/native --var-from value=on-rfs.key`,
      );
      assert.match(
        (await site.json(`instances create s ${PROD}`, 1)).skipped_tasks[0].reason,
        /no readable output 'key'/,
      );
      const preview = await site.json('preview s --var-from value=on-tofu.key');
      await site.cli(`approve s ${idOfOperation(preview)}`);
      assert.equal(live(site), 'hunter2-derived');
      site.cloud.ledger.failWhen = failOn('hunter2-derived');
      await site.cli('deploy s', 1);
      expectHidden(JSON.stringify(preview) + (await site.everythingShown(at('a1'))) + (await explain(site, at('a1'))), [
        'hunter2',
      ]);
      expectNotStored(site, ['hunter2']);
    });
  },
  AT_ONCE,
);
