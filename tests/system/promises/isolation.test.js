// One bad thing stops only itself.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  expectCounts,
  inDev,
  isFinished,
  PromiseSite,
  showOperation,
  sqlite,
  suite,
  waitUntil,
} from '../../harness/promises.js';

// Flips one bit in the middle of the newest state of the account's instance of "s".
function flipBit(site, account) {
  const [row, hex] = sqlite(
    site,
    `SELECT states.rowid, hex(body) FROM states JOIN instances USING (stack_id) JOIN stack_sets ON stack_sets.id = set_id
     WHERE name = 's' AND account_id = '${account}' ORDER BY version DESC LIMIT 1`,
  ).split('|');
  const body = Buffer.from(hex, 'hex');
  body[body.length >> 1] ^= 1;
  sqlite(site, `UPDATE states SET body = x'${body.toString('hex')}' WHERE rowid = ${row}`);
}

suite('one bad thing stops only itself', () => {
  for (const isServed of [false, true]) {
    const where = isServed ? 'under a server' : 'with no server';

    test(`a damaged state fails its own task, ${where}`, async (t) => {
      const site = await PromiseSite.withSet(t, { sales: 'dev', stores: 'dev' }, '--tolerance 1');
      await site.probed('other', '--var value=old');
      flipBit(site, 'sales');
      if (isServed) await site.serve();

      const deployment = await site.promptly('deploy s --var value=two', 1);
      assert(deployment.counts, `the command itself failed: ${deployment.error_msg}`);
      expectCounts(deployment, { complete: 1, failed: 1 });
      const [failure] = deployment.failed_tasks;
      assert.equal(failure.stack_domain_id, 'sales');
      assert.match(failure.reason, /\bsales\b/);
      assert.match(failure.reason, /state history/);
      assert.equal(site.reached('two'), 'stores');
      assert.equal(site.ledger('begin destroy sales'), 0);

      await site.promptly('deploy other --var value=new');
      assert.equal(await site.live('other'), 'sales=new stores=new');
    });

    test(`a deploy that queues behind another set's gate exits 4 and names that set, ${where}`, async (t) => {
      const site = new PromiseSite(t, inDev(2));
      await site.probed('base', '--var value=old');
      await site.probed('s', '--depends-on base');
      if (isServed) await site.serve();
      const gate = await site.json('deploy base --var value=new --wave 1,gate', 4);

      const queued = await site.promptly('deploy s --var value=two', 4);
      assert.equal(queued.waiting_for.stack_set_name, 'base');
      assert.equal(site.reached('two'), '');

      if (!isServed) await site.serve();
      await site.approve(gate);
      await waitUntil(async () => isFinished(await showOperation(site)));
      assert.equal(await site.live(), 'a1=two a2=two');
    });
  }
});
