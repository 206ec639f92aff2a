// Work that was unfinished at an upgrade carries on. Each home under unfinished/ was made by the release of its format;
// see record_unfinished.js. None may ever change.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { SOURCE } from '../../harness/server.js';
import {
  expectCounts,
  expectGate,
  idOfOperation,
  PromiseSite,
  revisions,
  sqlite,
  suite,
  waitUntil,
} from '../../harness/promises.js';

const HOMES = `${SOURCE}/tests/system/data/unfinished`;

class UpgradedSite extends PromiseSite {
  // The home is as if it had been recorded just now. Only `set` is under test.
  constructor(t, name, set) {
    super(t, {});
    this.set = set;
    this.env.LEDGER_DIR = this.dir;
    for (const file of fs.readdirSync(`${HOMES}/${name}`))
      this.write(`home/${file}`, fs.readFileSync(`${HOMES}/${name}/${file}`));
    const age = Date.now() - Number(sqlite(this, 'SELECT max(time) FROM audit'));
    sqlite(
      this,
      `UPDATE operations SET create_time = create_time + ${age}, update_time = update_time + ${age};
       UPDATE operations SET hold_until = hold_until + ${age} WHERE hold_until;
       UPDATE tasks SET start_time = start_time + ${age}, end_time = end_time + ${age}`,
    );
  }

  show(options = '') {
    return this.json(`op show ${this.set} ${options}`.trim(), [0, 1, 4]);
  }

  // Such as "a2 a3": the accounts in which the set has created its resource since the upgrade, once for each time.
  created() {
    const lines = this.read('ledger')
      .split('\n')
      .filter((line) => line.startsWith(`${this.set} `));
    return lines
      .map((line) => line.split(' ')[1])
      .sort()
      .join(' ');
  }

  // `created` is all that was left to do. A repeated job would create nothing, so the operation's jobs are counted too.
  async expectDone(operation, created) {
    assert.equal(operation.status, 'OPERATION_COMPLETE');
    assert.equal(this.created(), created);
    assert.equal(await this.live(this.set), 'a1=two a2=two a3=two a4=two');
    assert.equal(await revisions(this, this.set), '2/2');
    const { tasks } = await this.json(`op logs ${this.set} ${idOfOperation(operation)}`);
    assert.equal(Math.max(...tasks.map((task) => task.jobs.length)), 1);
  }
}

for (const name of fs.readdirSync(HOMES))
  suite(`unfinished work of ${name}`, () => {
    test('an operation at the first of two gates asks for each, once', async (t) => {
      const site = new UpgradedSite(t, name, 'gated');
      const held = await site.show();
      expectGate(held, 1);
      expectGate(await site.approve(held, 4), 2);
      assert.equal(site.created(), 'a2');
      await site.expectDone(await site.approve(held), 'a2 a3 a4');
    });

    test('a server leaves the gates, the bake and the approvals standing, and resumes what was interrupted', async (t) => {
      const site = new UpgradedSite(t, name, 'interrupted');
      const bakeEnd = new Date(
        Number(sqlite(site, "SELECT hold_until FROM operations WHERE hold = 'bake'")),
      ).toISOString();
      await site.serve();
      await waitUntil(async () => (await site.show()).hold === 'gate');
      const holds = { gated: 'gate', baking: 'bake', planned: 'approval', keyed: 'gate' };
      for (const [set, hold] of Object.entries(holds))
        assert.equal((await site.json(`op show ${set}`, [0, 4])).hold, hold, set);
      assert.equal((await site.json('op show baking', [0, 4])).hold_until, bakeEnd);
      assert.equal(site.read('ledger'), 'interrupted a3 two\n');
    });

    test('a bake runs to its end, and its gate is still asked', async (t) => {
      const site = new UpgradedSite(t, name, 'baking');
      const end = Date.now() + 2000;
      sqlite(site, `UPDATE operations SET hold_until = ${end} WHERE hold = 'bake'`);
      const held = await site.json('op resume baking', 4);
      assert(Date.now() >= end);
      expectGate(held, 1);
      assert.equal(site.created(), '');
      await site.expectDone(await site.approve(held), 'a2 a3 a4');
    });

    test('an operation that awaits approval applies its saved plans', async (t) => {
      const site = new UpgradedSite(t, name, 'planned');
      const held = await site.show();
      assert.equal(held.hold, 'approval');
      assert.equal(await site.live('planned'), 'a1=one a2=one a3=one a4=one');
      const approved = await site.approve(held);
      assert.equal(approved.preview_operation_id, held.preview_operation_id);
      expectCounts(approved, { complete: 4 });
      await site.expectDone(approved, 'a1 a2 a3 a4');
    });

    test('an operation that awaits approval can be rejected', async (t) => {
      const site = new UpgradedSite(t, name, 'planned');
      const held = await site.show();
      assert.equal((await site.reject(held)).status, 'STOP_COMPLETE');
      await site.refusal(`approve planned ${idOfOperation(held)}`);
      assert.equal(site.created(), '');
      assert.equal((await site.json('set show planned')).promoted_revision, 1);
    });

    test('an operation that was interrupted in its second wave finishes that, and asks only for its second gate', async (t) => {
      const site = new UpgradedSite(t, name, 'interrupted');
      assert.equal((await site.show()).interrupted, true);
      const held = await site.json('op resume interrupted', 4);
      expectGate(held, 2);
      assert.equal(site.created(), 'a3');
      await site.expectDone(await site.approve(held), 'a3 a4');
    });

    for (const command of ['op retry rejected', 'deploy rejected --var value=two --wave 1,gate', 'deploy rejected'])
      test(`"${command}" waits at the gate that was rejected`, async (t) => {
        const site = new UpgradedSite(t, name, 'rejected');
        const held = await site.json(command, [0, 4]);
        assert.equal(site.created(), '');
        expectGate(held, 1);
        await site.expectDone(await site.approve(held), 'a2 a3 a4');
      });

    for (const command of ['op retry unhealthy', 'deploy unhealthy', 'deploy unhealthy --skip-unchanged'])
      test(`"${command}" repeats the health check that failed`, async (t) => {
        const site = new UpgradedSite(t, name, 'unhealthy');
        site.write('sick', '');
        await site.cli(command, 1);
        assert.equal(site.created(), '');
        assert.deepEqual(site.checks(), ['unhealthy a1 r1']);
        site.remove('sick');
        await site.expectDone(await site.json(command), 'a2 a3 a4');
        assert.deepEqual(site.checks(), Array(2).fill('unhealthy a1 r1'));
      });

    test('an operation that a key started goes on', async (t) => {
      const site = new UpgradedSite(t, name, 'keyed');
      const [key] = (await site.json('key list')).keys;
      const held = await site.show();
      assert(held.requester.includes(key.access_key), held.requester);
      await site.expectDone(await site.approve(held), 'a2 a3 a4');
    });

    test('an operation whose key is revoked after the upgrade waits to be resumed', async (t) => {
      const site = new UpgradedSite(t, name, 'keyed');
      const [key] = (await site.json('key list')).keys;
      await site.cli(`key revoke ${key.access_key}`);
      const held = await site.approve(await site.show(), [0, 4]);
      assert.equal(site.created(), '');
      assert.equal(held.hold, 'resume');
      await site.expectDone(await site.json('op resume keyed'), 'a2 a3 a4');
    });

    test('an open preview can be approved, once', async (t) => {
      const site = new UpgradedSite(t, name, 'previewed');
      const preview = (await site.operations('previewed')).find((operation) => operation.kind === 'preview');
      assert.equal(await revisions(site, 'previewed'), '1/1');
      const approved = await site.approve(preview);
      assert.equal(approved.preview_operation_id, idOfOperation(preview));
      await site.expectDone(approved, 'a1 a2 a3 a4');
      await site.refusal(`approve previewed ${idOfOperation(preview)}`);
    });
  });
