import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { Site, waitUntil } from '../../harness/server.js';

const A1 = '--account a1 --region r1';
const A2 = '--account a2 --region r1';
const json = async (site, command, code) => (await site.cli(`${command} --json`, code)).json;
const rows = (site, table) =>
  Number(execFileSync('sqlite3', [`${site.dir}/home/stackfan.db`, `SELECT count(*) FROM ${table}`]));
const versions = async (site, options) =>
  (await json(site, `state history s ${options}`)).state_versions.map((each) => each.state_version);

describe('retention', { concurrency: 2 }, () => {
  test('earlier states are listed, pulled and pushed back, and by default all are kept', async (t) => {
    const site = new Site(t, '', '');
    await site.probeSet();
    await site.cli(`instances create s ${A1}`);
    for (const value of ['two', 'three']) await site.cli(`deploy s --var value=${value}`);
    assert.deepEqual(await versions(site, A1), [3, 2, 1]);
    const second = (await site.cli(`state pull s ${A1} --state-version 2`)).out;
    assert.equal(JSON.parse(second).outputs.value.value, 'two');
    assert.match((await site.cli(`state pull s ${A1} --state-version 4`, 2)).err, /no version 4/);
    assert.match((await site.cli(`state pull s ${A1} --state-version x`, 2)).err, /takes a number/);
    const push = site.cli(`state push s ${A1} --yes`);
    push.child.stdin.end(second);
    await push;
    assert.equal((await site.cli(`state pull s ${A1}`)).out, second);
    await site.cli(`instances delete s ${A1} --retain --yes`);
    assert.deepEqual(await versions(site, `${A1} --retained`), [4, 3, 2, 1]);
  });

  test('what is old goes, and what an instance still rests on stays', async (t) => {
    const site = new Site(t, 'retention: {operations: 3, logs: 1, states: 2, revisions: 2}', '');
    await site.probeSet();
    const first = (await json(site, `instances create s --ou /prod --region r1`)).stack_set_operation_id;
    const deploys = [];
    for (let i = 2; i <= 7; i++)
      deploys.unshift((await json(site, `deploy s ${A1} --var value=v${i}`)).stack_set_operation_id);

    const operations = (await json(site, 'op list s')).stack_set_operations.map((each) => each.stack_set_operation_id);
    assert.deepEqual(operations, [...deploys.slice(0, 3), first]);
    const logged = async (id) =>
      (await json(site, `op logs s ${id}`)).tasks
        .filter((task) => task.jobs.length)
        .map((task) => task.stack_domain_id);
    assert.deepEqual([await logged(deploys[0]), await logged(deploys[2]), await logged(first)], [['a1'], [], ['a2']]);
    assert.deepEqual([await versions(site, A1), await versions(site, A2)], [[7, 6, 5], [1]]);
    assert.deepEqual(
      (await json(site, 'set revisions s')).revisions.map((each) => each.revision),
      [7, 6, 5, 4, 1],
    );

    await site.cli('rollback s');
    assert.deepEqual(
      (await json(site, 'outputs s')).instances.map((each) => each.outputs.value),
      ['one', 'one'],
    );
    await site.cli('instances delete s --ou /prod --region r1 --yes');
    assert.equal(site.ledger('end destroy'), site.ledger('end create'));
  });

  test('no table but the audit log grows with use', async (t) => {
    const site = await Site.start(t, 'retention: {operations: 2, logs: 1, states: 1, revisions: 2}');
    const tables = [
      'operations',
      'operation_regions',
      'tasks',
      'inputs',
      'earlier_inputs',
      'revisions',
      'templates',
      'template_files',
      'file_contents',
      'plans',
      'job_logs',
      'states',
    ];
    const sizes = [];
    const template = (round) => `variable "stackfan_region" {}\noutput "round" { value = ${round} }\n`;
    site.write('t/main.tf', template(0));
    await site.cli('set create s --template t');
    await site.cli(`instances create s ${A1}`);
    for (let round = 1; round <= 6; round++) {
      site.write('t/main.tf', template(round));
      await site.cli(`approve s ${(await json(site, 'preview s --template t')).stack_set_operation_id}`);
      sizes.push(tables.map((table) => `${table} ${rows(site, table)}`));
    }
    assert.deepEqual(sizes[5], sizes[4]);
  });

  test('a move of resources still stops a rollback once its step is forgotten', async (t) => {
    const site = new Site(t, 'retention: {revisions: 1}', '');
    const write = (name, more = '') =>
      site.write(
        't/main.tf',
        `variable "n" { default = 0 }\nresource "terraform_data" "${name}" { input = var.n }\n${more}`,
      );
    write('old');
    await site.cli('set create s --template t');
    await site.cli(`instances create s ${A1}`);
    write('new', 'moved {\nfrom = terraform_data.old\nto = terraform_data.new\n}\n');
    for (const n of [1, 2, 3, 4]) await site.cli(`deploy s --template t --var n=${n}`);
    assert.equal(rows(site, 'earlier_inputs'), 2);
    assert.equal((await json(site, 'rollback s --to 1', 1)).skipped_tasks[0].cause, 'reshaped');
  });

  test("an expired preview's saved plans go at any set's next operation, and no others do", async (t) => {
    const site = new Site(t, '', '');
    await site.probeSet();
    for (const place of [A1, A2, A1]) await site.cli(`preview s ${place}`, [0, 3]);
    const saved = (operation) => rows(site, `plans WHERE saved_plan NOT NULL AND operation_id = ${operation}`);
    const age = 'UPDATE operations SET create_time = create_time - 8 * 86400000 WHERE id = 2';
    execFileSync('sqlite3', [`${site.dir}/home/stackfan.db`, age]);
    site.write('empty.tf', 'variable "value" { default = 1 }');
    await site.cli('set create other --template empty.tf --executor noop');
    assert.deepEqual([1, 2, 3].map(saved), [1, 1, 1]);
    await site.cli(`instances create other ${A1}`);
    assert.deepEqual([1, 2, 3].map(saved), [1, 0, 1]);
  });

  test('a bad setting is refused with its line', async (t) => {
    const site = new Site(t, 'retention: {states: 0}', '');
    assert.match((await site.cli('set list', 2)).err, /config\.yaml:5: 'states' must be a whole number from 1/);
  });

  test('a server rides out a statement that fails between two waves', async (t) => {
    const site = await Site.start(t);
    const sql = (statement) =>
      execFileSync('sqlite3', ['-cmd', '.timeout 60000', `${site.dir}/home/stackfan.db`, statement]);
    await site.probeSet();
    sql(
      "CREATE TRIGGER fault BEFORE UPDATE OF wave ON operations WHEN new.wave = 1 BEGIN SELECT raise(FAIL, 'as the test asked'); END",
    );
    await site.cli('instances create s --ou /prod --region r1 --wave 1 --no-wait');
    await waitUntil(() => site.log.includes('as the test asked'));
    assert.equal((await site.call(null, 'GET', '/healthz')).status, 503);
    assert.equal(site.ledger('begin'), 1);
    sql('DROP TRIGGER fault');
    assert.equal((await json(site, 'op watch s')).counts.complete, 2);
    assert.equal(site.ledger('begin'), 2);
    await waitUntil(() => site.log.includes('"recovered"'));
  });

  test('no operation starts while the disk is low', async (t) => {
    const site = new Site(t, 'min_free_disk_mib: 16000000', '');
    await site.probeSet('--executor noop');
    assert.match((await site.cli(`instances create s ${A1}`, 2)).err, /disk has \d+ MiB free.*min_free_disk_mib/);
    assert.equal((await json(site, 'doctor', 1)).checks.find((check) => check.name === 'disk').result, 'failed');
  });
});
