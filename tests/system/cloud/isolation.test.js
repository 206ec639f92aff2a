// What keeps one account's job from acting as, or in, another; and what ends a wait for keys.
import assert from 'node:assert/strict';
import test from 'node:test';
import { expectStatus } from '../../harness/server.js';
import { at, CloudSite, expectCounts, idOf, NORTH, projectOf, SOUTH, suite } from '../../harness/cloud.js';

const BY_COMMAND = { huawei: undefined, command: ['./keys.sh'] };

suite('isolation', () => {
  test('a provider block that names one account, project or region is refused', async (t) => {
    const site = await CloudSite.start(t);
    const create = (name, text, file = 'main.tf') => {
      site.write(`${name}/${file}`, text);
      return `set create ${name} --executor rfs --template ${name}`;
    };
    const hcl = (setting) => `provider "huaweicloud" {\n${setting}\n}\nvariable "id" { default = "" }\n`;
    const json = JSON.stringify({ provider: { huaweicloud: { assume_role: { agency_name: 'x', domain_id: 'one' } } } });
    for (const command of [
      create('role', hcl('assume_role {\nagency_name = "x"\ndomain_name = "one"\n}')),
      create('project', hcl('project_name = "cn-north-4_x"')),
      create('json', json, 'main.tf.json'),
    ])
      assert.match(await site.refusal(command), /main\.tf.*every instance would deploy to that one account/);
    await site.cli(create('computed', hcl('assume_role {\nagency_name = "x"\ndomain_id = var.id\n}')));

    await site.cli(create('region', hcl(`region = "${NORTH}"`)));
    assert.match(
      await site.refusal(`instances create region ${at('a1', SOUTH)}`),
      new RegExp(`always deploys to ${NORTH}.*${SOUTH}`),
    );
    assert.deepEqual(site.cloud.stacks.all(), []);
    await site.cli(`instances create region ${at('a1')}`);
  });

  test("the operator's login cannot be passed to jobs whose keys come from a command", async (t) => {
    const site = await CloudSite.start(t, { credentials: BY_COMMAND, tofu: { pass_env: ['HW_AUTH_TOKEN'] } });
    assert.match(await site.refusal('set list'), /'pass_env' names HW_AUTH_TOKEN/);
  });

  test("a member gets neither the operator's RFS agency nor the names of accounts that refuse it", async (t) => {
    const site = await CloudSite.start(t, { member_sets: true, rfs: { agency: 'RFSExecution' } });
    const key = await site.key(idOf('a1'));
    await site.serve();
    site.cloud.world.account('a1').agencies.Admin = ['boss'];
    site.cloud.world.account('a2').agencies.ReadOnly = ['a1'];
    const asMember = (command, code = 0) =>
      site.cli(`${command} --endpoint ${site.url}`, code, {
        STACKFAN_ACCESS_KEY: key.access_key,
        STACKFAN_SECRET_KEY: key.secret_key,
      });
    site.write('t/main.tf', 'output "x" { value = 1 }\n');
    await asMember(
      'set create m --executor rfs --template t --permission-model SELF_MANAGED --administration-agency Admin --managed-agency ReadOnly',
    );
    const { json } = await asMember(`doctor m ${at('admin')} --json`, 1);
    assert.deepEqual(
      json.checks.flatMap((check) => check.targets ?? []).map((target) => target.account_name),
      [idOf('admin')],
    );
    await asMember(`instances create m ${at('a2')}`);
    assert.deepEqual(
      site.cloud.callsTo('CreateStack').map((call) => call.body.agencies),
      [undefined],
    );
    expectStatus(await site.call(key, 'GET', '/stackfan/v1/organization'), 403);
  });

  test('one failed renewal of the keys does not fail a deployment that RFS is running', async (t) => {
    const site = await CloudSite.start(t, { credentials: { ...BY_COMMAND, min_lifetime: '1s' } });
    const env = JSON.stringify({ ...site.cloud.environment('a1'), HW_PROJECT_ID: projectOf(idOf('a1'), NORTH) });
    site.script(
      'keys.sh',
      `if [ -e blip ]; then rm blip; echo blip >&2; exit 1; fi
      echo '{"account_id": "${idOf('a1')}", "expires_at": "'$(date -u -d '+20 sec' +%FT%TZ)'", "env": ${env}}'`,
    );
    const blip = site.cloud.faults.add(() => site.write('home/blip', 'once'), { when: 'CreateStack' });
    await site.createSet('rfs');
    expectCounts(await site.json(`instances create s ${at('a1')}`), { complete: 1 });
    assert.equal(blip.hits.length, 1);
    assert.equal(site.read('home/blip'), '');
  });
});
