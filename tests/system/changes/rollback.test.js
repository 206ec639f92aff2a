import assert from 'node:assert/strict';
import test from 'node:test';
import { at, expectCounts, PROD, suite, waitUntil } from '../../harness/cloud.js';
import {
  AT_ONCE,
  causes,
  crash,
  failOn,
  live,
  LocalSite,
  revisions,
  rfsFleet,
  showOperation,
  takeWork,
  WIDE,
} from '../../harness/changes.js';

const state = async (site) => `${await revisions(site)} ${live(site)}`;

suite(
  'rollback',
  () => {
    test('each rollback undoes one more change, overrides included', async (t) => {
      const site = await rfsFleet(t, { options: WIDE });
      await site.cli('deploy s --var value=two');
      await site.cli(`instances update s ${at('a2')} --var value=own`);
      await site.cli(`deploy s --var value=three ${at('a1')}`);
      assert.deepEqual(
        (await site.json('instances list s')).stack_instances
          .filter((each) => each.behind)
          .map((each) => each.account_name),
        ['a2'],
      );
      takeWork(site);
      for (const [work, after] of [
        ['a1 two', '2/2 two own'],
        ['a2 two', '2/2 two two'],
        ['a1 one, a2 one', '1/1 one one'],
      ]) {
        await site.cli('rollback s');
        assert.deepEqual([takeWork(site), await state(site)], [work, after]);
      }
      assert.match(await site.refusal('rollback s'), /nothing earlier/);
      assert.equal((await site.json('deploy s --var value=four')).revision, 4);
      assert.equal(live(site), 'four four');
    });

    test('--to keeps the overrides, in either direction, and a joiner gets the older revision', async (t) => {
      const site = await rfsFleet(t, { options: WIDE });
      await site.cli('deploy s --var value=two');
      await site.cli(`instances update s ${at('a2')} --var value=own`);
      await site.cli('rollback s --to 1');
      assert.equal(await state(site), '1/1 one own');
      assert.match(await site.refusal('rollback s --to 7'), /no revision 7/);
      await site.cli('rollback s --to 2');
      assert.equal(await state(site), '2/2 two own');
      site.cloud.world.addAccount('a3', { parent: site.prod });
      await site.cli('org sync');
      await site.cli(`instances create s ${at('a3')}`);
      await site.cli('rollback s');
      assert.equal(await state(site), '1/1 one own one');
    });

    test('after a failed change of overrides, it undoes that and not the revision before', async (t) => {
      const site = await rfsFleet(t);
      await site.cli('deploy s --var value=two');
      await site.cli(`instances update s ${at('a2')} --var value=own`);
      for (const account of ['a1', 'a2']) {
        site.cloud.ledger.failWhen = failOn('bad', account);
        await site.cli(`instances update s ${PROD} --var value=bad`, 1);
        await site.cli('rollback s');
        assert.equal(await state(site), '2/2 two own');
        expectCounts(await site.json('deploy s --skip-unchanged'), { unchanged: 2 });
      }
    });

    test('a revision or overrides that were refused leave it nothing to take back', async (t) => {
      const site = await rfsFleet(t, { accounts: 1 });
      await site.cli('deploy s --var value=two');
      await site.cli('set update s --approval always');
      takeWork(site);
      for (const command of ['deploy s --var value=bad', `instances update s ${PROD} --var value=bad`]) {
        await site.cli(command, 4);
        await site.cli('op stop s');
        assert.equal(await revisions(site), '2/2');
        // What it offers to undo is the last change that was made.
        assert.match((await site.cli('rollback s', 4)).out, /from revision 2 to revision 1/);
        await site.cli('op stop s');
        assert.equal(await revisions(site), '2/2');
      }
      expectCounts(await site.json('deploy s --skip-unchanged'), { unchanged: 1 });
      assert.equal(takeWork(site), '');
    });

    test('a failure rolls back what the operation reached, goes on past failures, and cannot be retried', async (t) => {
      const site = await rfsFleet(t, { accounts: 4, options: '--rollback-on-failure' });
      site.cloud.ledger.failWhen = (entry) => failOn('two', 'a3')(entry) || failOn('one', 'a1')(entry);
      const failed = await site.json(
        'deploy s --var value=two --wave tag:number=1 --wave tag:number=2 --wave tag:number=3',
        1,
      );
      expectCounts(failed, { complete: 2, failed: 1, cancelled: 1 });
      expectCounts(failed.follow_up, { failed: 1, complete: 2, unchanged: 1 });
      site.cloud.ledger.failWhen = () => undefined;
      await site.cli('op retry s');
      assert.equal(await state(site), '1/1 one one one one');
      assert.deepEqual(causes(await site.json(`op retry s ${failed.stack_set_operation_id}`, 1)), [
        'a3 superseded',
        'a4 superseded',
      ]);
    });

    test('a failure takes the overrides back, and a crash does not lose the rollback', async (t) => {
      const site = await rfsFleet(t);
      const { ledger } = site.cloud;
      ledger.failWhen = failOn('bad', 'a2');
      const release = ledger.hold((entry) => entry.account === 'a1' && entry.vars.value === 'one');
      await crash(site, `instances update s ${PROD} --var value=bad --rollback-on-failure --wave tag:number=1`, () =>
        ledger.lines('deploy').some((line) => /^a1 .* one$/.test(line)),
      );
      release();
      assert.equal((await site.json('op resume s')).kind, 'rollback');
      assert.equal(live(site), 'one one');
      expectCounts(await site.json('deploy s --skip-unchanged'), { unchanged: 2 });
    });

    test('an automatic rollback does not undo a fix that was queued behind the failure', async (t) => {
      const site = await rfsFleet(t, { options: '--parallel-operations' });
      await site.serve();
      site.cloud.ledger.failWhen = failOn('bad', 'a2');
      const release = site.cloud.ledger.hold();
      await site.cli('deploy s --var value=bad --rollback-on-failure --wave tag:number=1 --no-wait');
      await site.cli('deploy s --var value=fixed --no-wait');
      release();
      await waitUntil(async () => {
        const last = await showOperation(site);
        return last.kind === 'rollback' && last.status === 'OPERATION_COMPLETE';
      });
      assert.equal(await state(site), '3/3 fixed fixed');
    });

    test('on tofu it does not destroy what a template has moved, unless forced', async (t) => {
      const site = new LocalSite(t);
      const template = (name) =>
        `resource "terraform_data" "${name}" {}\noutput "id" { value = terraform_data.${name}.id }\n`;
      await site.deployed('s', template('old'));
      const ids = await site.outputs('s', 'id');
      site.write('new.tf', `${template('new')}moved {\n  from = terraform_data.old\n  to = terraform_data.new\n}\n`);
      await site.cli('deploy s --template new.tf --account a1 --region r1');
      assert.deepEqual(causes(await site.json('rollback s', 1)), ['a1 reshaped']);
      assert.deepEqual(causes(await site.json('rollback s --to 1', 1)), ['a1 reshaped']);
      assert.deepEqual(await site.outputs('s', 'id'), ids);
      expectCounts(await site.json('rollback s --force'), { complete: 1 });
      assert.deepEqual(
        (await site.outputs('s', 'id')).map((id, i) => id === ids[i]),
        [false, true],
      );
    });
  },
  AT_ONCE,
);
