// Targets, preferences, revisions and retries. The noop executor serves where no job matters.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, countIn, expectHas, expectLacks, expectResults, suite } from '../../harness/cli.js';

const NOOP = '--executor noop';

suite('targets', () => {
  test('the four filters select the right accounts', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet(NOOP);
    expectHas((await site.cli('instances create s --ou / --region all')).out, 'nothing is deployed');
    await site.cli('instances create s --ou /prod --account a1,admin --region both');
    await site.cli('instances create s --ou /prod --account a1 --filter difference --region rest');
    await site.cli('instances create s --account a3 --region alone');
    assert.equal(await site.places(), 'a1/all a1/both a2/all a2/rest a3/all a3/alone a3/rest admin/all');
    await site.cli('instances delete s --ou /security --account a3 --filter UNION --region all --yes');
    assert.equal(await site.places(), 'a1/all a1/both a2/all a2/rest a3/alone a3/rest');
    expectResults(await site.json('deploy s --region rest'), { complete: 2 });
    expectResults(await site.json('deploy s --account a1'), { complete: 2 });
    assert.equal(site.ledger('begin'), 0);
  });

  test('bad targets and preferences are refused', async (t) => {
    const rows = [
      ["instances create s --ou / --region ''", '--region has an empty value'],
      ["instances create s --ou '' --region r1", '--ou has an empty value'],
      ['deploy s --account ,', 'holds an empty value'],
      ['deploy s --accounts-file empty.csv', 'empty.csv holds no account ids'],
      ['deploy s --ou //', "unknown OU '//'"],
      ['instances create s --ou /', 'name at least one region'],
      ['instances delete s --region r1 --yes', 'name the accounts (--account) or the OUs'],
      ['instances create s --ou / --region CN-North-4', 'is not a region name'],
      ['instances create s --account a9 --region r1', "unknown account 'a9'"],
      ['instances create s --accounts-file ids.csv --region r1', "ids.csv:3: unknown account 'a9'"],
      ['instances create s --ou / --account a9 --filter DIFFERENCE --region r1', "unknown account 'a9'"],
      ['instances create s --account boss --region r1', 'boss is the management account'],
      ['instances create s --ou / --account a1 --filter UNION --region r1', 'UNION is not allowed'],
      ['instances create s --ou / --account a1 --filter NONE --region r1', 'NONE takes no account ids'],
      ['instances delete s --account a1 --filter DIFFERENCE --region r1 --yes', 'give both'],
      ['deploy s --region r9', "does not manage the region 'r9'"],
      ['deploy s --ou /security', "does not manage the OU '/security'"],
      ['instances update s --account admin --region r1', 'no instance in account admin'],
      ['deploy s --parallel-regions --region-order r1,r2', 'contradicts parallel regions'],
      ['deploy s --region-order r1', "leaves out 'r2'"],
      ['deploy s --region-order r1,r2,r3', "names 'r3'"],
      ['deploy s --region-order r1,r1', "names 'r1' twice"],
      ['deploy s --tolerance 1 --tolerance 10%', '--tolerance is given twice'],
      ['deploy s --tolerance 101%', 'up to 100%'],
      ['deploy s --tolerance -1', "not '-1'"],
      ['deploy s --max-concurrent 0', 'from 1 up'],
      ['deploy s --soft --strict', '--soft contradicts --strict'],
      ['instances delete s --ou / --region r1', 'pass --yes'],
    ];
    const site = new CliSite(t, 2);
    await site.probeSet(NOOP);
    await site.cli('instances create s --ou /prod --region r1,r2');
    site.write('empty.csv', 'id\n\n');
    site.write('ids.csv', 'id\na1\na9\n');
    for (const [given, message] of rows) await site.refused(given, message);
  });

  test('a deletion lists what it will destroy', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    await site.cli('instances create s --ou /prod --region r1');
    const listing = (await site.refused('instances delete s --account a2 --region r1', '--yes')).out;
    expectHas(listing, 'a2       a2    r1      1\n');
    expectHas(listing, 'deletes 1 instance of s and destroys 1 resource');
    expectLacks(listing, 'a1');
  });

  test('regions go in order and a failure cancels those after', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet('--no-auto-rollback --region-order r3,r9,r2');
    await site.cli('instances create s --account a1 --region r1,r2,r3');
    assert.equal(await site.shell('awk \'$1 == "end" { printf "%s ", $4 }\' ledger'), 'r3 r2 r1 ');
    site.touch('fail.a2');
    expectResults(await site.json('instances create s --account a2 --region r1,r2 --region-order r1,r2', 1), {
      failed: 1,
      cancelled: 1,
    });
    assert.equal(site.ledger('begin create a2 r1'), 1);
    expectResults(await site.json('op retry s --parallel-regions', 1), { failed: 2 });
  });

  test("a set's preferences are defaults", async (t) => {
    const site = new CliSite(t, 10);
    await site.probeSet(`${NOOP} --max-concurrent 50% --tolerance 9 --parallel-regions`);
    const operation = await site.json('instances create s --ou /prod --region r1 --tolerance 25%');
    assert.deepEqual(operation.operation_preferences, {
      region_concurrency_type: 'PARALLEL',
      failure_tolerance_mode: 'STRICT_FAILURE_TOLERANCE',
      max_concurrent_percentage: 50,
      failure_tolerance_percentage: 25,
    });
    assert.equal(operation.regions[0].failure_tolerance, 2);
    assert.equal(operation.regions[0].max_concurrent, 3);
    await site.cli('set update s --soft');
    assert.equal((await site.json('deploy s')).regions[0].max_concurrent, 5);
    await site.refused('set update s --executor tofu', 'only while the set has no instances');
    await site.refused('set update s', 'nothing to update');
  });

  test('a revision is promoted once it is everywhere', async (t) => {
    const site = new CliSite(t);
    site.writeOrg(4, ['a4']);
    site.configure();
    await site.probeSet(NOOP);
    await site.cli('instances create s --ou /prod --region r1');
    await site.cli('deploy s --var value=two --account a1');
    assert.equal((await site.json('set show s')).promoted_revision, 1);
    expectHas(
      (await site.cli('instances update s --account a2 --region r1 --var value=x')).out,
      'also moves 1 instance from an older revision to revision 2',
    );
    assert.equal((await site.instance('a3')).revision, 1);
    await site.cli('deploy s --skip-unchanged');
    assert.equal((await site.json('set show s')).promoted_revision, 2);
  });

  test('a retry skips what a later operation changed', async (t) => {
    const site = new CliSite(t, 3);
    await site.probeSet();
    site.touch('fail.one');
    const first = (await site.json('instances create s --ou /prod --region r1', 1)).stack_set_operation_id;
    await site.cli('deploy s --account a2 --var value=two');
    await site.refused('op retry s', 'left nothing to retry');
    await site.cli('instances delete s --account a3 --region r1 --yes');
    site.remove('fail.one');
    const retry = await site.cli(`op retry s ${first.slice(0, 8)} --json`);
    expectResults(retry.json, { complete: 1, skipped: 2 });
    assert.equal(retry.json.skipped_tasks[0].cause, 'superseded');
    assert.equal((await site.instance('a2')).outputs.value, 'two');
    assert.equal(await site.places(), 'a1/r1 a2/r1');
  });

  test('long lists are merged across pages', async (t) => {
    const site = new CliSite(t, 1050);
    await site.probeSet(`${NOOP} --max-concurrent 100% --soft`);
    const run = await site.cli('instances create s --ou /prod --region r1,r2');
    assert.equal(countIn(run.out, '\ncomplete '), 2100);
    assert.equal((await site.json('instances list s --status complete')).stack_instances.length, 2100);
    assert.equal((await site.json('op show s --tasks')).tasks.length, 2100);
    assert.deepEqual((await site.json('instances list s --status INOPERABLE')).stack_instances, []);
  });

  test('the same retry can be repeated until it works', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet('--no-auto-rollback');
    site.touch('fail.a1');
    const id = (await site.json('instances create s --ou /prod --region r1', 1)).stack_set_operation_id;
    expectResults(await site.json(`op retry s ${id}`, 1), { failed: 1 });
    expectResults(await site.json(`op retry s ${id}`, 1), { failed: 1 });
    site.remove('fail.a1');
    expectResults(await site.json(`op retry s ${id}`), { complete: 1 });
    expectResults(await site.json(`op retry s ${id}`), { skipped: 1 });
  });

  test('lists can be narrowed to a place', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet(NOOP);
    await site.cli('instances create s --ou /prod --region r1,r2');
    assert.equal((await site.json('instances list s --account a1')).stack_instances.length, 2);
    assert.equal((await site.json('outputs s --account a1 --region r2')).instances.length, 1);
    await site.refused('op logs s --account a9', 'no instance in that account');
  });
});
