import assert from 'node:assert/strict';
import test from 'node:test';
import { expectStatus, SETS } from '../../harness/server.js';
import { at, expectCounts, idOf, NORTH, PROD, SOUTH, suite, waitUntil } from '../../harness/cloud.js';
import {
  actions,
  AT_ONCE,
  causes,
  crash,
  failOn,
  idOfOperation,
  live,
  LocalSite,
  OWN,
  revisions,
  rfsFleet,
  showOperation,
  takeWork,
  waitForHold,
} from '../../harness/changes.js';

const ALWAYS = { options: '--approval always' };
const approve = (site, operation, expected) => site.json(`approve s ${idOfOperation(operation)}`, expected);

suite(
  'approval',
  () => {
    test('a deployment waits with no process, keeps the set busy, and applies once approved', async (t) => {
      const site = await rfsFleet(t, ALWAYS);
      const held = await site.json('deploy s --var value=two', 4);
      assert.equal(held.groups[0].instances.length, 2);
      for (const command of ['deploy s', 'rollback s', 'set update s --approval never', 'op retry s'])
        assert.match(await site.refusal(command), /waits for approval/);
      assert.match(await site.refusal(`approve s ${idOfOperation(held)} --wave 1`), /its own preferences/);
      await site.cli('op resume s', 4);
      assert.equal(takeWork(site), '');
      expectCounts(await approve(site, held), { complete: 2 });
      assert.equal(takeWork(site), 'a1 two, a2 two');
      assert.match(await site.refusal(`approve s ${idOfOperation(held)}`), /not waiting/);
      expectCounts(await site.json('deploy s'), { complete: 2 });
    });

    test('every kind of operation waits, and a refusal changes nothing', async (t) => {
      const site = await rfsFleet(t, { accounts: 1 });
      await site.cli('deploy s --var value=two');
      await site.cli('set update s --approval always');
      site.cloud.stacks.tamper(site.cloud.stacks.find('a1', NORTH), 'huaweicloud_smn_topic.alerts', null);
      takeWork(site);
      // The check before a repair needs no approval, and what it finds is kept.
      const instances = async () =>
        (await site.json('instances list s')).stack_instances.map((each) => ({
          ...each,
          drift_status: null,
          drift_check_time: null,
          facts: { ...each.facts, drift: null, state: null },
        }));
      const before = await instances();
      const commands = [
        'drift s --repair',
        'rollback s',
        'op retry s',
        `instances update s ${PROD} --var value=three`,
        `instances create s ${at('a1', SOUTH)}`,
        `instances delete s ${PROD} --yes --retain`,
        `instances delete s ${PROD} --yes`,
      ];
      for (const command of commands) {
        await site.cli(command, 4);
        await site.cli('op stop s');
      }
      assert.equal(takeWork(site), '');
      assert.deepEqual(await instances(), before);
    });

    test('on tofu "destructive" lets an update through, and holds a replacement and a deletion', async (t) => {
      const site = new LocalSite(t);
      await site.deployed(
        's',
        `variable "note" { default = "a" }
variable "zone" { default = "a" }
resource "terraform_data" "bucket" {
  input            = var.note
  triggers_replace = var.zone
}
output "zone" { value = var.zone }`,
      );
      await site.cli('set update s --approval destructive');
      expectCounts(await site.json('deploy s --var note=b --account a1 --region r1'), { complete: 1 });
      const replacing = await site.json('deploy s --var zone=b --account a1 --region r1', 4);
      assert.deepEqual(replacing.groups.map(actions), [['replace terraform_data.bucket']]);
      await site.cli(`approve s ${replacing.preview_operation_id}`);
      assert.deepEqual(await site.outputs('s', 'zone'), ['b', 'a']);
      const deleting = await site.json('instances delete s --account a2 --region r1 --yes', 4);
      assert.deepEqual(deleting.groups.map(actions), [['delete terraform_data.bucket']]);
      await approve(site, deleting);
      assert.deepEqual(await site.outputs('s', 'zone'), ['b']);
    });

    test("RFS's routes wait too, for another key that may approve", async (t) => {
      const site = await rfsFleet(t, { accounts: 1, options: '--approval always --separate-approver' });
      await site.serve();
      const boss = idOf('boss');
      const [author, reviewer] = [
        await site.key(boss, '--allow * --deny stackfan:approval:configure'),
        await site.key(boss, '--allow stackfan:approval:approve'),
      ];
      const [deployer, member] = [await site.key(boss, '--allow rf:*'), await site.key(idOf('a1'))];
      const give = (who, id) => site.call(who, 'POST', `${OWN}/operations/${id}/approval`, { body: {} });
      const deployment_targets = { regions: [NORTH], organizational_unit_ids: [site.prod] };
      for (const body of [
        { approval: 'never' },
        { approval: 'destructive' },
        { separate_approver: false },
        { replace_settings: true, executor: 'rfs' },
      ])
        expectStatus(await site.call(author, 'PATCH', OWN, { body }), 403, undefined, 'stackfan:approval:configure');

      const template_body = 'resource "huaweicloud_vpc" "main" { description = "two" }';
      for (const [route, body, work] of [
        ['deployments', { template_body }, 'a1'],
        ['stack-instances/deletion', {}, 'a1 deleted'],
      ]) {
        const accepted = await site.call(author, 'POST', `${SETS}/s/${route}`, {
          body: { deployment_targets, ...body },
        });
        const id = idOfOperation(expectStatus(accepted, 202));
        await waitForHold(site, 'approval');
        assert.equal(
          expectStatus(await site.call(author, 'GET', `${SETS}/s/operations/${id}/metadata`), 200).status,
          'QUEUE_IN_PROGRESS',
        );
        expectStatus(await site.call(deployer, 'GET', `${OWN}/operations/${id}/changes`), 403);
        expectStatus(await give(author, id), 403, undefined, 'other than the requester');
        expectStatus(
          await give(author, (await showOperation(site)).preview_operation_id),
          403,
          undefined,
          'other than the requester',
        );
        expectStatus(await give(deployer, id), 403, undefined, 'stackfan:approval:approve');
        expectStatus(await give(member, id), 404);
        assert.equal(takeWork(site), '');
        const ended = await site.finish(author, 's', await give(reviewer, id));
        assert.equal(ended.status, 'OPERATION_COMPLETE');
        assert.equal(takeWork(site), work);
        assert.equal((await showOperation(site)).approver, `key:${reviewer.access_key}@${boss}`);
      }
    });

    test("a preview's author can approve neither it nor its gate", async (t) => {
      const site = await rfsFleet(t, { options: '--separate-approver --wave 1,gate' });
      await site.serve();
      const [author, reviewer] = [await site.key(idOf('boss')), await site.key(idOf('boss'))];
      const as = (key, command, expected) =>
        site.json(`${command} --endpoint ${site.url}`, expected, {
          STACKFAN_ACCESS_KEY: key.access_key,
          STACKFAN_SECRET_KEY: key.secret_key,
        });
      const reader = await site.key(idOf('boss'), '--allow stackfan:preview:create');
      site.write('other.tf', 'output "x" { value = 1 }');
      assert.match((await as(reader, 'preview s --template other.tf', 2)).error_msg, /rf:stackSet:deploy/);

      let operation = await as(author, 'preview s --var value=two');
      for (const [code, values] of [
        [4, 'two one'],
        [0, 'two two'],
      ]) {
        assert.match(
          (await as(author, `approve s ${idOfOperation(operation)}`, 2)).error_msg,
          /other than the requester/,
        );
        operation = await as(reviewer, `approve s ${idOfOperation(operation)}`, code);
        assert.equal(live(site), values);
      }
    });

    test('killing it while it plans, waits or applies skips no approval and repeats no work', async (t) => {
      const site = await rfsFleet(t, ALWAYS);
      const { ledger, stacks } = site.cloud;
      let release = ledger.hold();
      await crash(site, 'deploy s --var value=two', () => ledger.lines('plan').length === 2);
      const id = idOfOperation(await showOperation(site));
      assert.match(await site.refusal(`approve s ${id}`), /still being planned/);
      release();
      await site.cli('op resume s', 4);
      await site.serve();
      await site.stop('SIGKILL');
      assert.equal(takeWork(site), '');
      release = ledger.hold((entry) => entry.action === 'deploy');
      await crash(site, `approve s ${id}`, () => stacks.busy);
      release();
      expectCounts(await site.json('op resume s'), { complete: 2 });
      assert.equal(takeWork(site), 'a1 two, a2 two');
    });

    for (const which of ['stack_set_operation_id', 'preview_operation_id'])
      test(`stopping by the ${which} while it plans applies nothing`, async (t) => {
        const site = await rfsFleet(t, { options: '--approval destructive' });
        const release = site.cloud.ledger.hold((entry) => entry.account === 'a2');
        const running = site.json('deploy s --var value=two', 1);
        await waitUntil(() => site.cloud.ledger.lines('plan').length === 2);
        const held = await showOperation(site);
        const planning = () => showOperation(site, held.preview_operation_id);
        await waitUntil(async () => (await planning()).counts.complete);
        const stopping = site.cli(`op stop s ${held[which]}`);
        await waitUntil(async () => (await planning()).status.startsWith('STOP'));
        release();
        await stopping;
        assert.equal((await running).status, 'STOP_COMPLETE');
        assert.equal(takeWork(site), '');
      });

    test('an instance whose plan failed says why, and a retry plans it again', async (t) => {
      const site = await rfsFleet(t, ALWAYS);
      site.cloud.ledger.failWhen = (entry) => entry.account === 'a1' && 'no planning today';
      const applied = await approve(site, await site.json('deploy s --var value=two', 4), 1);
      assert.deepEqual(causes(applied), ['a1 lapsed']);
      assert.match(applied.skipped_tasks[0].reason, /no planning today/);
      site.cloud.ledger.failWhen = () => undefined;
      const retry = await site.json('op retry s', 4);
      assert.equal(takeWork(site), 'a2 two');
      await approve(site, retry);
      assert.equal(takeWork(site), 'a1 two');
      assert.equal(await revisions(site), '2/2');
    });

    test('harmless changes wait too, if more plans failed than the tolerance allows', async (t) => {
      const site = await rfsFleet(t, { options: '--approval destructive' });
      site.cloud.ledger.failWhen = (entry) => entry.account === 'a1' && 'no planning today';
      await site.cli('deploy s --var value=two --tolerance 0', 4);
      await site.cli('op stop s --wait');
      assert.equal(takeWork(site), '');
      await site.cli('deploy s --var value=two --tolerance 1', 1);
      assert.equal(takeWork(site), 'a2 two');
    });

    test('lapses are shown by their reasons, and a lapsed deletion is pointed to a retry', async (t) => {
      const site = await rfsFleet(t, { accounts: 3, ...ALWAYS });
      site.cloud.ledger.failWhen = (entry) => entry.account !== 'a3' && `no planning for ${entry.account}`;
      const held = await site.json('deploy s --var value=two', 4);
      const { out, err } = await site.cli(`approve s ${idOfOperation(held)}`, 1);
      assert.match(out + err, /no planning for a1[^]*no planning for a2[^]*stackfan preview s/);
      site.cloud.ledger.failWhen = () => undefined;

      const deleting = await site.json(`instances delete s ${at('a3')} --yes`, 4);
      const { resources } = site.cloud.stacks.find('a3', NORTH);
      resources.set('huaweicloud_vpc.more', { ...resources.get('huaweicloud_vpc.main'), name: 'more' });
      const lapsed = await site.cli(`approve s ${idOfOperation(deleting)}`, 1);
      assert.match(lapsed.out + lapsed.err, /what has lapsed\n.* op retry s/);
      assert.equal(live(site), 'one one two');
    });

    test('an account that is suspended while it waits is skipped', async (t) => {
      const site = await rfsFleet(t, ALWAYS);
      const held = await site.json('deploy s --var value=two', 4);
      site.cloud.world.account('a1').status = 'suspended';
      await site.cli('org sync');
      assert.deepEqual(causes(await approve(site, held)), ['a1 suspended']);
      assert.equal(takeWork(site), 'a2 two');
    });

    test("a failed stack rolls itself back at once, but the fleet's rollback waits", async (t) => {
      const site = await rfsFleet(t, { options: '--approval always --rollback-on-failure' });
      site.cloud.ledger.failWhen = failOn('two', 'a2');
      const failed = await approve(site, await site.json('deploy s --var value=two', 4), 1);
      assert.equal(failed.follow_up.hold, 'approval');
      assert.equal(live(site), 'two one');
      await approve(site, failed.follow_up);
      assert.equal(live(site), 'one one');
      assert.equal(await revisions(site), '1/1');
    });
  },
  AT_ONCE,
);
