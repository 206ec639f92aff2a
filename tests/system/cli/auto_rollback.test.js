// What becomes of an instance whose job fails.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, CREATE_ONE, expectHas, expectLacks, expectResults, suite } from '../../harness/cli.js';

const BROKEN = `resource "terraform_data" "broken" {
  provisioner "local-exec" { command = "false" }
}
`;

suite('auto rollback', () => {
  test('a failed update rolls back to the last good inputs', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    site.touch('fail.bad');
    expectHas(
      (await site.cli('deploy s --var value=bad', 1)).out,
      'Rolled back to its last successful deployment, of revision 1.',
    );
    assert.equal(site.ledger('end create a1 r1 one'), 2);
    const after = await site.instance('a1');
    assert.equal(after.status, 'OPERATION_FAILED');
    assert.equal(after.outputs.value, 'one');
    assert.equal(after.revision, 1);
    expectHas((await site.cli('op logs s')).out, '-- rollback');
    const set = await site.json('set show s');
    assert.equal(set.latest_revision, 2);
    assert.equal(set.promoted_revision, 1);
    // Its inputs match again, but its last attempt failed.
    expectResults(await site.json('deploy s --unset-var value --skip-unchanged'), { complete: 1 });
  });

  test('a failed first apply is destroyed unless rollback is off', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    site.touch('fail.one');
    await site.cli(CREATE_ONE, 1);
    assert.deepEqual((await site.state('a1')).resources, []);
    await site.cli('set update s --no-auto-rollback');
    expectHas((await site.cli('instances create s --account a2 --region r1', 1)).out, 'auto rollback is off');
    assert.equal((await site.state('a2')).resources[0].instances[0].status, 'tainted');
  });

  test('a failure before any change needs no rollback', async (t) => {
    const site = new CliSite(t, 2);
    await site.setFrom(`variable "stackfan_account_id" {
  validation {
    condition = var.stackfan_account_id != "a1"
    error_message = "Not this one."
  }
}
resource "terraform_data" "x" {}
`);
    const run = await site.cli('instances create s --ou /prod --region r1 --tolerance 1 --json', 1);
    expectResults(run.json, { complete: 1, failed: 1 });
    expectHas(run.err, 'Not this one.');
    expectLacks(run.err, 'olled back');
  });

  test('an adopted state is never rolled back', async (t) => {
    const site = new CliSite(t, 2);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    await site.cli('state pull s --account a1 --region r1 >state');
    await site.refused(
      'state push s --account a2 --region r1 <state',
      'lineage of the instance in account a1, region r1',
    );
    await site.cli('state push s --account a2 --region r1 --yes <state');
    site.touch('fail.two');
    expectHas(
      (await site.cli('deploy s --account a2 --var value=two', 1)).out,
      'no successful deployment to return to',
    );
    assert.equal((await site.state('a2')).resources[0].name, 'probe');
  });

  test('a rollback never destroys a resource that was moved', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom('resource "terraform_data" "db" {}\n');
    await site.cli(CREATE_ONE);
    const id = (await site.state('a1')).resources[0].instances[0].attributes.id;
    site.write(
      'main.tf',
      `resource "terraform_data" "a_database" {}
moved {
  from = terraform_data.db
  to = terraform_data.a_database
}
${BROKEN}`,
    );
    expectHas((await site.cli('deploy s --template main.tf', 1)).out, 'Not rolled back: resources were moved');
    // The second plan no longer shows the move.
    expectHas((await site.cli('op retry s', 1)).out, 'Not rolled back: resources were moved');
    assert.equal((await site.state('a1')).resources[0].instances[0].attributes.id, id);

    site.write('main.tf', 'resource "terraform_data" "a_database" {}\n');
    await site.cli('deploy s --template main.tf');
    site.write('main.tf', `resource "terraform_data" "a_database" {}\n${BROKEN}`);
    expectHas((await site.cli('deploy s --template main.tf', 1)).out, 'Rolled back to its last successful');
  });

  test('a rollback never duplicates a resource that was forgotten', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom('resource "terraform_data" "db" {}\n');
    await site.cli(CREATE_ONE);
    site.write(
      'main.tf',
      `removed {
  from = terraform_data.db
  lifecycle { destroy = false }
}
${BROKEN}`,
    );
    expectHas((await site.cli('deploy s --template main.tf', 1)).out, 'Not rolled back');
  });
});
