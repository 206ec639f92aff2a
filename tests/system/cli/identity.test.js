// Who may see and change which sets.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, expectResults, PROBE, suite } from '../../harness/cli.js';

const DELEGATED = '--as-account admin --call-identity DELEGATED_ADMIN';
const newSet = (name) => `set create ${name} --executor noop --template '${PROBE}' --var dir=x`;
const selfManagedSet = (name) => `${newSet(name)} --permission-model SELF_MANAGED`;

suite('call identities', () => {
  test("both administrators share the organization's sets", async (t) => {
    const site = new CliSite(t, 2);
    await site.cli(`${newSet('s')} ${DELEGATED}`);
    const created = await site.json(`instances create s --ou /prod --region r1 ${DELEGATED}`);
    assert.equal(created.call_identity, 'DELEGATED_ADMIN');
    assert.equal(created.caller_domain_id, 'admin');
    await site.cli('deploy s');
    const operations = (await site.json(`op list s ${DELEGATED}`)).stack_set_operations;
    assert.equal(operations[0].call_identity, 'SELF');
    assert.equal(operations[0].caller_domain_id, 'boss');
    assert.equal(operations[1].caller_domain_id, 'admin');
    await site.refused(newSet('s'), 'already exists');
  });

  test('every command checks the caller', async (t) => {
    const commands = [
      'set show s',
      'set update s --soft',
      'set delete s',
      'deploy s',
      'outputs s',
      'instances list s',
      'instances create s --ou / --region r1',
      'instances update s --ou / --region r1',
      'instances delete s --ou / --region r1 --yes',
      'instances show s --account a1 --region r1',
      'state pull s --account a1 --region r1',
      'state push s --account a1 --region r1 <org.yaml',
      'op list s',
      'op show s',
      'op watch s',
      'op stop s',
      'op resume s',
      'op retry s',
      'op logs s',
    ];
    const site = new CliSite(t, 1);
    await site.cli(newSet('s'));
    await site.cli('instances create s --ou / --region r1');
    for (const command of commands) {
      await site.refused(`${command} --as-account a1`, "no stack set named 's'");
      await site.refused(`${command} --as-account admin`, 'need --call-identity DELEGATED_ADMIN');
      await site.refused(
        `${command} --as-account a1 --call-identity DELEGATED_ADMIN`,
        'a1 is not a delegated administrator',
      );
    }
    await site.refused('set list --call-identity DELEGATED_ADMIN', 'the management account calls as SELF');
    await site.refused('set list --as-account nobody', "'nobody' is not in the organization");
    assert.equal(
      (await site.refused(`${newSet('t')} --as-account admin --json`, 'only the management account')).json.error_code,
      'RF.10012507',
    );
    await site.refused('org show --as-account a1', 'may see the organization');
  });

  test('a change to the organization takes effect at once', async (t) => {
    const site = new CliSite(t, 1);
    await site.cli(`${newSet('s')} ${DELEGATED}`);
    await site.shell('sed -i /delegated_admins/d org.yaml');
    await site.refused(`set show s ${DELEGATED}`, 'admin is not a delegated administrator');
    site.writeOrg(1, ['a1']);
    await site.refused('set list --as-account a1', 'a1 is suspended');
    await site.shell("echo 'trusted_service: false' >>org.yaml");
    await site.refused(`set list ${DELEGATED}`, 'not a trusted service');
    await site.refused('instances create s --ou / --region r1', 'not a trusted service');
    await site.refused(newSet('t'), 'not a trusted service');
    await site.cli(selfManagedSet('t'));
  });

  test("self-managed sets are their owner's alone", async (t) => {
    const site = new CliSite(t, 2);
    await site.cli(`${selfManagedSet('s')} --managed-agency deployer`);
    const operation = await site.json('instances create s --account a1,boss --region r1');
    expectResults(operation, { complete: 2 });
    assert.equal(operation.managed_agency_name, 'deployer');
    await site.refused('instances create s --ou / --region r1', 'account ids only');
    await site.refused(`set show s ${DELEGATED}`, "no stack set named 's'");
    assert.deepEqual((await site.json(`set list ${DELEGATED}`)).stack_sets, []);

    await site.cli(`${selfManagedSet('s')} --as-account a2`);
    assert.deepEqual((await site.json('instances list s --as-account a2')).stack_instances, []);
    await site.cli(`${selfManagedSet('own')} --as-account admin`);
    await site.refused(`set show own ${DELEGATED}`, 'does not apply');
    await site.refused(`${selfManagedSet('u')} ${DELEGATED}`, 'applies only to SERVICE_MANAGED');
    await site.refused(`${newSet('u')} --managed-agency x`, 'takes no agencies');
    await site.refused(
      `${selfManagedSet('u')} --administration-agency x --administration-agency-urn y`,
      'exactly one of',
    );
  });
});
