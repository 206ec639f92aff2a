import assert from 'node:assert/strict';
import test from 'node:test';
import {
  ACCESS_AGENCY,
  answer,
  at,
  atOnce,
  CloudSite,
  EXECUTORS,
  expectCounts,
  expectHidden,
  idOf,
  NORTH,
  PROD,
  projectOf,
  SOUTH,
  suite,
  waitUntil,
} from '../../harness/cloud.js';

const ASSUME = { iam: 'CreateTemporaryAccessKey', sts: 'AssumeAgency' };
const chains = (cloud) =>
  cloud.ledger.entries
    .filter((entry) => entry.action === 'deploy')
    .map((entry) => entry.chain.join(' > '))
    .sort();
const issued = (cloud, account) =>
  [...cloud.world.keys.values()].filter((key) => key.chain && key.account.name === account);

suite('credentials from Huawei Cloud', () => {
  for (const via of ['iam', 'sts']) {
    test(`through ${via}, a delegated administrator hops through the management account`, async (t) => {
      const site = await CloudSite.start(t, {
        caller: 'admin',
        credentials: { huawei: { via, lifetime: '2h' }, administration_agency: 'Hop' },
      });
      const { cloud } = site;
      await site.createSet('rfs', atOnce(2));
      await site.cli(`instances create s ${PROD} --region ${SOUTH} --parallel-regions`);
      const chain = (account) => `admin > boss/Hop > ${account}/${ACCESS_AGENCY}`;
      assert.deepEqual(chains(cloud), ['a1', 'a1', 'a2', 'a2'].map(chain));
      assert.equal(cloud.callsTo(ASSUME[via]).length, 3);
      assert.deepEqual(
        [issued(cloud, 'boss')[0].seconds, issued(cloud, 'a1')[0].seconds],
        [7200, via === 'sts' ? 3600 : 7200],
      );
    });

    test(`through ${via}, a SELF_MANAGED set uses its own two agencies`, async (t) => {
      const site = await CloudSite.start(t, { credentials: { huawei: { via } }, huawei: { region: SOUTH } });
      const { cloud } = site;
      cloud.world.account('boss').agencies.Admin = ['boss'];
      cloud.world.account('a1').agencies.Exec = ['boss'];
      await site.createSet(
        'rfs',
        `--permission-model SELF_MANAGED --administration-agency-urn iam::${idOf('boss')}:agency:Admin --managed-agency Exec`,
      );
      const { failed_tasks } = await site.json(
        `instances create s ${at('a1')} --account ${idOf('a2')} ${atOnce(2)}`,
        1,
      );
      assert.deepEqual(chains(cloud), ['boss > boss/Admin > a1/Exec']);
      assert.match(site.reasons(failed_tasks).a2, new RegExp(`Exec.*trusts account ${idOf('boss')}`));
      const stsRegions = new Set(cloud.callsTo('AssumeAgency').map((call) => call.region));
      assert.deepEqual([...stsRegions], via === 'sts' ? [SOUTH] : []);
    });

    test(`through ${via}, each kind of bad keys fails its instance with its own reason, before tofu starts`, async (t) => {
      const site = await CloudSite.start(t, { accounts: 7, credentials: { huawei: { via } } });
      const { world, ledger } = site.cloud;
      world.account('a1').agencies = {};
      world.account('a2').agencies[ACCESS_AGENCY] = ['admin'];
      world.account('a3').regions = [SOUTH];
      world.account('a4').handsOut = { account: 'boss' };
      world.account('a5').handsOut = { empty: true };
      world.account('a6').handsOut = { lifetime: -1000 };
      await site.createSet('tofu', atOnce(7));
      const reasons = site.reasons((await site.json(`instances create s ${PROD}`, 1)).failed_tasks);
      const expected = {
        a1: /cannot assume/,
        a2: /cannot assume/,
        a3: /does not have the region/,
        a4: /wrong account/,
        a5: /empty/,
        a6: /expired/,
      };
      for (const [account, pattern] of Object.entries(expected)) assert.match(reasons[account], pattern);
      assert.deepEqual(ledger.lines('deploy'), [`a7 ${NORTH} one`]);
      assert.doesNotMatch((await site.cli('op logs s --failed')).out, /OpenTofu|terraform_data/);
    });
  }

  test("a member's set starts from its own agency, and cannot name another account's", async (t) => {
    const site = await CloudSite.start(t);
    const { cloud } = site;
    const asMember = `--as-account ${idOf('a1')}`;
    cloud.world.account('a1').agencies.StackfanAdministrationAgency = ['boss'];
    cloud.world.account('a2').agencies.StackfanExecutionAgency = ['a1'];
    await site.createSet('rfs', `--permission-model SELF_MANAGED ${asMember}`);
    await site.cli(`instances create s ${at('a2')} ${asMember}`);
    assert.deepEqual(chains(cloud), ['boss > a1/StackfanAdministrationAgency > a2/StackfanExecutionAgency']);

    // Stackfan's own keys could assume this agency, but the member's cannot.
    await site.cli(`set update s --managed-agency ${ACCESS_AGENCY} ${asMember}`);
    await site.cli(`deploy s ${asMember}`, 1);
    const foreign = `--administration-agency-urn iam::${idOf('boss')}:agency:Hop ${asMember}`;
    assert.match(await site.refusal(`set update s ${foreign}`), /own account/);
    assert.equal(chains(cloud).length, 1);
    assert.deepEqual(issued(cloud, 'boss'), []);
  });

  test("one set's keys are not handed to another whose first hop differs", async (t) => {
    const site = await CloudSite.start(t);
    const asMember = `--as-account ${idOf('a1')}`;
    site.cloud.world.account('a1').agencies.StackfanAdministrationAgency = ['boss'];
    await site.serve();
    await site.createSet('rfs');
    await site.createSet('rfs', `--permission-model SELF_MANAGED --managed-agency ${ACCESS_AGENCY} ${asMember}`);
    await site.cli(`instances create s ${at('a2')}`);
    assert.match(
      (await site.json(`instances create s ${at('a2')} ${asMember}`, 1)).failed_tasks[0].reason,
      /cannot assume/,
    );
  });

  test('case 7: an account that left is skipped, and its state pulled and forgotten without keys', async (t) => {
    const site = await CloudSite.start(t);
    const { cloud } = site;
    await site.createSet('tofu', atOnce(2));
    await site.cli(`instances create s ${PROD}`);
    cloud.world.account('a1').agencies = {};
    expectCounts(await site.json('deploy s', 1), { complete: 1, failed: 1 });
    cloud.world.account('a1').listed = false;
    await site.cli('org sync', 4);
    await site.cli('org sync --yes');
    expectCounts(await site.json('deploy s --tolerance 0'), { complete: 1, skipped: 1 });

    cloud.calls.length = 0;
    assert.equal(JSON.parse((await site.cli(`state pull s ${at('a1')}`)).out).resources.length, 1);
    await site.cli(`instances delete s ${at('a1')} --retain --yes`);
    assert.deepEqual(cloud.calls, []);
    assert.equal((await site.json('instances list s')).stack_instances.length, 1);
  });

  test('case 16: keys are fetched when the job starts, after its wait in the queue', async (t) => {
    const site = await CloudSite.start(t, { workers: 1 });
    const { cloud } = site;
    await site.createSet('tofu', atOnce(2));
    const release = cloud.ledger.hold();
    const rollout = site.json(`instances create s ${PROD}`);
    const { account } = await waitUntil(() => cloud.ledger.entries[0]);
    assert.deepEqual(issued(cloud, account === 'a1' ? 'a2' : 'a1'), []);
    release();
    expectCounts(await rollout, { complete: 2 });
  });

  test('case 16: keys that expire mid-apply fail the job, which says so and keeps its state', async (t) => {
    const site = await CloudSite.start(t, { accounts: 1, fake: { keyLifetime: 10_000 } });
    const { cloud } = site;
    await site.createSet('tofu', '--no-auto-rollback');
    const release = cloud.ledger.hold();
    const rollout = site.json(`instances create s ${PROD}`, 1);
    const { key } = await waitUntil(() => cloud.ledger.entries[0]);
    await waitUntil(() => Date.now() > key.expires);
    release();
    assert.match((await rollout).failed_tasks[0].reason, /keys expired/);
    assert.equal(JSON.parse((await site.cli(`state pull s ${at('a1')}`)).out).resources.length, 1);
  });

  test("case 17: a job sees its target's keys alone, and they are masked", async (t) => {
    const site = await CloudSite.start(t, {
      accounts: 1,
      caller: 'admin',
      credentials: { administration_agency: 'Hop' },
    });
    const { cloud } = site;
    Object.assign(site.env, {
      HW_AUTH_TOKEN: 'admins-token',
      OS_AGENCY_NAME: 'Other',
      HW_PROFILE: 'admin',
      HW_MAX_RETRIES: '2',
    });
    site.configure({ tofu: { pass_env: [...site.config.tofu.pass_env, 'HW_MAX_RETRIES'] } });
    await site.serve();
    await site.createSet('tofu');
    await site.cli(`instances create s ${PROD}`);
    const [{ env, key }] = cloud.ledger.entries;
    assert.deepEqual(Object.fromEntries(Object.entries(env).filter(([name]) => /^(HW|OS)_/.test(name))), {
      HW_ACCESS_KEY: key.access,
      HW_SECRET_KEY: key.secret,
      HW_SECURITY_TOKEN: key.token,
      HW_REGION_NAME: NORTH,
      HW_PROJECT_ID: projectOf(idOf('a1'), NORTH),
      HW_DOMAIN_ID: idOf('a1'),
      HW_AUTH_URL: `${cloud.endpoints.iam}/v3`,
      HW_MAX_RETRIES: '2',
    });
    expectHidden(JSON.stringify(env), [site.env.HW_SECRET_KEY, issued(cloud, 'boss')[0].secret]);

    cloud.ledger.failWhen = (entry) =>
      entry.vars.value === 'two' && `denied: ${entry.key.access} ${entry.key.secret} ${entry.key.token}`;
    await site.cli('deploy s --var value=two', 1);
    const shown = (await site.everythingShown(at('a1'))) + site.log;
    assert.match(shown, /denied: <sensitive> <sensitive> <sensitive>/);
    expectHidden(
      shown,
      issued(cloud, 'a1').flatMap((each) => [each.access, each.secret, each.token.slice(0, 40)]),
    );
  });

  test('pass_env may not name a variable that changes the identity', async (t) => {
    const site = await CloudSite.start(t);
    for (const name of ['HW_AUTH_TOKEN', 'HW_SECRET_KEY', 'OS_AGENCY_NAME']) {
      site.configure({ tofu: { pass_env: [name] } });
      assert.match(await site.refusal('set list'), new RegExp(name));
    }
    site.configure({ tofu: { pass_env: ['HW_CLOUD', 'HW_MAX_RETRIES', 'HW_ENTERPRISE_PROJECT_ID'] } });
    await site.cli('set list');
  });

  for (const [keyLifetime, fetches] of [
    [31 * 60_000 + 600_000, 1],
    [29 * 60_000, 3],
  ]) {
    test(`keys that last ${keyLifetime / 60_000} minutes are fetched ${fetches} times for two jobs and a rollback`, async (t) => {
      const site = await CloudSite.start(t, { accounts: 1, fake: { keyLifetime } });
      const { ledger } = site.cloud;
      ledger.failWhen = (entry) => entry.region === SOUTH && entry.action === 'deploy' && 'no quota';
      await site.createSet('rfs');
      await site.cli(`instances create s ${PROD} --region ${SOUTH}`, 1);
      const work = ledger.entries.filter((entry) => entry.action !== 'create');
      assert.deepEqual([work.length, new Set(work.map((entry) => entry.key)).size], [3, fetches]);
    });
  }

  test('keys that the cloud refuses while a stack is polled are renewed, once', async (t) => {
    const site = await CloudSite.start(t, { accounts: 1, credentials: { administration_agency: 'Hop' } });
    const { cloud } = site;
    await site.createSet('rfs');
    const release = cloud.ledger.hold();
    const rollout = site.cli(`instances create s ${PROD}`);
    await waitUntil(() => cloud.stacks.busy);
    for (const key of [...issued(cloud, 'a1'), ...issued(cloud, 'boss')]) key.expires = Date.now();
    release();
    await rollout;
    assert.deepEqual(
      [issued(cloud, 'boss').length, issued(cloud, 'a1').length, cloud.ledger.lines('deploy').length],
      [2, 2, 1],
    );

    const fault = cloud.faults.add(answer(401, 'APIGW.0301'), { when: 'GetStackMetadata', times: Infinity });
    assert.match((await site.json('deploy s', 1)).failed_tasks[0].reason, /APIGW\.0301/);
    assert.equal(fault.hits.length, 2);
  });

  test("Stackfan's own keys may be temporary, and their account is found or given", async (t) => {
    const site = await CloudSite.start(t, { accounts: 1 });
    const { cloud } = site;
    const key = cloud.world.issueKey(cloud.world.account('boss'), { lifetime: 3_600_000, seesNoDomains: true });
    Object.assign(site.env, { HW_ACCESS_KEY: key.access, HW_SECRET_KEY: key.secret, HW_SECURITY_TOKEN: key.token });
    site.configure({ credentials: { huawei: { via: 'sts', lifetime: '12h' } } });
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);

    site.configure({ huawei: { account_id: idOf('boss') } });
    cloud.calls.length = 0;
    await site.cli('org sync');
    assert.deepEqual(
      cloud.calls.filter((call) => call.service.name !== 'organizations'),
      [],
    );
    assert.match((await site.cli('org sync', [1, 2], { HW_SECRET_KEY: '' })).err, /HW_SECRET_KEY/);
  });

  for (const executor of EXECUTORS) {
    test(`a keys_file is rotated under a running server, for ${executor}`, async (t) => {
      const site = await CloudSite.start(t, { huawei: { keys_file: 'keys.yaml' } });
      const { world } = site.cloud;
      const [first, second] = [
        world.issueKey(world.management),
        world.issueKey(world.management, { lifetime: 3_600_000 }),
      ];
      world.keys.delete(site.env.HW_ACCESS_KEY);
      site.write('home/keys.yaml', `access_key: ${first.access}\nsecret_key: ${first.secret}\n`);
      await site.serve();
      await site.createSet(executor);
      await site.cli(`instances create s ${at('a1')}`);
      site.write(
        'home/keys.yaml',
        JSON.stringify({ access_key: second.access, secret_key: second.secret, security_token: second.token }),
      );
      first.revoked = true;
      await site.cli(`instances create s ${at('a2')}`);
    });
  }
});
