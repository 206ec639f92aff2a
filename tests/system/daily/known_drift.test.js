import assert from 'node:assert/strict';
import test from 'node:test';
import { at, NORTH, suite } from '../../harness/cloud.js';
import { actions, namesIn, rfsFleet, takeWork } from '../../harness/changes.js';
import { DailySite, WHY } from '../../harness/daily.js';

const VPC = 'huaweicloud_vpc.main';

suite('known drift', () => {
  test('one attribute is ignored, and other drift in the same resource still counts', async (t) => {
    const site = await rfsFleet(t, { accounts: 2 });
    const { stacks } = site.cloud;
    const tamper = (account, attributes) => stacks.tamper(stacks.find(account, NORTH), VPC, attributes);
    const rule = await site.json(`drift ignore s ${VPC}:name --reason scanner`);
    tamper('a1', { name: 'scanned' });
    const quiet = await site.json('drift s --repair');
    assert.deepEqual([quiet.groups, quiet.known_drift], [[], [{ name: `${VPC}:name`, instance_count: 1 }]]);
    assert.equal(takeWork(site), '');
    const { facts } = await site.json(`instances show s ${at('a1')}`);
    assert.deepEqual([facts.state, facts.known_drift_operation_id], ['current', quiet.stack_set_operation_id]);

    tamper('a2', { name: 'scanned', description: 'mine' });
    const [group] = (await site.json('drift s', 3)).groups;
    assert.deepEqual([namesIn(group.instances), actions(group)], [['a2'], [`changed ${VPC}`]]);
    assert.deepEqual(
      group.changes[0].attributes.map((each) => each.name),
      ['description'],
    );
    await site.cli(`drift unignore ${rule.known_drift_id}`);
    assert.equal((await site.json('drift s', 3)).changing_count, 2);
  });

  test('on tofu, a whole address is ignored without an alarm, and a wrong one is refused', async (t) => {
    const site = await DailySite.withWebhook(t, { a1: 'a' });
    site.write('f/main.tf', `resource "local_file" "log" {\n filename = "${site.dir}/log"\n content = "x"\n}\n`);
    await site.cli('set create ignore --template f');
    await site.cli('instances create ignore --ou /a --region r1');
    for (const [address, message] of [
      ['local_file.lgo', /matches nothing.* Did you mean 'local_file.log'/],
      ['local_file.log:colour', /has no attribute 'colour'/],
      ['log', /address/],
    ])
      assert.match(await site.refusal(`drift ignore ignore ${address} ${WHY}`), message);
    await site.cli(`drift ignore ignore local_file.log --for 1d ${WHY}`);
    site.remove('log');
    assert.match(
      (await site.cli('drift ignore')).out,
      /Known drift, which is ignored:\n {2}local_file.log \(1 instance\)/,
    );
    assert.deepEqual(site.events('drift.found'), []);
    assert.equal((await site.json('drift ignored ignore')).known_drift[0].address, 'local_file.log');
  });
});
