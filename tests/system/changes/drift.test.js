import assert from 'node:assert/strict';
import test from 'node:test';
import { at, expectCounts, NORTH, SOUTH, suite, waitUntil } from '../../harness/cloud.js';
import {
  actions,
  AT_ONCE,
  causes,
  failOn,
  idOfOperation,
  live,
  LocalSite,
  namesIn,
  revisions,
  rfsFleet,
  showOperation,
  takeWork,
} from '../../harness/changes.js';

const TOPIC = 'huaweicloud_smn_topic.alerts';
const tamper = ({ cloud: { stacks } }, account, attributes = null) =>
  stacks.tamper(stacks.find(account, NORTH), TOPIC, attributes);
const statuses = async (site) =>
  (await site.json('instances list s')).stack_instances
    .map((each) => `${each.account_name} ${each.drift_status}`)
    .sort()
    .join(', ');

suite(
  'drift',
  () => {
    test('a skipping deploy does not check, drift finds it, and repair touches only that instance', async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      await site.cli(`deploy s --var value=two ${at('a1')}`);
      tamper(site, 'a2');
      assert.match((await site.json(`deploy s --skip-unchanged ${at('a1')}`)).outcome, /1 unchanged \(not checked\)/);
      takeWork(site);
      const found = await site.json('drift s', 3);
      assert.deepEqual(
        found.groups.map((group) => [namesIn(group.instances), actions(group)]),
        [[['a2'], [`deleted ${TOPIC}`]]],
      );
      assert.equal(await statuses(site), 'a1 clean, a2 drifted, a3 clean');
      assert.match(await site.refusal(`approve s ${idOfOperation(found)}`), /not waiting/);
      expectCounts((await site.json('drift s --repair')).follow_up, { complete: 1 });
      assert.equal(takeWork(site), 'a2 one');
      assert.equal(await revisions(site), '2/1');
      assert.equal((await site.json('drift s --repair')).follow_up, undefined);
      assert.deepEqual(namesIn((await site.json('drift s --history')).drift), ['a2', 'a2']);
    });

    test('an error wins over drift, in whatever order they finish', async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      const { ledger } = site.cloud;
      await site.serve();
      tamper(site, 'a2', { name: 'mine' });
      ledger.failWhen = (entry) => entry.account === 'a3' && 'broken';
      for (const last of ['a1', 'a2', 'a3']) {
        const release = ledger.hold((entry) => entry.account === last);
        const id = idOfOperation(await site.json('drift s --no-wait'));
        await waitUntil(async () => {
          const { counts } = await showOperation(site, id);
          return counts.complete + counts.failed === 2;
        });
        release();
        assert.match((await site.json(`op watch s ${id}`, 1)).outcome, /1 drifted, 1 clean, 1 failed/);
      }
      await site.cli('drift s --repair', 1);
      assert.equal(takeWork(site), 'a2 one');
    });

    test('a repair that fails is exit 1, and leaves the instance drifted', async (t) => {
      const site = await rfsFleet(t, { accounts: 1 });
      tamper(site, 'a1');
      site.cloud.ledger.failWhen = failOn('one');
      await site.cli('drift s --repair', 1);
      assert.equal(await statuses(site), 'a1 drifted');
    });

    test('what is being deployed, never was, or is suspended is not counted as clean', async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      const { ledger, stacks, world } = site.cloud;
      ledger.failWhen = (entry) => entry.region === SOUTH && 'not here';
      await site.cli(`instances create s ${at('a3', SOUTH)}`, 1);
      world.account('a2').status = 'suspended';
      await site.cli('org sync');
      const release = ledger.hold((entry) => entry.action === 'deploy');
      const deploying = site.cli(`deploy s --var value=two ${at('a1')}`);
      await waitUntil(() => stacks.busy);
      const found = await site.json('drift s');
      assert.deepEqual(causes(found), ['a1 busy', 'a2 suspended', 'a3 undeployed']);
      assert.match(found.outcome, /0 drifted, 1 clean, 3 skipped \(not checked\)/);
      release();
      await deploying;
      assert.equal(live(site), 'two one one');
    });

    test('on tofu a change that the template itself keeps making is not drift', async (t) => {
      const site = new LocalSite(t);
      await site.deployed('s', 'resource "terraform_data" "stamp" { input = timestamp() }');
      assert.deepEqual((await site.json('drift s')).groups, []);
    });
  },
  AT_ONCE,
);
