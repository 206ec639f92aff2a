// Situations that broke other fleet tools. Cases 10 to 12 are in cases_interrupted.test.js.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  BASELINE,
  CliSite,
  countIn,
  expectHas,
  expectLacks,
  expectResults,
  SOURCE,
  suite,
  waitUntil,
} from '../../harness/cli.js';

suite('cases from other fleet tools', () => {
  test('case 1: failures within tolerance still exit 1', async (t) => {
    const site = new CliSite(t, 100);
    await site.probeSet('--no-auto-rollback');
    site.touch('fail.a7', 'fail.a42', 'fail.a99');
    const run = await site.cli('instances create s --ou /prod --region r1 --tolerance 5 --max-concurrent 3 --json', 1);
    assert.equal(run.json.status, 'OPERATION_COMPLETE');
    expectHas(run.json.status_message, '3 failed');
    expectResults(run.json, { complete: 97, failed: 3 });
    expectHas(run.err, '3 instances failed for the same reason:\n  a7 in r1\n  a42 in r1\n  a99 in r1\n');
    expectHas(run.err, 'quota exceeded in a7');
    expectHas(run.err, 'stackfan op retry s ');
    expectHas(run.json.failed_tasks[2].reason, 'quota exceeded in a99');
  });

  test('case 2: retry runs only the rest with the original inputs', async (t) => {
    const site = new CliSite(t, 100);
    await site.probeSet('--no-auto-rollback');
    site.touch('fail.a91', 'fail.a92', 'fail.a93');
    const first = await site.cli(
      'instances create s --ou /prod --region r1 --tolerance 2 --max-concurrent 3 --json',
      1,
    );
    assert.equal(first.json.status, 'OPERATION_FAILED');
    expectResults(first.json, { complete: 90, failed: 3, cancelled: 7 });
    site.write('newer/main.tf', 'variable "dir" {}\nvariable "value" {}\n');
    await site.cli('deploy s --template newer --var value=two --account a1');

    await site.shell('rm fail.* ledger');
    const retry = await site.cli(`op retry s ${first.json.stack_set_operation_id} --json`);
    expectResults(retry.json, { complete: 10 });
    assert.equal(retry.json.action, 'DEPLOY_STACK_INSTANCES');
    assert.equal(site.ledger('begin create'), 10);
    for (let i = 91; i <= 100; i++) assert.equal(site.ledger(`end create a${i} r1 one`), 1);
  });

  test('case 3: strict mode explains itself and soft reaches 50', async (t) => {
    const site = new CliSite(t, 50);
    site.configure({ memory_mib: 100_000 });
    await site.probeSet();
    site.env.STACKFAN_WORKERS = '50';
    const strict = await site.cli('instances create s --account a1,a2,a3 --region r0 --max-concurrent 50 --json');
    expectHas(strict.err, 'Concurrency is 1, not 50');
    expectHas(strict.err, '--tolerance 49 or --soft');
    expectHas(strict.json.status_message, 'Concurrency is 1');
    expectHas(site.read('ledger'), 'end create a1 r0 one\nbegin create a2 r0 one\nend create a2 r0 one\nbegin');

    await site.shell('rm ledger; touch hold');
    const soft = site.spawn('instances create s --ou /prod --region r1 --max-concurrent 50 --soft --json');
    await waitUntil(() => site.ledger('begin') === 50);
    assert.equal(site.ledger('end'), 0);
    site.remove('hold');
    const { json: operation } = await soft.exits(0);
    expectResults(operation, { complete: 50 });
    assert.deepEqual(operation.notices, []);
  });

  test('case 4: suspended accounts are skipped and catch up', async (t) => {
    const site = new CliSite(t);
    site.writeOrg(20, ['a3', 'a11']);
    site.configure();
    await site.probeSet();
    const run = await site.cli('instances create s --ou /prod --region r1 --json');
    expectResults(run.json, { complete: 18, skipped: 2 });
    expectHas(run.err, '2 instances skipped. The account is suspended.\n  a3 in r1\n  a11 in r1');
    assert.equal((await site.instance('a3')).status, 'CANCEL_COMPLETE');

    site.writeOrg(20, ['a11']);
    expectResults(await site.json('op retry s'), { complete: 1 });
    site.writeOrg(20);
    expectResults(await site.json('deploy s --skip-unchanged'), { complete: 1, unchanged: 19 });
    assert.equal(site.ledger('end create'), 20);
  });

  test('case 5: an empty OU succeeds and an unknown one is refused', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    const run = await site.cli('instances create s --ou /empty --region r1 --json');
    assert.equal(run.json.status, 'OPERATION_COMPLETE');
    expectResults(run.json, {});
    assert.deepEqual((await site.json('set show s')).organizational_unit_ids, ['ou-empty']);
    await site.refused('instances create s --ou /emtpy --region r1', "unknown OU '/emtpy'. Did you mean '/empty'?");
    await site.refused('instances create s --ou ou-prod,ou-nowhere --region r1', "unknown OU 'ou-nowhere'");
  });

  test('case 6: a failed destroy keeps the instance and its state', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet();
    await site.cli('instances create s --ou /prod --region r1');
    site.touch('fail.a2');
    expectResults(await site.json('instances delete s --ou /prod --region r1 --tolerance 1 --yes', 1), {
      complete: 2,
      failed: 1,
    });
    assert.equal(await site.statuses(), 'a2/r1=OPERATION_FAILED');
    assert.equal((await site.state('a2')).resources[0].name, 'probe');

    site.remove('fail.a2');
    expectHas((await site.refused('op retry s', 'pass --yes')).out, 'deletes 1 instance of s and destroys 1 resource');
    expectResults(await site.json('op retry s --yes'), { complete: 1 });
    assert.equal(await site.places(), '');
    assert.equal(site.ledger('end destroy a2'), 2);
  });

  test('case 7: a departed account can be pulled and forgotten', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet();
    await site.cli('instances create s --ou /prod --region r1');
    site.writeOrg(2);
    const deploy = await site.cli('deploy s --var value=two --json');
    expectResults(deploy.json, { complete: 2, skipped: 1 });
    expectHas(deploy.err, 'has left the organization');
    expectHas(deploy.err, 'instances delete s --account a3 --region r1 --retain');
    const state = await site.state('a3');
    assert.equal(state.outputs.value.value, 'one');

    expectHas(
      (await site.cli('instances delete s --account a3 --region r1 --yes')).out,
      'deletes 0 instances of s and destroys 0 resources. 1 will be skipped',
    );
    site.env.STACKFAN_TOFU = '/nonexistent/tofu';
    expectResults(await site.json('instances delete s --account a3 --region r1 --retain --yes'), { complete: 1 });
    assert.equal(await site.places(), 'a1/r1 a2/r1');
    assert.equal(site.ledger('begin destroy a3'), 0);
    assert.deepEqual(await site.state('a3'), state);
  });

  test('case 8: ids in a CSV stay as typed', async (t) => {
    const site = new CliSite(t);
    site.write('org.csv', '\ufeffid,ou\r\nboss,/\r\n012345671234,/prod\r\n');
    await site.cli('init --org org.csv --management-account boss');
    await site.probeSet();
    site.write('ids.csv', '\ufeff012345671234\r\n1.23457E+11\r\n');
    await site.refused(
      'instances create s --accounts-file ids.csv --region r1',
      "ids.csv:2: '1.23457E+11' is not an account id",
    );
    assert.equal(site.ledger('begin'), 0);

    site.write('ids.csv', '\ufeff012345671234\r\n');
    await site.cli('instances create s --accounts-file ids.csv --region r1');
    assert.equal(site.ledger('end create 012345671234 r1'), 1);
  });

  test('case 9: parallel jobs share one copy of each provider', async (t) => {
    const site = new CliSite(t, 50);
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out`);
    await site.cli(`set create other --template '${SOURCE}/examples/demo/baseline'`);
    site.remove('home/cache');
    site.env.STACKFAN_WORKERS = '50';
    expectResults(await site.json('instances create s --ou /prod --region r1 --max-concurrent 100% --soft'), {
      complete: 50,
    });
    assert.equal(site.countFiles('out'), 50);
    await site.cli(`instances create other --account a1 --region r1 --var cloud=${site.dir}/cloud`);
    const copies = await site.shell(
      "find home -name 'terraform-provider-*' -type f -size +64k -printf '%f %m\\n' | sort",
    );
    assert.equal(countIn(copies, '\n'), 2, copies);
    assert.equal(countIn(copies, ' 555\n') + countIn(copies, ' 500\n'), 2, copies);
    assert.equal(site.countFiles('home/jobs'), 0);
  });

  test('case 13: outputs are listed and secrets masked', async (t) => {
    const site = new CliSite(t, 50);
    await site.setFrom(
      `variable "stackfan_account_id" {}
variable "stackfan_region" {}
output "name" { value = "logs-\${var.stackfan_account_id}-\${var.stackfan_region}" }
output "token" {
  value = "hunter2-\${var.stackfan_account_id}"
  sensitive = true
}
`,
      '--max-concurrent 3 --soft',
    );
    await site.cli('instances create s --ou /prod --region r1,r2');
    const table = (await site.cli('outputs s')).out;
    assert.equal(countIn(table, ' logs-a'), 100);
    assert.equal(countIn(table, '<sensitive>'), 100);
    expectHas(table, 'a17      a17   r2      name    logs-a17-r2\n');
    const { json, out } = await site.cli('outputs s --json');
    assert.equal(json.instances.length, 100);
    assert.deepEqual(json.instances[1].outputs, { name: 'logs-a1-r2', token: '<sensitive>' });
    expectLacks(table + out + (await site.cli('op logs s')).out, 'hunter2');
  });
});
