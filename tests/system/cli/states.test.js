// States that are pushed, retained or torn.
import assert from 'node:assert/strict';
import test from 'node:test';
import { BASELINE, CliSite, crash, CREATE_ONE, expectHas, suite, waitUntil } from '../../harness/cli.js';

suite('states', () => {
  test('push adopts a Terraform state and recreates nothing', async (t) => {
    const site = new CliSite(t, 1);
    site.write(
      'tofurc',
      `provider_installation {
 filesystem_mirror { path = "${site.env.STACKFAN_PROVIDER_MIRROR}" }
}
`,
    );
    await site.shell(`set -e
      mkdir old; cp '${BASELINE}/main.tf' old; cd old
      export TF_CLI_CONFIG_FILE=../tofurc
      "$STACKFAN_TOFU" init
      "$STACKFAN_TOFU" apply -auto-approve -var out=${site.dir}/out -var stackfan_account_id=a1 -var stackfan_region=r1
      sed s/registry.opentofu.org/registry.terraform.io/g terraform.tfstate >../state`);
    const policy = site.read('out/a1.r1.json');
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out`);
    expectHas((await site.cli('state push s --account a1 --region r1 <state')).out, '2 resources');
    assert.equal((await site.cli('state pull s --account a1 --region r1')).out, site.read('state'));
    assert.equal((await site.instance('a1')).revision, null);
    expectHas((await site.cli('deploy s --skip-unchanged')).out, '0 added, 0 changed, 0 destroyed');
    assert.equal(site.read('out/a1.r1.json'), policy);

    site.write('other', '{"version": 4, "lineage": "other", "serial": 9, "resources": []}');
    await site.refused('state push s --account a1 --region r1 <other', 'another lineage');
    await site.refused('state push s --account a1 --region r1 <state', 'has no higher serial');
    await site.refused('state push s --account a1 --region r1 <tofurc', 'not valid JSON');
    await site.refused('state push s --account a1 --region r1', 'standard input is empty');
    await site.refused('state push s --account a9 --region r1 <other', "unknown account 'a9'");
    await site.cli('state push s --account a1 --region r1 --yes <other');
  });

  test('retained states outlive their set', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    await site.refused('set delete s', 'still has 1 instance');
    await site.cli('instances delete s --ou / --region r1 --retain --yes');
    await site.cli('set delete s');
    assert.equal(site.ledger('begin destroy'), 0);
    await site.cli('state pull s --account a1 --region r1 >state');
    await site.probeSet();
    await site.cli('state push s --account a1 --region r1 <state');
    await site.cli('instances delete s --ou / --region r1 --yes');
    assert.equal(site.ledger('end destroy a1'), 1);
  });

  test('a torn state keeps the last good one', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    site.touch('hold');
    const run = site.spawn('deploy s --var value=two');
    await waitUntil(() => site.ledger('begin') === 2);
    await crash(run);
    site.remove('hold');
    await waitUntil(() => !site.jobProcess('sf-runner'));
    await site.shell('truncate -s 100 home/jobs/*/template/terraform.tfstate');
    expectHas((await site.cli('op resume s', 1)).out, 'What it wrote is kept as');
    assert.equal(await site.statuses(), 'a1/r1=INOPERABLE');
    assert.equal((await site.state('a1')).outputs.value.value, 'one');
    assert.equal(site.countFiles('home/salvage'), 1);
  });

  test('a new instance says that a retained state exists', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    await site.refused('state pull s --account a1 --region r1 --retained', 'no state was retained');
    await site.cli('instances delete s --ou / --region r1 --retain --yes');
    expectHas((await site.cli(`${CREATE_ONE} --var value=two`)).out, 'state pull --retained');
    assert.equal((await site.state('a1', '--retained')).outputs.value.value, 'one');
  });
});
