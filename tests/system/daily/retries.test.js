import assert from 'node:assert/strict';
import test from 'node:test';
import { at, DailySite, expectCounts, idOf, suite, waitUntil } from '../../harness/daily.js';

// Creating "second" fails once for each line of DIR/errors.ACCOUNT, with that line.
const TEMPLATE = `variable "stackfan_account_id" { type = string }
variable "dir" { type = string }
variable "value" { default = "one" }
resource "terraform_data" "first" {
  triggers_replace = var.value
  provisioner "local-exec" { command = "echo first \${var.stackfan_account_id} >>\${var.dir}/ledger" }
}
resource "terraform_data" "second" {
  triggers_replace = terraform_data.first.id
  provisioner "local-exec" { command = "sh fail.sh \${var.dir}/errors.\${var.stackfan_account_id}" }
}
`;

async function flakySet(site, options) {
  site.write('f/main.tf', TEMPLATE);
  site.write('f/fail.sh', '[ -s "$1" ] || exit 0\nhead -n 1 "$1"\nsed -i 1d "$1"\nexit 1\n');
  site.failWith = (account, ...errors) => site.write(`errors.${account}`, errors.map((line) => `${line}\n`).join(''));
  await site.cli(`set create s --template f --var dir=${site.dir} --retry-delay 1s ${options}`.trim());
  return site;
}

const THROTTLED = 'Throttling: Rate exceeded';

suite('retries', () => {
  test('a passing error is tried again from the saved state, and each attempt keeps its log', async (t) => {
    const site = await flakySet(new DailySite(t), '--retries 2');
    site.failWith('a1', THROTTLED);
    expectCounts(await site.json('instances create s --ou /a --region r1'), { complete: 2 });
    assert.equal(site.ledger('first a1'), 1);
    const [task] = (await site.json(`op logs s ${at('a1')}`)).tasks;
    assert.deepEqual([task.retries, task.jobs.map((job) => job.log.includes(THROTTLED))], [1, [true, false]]);
    assert.match((await site.cli(`op logs s ${at('a1')}`)).out, /-- attempt 2/);

    site.failWith('a1', 'quota exceeded');
    const [failed] = (await site.json(`deploy s --var value=two ${at('a1')}`, 1)).failed_tasks;
    assert.equal(failed.retries, undefined);
    await site.cli('set update s --retry-on quota.ex{1,2}ceeded --retries 1');
    site.failWith('a1', 'quota exceeded', 'quota exceeded');
    const [tired] = (await site.json('op retry s', 1)).failed_tasks;
    assert.match(tired.reason, /tried 2 times[^]*Rolled back/);
    assert.match(await site.refusal('set update s --retry-on ('), /regular expressions/);
    assert.match(await site.refusal('set update s --retries 11'), /10/);
  });

  test('a set that has not opted in tries once, and a retry can take just some instances', async (t) => {
    const site = await flakySet(new DailySite(t), '--tolerance 2 --no-auto-rollback');
    for (const account of ['a1', 'a2']) site.failWith(account, THROTTLED);
    const created = await site.json('instances create s --ou /a --region r1', 1);
    expectCounts(created, { failed: 2 });
    assert.match(await site.refusal('op retry s --account a9'), /nothing to retry in those/);
    assert.equal((await site.json('op retry s --account a2')).counts.total, 1);
    assert.equal(await site.states(), 'a1 failed, a2 current');
  });

  test('under approval it applies the rest of the approved plan, even after a crash', async (t) => {
    const site = await flakySet(new DailySite(t, { a1: 'a' }), '--retries 2 --approval always');
    await site.cli('set update s --retry-delay 3s');
    site.failWith('a1', THROTTLED);
    const asked = await site.json(`instances create s ${at('a1')}`, 4);
    const approving = site.cli(`approve s ${idOf(asked)}`, 'SIGKILL');
    await waitUntil(async () => (await site.json(`op show s ${idOf(asked)} --tasks`)).tasks[0].retries);
    approving.child.kill('SIGKILL');
    await approving;
    expectCounts(await site.json('op resume s'), { complete: 1 });
    const [task] = (await site.json('op logs s')).tasks;
    assert.deepEqual([task.jobs.map((job) => job.step), site.ledger('first')], [['main', 'check', 'main'], 1]);
  });

  test('under approval it stops where a new plan would do more', async (t) => {
    const site = await flakySet(new DailySite(t, { a1: 'a' }), '--retries 2 --no-auto-rollback');
    site.write('f/fail.sh', `rm -f ${site.dir}/kept\n${site.read('f/fail.sh')}`);
    site.write('f/kept.tf', 'resource "local_file" "kept" {\n filename = "${var.dir}/kept"\n content = "x"\n}\n');
    site.write('f/order.tf', 'resource "terraform_data" "late" { depends_on = [terraform_data.second] }\n');
    await site.cli('deploy s --template f');
    await site.cli(`instances create s ${at('a1')}`);
    site.write('kept', 'x');
    await site.cli('deploy s');
    await site.cli('set update s --approval always');
    site.failWith('a1', THROTTLED);
    const asked = await site.json('deploy s --var value=two', 4);
    assert(!JSON.stringify(asked.groups).includes('local_file.kept'));
    const [failed] = (await site.json(`approve s ${idOf(asked)}`, 1)).failed_tasks;
    assert.match(failed.reason, /more than was approved/);
    assert(!site.exists('kept'));
  });

  test('auto-deploy keeps trying a joiner, and notifies when its time is over', async (t) => {
    const site = await flakySet(await DailySite.withWebhook(t, {}), '--retries 1 --auto-deploy');
    await site.cli('instances create s --ou /a --region r1');
    site.failWith('a1', 'OptInRequired', 'OptInRequired');
    site.place({ a1: 'a' });
    const [first] = (await site.json('reconcile', 1)).operations;
    assert.match(first.outcome, /tries 1 new instance again in 15s/);
    assert.deepEqual((await site.json('reconcile')).operations, []);

    await site.cli('set update s --retry-joiners-for 1s');
    site.failWith('a2', 'OptInRequired', 'OptInRequired');
    site.place({ a2: 'a' });
    await site.serve();
    assert.match((await waitUntil(() => site.events('automation.gave_up')[0])).message, /gives up on 1 new instance/);
    await site.settles('a1/r1@1 a2/r1@null');
  });
});
